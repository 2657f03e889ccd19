"""Tables with the axis down one column and one spectrum in each of the others."""

import re
from functools import partial

import numpy as np

from spectrail.errors import InputError, listing
from spectrail.readers.assemble import assemble, one_sample
from spectrail.readers.axes import ascending
from spectrail.readers.grid import Grid
from spectrail.readers.headings import (
    apply_axis_heading,
    channel_runs,
    find_unit_statement,
    is_spoilt_position,
    names_an_axis,
    signal_in,
)
from spectrail.readers.ids import HEADINGS, find_id_column, id_rank
from spectrail.readers.layout import AxisColumn
from spectrail.readers.notation import looks_numeric
from spectrail.readers.options import ReadOptions
from spectrail.readers.records import (
    is_units,
    summaries_at_end,
    text_columns,
    with_numbers_respelled,
)
from spectrail.readers.roles import select_roles
from spectrail.spectra import Column, Spectra
from spectrail.spectra.arrays import Array, spread_out
from spectrail.spectra.labels import is_missing


def read_columns(grid: Grid, layout: AxisColumn, options: ReadOptions, stem: str) -> Spectra:
    notes: list[str] = []
    rows, positions, unit = _axis(grid, layout, notes)
    described = _rows_above(grid, layout, rows, positions)
    heading_the_axis = (cells for cells in described if _heads_the_axis(cells[layout.column]))
    names = next(heading_the_axis, described[0] if described else None)
    headings = names or [""] * max(len(grid.cells(row)) for row in [*rows[:20], rows[-1]])
    kept = _spectrum_columns(grid, layout, rows, headings, notes)
    span = range(kept[0], kept[-1] + 1)
    values = grid.numbers(rows, span, headings).T[[column - span.start for column in kept]]
    if any(np.array_equal(row, positions) for row in values[values[:, 0] == positions[0]]):
        raise _several_axes(grid)
    axis, values = ascending(positions, values, unit, grid.name, notes)
    axis = apply_axis_heading(axis, layout.heading)
    # The heading row is no title: its other cells may name a second axis, in another unit.
    heading_line = " ".join(headings) if len(headings) > 2 else None
    titles = [title for title in grid.get_titles(layout.start) if title != heading_line]
    axis = apply_axis_heading(axis, find_unit_statement(titles))

    names_of_kept = [headings[column] for column in kept]
    if selection := select_roles(names_of_kept, values, options, grid.name, notes):
        kept = [kept[index] for index in selection.indices]
        values = selection.values
    signals = {selection.signal} if selection else {signal_in(headings[c]) for c in kept}
    if len(signals - {"unknown"}) > 1:
        raise InputError(
            f"{grid.name} holds several signals ({listing(sorted(signals - {'unknown'}))}) side "
            "by side. Keep the axis and the columns of one."
        )
    columns = _columns(grid, described, names, kept, layout.column)
    has_ids = any(id_rank(name) is not None for name in columns)
    # The heading of a lone spectrum says what was measured, seldom which sample.
    lone = len(kept) == 1 and (not has_ids or selection is not None)
    if lone or not columns:
        columns, id_column = {}, None
    elif HEADINGS in columns and not has_ids and options.id not in columns:
        id_column = HEADINGS
    else:
        id_column = find_id_column(columns, options.id, grid.name)
    spectra = assemble(
        values,
        (axis,),
        columns,
        id_column,
        where=grid.name,
        signal=signals.pop() if len(signals) == 1 else "unknown",
        notes=notes,
        respell=partial(with_numbers_respelled, grid=grid),
    )
    return one_sample(spectra, stem) if lone else spectra


