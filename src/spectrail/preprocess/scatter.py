"""Corrections for light scatter, which shifts, scales and tilts diffuse spectra."""

import numpy as np

from spectrail.preprocess.step import Step, divide_or_zero, layout, require
from spectrail.spectra import Axis
from spectrail.spectra.arrays import Array


class SNV(Step):
    """Standard normal variate: zero mean and unit deviation for each spectrum.

    Barnes, Dhanoa and Lister, Appl. Spectrosc. 43 (1989) 772. A flat spectrum gives zeros.
    """

    def apply(self, spectra: Array) -> Array:
        # From the first channel, so that a flat spectrum leaves no rounding to be blown up.
        centred = np.subtract(spectra, spectra[:, :1], dtype=float)
        centred -= centred.sum(axis=1, keepdims=True) / spectra.shape[1]
        variance = np.vecdot(centred, centred)[:, None] / spectra.shape[1]
        centred *= np.maximum(variance, 1e-300) ** -0.5
        return centred

    def describe(self) -> str:
        return "SNV"


class MSC(Step):
    """Multiplicative scatter correction: undo each spectrum's offset and slope against the mean.

    Geladi, MacDougall and Martens, Appl. Spectrosc. 39 (1985) 491.
    """

    learns_from_values = True

    def learn(self, spectra: Array) -> None:
        self.reference_ = spectra.mean(axis=0)

    def apply(self, spectra: Array) -> Array:
        level = self.reference_.mean()
        shape = self.reference_ - level
        centred = spectra - spectra.mean(axis=1, keepdims=True)
        slopes = centred @ shape / np.maximum(shape @ shape, np.finfo(float).tiny)
        return divide_or_zero(centred, slopes[:, None]) + level

    def describe(self) -> str:
        return "MSC"


class Detrend(Step):
    """Subtract a least-squares polynomial in wavelength (typically of `degree` 1 or 2)."""

    def __init__(self, degree: int = 2, axis: Axis | Array | None = None) -> None:
        self.degree = degree
        self.axis = axis

    def check(self) -> None:
        require(self.degree in range(7), "detrend", "degree must be 0 to 6", self.degree)

    def learn(self, spectra: Array) -> None:
        positions, _ = layout(self.axis, spectra.shape[1])
        scaled = (positions - positions.mean()) / (np.ptp(positions) or 1.0)
        self.basis_ = np.linalg.qr(np.vander(scaled, int(self.degree) + 1))[0]

    def apply(self, spectra: Array) -> Array:
        return spectra - spectra @ self.basis_ @ self.basis_.T

    def describe(self) -> str:
        return f"detrend (degree {self.degree})"
