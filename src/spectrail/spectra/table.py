"""Rows named by sample id, with columns of text."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from spectrail.errors import InputError, suggest

_DIGITS = re.compile(r"([0-9]{1,18})")


def fold_name(name: str) -> str:
    """The form in which column names are compared: case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def natural_order(text: str) -> tuple[list[int | str], str]:
    """A sort key that puts `S2` before `S10`."""
    return [int(part) if i % 2 else part for i, part in enumerate(_DIGITS.split(text))], text


def as_cell(value: Any) -> str:
    """A value as a cell: numbers in their shortest exact spelling, nothing for None and NaN."""
    if value is None or value != value:
        return ""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip())
    return str(value).removesuffix(".0")


def normalize_ids(values: Iterable[Any]) -> tuple[str, ...]:
    """Ids as cells. Blank ones are refused, since they would be merged into one sample."""
    ids = tuple(map(as_cell, values))
    if "" in ids:
        raise InputError(
            f"ids: the id of spectrum {ids.index('') + 1} is blank. Give every spectrum its "
            "sample's id, or give no ids to make each spectrum a sample."
        )
    return ids


@dataclass(frozen=True)
class Column:
    """Cells as text, numbers spelled by `as_cell`.

    `places` says where each cell came from (`lab.csv, row 14`), for messages only.
    """

    cells: tuple[str, ...]
    unit: str = ""
    places: tuple[str, ...] = field(default=(), compare=False)

    @classmethod
    def of(cls, values: Iterable[Any], unit: str = "") -> Self:
        return cls(tuple(as_cell(value) for value in values), unit)

    def take(self, rows: Sequence[int | None]) -> Self:
        """These rows; None gives an empty cell."""

        def pick(texts: tuple[str, ...]) -> tuple[str, ...]:
            return tuple("" if row is None else texts[row] for row in rows) if texts else ()

        return replace(self, cells=pick(self.cells), places=pick(self.places))


@dataclass(frozen=True)
class Table:
    """One id a row. Ids repeat in a sensor's table (replicates) and never in the sample table."""

    ids: tuple[str, ...]
    columns: Mapping[str, Column] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, column in self.columns.items():
            if len(column.cells) != len(self.ids):
                raise InputError(
                    f'Column "{name}" has {len(column.cells)} values for {len(self.ids)} rows.'
                )

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, name: str) -> Column:
        if (found := self.find(name)) is None:
            raise InputError(f'There is no column "{name}". {suggest(name, self.columns)}')
        return self.columns[found]

    def find(self, name: str) -> str | None:
        """This table's spelling of a column name, which may be given with its unit."""
        if name in self.columns:
            return name
        for known, column in self.columns.items():
            spellings = (known, f"{known} ({column.unit})", f"{known} [{column.unit}]")
            if fold_name(name).replace(" ", "") in (
                fold_name(spelling).replace(" ", "") for spelling in spellings
            ):
                return known
        return None

    def take(self, rows: Sequence[int]) -> Self:
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return type(self)(tuple(self.ids[row] for row in rows), columns)

    def rows_by_id(self) -> dict[str, list[int]]:
        """The rows of each id, in order of first appearance."""
        rows: dict[str, list[int]] = {}
        for row, sample in enumerate(self.ids):
            rows.setdefault(sample, []).append(row)
        return rows
