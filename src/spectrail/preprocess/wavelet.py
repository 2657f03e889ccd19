"""Wavelet denoising, for each detector on its own."""

from typing import Any

import numpy as np

from spectrail.preprocess.step import Step, require, segment_bounds
from spectrail.spectra import Axis
from spectrail.spectra.arrays import Array, spread_out

_CHOICES = range(3, 11)
_JUDGED_SPECTRA = 16
#: The median magnitude of a standard normal variable.
_MEDIAN_DEVIATIONS = 0.6745


class WaveletDenoise(Step):
    """Shrink the Daubechies coefficients that lie within `threshold` deviations of the noise.

    It uses the non-negative garrote (Gao, 1998), which leaves tall lines their height. An `order`
    or `level` that is left out is chosen from 3 to 10, for the best signal-to-noise ratio by
    Stein's unbiased estimate of the error that remains. They are kept as `order_` and `level_`.
    """

    def __init__(
        self,
        order: int | None = None,
        level: int | None = None,
        threshold: float = 3.0,
        axis: Axis | Array | None = None,
    ) -> None:
        self.order = order
        self.level = level
        self.threshold = threshold
        self.axis = axis

    @property
    def learns_from_values(self) -> bool:  # type: ignore[override]
        return not (self.order and self.level)

    def check(self) -> None:
        for name, value in (("order", self.order), ("level", self.level)):
            require(value in (None, *range(1, 21)), "wavelet", f"{name} must be 1 to 20", value)
        require(self.threshold > 0, "wavelet", "threshold must be above zero", self.threshold)

    def learn(self, spectra: Array) -> None:
        self.bounds_ = segment_bounds(self.axis, spectra.shape[1])
        if self.order and self.level:
            self.order_, self.level_ = int(self.order), int(self.level)
            return
        judged = spectra[spread_out(len(spectra), _JUDGED_SPECTRA)]
        orders, levels = ([int(s)] if s else list(_CHOICES) for s in (self.order, self.level))
        changes = np.zeros((len(orders), levels[-1]))
        for start, stop in self.bounds_:
            part, noise = judged[:, start:stop], None
            for row, order in enumerate(orders):
                for depth, details in enumerate(_decompose(part, order, levels[-1])[:0:-1]):
                    # One estimate for all orders, or the one that sees most noise would win.
                    noise = _noise(details) if noise is None else noise
                    changes[row, depth] += self._change_of_error(details, noise)
        errors = changes.cumsum(axis=1)[:, np.array(levels) - 1]
        row, column = divmod(int(errors.argmin()), len(levels))
        self.order_, self.level_ = orders[row], levels[column]

    def _lost_shares(self, details: Array, noise: Array) -> Array:
        limit = (self.threshold * noise) ** 2
        return np.asarray(limit / np.maximum(details**2, np.maximum(limit, 1e-300)))

    def _change_of_error(self, details: Array, noise: Array) -> float:
        lost = self._lost_shares(details, noise)
        slopes = np.where(lost < 1, lost, -1)
        return float(((lost * details) ** 2 + 2 * noise**2 * slopes).sum())

    def apply(self, spectra: Array) -> Array:
        import pywt

        result = spectra.astype(float)
        for start, stop in self.bounds_:
            coarse, *levels = _decompose(result[:, start:stop], self.order_, self.level_)
            if levels:
                noise = _noise(levels[-1])
                kept = [each * (1 - self._lost_shares(each, noise)) for each in levels]
                rebuilt = pywt.waverec([coarse, *kept], f"db{self.order_}")
                result[:, start:stop] = rebuilt[:, : stop - start]
        return result

    def describe(self) -> str:
        if not hasattr(self, "order_"):
            return "wavelet denoising"
        return f"wavelet denoising (db{self.order_}, level {self.level_})"


def _decompose(spectra: Array, order: int, level: int) -> Any:
    """As deep as asked, or as a short detector allows."""
    import pywt

    deepest = pywt.dwt_max_level(spectra.shape[1], f"db{order}")
    return pywt.wavedec(spectra, f"db{order}", level=min(level, deepest))


def _noise(finest: Array) -> Array:
    middle = finest.shape[1] // 2
    return np.partition(np.abs(finest), middle, axis=1)[:, middle, None] / _MEDIAN_DEVIATIONS
