"""Dates as people type them, read only to put samples in order."""

import re
from datetime import date

from spectrail.errors import InputError
from spectrail.spectra.labels import is_number
from spectrail.spectra.table import Column

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ].*)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})(?: .*)?")
_TIMESTAMP = re.compile(r"(?P<date>.*?\d)(,? +|[Tt_])\d\d?:\d\d.*")


def day_numbers(name: str, column: Column) -> list[float]:
    """A number for each cell that grows with its day. Plain numbers (years, day counts) pass."""
    if all(is_number(cell) for cell in column.cells):
        return [float(cell) for cell in column.cells]
    readings = [[_day(cell, day_first) for cell in column.cells] for day_first in (True, False)]
    for row, days in enumerate(zip(*readings, strict=True)):
        if days == (0, 0):
            place = f"{column.places[row]}: " if column.places and column.places[row] else ""
            raise InputError(
                f'{place}{name} is "{column.cells[row]}", not a date. Write it as 2024-03-31.'
            )
    complete = {tuple(reading) for reading in readings if all(reading)}
    if len(complete) != 1:
        example = next(cell for cell, a, b in zip(column.cells, *readings, strict=True) if a != b)
        raise InputError(
            f'{name} holds dates such as "{example}", where the day or the month may come first. '
            "Write them as 2024-03-31."
        )
    return [float(day) for day in complete.pop()]


def strip_time(cell: str) -> str:
    """Return the date part of a timestamp, and any other cell unchanged."""
    match = _TIMESTAMP.fullmatch(cell)
    return match["date"] if match else cell


def _day(cell: str, day_first: bool) -> int:
    """The ordinal day, or 0 if the cell is no date when read this way."""
    if match := _YEAR_FIRST.fullmatch(cell):
        year, month, day = match.groups()
    elif match := _YEAR_LAST.fullmatch(cell):
        first, mark, second, year = match.groups()
        day, month = (first, second) if day_first or mark == "." else (second, first)
    else:
        return 0
    try:
        return date(int(year), int(month), int(day)).toordinal()
    except ValueError:
        return 0
