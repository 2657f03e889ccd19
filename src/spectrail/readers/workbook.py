"""Excel and OpenDocument workbooks."""

from contextlib import ExitStack
from datetime import datetime, time
from pathlib import Path
from typing import Any

from spectrail.errors import InputError, listing, suggest
from spectrail.readers.grid import UNIT_SEPARATOR, Grid, NoSuchTableError
from spectrail.readers.options import ReadOptions
from spectrail.readers.packed import unpacking
from spectrail.readers.workbook_limits import check_allocation, check_sheet_extent
from spectrail.spectra.table import fold_name

_MOST_UNPACKED = 2 * 2**30


def read_workbook(path: Path, options: ReadOptions) -> list[Grid]:
    """The sheet asked for, or every visible sheet that holds anything."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    grids = []
    merges = path.suffix.lower() != ".ods"
    with unpacking(path, "a workbook", _MOST_UNPACKED), ExitStack() as stack:
        check_allocation(path, options.sheet)
        book = stack.enter_context(CalamineWorkbook.from_path(path))
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if options.sheet:
            names = [n for n in book.sheet_names if fold_name(n) == fold_name(options.sheet)]
            if not names:
                hint = suggest(options.sheet, book.sheet_names)
                raise NoSuchTableError(f'{path} has no sheet "{options.sheet}". {hint}')
        for name in names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
            check_sheet_extent(path, name, sheet.height, sheet.width)
            rows = _rows(sheet, merges)
            lines = [UNIT_SEPARATOR.join(map(_text, row)) for row in rows]
            # Where every number was typed as text, "1.234" is as open to doubt as in a CSV.
            typed = any(isinstance(cell, float) and cell % 1 for row in rows for cell in row)
            if sheet.start and any(line.strip(UNIT_SEPARATOR + " ") for line in lines):
                title = f'{path.name}, sheet "{name}"' if len(book.sheet_names) > 1 else path.name
                numbered = enumerate(lines, start=sheet.start[0] + 1)
                grids.append(Grid.of(title, numbered, UNIT_SEPARATOR, options.decimal, typed))
    if not grids:
        raise InputError(f"{path} has nothing in {listing(names)}.")
    return grids


def _rows(sheet: Any, merges: bool) -> list[list[Any]]:
    """A cell merged downwards, such as the id of three replicates, counts in each of its rows."""
    rows = sheet.to_python()
    top, left = sheet.start or (0, 0)
    for (first, column), (last, right) in sheet.merged_cell_ranges if merges else ():
        if column == right and 0 <= first - top < len(rows) and 0 <= column - left < len(rows[0]):
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return list(rows)


def _text(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return str(value).replace(UNIT_SEPARATOR, " ")
