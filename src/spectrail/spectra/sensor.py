"""What one instrument measured."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from spectrail.errors import InputError, suggest
from spectrail.spectra.arrays import Array
from spectrail.spectra.axis import Axis
from spectrail.spectra.rows import Block, Rows, as_array, pick
from spectrail.spectra.table import Table

PROCESSED_SIGNALS = ("absorbance", "reflectance", "transmittance")
SIGNALS = ("unknown", *PROCESSED_SIGNALS, "intensity")


@dataclass(frozen=True, eq=False)
class Sensor:
    """Spectra on common axes: `values` is (spectra, channels), or (spectra, excitation, emission).

    `rows` gives each spectrum's sample id, and the columns that differ within a sample (shot,
    spot). NaN marks a missing value. Values stay float32 if they come so, and are float64 if not.
    Within a study's cohort, large values are `Rows`.
    """

    values: Array
    axes: tuple[Axis, ...]
    rows: Table
    signal: str = "unknown"

    def __post_init__(self) -> None:
        if self.signal not in SIGNALS:
            raise InputError(f'"{self.signal}" is not a signal. {suggest(self.signal, SIGNALS)}')
        values = self.values if isinstance(self.values, Rows) else np.asanyarray(self.values)
        if values.dtype not in (np.float32, np.float64):
            values = values.astype(np.float64, copy=False)
        expected = (len(self.rows), *(len(axis) for axis in self.axes))
        if len(self.axes) not in (1, 2) or values.shape != expected:
            raise InputError(
                f"The values have shape {values.shape}, but the ids and axes call for {expected}."
            )
        object.__setattr__(self, "values", values)

    def __len__(self) -> int:
        return len(self.values)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Sensor)
            and (self.axes, self.rows, self.signal) == (other.axes, other.rows, other.signal)
            and np.array_equal(self.values, other.values, equal_nan=True)
        )

    @property
    def ids(self) -> tuple[str, ...]:
        return self.rows.ids

    @property
    def flat(self) -> Array:
        """One row a spectrum; a matrix is unfolded with emission running fastest."""
        return self.values.reshape(len(self), int(np.prod(self.values.shape[1:])))

    def take(self, rows: Sequence[int] | Array) -> Self:
        indices = [int(row) for row in rows]
        if indices == list(range(len(self))):
            return self
        values = as_array(pick(self.values, indices))
        return replace(self, values=values, rows=self.rows.take(indices))

    def fingerprints(self) -> list[str]:
        return fingerprints(self.flat)


def fingerprints(rows: Block) -> list[str]:
    """A short hash of each spectrum, the same in single and double precision."""
    # Adding zero turns -0.0 into 0.0.
    return [hashlib.sha256(row.astype("<f4") + np.float32(0)).hexdigest()[:20] for row in rows]
