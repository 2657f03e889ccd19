"""Removal of spikes."""

import numpy as np

from spectrail.preprocess.step import Step, require, segment_bounds
from spectrail.spectra import Axis
from spectrail.spectra.arrays import Array


class MedianFilter(Step):
    """A running median over `window` channels (odd; typically 3 or 5), within each detector."""

    def __init__(self, window: int = 3, axis: Axis | Array | None = None) -> None:
        self.window = window
        self.axis = axis

    def check(self) -> None:
        require(self.window in range(1, 1000, 2), "median", "window must be odd", self.window)

    def learn(self, spectra: Array) -> None:
        self.bounds_ = segment_bounds(self.axis, spectra.shape[1])

    def apply(self, spectra: Array) -> Array:
        from scipy.ndimage import median_filter

        result, reach = np.empty(spectra.shape), int(self.window) // 2
        for start, stop in self.bounds_:
            # End to end, since scipy is many times quicker on one long row.
            padded = np.pad(spectra[:, start:stop], ((0, 0), (reach, reach)), mode="edge")
            medians = median_filter(padded.ravel(), int(self.window)).reshape(padded.shape)
            result[:, start:stop] = medians[:, reach : reach + stop - start]
        return result

    def describe(self) -> str:
        return f"median filter ({self.window} points)"
