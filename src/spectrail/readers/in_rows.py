"""Tables with one spectrum in each row."""

import re
from functools import partial, reduce
from itertools import zip_longest

import numpy as np

from spectrail.errors import InputError
from spectrail.readers.assemble import assemble, one_sample
from spectrail.readers.axes import ascending
from spectrail.readers.grid import Grid
from spectrail.readers.headings import (
    apply_axis_heading,
    channel_runs,
    find_unit_statement,
    is_spoilt_position,
    signal_in,
    unit_in,
)
from spectrail.readers.ids import find_id_column
from spectrail.readers.layout import AxisRow, NoAxis
from spectrail.readers.notation import looks_numeric
from spectrail.readers.options import ReadOptions
from spectrail.readers.records import find_body, text_columns, with_numbers_respelled
from spectrail.readers.roles import select_row_roles
from spectrail.readers.text import parse_number
from spectrail.spectra import Spectra
from spectrail.spectra.labels import is_missing


def read_rows(grid: Grid, layout: AxisRow | NoAxis, options: ReadOptions, stem: str) -> Spectra:
    notes: list[str] = []
    if isinstance(layout, AxisRow):
        body = find_body(grid, layout.row, notes)
        headings, span = _headings(grid, layout, body.rows)
        positions = grid.axis_notation.positions(layout.channels.numbers, grid.place(layout.row))
        # Past the corner, a heading over numbers names a label, whatever its unit.
        first_cells = grid.cells(body.rows[0], span.start)
        beside = [
            heading
            for column, (heading, cell) in enumerate(
                zip_longest(headings[: span.start], first_cells, fillvalue="")
            )
            if not (column and looks_numeric(cell))
        ] + body.units[span.start : span.start + 1]
        unit = layout.channels.unit
        above = grid.cells(layout.row - 1)[span.start : span.start + 1] if layout.row else []
        axis_headings = [
            layout.channels.prefix.strip(" ._"),
            *filter(_describes_axis, beside),
            *(group for group in above if group == "wvl"),  # PyHAT's group of wavelengths
            find_unit_statement([*above, *grid.get_titles(layout.row)]),
        ]
        signal = signal_in(layout.channels.prefix)
    else:
        body = find_body(grid, layout.start - 1, notes)
        first = grid.cells(body.rows[0])
        names = [
            i for i, cell in enumerate(first[:20]) if not (looks_numeric(cell) or is_missing(cell))
        ]
        headings, span = [""] * len(first), range(max(names, default=-1) + 1, len(first))
        if len(span) < 3:
            raise InputError(f"{grid.place(body.rows[0])} is neither a header nor a spectrum.")
        positions, unit, signal = np.arange(1.0, len(span) + 1), None, "unknown"
        axis_headings = []
        notes.append(
            f"{grid.name} has no header, so every column of numbers is taken as a channel. "
            "Add a row of wavelengths to give them positions and to set other columns apart."
        )
    values = grid.numbers(body.rows, span, headings)
    others = grid.beside(body.rows, span, len(headings))
    axis, values = ascending(positions, values, unit, grid.name, notes)
    axis = reduce(apply_axis_heading, axis_headings, axis)

    def outside(cells: list[str]) -> list[str]:
        return cells[: span.start] + cells[span.stop :]

    places = [grid.place(row) for row in body.rows]
    columns = text_columns(outside(headings), others, places, grid.name, outside(body.units))
    id_column = find_id_column(columns, options.id, grid.name)
    ids = columns[id_column].cells if id_column else ()
    if selection := select_row_roles(ids, values, options, grid.name, notes):
        columns = {name: column.take(selection.indices) for name, column in columns.items()}
        values, signal = selection.values, selection.signal
    spectra = assemble(
        values,
        (axis,),
        columns,
        id_column,
        where=grid.name,
        signal=signal,
        notes=notes,
        respell=partial(with_numbers_respelled, grid=grid),
    )
    return one_sample(spectra, stem) if selection and len(values) == 1 else spectra


def _describes_axis(cell: str) -> bool:
    """Whether a heading is a corner cell (`Sample \\ nm`) or a unit, and not a label's name."""
    if len(cell) < 6 or "\\" in cell:
        return unit_in(cell) is not None
    return bool(
        re.search(r"(?<!micro)wave|wellen|raman.?shift", cell, re.IGNORECASE)
    ) and not re.search(r"excitation|laser|peak|max", cell, re.IGNORECASE)


def _headings(grid: Grid, layout: AxisRow, rows: list[int]) -> tuple[list[str], range]:
    headings, span = grid.cells(layout.row), layout.channels.span
    written = grid.lines[layout.row].count(grid.separator) + 1
    above = grid.cells(layout.row - 1) if layout.row else []
    if above.count("wvl") >= len(span):
        # PyHAT names each column's group in the row above, and some columns only there.
        headings += [""] * (len(above) - len(headings))
        headings = [name or group for name, group in zip(headings, above, strict=False)]
    elif len(headings) > len(span):
        _refuse_other_channels(grid, layout, headings)
    if span.start == 1 and parse_number(headings[0]) == 0:
        headings[0] = ""
    first = grid.cells(rows[0])
    longer = len(first) == written + 1 and len(grid.cells(rows[-1])) == len(first)
    # R writes no heading, not even an empty one, over its row names.
    if longer and (first[0] == "1" or not looks_numeric(first[0])) and grid.separator in " \t":
        return ["", *headings], range(span.start + 1, span.stop + 1)
    headings += [""] * (written - len(headings))
    _refuse_spoilt_ends(grid, layout, headings, rows[0])
    return headings, span


def _refuse_other_channels(grid: Grid, layout: AxisRow, headings: list[str]) -> None:
    main, *others = channel_runs(headings)
    for run in others:
        if run.prefix == main.prefix or len(run.span) > 20:
            column = main.span.stop if run.span.start > main.span.start else main.span.start - 1
            raise InputError(
                f'{grid.place(layout.row)}: the heading "{headings[column]}" in column '
                f"{column + 1} breaks the run of wavelengths. Correct or move it; a second "
                "sensor needs a file of its own."
            )


def _refuse_spoilt_ends(grid: Grid, layout: AxisRow, headings: list[str], row: int) -> None:
    """A channel whose heading was lost would otherwise pass as a label."""
    span = layout.channels.span
    for column in {span.start - 1, span.stop} & set(range(len(headings))):
        heading, [cell] = headings[column], grid.column(column, [row])
        lost = not heading and column > 0 and not cell.isdigit()
        if looks_numeric(cell) and (lost or is_spoilt_position(heading, layout.channels.positions)):
            raise InputError(
                f'{grid.place(layout.row)}: the heading "{heading}" of column {column + 1}, next '
                "to the wavelengths, is neither a wavelength nor a name. Correct it."
            )
