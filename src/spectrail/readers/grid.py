"""The cells of a table file, before anything is known of their meaning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, zip_longest
from typing import Self

import numpy as np

from spectrail.errors import InputError
from spectrail.files import unguarded
from spectrail.readers.notation import Notation
from spectrail.spectra.arrays import Array, spread_out
from spectrail.spectra.labels import is_missing
from spectrail.spectra.table import as_cell

#: Stands for a separator within a cell, and is the separator where a format has none.
UNIT_SEPARATOR = "\x1f"
_INFINITE = {"inf", "-inf", "+inf", "infinity", "-infinity", "-nan", "∞", "-∞"}


class NoSuchTableError(InputError):
    """A grid does not hold the kind of table looked for; another sheet still may."""


@dataclass(frozen=True)
class Grid:
    """A table's non-empty rows, each kept as one line: millions of cells stay cheap that way."""

    name: str
    lines: Sequence[str]
    #: The number by which the user knows each row.
    row_numbers: Sequence[int]
    separator: str
    stated_decimal: str | None = None
    #: Whether the format stores numbers as numbers, so that no point marks thousands.
    typed: bool = False

    @classmethod
    def of(
        cls,
        name: str,
        numbered_lines: Iterable[tuple[int, str]],
        separator: str,
        decimal: str | None,
        typed: bool = False,
    ) -> Self:
        filled = [pair for pair in numbered_lines if pair[1].lstrip(separator + " \t\xa0\x1a")]
        if not filled:
            raise InputError(f"{name} is empty.")
        numbers, lines = zip(*filled, strict=True)
        return cls(name, lines, numbers, separator, decimal, typed)

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        return f"{self.name}, row {self.row_numbers[row]}"

    def cells(self, row: int, most: int | None = None) -> list[str]:
        """A row's cells (or its first `most`), without the empty ones at its end."""
        line = self.lines[row]
        cells = self._clean(line.split(self.separator, -1 if most is None else most)[:most])
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def get_titles(self, stop: int) -> list[str]:
        """Return the rows before `stop` that have at most three cells, each as one string."""
        rows = (self.cells(row, 4) for row in range(stop))
        return [" ".join(cells) for cells in rows if len(cells) < 4]

    def column(self, column: int, rows: Iterable[int]) -> list[str]:
        split = (self.lines[row].split(self.separator, column + 1) for row in rows)
        return self._clean([cells[column] if column < len(cells) else "" for cells in split])

    @cached_property
    def notation(self) -> Notation:
        rows = (self.cells(row, 300) for row in spread_out(len(self), 30))
        notation = Notation(self.stated_decimal, self.separator).seeing(chain.from_iterable(rows))
        if notation.proven is None and not self.typed:
            marks = set(f".,{UNIT_SEPARATOR}") - {self.separator}
            marked = (row for row, line in enumerate(self.lines) if any(m in line for m in marks))
            cells = chain.from_iterable(map(self.cells, marked))
            notation = notation.seeing(islice(cells, 50_000))
        if notation.proven is None and self.separator == ";" and not self.stated_decimal:
            return Notation() if self._only_points() else notation
        return notation

    @property
    def axis_notation(self) -> Notation:
        return Notation(".") if self.typed and self.notation.proven != "," else self.notation

    def _only_points(self) -> bool:
        """Whether `1.234` between semicolons can only be decimal: it never stands beside `987`."""
        rows = [self.cells(row, 300)[1:] for row in spread_out(len(self), 300)[1:]]
        cells = set(chain.from_iterable(rows))
        return not any("," in cell or (len(cell) == 3 and cell.isdigit()) for cell in cells)

    def numbers(self, rows: Sequence[int], span: range, headings: Sequence[str]) -> Array:
        """The values in the columns of `span`, with NaN where there is none."""
        values = np.empty((len(rows), len(span)))
        step = max(1, 100_000 // len(span))
        for start in range(0, len(rows), step):
            batch = rows[start : start + step]
            texts = [self._within(row, span, len(headings)) for row in batch]
            if (block := self._parse(texts, len(span))) is None:
                block = np.array([self._row(row, span, headings) for row in batch])
            block[np.isinf(block)] = np.nan
            values[start : start + step] = block
        return values

    def beside(self, rows: Sequence[int], span: range, width: int) -> list[tuple[str, ...]]:
        """The cells outside `span`, of rows that reach its end."""
        split = (self.lines[row].split(self.separator, span.start)[: span.start] for row in rows)
        columns = list(zip_longest(*split, fillvalue=""))
        if behind := width - span.stop:
            fitted = (self._fitted(row, span.stop, width) for row in rows)
            columns += zip(
                *(line.rsplit(self.separator, behind)[1:] for line in fitted), strict=True
            )
        return list(zip(*map(self._clean, columns), strict=True)) or [()] * len(rows)

    def _within(self, row: int, span: range, width: int) -> str:
        line = self.lines[row]
        if span.stop < width or line[-1] == self.separator:
            line = self._fitted(row, span.stop, width).rsplit(self.separator, width - span.stop)[0]
        cells = line.split(self.separator, span.start)
        return cells[-1] if len(cells) > span.start else ""

    def _clean(self, cells: Sequence[str]) -> list[str]:
        cells = [cell.replace(UNIT_SEPARATOR, self.separator).strip() for cell in cells]
        if not self.typed and "'" in "".join(cells):
            cells = list(map(unguarded, cells))
        return cells if all(map(str.isascii, cells)) else list(map(as_cell, cells))

    def _fitted(self, row: int, least: int, width: int) -> str:
        """A line with exactly `width` cells, of which the file must have held the first `least`."""
        line = self.lines[row]
        found = line.count(self.separator) + 1
        kept, *surplus = line.rsplit(self.separator, max(0, found - width))
        if found < least or "".join(surplus).strip():
            remedy = "Check --separator, and keep each table in a file of its own."
            if found < least and row == len(self) - 1:
                remedy = "It is the last row, so the file may be cut short. Complete or delete it."
            raise InputError(
                f"{self.place(row)} has {found} cells where the table has {width} columns. {remedy}"
            )
        return kept + self.separator * (width - found)

    def _parse(self, texts: list[str], width: int) -> Array | None:
        """The fast way, for lines of plain numbers; None if there is anything else in them."""
        decimal = self.notation.decimal
        comma = UNIT_SEPARATOR if self.separator == "," else ","
        if not all(texts) or (decimal == "," and not self.typed and any("." in t for t in texts)):
            return None
        if decimal == ",":
            texts = [text.replace(comma, ".") for text in texts]
        try:
            block = np.loadtxt(texts, delimiter=self.separator, comments=None, ndmin=2)
        except ValueError:
            return None
        return block if block.shape == (len(texts), width) else None

    def _row(self, row: int, span: range, headings: Sequence[str]) -> Array:
        """The slow way, which knows every spelling and can name what is wrong."""
        line = self._fitted(row, span.stop, len(headings))
        cells = line.split(self.separator)[span.start : span.stop]
        gaps_marked = self.separator.join([cell or "nan" for cell in cells])
        if (block := self._parse([gaps_marked], len(span))) is not None:
            return block[0]
        values = np.full(len(span), np.nan)
        for column, cell in enumerate(self._clean(cells)):
            place = f"{self.place(row)}, column {headings[span[column]] or span[column] + 1}"
            if (number := self.number(cell, place)) is not None:
                values[column] = number
            elif not is_missing(cell) and cell.casefold() not in _INFINITE:
                raise InputError(
                    f'{place}: "{cell[:40]}" is not a number. Correct it or leave it empty.'
                )
        return values

    def number(self, cell: str, place: str, notation: Notation | None = None) -> float | None:
        if self.typed and "," not in cell:
            notation = Notation()
        return (notation or self.notation).number(cell, place)
