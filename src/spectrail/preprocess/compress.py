"""Compression of intensities, so that weak lines count beside strong ones."""

import numpy as np

from spectrail.preprocess.step import Step, divide_or_zero, require
from spectrail.spectra.arrays import Array


class Compress(Step):
    """The signed square root (`by="sqrt"`), which evens out shot noise, or `by="asinh"`.

    asinh is linear below `knee` times the `mean` or `maximum` of the spectrum's magnitudes, as
    `of` says, and logarithmic above. So it also removes the spectrum's overall scale.
    """

    def __init__(self, by: str = "sqrt", knee: float = 1.0, of: str = "mean") -> None:
        self.by = by
        self.knee = knee
        self.of = of

    def check(self) -> None:
        require(self.by in ("sqrt", "asinh"), "compress", "by must be sqrt or asinh", self.by)
        require(self.knee > 0, "compress", "knee must be above zero", self.knee)
        require(self.of in ("mean", "maximum"), "compress", "of must be mean or maximum", self.of)

    def apply(self, spectra: Array) -> Array:
        magnitudes = np.abs(spectra)
        if self.by == "sqrt":
            return np.copysign(np.sqrt(magnitudes), spectra)
        sizes = magnitudes.mean(axis=1) if self.of == "mean" else magnitudes.max(axis=1)
        scaled = divide_or_zero(spectra, self.knee * sizes[:, None])
        return np.arcsinh(scaled, out=scaled)

    def describe(self) -> str:
        return "square root" if self.by == "sqrt" else "asinh compression"
