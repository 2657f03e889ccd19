"""The rows under a header: which are samples, and their cells as columns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from spectrail.errors import InputError, listing
from spectrail.readers.grid import Grid
from spectrail.readers.headings import split_unit
from spectrail.readers.notation import looks_numeric
from spectrail.spectra import Column
from spectrail.spectra.labels import is_censored, is_missing
from spectrail.spectra.table import as_cell, fold_name

_TOTAL = re.compile(
    r"((grand|sub) ?)?(totals?|sum|summe|gesamt\w*|mean|average|avg|median|mittelwert|moyenne"
    r"|promedio|std?\.? ?dev\.?|standard deviation)( ?\(.*\))?:?"
)
_STATISTIC = re.compile(r"(min|max|minimum|maximum|sd|std|rsd|count|n):?")
_CODE = re.compile(r"0\d+|\d{16,}")
#: Nothing, or a number that is neither a code nor in need of judgement.
_PLAIN = re.compile(r"(-?(0|[1-9]\d{,14})(\.\d+)?)?", re.ASCII)
_UNIT = re.compile(r"[(\[].*[)\]]|.*[%‰/].*|pp[mbt]|[mµμnk]?[gm]|[mµμn]M|°.*|nm|units?|einheit|-|")


def summaries_at_end(labels: Sequence[str]) -> int:
    """How many of the last labels name a total or a statistic rather than a sample."""
    found, certain = 0, False
    for label in map(fold_name, reversed(labels[1:])):
        if not _TOTAL.fullmatch(label) and not _STATISTIC.fullmatch(label):
            break
        found += 1
        # Alone, "Max" or "STD" may well be a sample.
        certain = certain or found > 1 or bool(_TOTAL.fullmatch(label))
    return found if certain else 0


@dataclass(frozen=True)
class Body:
    """The rows that are samples, and the cells of a row of units under the header."""

    rows: list[int]
    units: list[str]


def find_body(grid: Grid, header: int, notes: list[str]) -> Body:
    """Leaves out repeated headers, comments, and the totals and remarks under the table."""
    lines = grid.lines
    rows = [
        row
        for row in range(header + 1, len(grid))
        if (header < 0 or lines[row] != lines[header]) and not _is_comment(grid, row)
    ]
    units: list[str] = []
    if len(rows) > 1 and header >= 0 and is_units(grid.cells(rows[0], 100)):
        units = [cell.strip("()[]-") for cell in grid.cells(rows.pop(0))]
    end = len(rows)
    while end > 1 and _is_remark(grid, rows[end - 1]):
        end -= 1
    last = rows[max(0, end - 12) : end]
    end -= summaries_at_end([next(filter(None, grid.cells(row, 20)), "") for row in last])
    if left_out := rows[end:]:
        named = (
            f'{grid.row_numbers[row]} ("{"".join(grid.cells(row, 1))[:40]}")' for row in left_out
        )
        notes.append(f"{grid.name}: left out as totals or remarks: row {listing(named)}.")
    if not end:
        raise InputError(f"{grid.name} has a header, but no rows under it.")
    return Body(rows[:end], units)


def is_units(cells: list[str]) -> bool:
    return all(_UNIT.fullmatch(cell) and not re.match(r"(?!1/\D)[-+<>]?\d", cell) for cell in cells)


def _is_comment(grid: Grid, row: int) -> bool:
    return grid.lines[row].startswith("# ") and not any(map(looks_numeric, grid.cells(row, 20)))


def _is_remark(grid: Grid, row: int) -> bool:
    """A sentence, or words set off by an empty row, rather than a row that was cut short."""
    cells = grid.cells(row, 50)
    set_off = grid.row_numbers[row] > grid.row_numbers[row - 1] + 1
    sentence = len(" ".join(cells[:1]).split()) > 2 or "".join(cells[:1]).startswith(("#", "*"))
    return len(cells) == 1 and (set_off or sentence)


def text_columns(
    headings: Sequence[str],
    rows: Sequence[Sequence[str]],
    places: Sequence[str],
    where: str,
    units: Sequence[str] = (),
) -> dict[str, Column]:
    """Cells as typed, by heading. A column with no heading is called `column N`."""
    split = [split_unit(heading) for heading in headings]
    names = [fold_name(name) for name, _ in split]
    columns: dict[str, Column] = {}
    seen: dict[str, Column] = {}
    for index, (name, unit) in enumerate(split):
        cells = tuple(row[index] if index < len(row) else "" for row in rows)
        if not name and not any(cells):
            continue
        if name and unit and names.count(names[index]) > 1:
            name = headings[index]
        name = name or f"column {index + 1}"
        column = Column(cells, unit or "".join(units[index : index + 1]), tuple(places))
        if seen.setdefault(fold_name(name), column) is column:
            columns[name] = column
        elif seen[fold_name(name)] != column:
            raise InputError(f'{where} has two different columns called "{name}". Rename one.')
    return columns


def with_numbers_respelled(columns: Mapping[str, Column], grid: Grid) -> dict[str, Column]:
    """Each number in one spelling, whatever the file's dialect. Other cells stay as typed."""
    return {name: _respelled(name, column, grid) for name, column in columns.items()}


def _respelled(name: str, column: Column, grid: Grid) -> Column:
    unit = column.unit
    if grid.notation.decimal == "." and all(map(_PLAIN.fullmatch, column.cells)):
        return replace(column, cells=tuple(cell and as_cell(float(cell)) for cell in column.cells))
    stated = {cell for cell in set(column.cells) if not is_missing(cell) and not is_censored(cell)}
    bare = {cell: cell for cell in stated}
    if stated and unit in ("", "%") and all(cell.endswith("%") for cell in stated):
        bare, unit = {cell: cell[:-1].strip() for cell in stated}, "%"
    numbers = {cell: text for cell, text in bare.items() if looks_numeric(text)}
    codes = all(map(str.isdigit, numbers)) and any(map(_CODE.fullmatch, numbers))
    if codes or 2 * len(numbers) < len(stated):
        return column
    notation = grid.notation.seeing(numbers.values())
    spelled: dict[str, str] = {}
    for cell, place in zip(column.cells, column.places, strict=True):
        if cell in numbers and cell not in spelled:
            spelled[cell] = as_cell(grid.number(numbers[cell], f"{place}, {name}", notation))
    return Column(tuple(spelled.get(cell, cell) for cell in column.cells), unit, column.places)
