"""Parquet tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from spectrail.readers.grid import UNIT_SEPARATOR, Grid
from spectrail.readers.headings import channel_runs
from spectrail.readers.options import ReadOptions
from spectrail.readers.packed import unpacking
from spectrail.readers.text import check_size
from spectrail.spectra.arrays import Array

if TYPE_CHECKING:
    import polars as pl

_RECORD_SEPARATOR = "\x1e"
#: From this many channels on, writing the spectra out as text would take most of the time.
_WIDE = 50
#: So many values are unpacked at a time, since polars holds several copies of them.
_AT_ONCE = 2**24


class _WideLines(Sequence[str]):
    """After the header, one cell of each line stands for a zero in every channel."""

    def __init__(self, lines: Sequence[str], channels: range) -> None:
        self._lines, self._cell = lines, channels.start
        self._zeros = UNIT_SEPARATOR.join("0" * len(channels))

    def __len__(self) -> int:
        return len(self._lines)

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            return [self[each] for each in range(len(self))[row]]
        cells = self._lines[row].split(UNIT_SEPARATOR, self._cell + 1)
        if row % len(self):
            cells[self._cell] = self._zeros
        return UNIT_SEPARATOR.join(cells)


@dataclass(frozen=True)
class _WideGrid(Grid):
    """Its lines hold zeros in place of the `values` in the columns of `channels`."""

    values: Any = None
    channels: range = range(0)

    def numbers(self, rows: Sequence[int], span: range, headings: Sequence[str]) -> Array:
        wanted = [self.row_numbers[row] - 1 for row in rows]
        values: Array = self.values
        if wanted != list(range(len(values))):
            values = values[wanted]
        if span == self.channels:
            return values
        numbers = super().numbers(rows, span, headings)
        shared = np.intersect1d(span, self.channels).astype(int)
        numbers[:, shared - span.start] = values[:, shared - self.channels.start]
        return numbers.astype(values.dtype) if len(shared) == len(span) else numbers


def read_parquet(path: Path, options: ReadOptions) -> list[Grid]:
    import polars as pl

    with unpacking(path, "Parquet"):
        scan = pl.scan_parquet(path.resolve(), glob=False)
        schema, rows = scan.collect_schema(), scan.select(pl.len()).collect().item()
        names, types = schema.names(), schema.dtypes()
        check_size(path, rows * sum(4 if kind == pl.Float32 else 8 for kind in types))
        span = next((run.span for run in channel_runs(names)), range(0))
        wide = len(span) >= _WIDE and all(t.is_float() for t in types[span.start : span.stop])
        if wide:
            values = _channels(scan, rows, span)
            zero = pl.repeat("0", rows).alias(UNIT_SEPARATOR)
            before, after = range(span.start), range(span.stop, len(names))
            scan = scan.select(*map(pl.nth, before), zero, *map(pl.nth, after))
        text = scan.collect().write_csv(
            include_header=False,
            separator=UNIT_SEPARATOR,
            line_terminator=_RECORD_SEPARATOR,
            quote_style="never",
        )
    header = UNIT_SEPARATOR.join(names).replace("__index_level_0__", "")
    lines = enumerate([header, *text.split(_RECORD_SEPARATOR)])
    grid = Grid.of(path.name, lines, UNIT_SEPARATOR, options.decimal, typed=True)
    if wide:
        grid = replace(grid, lines=_WideLines(grid.lines, span))
        grid = _WideGrid(**vars(grid), values=values, channels=span)
    return [grid]


def _channels(scan: pl.LazyFrame, rows: int, span: range) -> Array:
    import polars as pl

    single = pl.Float64 not in scan.collect_schema().dtypes()[span.start : span.stop]
    values = np.empty((rows, len(span)), np.float32 if single else np.float64)
    step = max(1, _AT_ONCE // max(1, rows))
    for start in range(0, len(span), step):
        part = values[:, start : start + step]
        part[:] = scan.select(pl.nth(list(span[start : start + step]))).collect().to_numpy()
        part[np.isinf(part)] = np.nan
    return values
