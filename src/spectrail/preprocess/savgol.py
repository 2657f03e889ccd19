"""Smoothing and derivatives by local polynomials."""

import math
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from spectrail.preprocess.step import Step, layout, require
from spectrail.spectra import Axis
from spectrail.spectra.arrays import Array


class SavitzkyGolay(Step):
    """Savitzky and Golay, Anal. Chem. 36 (1964) 1627, on the channels' true positions.

    A polynomial of `degree` is fitted over `window` channels (odd; typically 5 to 31), and its
    `derivative` is taken per axis unit. Uneven and descending axes are right, and no window
    crosses a detector gap. Without an `axis`, channels are one unit apart.
    """

    def __init__(
        self,
        window: int = 11,
        derivative: int = 0,
        degree: int = 2,
        axis: Axis | Array | None = None,
    ) -> None:
        self.window = window
        self.derivative = derivative
        self.degree = degree
        self.axis = axis

    def check(self) -> None:
        window, derivative, degree = self.window, self.derivative, self.degree
        require(degree in range(7), "savgol", "degree must be 0 to 6", degree)
        rule = f"derivative must be 0 to the degree, {degree}"
        require(derivative in range(int(degree) + 1), "savgol", rule, derivative)
        rule = f"window must be odd and above the degree, {degree}"
        require(window in range(1, 1000, 2) and window > degree, "savgol", rule, window)

    def learn(self, spectra: Array) -> None:
        channels = spectra.shape[1]
        positions, segments = layout(self.axis, channels)
        self.weights_ = np.zeros((channels, int(self.window)))
        self.starts_ = np.zeros(channels, dtype=np.int64)
        for segment in segments:
            starts, weights = self._local_fits(positions[segment])
            self.starts_[segment] = segment.start + starts
            self.weights_[segment, : weights.shape[1]] = weights
        self.__dict__.pop("_operator", None)

    def _local_fits(self, positions: Array) -> tuple[Array, Array]:
        """Each channel's first neighbour and its weights; a short segment shrinks the window."""
        size, derivative = len(positions), int(self.derivative)
        window = min(int(self.window), size)
        degree = min(int(self.degree), window - 1)
        starts = np.clip(np.arange(size) - window // 2, 0, size - window)
        if derivative > degree:
            return starts, np.zeros((size, window))
        offsets = positions[starts[:, None] + np.arange(window)] - positions[:, None]
        reach = np.maximum(np.abs(offsets).max(axis=1, keepdims=True), np.finfo(float).tiny)
        powers = np.polynomial.polynomial.polyvander(offsets / reach, degree)
        wanted = np.eye(degree + 1)[:, [derivative]]
        weights = (powers @ np.linalg.solve(powers.mT @ powers, wanted))[..., 0]
        return starts, weights * math.factorial(derivative) / reach**derivative

    @cached_property
    def _operator(self) -> csr_array:
        channels, window = self.weights_.shape
        # Columns clipped at the end only ever carry zero weights.
        columns = np.minimum(self.starts_[:, None] + np.arange(window), channels - 1)
        rows = np.arange(channels + 1) * window
        return csr_array(
            (self.weights_.ravel(), columns.ravel().astype(np.int32), rows.astype(np.int32)),
            (channels, channels),
        )

    def apply(self, spectra: Array) -> Array:
        return np.ascontiguousarray((self._operator @ spectra.T).T)

    def describe(self) -> str:
        names = {0: "smoothing", 1: "1st derivative", 2: "2nd derivative"}
        name = names.get(self.derivative, f"derivative {self.derivative}")
        return f"{name} (Savitzky–Golay, {self.window} points)"
