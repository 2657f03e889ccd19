"""Correction of wavelength drift between spectra."""

import numpy as np

from spectrail.preprocess.step import Step, divide_or_zero, require, segment_bounds
from spectrail.spectra import Axis
from spectrail.spectra.arrays import Array

#: Below this correlation with the reference, a best match is chance and nothing is moved.
_LEAST_MATCH = 0.3


class Realign(Step):
    """Shift each spectrum onto the training spectra, by up to `most` channels.

    Each detector is shifted on its own, by fractions of a channel. Slopes are matched rather
    than values, so baselines do not count. It suits spectra with sharp features: where broad
    bands move with the analyte, it would remove signal.
    """

    learns_from_values = True

    def __init__(self, most: int = 5, axis: Axis | Array | None = None) -> None:
        self.most = most
        self.axis = axis

    def check(self) -> None:
        require(self.most in range(1, 101), "realign", "most must be 1 to 100", self.most)

    def learn(self, spectra: Array) -> None:
        self.bounds_ = segment_bounds(self.axis, spectra.shape[1])
        # Drift blurs the mean, or doubles its lines: start from the most typical spectrum.
        slopes = _unit_slopes(spectra)
        self.reference_ = spectra[np.argmax(slopes @ slopes.mean(axis=0))]
        self.reference_ = self.apply(spectra).mean(axis=0)

    def shifts(self, spectra: Array) -> Array:
        """How many channels each spectrum lies above the reference: (spectra, detectors)."""
        return np.column_stack(
            [self._shift(spectra[:, a:b], self.reference_[a:b]) for a, b in self.bounds_]
        )

    def _shift(self, spectra: Array, reference: Array) -> Array:
        reach = int(self.most) + 1
        if len(reference) < 4 * reach:
            return np.zeros(len(spectra))
        padded = np.pad(_unit_slopes(reference[None])[0], reach)
        moved = np.lib.stride_tricks.sliding_window_view(padded, len(reference) - 1)[::-1]
        matches = _unit_slopes(spectra) @ moved.T
        best = matches[:, 1:-1].argmax(axis=1) + 1
        before, peak, after = (matches[np.arange(len(best)), best + i] for i in (-1, 0, 1))
        vertex = divide_or_zero(after - before, 2 * (2 * peak - before - after))
        return np.where(peak > _LEAST_MATCH, best - reach + vertex.clip(-0.5, 0.5), 0.0)

    def apply(self, spectra: Array) -> Array:
        from scipy.ndimage import shift

        result = np.empty(spectra.shape)
        for row, shifts in enumerate(self.shifts(spectra)):
            for (start, stop), amount in zip(self.bounds_, shifts, strict=True):
                shift(spectra[row, start:stop], -amount, result[row, start:stop], mode="nearest")
        return result

    def describe(self) -> str:
        return "wavelength realignment"


def _unit_slopes(spectra: Array) -> Array:
    slopes = np.diff(spectra, axis=1)
    return divide_or_zero(slopes, np.linalg.norm(slopes, axis=1, keepdims=True))
