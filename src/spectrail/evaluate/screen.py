"""Spectra that hold no measurement. Training and prediction drop them by the same rules."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from spectrail.spectra.arrays import Array, spread_out

#: A blank shot's tallest line is below this share of a typical shot's…
_BLANK_HEIGHT = 0.01
#: …and so is its ratio to the noise, by this share. A merely rescaled spectrum keeps that ratio.
_BLANK_CLARITY = 0.25


@dataclass(frozen=True)
class Screen:
    """Limits under which a shot is blank. With zeros, only missing values and flatness count."""

    least_height: float = 0.0
    least_clarity: float = 0.0

    @classmethod
    def for_shots(cls, spectra: Array) -> Self:
        heights, clarities = _line_strength(spectra[spread_out(len(spectra), 1000)])
        return cls(
            _BLANK_HEIGHT * float(np.median(heights)), _BLANK_CLARITY * float(np.median(clarities))
        )

    def faults(self, spectra: Array) -> list[str]:
        """Why each spectrum is unusable; empty for a good one."""
        ends = spectra.min(axis=1).tolist(), spectra.max(axis=1).tolist()
        return list(map(self._fault, spectra, *ends, strict=True))

    def _fault(self, spectrum: Array, lowest: float, highest: float) -> str:
        if not (math.isfinite(highest) and math.isfinite(lowest)):
            return "missing values"
        if highest - lowest <= 1e-12 * abs(highest) and len(spectrum) > 1:
            return "flat"
        # Half of a faint shot's channels lie near its top. Counting them is quicker than a median.
        near = np.count_nonzero(spectrum >= highest - self.least_height) if self.least_height else 0
        if 2 * near >= len(spectrum):
            (height,), (clarity,) = _line_strength(spectrum[None])
            if height < self.least_height and clarity < self.least_clarity:
                return "blank shot"
        return ""


def _line_strength(spectra: Array) -> tuple[Array, Array]:
    """The tallest line's height above the median, and its ratio to the noise."""
    heights = spectra.max(axis=1) - np.median(spectra, axis=1)
    noise = np.median(np.abs(np.diff(spectra, axis=1)), axis=1)
    return heights, heights / np.maximum(noise, 1e-9 * heights + 1e-30)
