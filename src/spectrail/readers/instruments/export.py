"""A text export: settings, then one block of numbers that is read whole or not at all."""

import re
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from spectrail.errors import InputError
from spectrail.readers.grid import UNIT_SEPARATOR, Grid
from spectrail.readers.instruments.quantities import AxisLabel, infer_signal
from spectrail.readers.instruments.sensors import (
    NANOMETRES,
    UNSUPPORTED,
    Quantity,
    select_quantity,
)
from spectrail.readers.notation import in_ascii
from spectrail.readers.options import ReadOptions
from spectrail.readers.text import SEPARATORS, parse_number, read_lines, split_cells
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array, spread_out

_FILLER = "".join(SEPARATORS) + '"\0\x1a'
_OPEN_CELL, _LINES_IN_A_CELL = re.compile(r'(^|[\t;|,])"[^"]*$'), 4
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")


def plain_line(line: str) -> str:
    """Without what a terminal or a keyboard adds: colour codes, hard spaces, full-width digits."""
    return in_ascii(_COLOUR_CODE.sub("", line)).replace("\xa0", " ")


def _with_whole_cells(lines: Sequence[str]) -> list[str]:
    """A quoted cell with line breaks moves into its first line, and leaves the others blank."""
    lines = list(lines)
    for row, line in enumerate(lines):
        if line.count('"') % 2 and _OPEN_CELL.search(line):
            following = range(row + 1, min(row + _LINES_IN_A_CELL, len(lines)))
            end = next((other for other in following if '"' in lines[other]), None)
            if end and lines[end].count('"') % 2:
                lines[row : end + 1] = [" ".join(lines[row : end + 1]), *[""] * (end - row)]
    return lines


class Export:
    """The lines of a file that are not blank; a "row" is an index into them."""

    def __init__(self, name: str, lines: Sequence[str], options: ReadOptions) -> None:
        self.name, self.options = name, options
        lines = _with_whole_cells(lines)
        self.line_numbers = [n for n, line in enumerate(lines, 1) if line.strip(_FILLER)]
        self.lines = [plain_line(lines[n - 1]) for n in self.line_numbers]
        self.separator = self._detect_separator()

    @classmethod
    def open(cls, path: Path, options: ReadOptions) -> Self:
        return cls(path.name, read_lines(path, options.encoding), options)

    @classmethod
    def of_sheet(cls, sheet: Grid, options: ReadOptions) -> Self:
        export = cls(sheet.name, sheet.lines, replace(options, separator=UNIT_SEPARATOR))
        export.line_numbers = [sheet.row_numbers[n - 1] for n in export.line_numbers]
        return export

    def slice_rows(self, start: int, stop: int | None = None) -> Self:
        """Return these rows as an export whose separator is detected from them alone."""
        section = copy(self)
        section.lines = self.lines[start:stop]
        section.line_numbers = self.line_numbers[start:stop]
        section.separator = section._detect_separator()
        return section

    def __len__(self) -> int:
        return len(self.lines)

    def cells(self, row: int) -> list[str]:
        return split_cells(self.lines[row], self.separator)

    def find(self, pattern: str) -> int:
        """The first row that holds a pattern."""
        for row, line in enumerate(self.lines):
            if re.search(pattern, line, re.I):
                return row
        raise InputError(f"The start of its data is missing. {UNSUPPORTED}")

    def setting(self, key: str) -> str:
        """What follows a key at the start of a line; empty if there is none."""
        pattern = re.compile(rf"\W*(?:{key})[\s:=,;|\"]+(.*)", re.I)
        found = next(filter(None, map(pattern.match, self.lines)), None)
        return found[1].strip(_FILLER) if found else ""

    def number(self, key: str) -> float | None:
        return parse_number(self.setting(key).partition(" ")[0])

    def is_data(self, row: int) -> bool:
        return parse_number(next(iter(self.cells(row)), "")) is not None

    def data_rows(self, after: int = -1) -> range:
        """From the first row that starts with a number to the last."""
        rows = range(after + 1, len(self))
        first = next(filter(self.is_data, rows), None)
        if first is None:
            raise InputError(f"It holds no numbers. {UNSUPPORTED}")
        last = next(filter(self.is_data, reversed(rows)))

        def belongs(row: int) -> bool:
            """A neighbour whose first cell is spoilt must be reported, not left out."""
            cells = self.cells(row) if row in rows and ":" not in self.lines[row] else []
            is_wide = len(cells) >= max(2, len(self.cells(first)) - 2)
            return is_wide and parse_number(cells[-1]) is not None

        return range(first - belongs(first - 1), last + 1 + belongs(last + 1))

    def matrix(
        self, rows: range, width: int | None = None, skip: int = 0, *, has_axis_column: bool = True
    ) -> Array:
        """These rows as numbers, without their first `skip` cells. An empty cell is NaN."""
        width = width or len(self.cells(rows[0]))
        lines = []
        for row in rows:
            cells = self.cells(row)
            # Empty cells at the end of a row still have their separators; a cut row does not.
            if len(cells) < width <= self.lines[row].count(self.separator) + 1:
                cells += [""] * (width - len(cells))
            lines.append(UNIT_SEPARATOR.join(cells))
        numbers = [self.line_numbers[row] for row in rows]
        grid = Grid(self.name, lines, numbers, UNIT_SEPARATOR, self.options.decimal)
        table = grid.numbers(range(len(rows)), range(skip, width), [""] * width)
        if has_axis_column and not skip and len(blank := np.flatnonzero(np.isnan(table[:, 0]))):
            raise InputError(f"{grid.place(blank[0])}: the wavelength is not a number. Correct it.")
        return table

    def edge(self, row: int) -> Array:
        """The wavelengths that head a matrix, whatever is in its corner; NaN for other text."""
        cells = self.cells(row)
        has_no_corner = self.is_data(row) and len(cells) < len(self.cells(self.data_rows(row)[0]))
        numbers = [parse_number(cell.removesuffix("nm")) for cell in cells[not has_no_corner :]]
        return np.array(numbers, dtype=np.float64)

    def bordered(self, top: int) -> tuple[Array, Array, Array]:
        """The matrix under row `top`: its row wavelengths, its column wavelengths, its values."""
        across = self.edge(top)
        if not len(across) or np.isnan(across).any():
            raise InputError(
                f"Row {self.line_numbers[top]} should hold only wavelengths. {UNSUPPORTED}"
            )
        table = self.matrix(self.data_rows(top), len(across) + 1)
        return table[:, 0], across, table[:, 1:]

    def select_column(
        self,
        sample_id: str,
        headings: Sequence[str],
        rows: range,
        default: str,
        label: AxisLabel = NANOMETRES,
        *,
        joins: Sequence[float] = (),
        skip: int = 0,
    ) -> Spectra:
        """Read one spectrum from `skip` ignored columns, the axis, and one column per quantity."""
        positions, *columns = self.matrix(rows, len(headings), skip).T
        quantities = {
            name: Quantity(values, infer_signal(name))
            for name, values in zip(headings[skip + 1 :], columns, strict=True)
        }
        return select_quantity(
            sample_id, positions, quantities, default, self.options, label, joins=joins
        )

    def _detect_separator(self) -> str:
        return self.options.separator or max(SEPARATORS, key=self._numbers_split_by)

    def _numbers_split_by(self, separator: str) -> int:
        some = (self.lines[row] for row in spread_out(len(self), 40))
        cells = (cell for line in some for cell in line.split(separator, 20)[:20])
        return sum(parse_number(cell.strip(' "')) is not None for cell in cells)
