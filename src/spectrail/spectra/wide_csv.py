"""Spectra as a wide CSV: one spectrum a row, wavelengths as headings."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from spectrail.files import write_csv
from spectrail.spectra.arrays import Array
from spectrail.spectra.spectra import Spectra
from spectrail.spectra.table import Column

#: Simulated spectra say so in this column, and are not taken for measured when read again.
ORIGIN_COLUMN = "data_source"


def write_wide_csv(spectra: Spectra, path: Path) -> None:
    sensor, axis = spectra.sensor, spectra.axes[0]
    row_of = {sample: row for row, sample in enumerate(spectra.samples.ids)}
    columns = {
        **spectra.samples.take([row_of[s] for s in sensor.ids]).columns,
        **sensor.rows.columns,
    }
    if spectra.origin == "synthetic":
        columns[ORIGIN_COLUMN] = Column(("synthetic",) * len(sensor))
    names = [f"{name} ({column.unit})" if column.unit else name for name, column in columns.items()]
    # Bare positions are read back with an assumed unit, or as nanometres in a synthetic file.
    is_bare = axis.unit == "nm" or not axis.has_known_unit
    positions = [p if is_bare else f"{p} {axis.unit}" for p in axis.values.round(9).tolist()]
    rows = (
        [sample, *(column.cells[row] for column in columns.values())]
        for row, sample in enumerate(sensor.ids)
    )
    numbers = chain([",".join(map(str, positions))], _joined(sensor.values))
    write_csv(path, chain([["sample_id", *names]], rows), numbers)


def _joined(values: Array) -> Iterator[str]:
    """Each row's numbers in their shortest exact spelling, which polars finds ten times as fast."""
    import polars as pl

    step = max(1, 1_000_000 // values.shape[1])
    for start in range(0, len(values), step):
        block = pl.Series(np.ascontiguousarray(values[start : start + step]))
        yield from block.cast(pl.List(pl.String)).list.join(",")