def _axis(grid: Grid, layout: AxisColumn, notes: list[str]) -> tuple[range, Array, str | None]:
    """The rows that hold a channel, their positions, and the unit written beside those."""
    cells = grid.column(layout.column, range(layout.start, len(grid)))
    runs = [run for run in channel_runs(cells) if run.prefix in ("", "x")]
    axis = min((run for run in runs if len(run.span) > 1), key=lambda run: run.span.start)
    rows = range(layout.start, layout.start + axis.span.stop)
    if rows.stop < len(grid):
        cell = cells[len(rows)]
        resumes = any(run.span.start > len(rows) for run in runs)
        if resumes or (_is_data(grid.cells(rows.stop)) and not summaries_at_end(["", cell])):
            raise _not_a_position(grid, rows.stop, cell)
        notes.append(f'{grid.place(rows.stop)}: left out from here on ("{cell[:40]}").')
    return rows, grid.axis_notation.positions(axis.numbers, grid.place(rows.start)), axis.unit


def _rows_above(grid: Grid, layout: AxisColumn, rows: range, positions: Array) -> list[list[str]]:
    """The rows that describe the spectra: they stand right above them and are about as wide."""
    above = [grid.cells(row) for row in range(layout.start)]
    width = max(len(grid.cells(row)) for row in [*rows[:20], rows[-1]])
    titles = max((row for row, cells in enumerate(above) if len(cells) <= width / 2), default=-1)
    width = max([width, *map(len, above[titles + 1 :][-1:])])
    described = [(cells + [""] * width)[:width] for cells in above[titles + 1 :]]
    if described and _is_data(last := described[-1]):
        heading = last[layout.column]
        if is_spoilt_position(heading, positions) or (not heading and len(described) > 1):
            raise _not_a_position(grid, layout.start - 1, heading)
    return described


def _spectrum_columns(
    grid: Grid, layout: AxisColumn, rows: range, headings: list[str], notes: list[str]
) -> list[int]:
    """All but axes, totals, remarks, and columns with nothing in them."""
    sample = [grid.cells(rows[row]) for row in spread_out(len(rows), 12)]
    kept: list[int] = []
    left_out: list[int] = []
    for column, heading in enumerate(headings):
        cells = [row[column] for row in sample if column < len(row) and not is_missing(row[column])]
        if column == layout.column or not (heading or cells):
            continue
        if heading and heading == headings[layout.column]:
            raise _several_axes(grid)
        counter = column == 0 and cells[:1] in (["0"], ["1"]) and all(map(str.isdigit, cells))
        remarks = cells and not any(map(looks_numeric, cells))
        is_axis = names_an_axis(heading) and not re.search(r"\d\d|\b\d", heading.replace("-1", ""))
        (left_out if counter or remarks or is_axis else kept).append(column)
    for _ in range(summaries_at_end([headings[column] for column in kept])):
        left_out.append(kept.pop())
    if not kept:
        raise InputError(f"{grid.name} has an axis, but no spectra beside it.")
    if left_out:
        named = (headings[column] or column + 1 for column in sorted(left_out))
        notes.append(f"{grid.name}: left out, as they are not spectra: column {listing(named)}.")
    return kept


def _columns(
    grid: Grid, described: list[list[str]], names: list[str] | None, kept: list[int], axis: int
) -> dict[str, Column]:
    """The rows above the spectra, turned into columns."""
    described = [
        cells
        for cells in described
        if cells is names or not (names_an_axis(cells[axis]) or is_units(cells))
    ]
    headings = [
        HEADINGS if cells is names and id_rank(cells[axis]) is None else cells[axis]
        for cells in described
    ]
    places = [f"{grid.name}, column {column + 1}" for column in kept]
    rows = [[cells[column] for cells in described] for column in kept]
    columns = text_columns(headings, rows, places, grid.name)
    return {name: column for name, column in columns.items() if any(column.cells)}


def _heads_the_axis(heading: str) -> bool:
    return not heading or names_an_axis(heading) or id_rank(heading) is not None


def _is_data(cells: list[str]) -> bool:
    return 2 * sum(map(looks_numeric, cells)) >= len(cells) and not cells[0].endswith(":")


def _not_a_position(grid: Grid, row: int, cell: str) -> InputError:
    return InputError(
        f'{grid.place(row)}: "{cell[:40]}" is not a position on the axis. '
        "Correct it, or keep each table in a file of its own."
    )


def _several_axes(grid: Grid) -> InputError:
    return InputError(f"{grid.name} has an axis in several columns. Keep one for all its spectra.")
