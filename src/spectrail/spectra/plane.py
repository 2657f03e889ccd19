"""The layout of an excitation–emission matrix that has been unfolded into a row."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from spectrail.spectra.arrays import Array


@dataclass(frozen=True)
class Plane:
    """`cells` are the places in the unfolded matrix, emission running fastest, that rows hold."""

    excitation: Array
    emission: Array
    cells: Array

    @classmethod
    def whole(cls, excitation: Any, emission: Any) -> Self:
        """For rows that hold every cell."""
        excitation, emission = np.asarray(excitation, float), np.asarray(emission, float)
        return cls(excitation, emission, np.arange(len(excitation) * len(emission)))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.excitation), len(self.emission)


def fold_cells(rows: Array, cells: Array, shape: tuple[int, ...], fill: float) -> Array:
    """Rows as matrices, with `fill` in the cells that they lack."""
    matrices = np.full((len(rows), int(np.prod(shape))), fill)
    matrices[:, cells] = rows
    return matrices.reshape(len(rows), *shape)
