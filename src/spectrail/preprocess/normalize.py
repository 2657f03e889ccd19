"""Scaling of whole spectra, against changes of pulse energy or collection."""

from collections.abc import Callable

import numpy as np

from spectrail.preprocess.step import Step, divide_or_zero, require
from spectrail.spectra.arrays import Array

_SIZES: dict[str, Callable[[Array], Array]] = {
    "area": lambda spectra: np.abs(spectra).sum(axis=1),
    "rms": lambda spectra: np.sqrt(np.einsum("ij,ij->i", spectra, spectra) / spectra.shape[1]),
    "maximum": lambda spectra: np.abs(spectra).max(axis=1),
}


class Normalize(Step):
    """Divide each spectrum `by` its `area` (summed magnitudes), `rms` or `maximum`."""

    def __init__(self, by: str = "area") -> None:
        self.by = by

    def check(self) -> None:
        require(self.by in _SIZES, "normalize", "by must be area, rms or maximum", self.by)

    def apply(self, spectra: Array) -> Array:
        return divide_or_zero(spectra, _SIZES[self.by](spectra)[:, None])

    def describe(self) -> str:
        return f"{self.by} normalisation"
