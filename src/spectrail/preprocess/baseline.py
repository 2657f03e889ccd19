"""Removal of what lies under the peaks, for each detector on its own."""

import warnings

import numpy as np

from spectrail.preprocess.step import Step, require, segment_bounds
from spectrail.spectra import Axis
from spectrail.spectra.arrays import Array
from spectrail.threads import Unlocked


class Offset(Step):
    """Subtract the dark level, taken as a low `quantile` of each spectrum.

    With a `window` (typically 100 channels) the level is taken in each stretch of that length and
    joined by straight lines, which removes a continuum under sharp lines.
    """

    def __init__(
        self, quantile: float = 0.1, window: int | None = None, axis: Axis | Array | None = None
    ) -> None:
        self.quantile = quantile
        self.window = window
        self.axis = axis

    def check(self) -> None:
        require(0 <= self.quantile <= 1, "offset", "quantile must be 0 to 1", self.quantile)
        holds = self.window is None or self.window >= 5
        require(holds, "offset", "window must be 5 channels or more", self.window)

    def learn(self, spectra: Array) -> None:
        self.bounds_ = segment_bounds(self.axis, spectra.shape[1])

    def apply(self, spectra: Array) -> Array:
        result = np.empty(spectra.shape)
        for start, stop in self.bounds_:
            part = spectra[:, start:stop]
            np.subtract(part, self._levels(part), out=result[:, start:stop])
        return result

    def stretches(self, size: int) -> tuple[Array, list[int]]:
        """Of one detector: the bounds of its stretches, and the rank of each one's level."""
        number = max(1, size // int(self.window or size))
        lengths = size // number + (np.arange(number) < size % number)
        return np.r_[0, lengths.cumsum()], [
            round(self.quantile * (n - 1)) for n in lengths.tolist()
        ]

    @staticmethod
    def joined(levels: Array, ends: Array) -> Array:
        """Straight lines through the stretches' levels, at their middles."""
        middles = (ends[:-1] + ends[1:] - 1) / 2
        place = np.interp(np.arange(ends[-1]), middles, np.arange(len(middles)))
        below, rises = place.astype(int), np.diff(levels, axis=1, append=levels[:, -1:])
        return levels.take(below, axis=1) + rises.take(below, axis=1) * (place - below)

    def _levels(self, spectra: Array) -> Array:
        ends, ranks = self.stretches(spectra.shape[1])
        levels = np.empty((len(spectra), len(ranks)))
        for index, rank in enumerate(ranks):
            levels[:, index] = np.partition(spectra[:, ends[index] : ends[index + 1]], rank)[
                :, rank
            ]
        return levels if len(ranks) == 1 else self.joined(levels, ends)

    def describe(self) -> str:
        return f"continuum removal ({self.window} points)" if self.window else "offset removal"


class AirPLS(Step):
    """Subtract an airPLS baseline of the given `stiffness` (λ; typically 1e3 to 1e7).

    Zhang, Chen and Liang, Analyst 135 (2010) 1138, as implemented by pybaselines.
    """

    def __init__(self, stiffness: float = 1e5, axis: Axis | Array | None = None) -> None:
        self.stiffness = stiffness
        self.axis = axis

    def check(self) -> None:
        require(self.stiffness > 0, "airpls", "stiffness must be above zero", self.stiffness)

    def learn(self, spectra: Array) -> None:
        self.bounds_ = segment_bounds(self.axis, spectra.shape[1])

    def apply(self, spectra: Array) -> Array:
        return _on_all_cores(spectra, self.bounds_, self.stiffness)

    def describe(self) -> str:
        return "airPLS baseline"


def _above_airpls(spectra: Array, bounds: Array, stiffness: float) -> Array:
    from pybaselines import Baseline
    from pybaselines.utils import ParameterWarning

    result = np.zeros(spectra.shape)
    with warnings.catch_warnings():
        # It warns when it has run out of points under the baseline, which means it is done.
        warnings.simplefilter("ignore", ParameterWarning)
        for start, stop in bounds[np.diff(bounds)[:, 0] > 3]:
            fitter = Baseline(check_finite=False)
            # airPLS stops by comparing with the signal's size, which an offset would inflate.
            part = spectra[:, start:stop] - spectra[:, start:stop].min(axis=1, keepdims=True)
            for row in np.flatnonzero(part.any(axis=1)):
                baseline, _ = fitter.airpls(part[row], lam=stiffness)
                result[row, start:stop] = part[row] - baseline
    return result


_on_all_cores = Unlocked(_above_airpls)
