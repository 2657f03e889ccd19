"""A spectrum as a matrix, row after row."""

import math
from numbers import Integral
from typing import Any

import numpy as np

from spectrail.preprocess.step import Step, require
from spectrail.spectra.arrays import Array


def folded_shape(channels: int, row_length: int | None) -> tuple[int, int]:
    """Enough rows to hold every channel. Without a length, the matrix is about square."""
    row_length = row_length or math.ceil(math.sqrt(channels))
    return math.ceil(channels / row_length), row_length


class FoldToMatrix(Step):
    """Cut each spectrum into rows of `row_length`, the last one filled up with zeros.

    `matrices` gives (spectra, rows, row length), and `transform` the same with its rows end to
    end. `inverse_transform` takes either, and restores the spectra exactly.
    """

    keeps_channels = False

    def __init__(self, row_length: int | None = None) -> None:
        self.row_length = row_length

    def check(self) -> None:
        length = 1 if self.row_length is None else self.row_length
        holds = isinstance(length, Integral) and length > 0
        require(holds, "fold", "row_length must be a whole number above zero", length)

    def learn(self, spectra: Array) -> None:
        self.width_ = spectra.shape[1]

    def apply(self, spectra: Array) -> Array:
        cells = math.prod(folded_shape(self.width_, self.row_length))
        return np.pad(spectra, ((0, 0), (0, cells - self.width_)))

    def matrices(self, X: Any) -> Array:
        return self.transform(X).reshape(-1, *folded_shape(self.width_, self.row_length))

    def inverse_transform(self, X: Any) -> Array:
        return np.reshape(X, (len(X), -1))[:, : self.width_]

    def spread(self, attributions: Array) -> Array:
        return self.inverse_transform(attributions)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        cells = np.ndindex(folded_shape(self.width_, self.row_length))
        return np.array([f"row{row}_{column}" for row, column in cells], dtype=object)

    def describe(self) -> str:
        return f"folding into rows of {self.row_length}" if self.row_length else "folding"
