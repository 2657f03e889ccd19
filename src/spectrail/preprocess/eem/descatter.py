"""Removal of Rayleigh and Raman scatter. Bahram et al., J. Chemometrics 20 (2006) 99."""

from typing import Any

import numpy as np

from spectrail.errors import InputError
from spectrail.physics import scatter
from spectrail.physics.scatter import Width
from spectrail.preprocess.eem.plane_step import require_plane
from spectrail.preprocess.step import Step, require
from spectrail.spectra.arrays import Array
from spectrail.spectra.plane import Plane

_FILLS = {"interpolate": "scatter interpolated", "zero": "scatter zeroed", "missing": "scatter cut"}


class Descatter(Step):
    """Replace both orders of both scatters, and with `zero_below` all below the Rayleigh line.

    Each width is in nm: one number, or `[below, above]`; 0 leaves that ridge. `shift` is the
    solvent's Raman shift in cm⁻¹. `fill` is `interpolate` (along the emission), `zero` or
    `missing`. Missing cells are NaN from `transform`. In a study they are a constant zero, which
    tells a model nothing, and which `parafac` leaves out of its fit.
    """

    def __init__(
        self,
        fill: str = "interpolate",
        rayleigh: Width = scatter.RAYLEIGH,
        raman: Width = scatter.RAMAN,
        rayleigh2: Width = scatter.RAYLEIGH2,
        raman2: Width = scatter.RAMAN2,
        shift: float = scatter.WATER_SHIFT,
        zero_below: bool = True,
        plane: Plane | None = None,
    ) -> None:
        self.fill = fill
        self.rayleigh = rayleigh
        self.raman = raman
        self.rayleigh2 = rayleigh2
        self.raman2 = raman2
        self.shift = shift
        self.zero_below = zero_below
        self.plane = plane

    def check(self) -> None:
        rule = "fill must be interpolate, zero or missing"
        require(self.fill in _FILLS, "descatter", rule, self.fill)
        require(0 < self.shift < 5000, "descatter", "shift must be 0 to 5000 cm⁻¹", self.shift)
        for name in ("rayleigh", "raman", "rayleigh2", "raman2"):
            scatter.sides(getattr(self, name), f"descatter: {name}")

    def learn(self, spectra: Array) -> None:
        plane = require_plane(self.plane, spectra.shape[1], "descatter")
        ex, em = plane.excitation, plane.emission
        widths = self.rayleigh, self.raman, self.rayleigh2, self.raman2
        ridge = scatter.scatter_mask(ex, em, *widths, self.shift).ravel()[plane.cells]
        dark = scatter.dark_mask(ex, em, self.rayleigh).ravel()[plane.cells] & self.zero_below
        ridge &= ~dark
        if (ridge | dark).all():
            raise InputError("descatter leaves no cell. Narrow its widths, or check the axes.")
        self.dark_, self.ridge_ = np.flatnonzero(dark), np.flatnonzero(ridge)
        if self.fill == "interpolate":
            self.flanks_, self.weights_ = self._bridges(plane, ridge, dark)

    def _bridges(self, plane: Plane, ridge: Array, dark: Array) -> tuple[Array, Array]:
        """For each cell on a ridge, the clean cell on either side of it and their weights."""
        scan, column = np.divmod(plane.cells, len(plane.emission))
        emission, clean = plane.emission[column], np.flatnonzero(~ridge & ~dark)
        after = np.searchsorted(clean, self.ridge_)
        flanks = np.stack([after - 1, after])
        found = (flanks >= 0) & (flanks < len(clean))
        flanks = clean[flanks.clip(0, len(clean) - 1)]
        found &= scan[flanks] == scan[self.ridge_]
        # With nothing clean before it, a scan rises from zero where the dark region ends.
        onset = plane.excitation[scan[self.ridge_]] - scatter.sides(self.rayleigh)[0]
        start, stop = np.where(found[0], emission[flanks[0]], onset), emission[flanks[1]]
        along = ((emission[self.ridge_] - start) / np.maximum(stop - start, 1e-9)).clip(0, 1)
        along = np.where(found[1], along, 0)
        return flanks, np.stack([1 - along, along]) * found

    def apply(self, spectra: Array) -> Array:
        result = np.array(spectra, dtype=float)
        result[:, self.dark_] = 0
        if self.fill == "interpolate":
            flanks = np.where(self.weights_ > 0, spectra[:, self.flanks_], 0)
            result[:, self.ridge_] = (flanks * self.weights_).sum(axis=1)
        else:
            result[:, self.ridge_] = 0
        return result

    def transform(self, X: Any) -> Array:
        return self.marked(super().transform(X))

    def marked(self, result: Array) -> Array:
        """What `apply` gave, with NaN written into the cells that are to be missing."""
        if self.fill == "missing":
            result[:, self.ridge_] = np.nan
        return result

    def spread(self, attributions: Array) -> Array:
        """What falls on an interpolated cell belongs to the cells that it was made from."""
        if self.fill != "interpolate":
            return attributions
        totals = self.weights_.sum(axis=0)
        result = attributions.copy()
        result[:, self.ridge_[totals > 0]] = 0
        for flank, weight in zip(self.flanks_, self.weights_, strict=True):
            share = attributions[:, self.ridge_] * (weight / np.maximum(totals, 1e-300))
            np.add.at(result.T, flank, share.T)
        return result

    def describe(self) -> str:
        return _FILLS[self.fill]


def without_scatter(matrices: Array, ex: Array, em: Array, **settings: Any) -> Array:
    """`Descatter` for (samples, excitation, emission), which may already have missing cells."""
    step = Descatter(plane=Plane.whole(ex, em), **settings)
    step.check()
    step.learn(rows := matrices.reshape(len(matrices), -1))
    return step.marked(step.apply(rows)).reshape(matrices.shape)
