"""Smoothing and first derivatives of EEMs."""

import numpy as np

from spectrail.physics.scatter import dark_mask
from spectrail.preprocess.eem.plane_step import require_plane
from spectrail.preprocess.step import Step, divide_or_zero, require
from spectrail.spectra.arrays import Array
from spectrail.spectra.plane import Plane, fold_cells

_AXES = ("excitation", "emission")


class Smooth(Step):
    """A Gaussian of deviation `width` nm along both axes, and perhaps a slope per nm.

    A `derivative` along the `excitation` or the `emission` favours sharp bands over a broad
    background. Remove the scatter first. With `zero_below`, nothing is blurred into the region
    below the Rayleigh line, where trees would pick up even the faintest trace.
    """

    def __init__(
        self,
        width: float = 4.0,
        derivative: str | None = None,
        zero_below: bool = True,
        plane: Plane | None = None,
    ) -> None:
        self.width = width
        self.derivative = derivative
        self.zero_below = zero_below
        self.plane = plane

    def check(self) -> None:
        require(self.width > 0, "smooth", "width must be above zero", self.width)
        rule = "derivative must be excitation or emission"
        require(self.derivative in (None, *_AXES), "smooth", rule, self.derivative)

    def learn(self, spectra: Array) -> None:
        plane = require_plane(self.plane, spectra.shape[1], "smooth")
        self.excitation_, self.emission_, self.cells_ = (
            plane.excitation,
            plane.emission,
            plane.cells,
        )
        self.dark_ = dark_mask(plane.excitation, plane.emission) & self.zero_below
        if self.derivative:
            points = plane.shape[_AXES.index(self.derivative)]
            require(points > 1, "smooth", "a derivative needs two or more wavelengths", points)

    def apply(self, spectra: Array) -> Array:
        axes = self.excitation_, self.emission_
        distances = [np.subtract.outer(axis, axis) / self.width for axis in axes]
        left, right = (np.exp(-0.5 * d**2) * (np.abs(d) < 6) for d in distances)

        def blurred(rows: Array) -> Array:
            return left @ fold_cells(rows, self.cells_, (len(left), len(right)), 0.0) @ right

        # Dividing by the weight that is there keeps edges and missing cells from pulling to zero.
        matrices = divide_or_zero(blurred(spectra), blurred(np.ones((1, len(self.cells_)))))
        if self.derivative:
            along = _AXES.index(self.derivative)
            matrices = np.gradient(matrices, axes[along], axis=along + 1)
        matrices[:, self.dark_] = 0
        return matrices.reshape(len(spectra), -1).take(self.cells_, axis=1)

    def describe(self) -> str:
        what = f"derivative along the {self.derivative}" if self.derivative else "smoothing"
        return f"{what} ({self.width:g} nm)"
