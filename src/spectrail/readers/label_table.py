"""Finding the header and the column of ids in a table of reference values."""

import re
from collections.abc import Collection, Sequence

from spectrail.errors import InputError, listing
from spectrail.readers.grid import Grid, NoSuchTableError
from spectrail.readers.ids import id_rank, is_row_counter, loose_id
from spectrail.readers.notation import looks_numeric
from spectrail.readers.records import find_body, text_columns, with_numbers_respelled
from spectrail.spectra import Column, Table
from spectrail.spectra.labels import is_censored, is_missing
from spectrail.spectra.table import fold_name


def read_label_table(
    grid: Grid, samples: Sequence[str], wanted: Sequence[str], notes: list[str]
) -> tuple[Table, tuple[str, ...]]:
    """The table and each row's place. `wanted` are folded headings under which to expect ids."""
    known = set(map(loose_id, samples))
    columns = _read_columns(grid, known, wanted, notes)
    heading = _id_column(columns, known, wanted, grid, samples)
    ids = columns.pop(heading)
    columns = {name: c for name, c in columns.items() if not is_row_counter(name, c)}
    if not columns:
        raise NoSuchTableError(f"{grid.name} has ids but no other column. Check --separator.")
    notes.insert(0, f'{grid.name} is joined on "{heading}".')
    return Table(ids.cells, with_numbers_respelled(columns, grid)), ids.places


def _read_columns(
    grid: Grid, known: Collection[str], wanted: Collection[str], notes: list[str]
) -> dict[str, Column]:
    header = _find_header(grid, known, wanted)
    headings = grid.cells(header)
    if len(headings) > 30 and sum(map(looks_numeric, headings)) > 0.8 * len(headings):
        raise NoSuchTableError(f"{grid.name} holds spectra, not a table of labels.")
    body = find_body(grid, header, notes)
    rows = [grid.cells(row) for row in body.rows]
    width = grid.lines[header].count(grid.separator) + 1
    for row, cells in zip(body.rows, rows, strict=True):
        if len(cells) > width:
            raise InputError(
                f"{grid.place(row)} has {len(cells)} cells under {width} headings. Add the "
                f'missing heading, or put quotation marks around a cell with "{grid.separator}".'
            )
    headings += [""] * (width - len(headings))
    return text_columns(headings, rows, [grid.place(r) for r in body.rows], grid.name, body.units)


def _find_header(grid: Grid, known: Collection[str], wanted: Collection[str]) -> int:
    """The row of names above the first sample; titles above it are passed over."""
    top = [grid.cells(row, 200) for row in range(min(len(grid), 200))]
    usual = sorted(map(len, top))[len(top) // 2]
    names = [
        row
        for row, cells in enumerate(top)
        if len(cells) > 1 and 2 * sum(map(looks_numeric, cells)) < len(cells)
    ]
    first = next(
        (
            r
            for r, cells in enumerate(top)
            if len(cells) >= min(2, usual)
            and any(loose_id(c) in known for c in cells[:3])
            and r > min(names, default=0)
        ),
        len(top),
    )
    above = [row for row in names if row < first]
    named = [
        row
        for row in above
        if any(fold_name(c) in wanted or id_rank(c) is not None for c in top[row])
    ]
    full = [row for row in above if len(top[row]) >= usual and not top[row][0].endswith(":")]
    header = next(iter([r for r in named if r in full][-1:] or named[-1:] or full or above), None)
    if header is None or (header not in named and loose_id(top[header][0]) in known):
        raise NoSuchTableError(
            f"{grid.name} needs a row of column names, such as id and protein, above its values."
        )
    return header


def _id_column(
    columns: dict[str, Column],
    known: set[str],
    wanted: Sequence[str],
    grid: Grid,
    ids: Sequence[str],
) -> str:
    """The column asked for, or called as in the spectra, or else the one that holds their ids."""
    hits = {name: len(known & set(map(loose_id, set(c.cells)))) for name, c in columns.items()}
    same = [name for want in wanted for name in columns if fold_name(name) == want]
    named = [name for name in columns if id_rank(name) is not None]
    # Measured values match ids by chance, so whole numbers count only first and with no rival.
    others = [
        name
        for index, (name, column) in enumerate(columns.items())
        if not is_row_counter(name, column)
        and (
            any(map(_is_name, column.cells))
            or (index == 0 and not named and "".join(column.cells).isdigit())
        )
    ]
    for candidates in (same[:1], named, others):
        if candidates and hits[best := max(candidates, key=hits.__getitem__)]:
            return best
    likely = next(iter(same + named + list(columns)))
    raise NoSuchTableError(
        f"{grid.name} names none of the samples: its {likely} has "
        f"{listing(columns[likely].cells, 3)}, and the spectra have {listing(ids, 3)}. "
        "Make them agree, or name the column with --id."
    )


def _is_name(cell: str) -> bool:
    stated = not (looks_numeric(cell) or is_missing(cell) or is_censored(cell))
    return stated or bool(re.match(r"0\d", cell))
