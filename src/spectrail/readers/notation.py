"""Numbers as people write them: either decimal mark, and marks between thousands."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from spectrail.errors import InputError
from spectrail.spectra.arrays import Array

_PLAIN = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
_GROUPED = re.compile(
    r"[-+]?[1-9]\d{0,2}(?P<group>[.,'’ \xa0\u202f])(\d{2,3}(?P=group))*\d{3}"
    r"((?!(?P=group))[.,]\d+)?",
    re.ASCII,
)
_OTHER_MARK = {".": ",", ",": "."}
#: The true minus sign, and the full-width forms that East Asian keyboards type.
_TO_ASCII = str.maketrans("−－．０１２３４５６７８９", "--.0123456789")


def in_ascii(cell: str) -> str:
    return cell if cell.isascii() else cell.translate(_TO_ASCII)


def looks_numeric(cell: str) -> bool:
    cell = in_ascii(cell)
    return bool(_PLAIN.fullmatch(cell) or _GROUPED.fullmatch(cell))


@dataclass(frozen=True)
class Notation:
    """What settles whether `1,234` is about one or over a thousand. Other numbers need nothing."""

    #: The decimal mark that the user gave.
    stated: str | None = None
    #: The file's separator: semicolons go with decimal commas, and commas with points.
    separator: str = ""
    #: The decimal mark that other cells prove, and whether they mark thousands too.
    proven: str | None = None
    grouped: bool = False

    def seeing(self, cells: Iterable[str]) -> Self:
        """This notation, corrected by whatever these cells prove."""
        marks: Counter[str] = Counter()
        grouped = self.grouped
        for cell in cells:
            if ("." not in cell and "," not in cell) or _EITHER.fullmatch(cell):
                continue
            if _PLAIN.fullmatch(cell):
                marks["," if "," in cell else "."] += 1
            elif (match := _GROUPED.fullmatch(cell)) and match["group"] in _OTHER_MARK:
                marks[_OTHER_MARK[match["group"]]] += 1
                grouped = True
        if not marks:
            return self
        [(mark, votes)] = marks.most_common(1)
        return replace(self, proven=mark if votes > 0.8 * marks.total() else None, grouped=grouped)

    @property
    def decimal(self) -> str:
        """The mark that is decimal wherever it stands."""
        return self.proven or self.stated or ("," if self.separator == ";" else ".")

    def number(self, cell: str, place: str) -> float | None:
        """The number in a cell, or None for any other text."""
        cell = in_ascii(cell)
        if (either := _EITHER.fullmatch(cell)) and not self._is_decimal(either[1], cell, place):
            return float(cell.replace(either[1], ""))
        if _PLAIN.fullmatch(cell):
            return float(cell.replace(",", "."))
        if grouped := _GROUPED.fullmatch(cell):
            return float(cell.replace(grouped["group"], "").replace(",", "."))
        return None

    def positions(self, cells: Sequence[str], place: str) -> Array:
        """The numbers of an axis, whose own order tells what `998, "1,000"` means."""
        if not re.search(r"[^-+.\deE;]|\.\d{3}\.", ";".join(cells)) and any(
            "." in cell and not _EITHER.fullmatch(cell) for cell in cells
        ):
            return np.array(cells, dtype=float)
        if proven := Notation().seeing(cells).proven:
            notations = [Notation(proven)]
        elif any(map(str.isdigit, cells)):
            notations = [Notation("."), Notation(",")]
        else:
            notations = [self]
        readings = [np.array([n.number(cell, place) for cell in cells], float) for n in notations]
        return min(readings, key=lambda x: np.abs(np.diff(np.log1p(np.abs(x)))).sum())

    def _is_decimal(self, mark: str, cell: str, place: str) -> bool:
        if mark == self.decimal:
            return True
        if self.stated:
            return mark == self.stated
        if self.proven and (self.grouped or self.separator == mark):
            return False
        raise InputError(
            f'{place}: "{cell}" may mean {cell.replace(mark, "")} or {cell.replace(mark, ".")}. '
            'Give the decimal mark with --decimal "." or --decimal ",".'
        )
