"""Making one instrument's spectra look like another's, from samples that both have measured.

Wang, Veltkamp and Kowalski, Anal. Chem. 63 (1991) 2750. Here it is the difference between the
instruments that is regressed, so that with little evidence a spectrum is left as it is.
"""

from typing import Self

import numpy as np

from spectrail.preprocess.step import Step
from spectrail.spectra.arrays import Array


class Standardise(Step):
    """`method` is `offset`, `ds` (direct) or `pds` (piecewise, over ± `reach` channels).

    `ridge` damps the regression, as a share of the spectra's variance.
    """

    def __init__(self, method: str = "ds", ridge: float = 1e-4, reach: int = 2) -> None:
        self.method = method
        self.ridge = ridge
        self.reach = reach

    def learn_from_pairs(self, spectra: Array, master: Array) -> Self:
        self.centre_, self.offset_ = spectra.mean(axis=0), (master - spectra).mean(axis=0)
        centred, differences = spectra - self.centre_, master - spectra - self.offset_
        if self.method == "ds":
            self.basis_, self.weights_ = centred, self._solve(centred @ centred.T, differences)
        if self.method == "pds":
            windows = self._windows(centred)
            overlaps = windows.mT @ differences.T[:, :, None]
            self.weights_ = self._solve(windows.mT @ windows, overlaps)
        return self

    def _solve(self, gram: Array, right: Array) -> Array:
        damping = self.ridge * np.trace(gram, axis1=-2, axis2=-1)[..., None, None] + 1e-300
        return np.linalg.solve(gram + damping * np.eye(gram.shape[-1]), right)

    def _windows(self, centred: Array) -> Array:
        """(channels, spectra, window)."""
        padded = np.pad(centred, ((0, 0), (self.reach, self.reach)), mode="edge")
        windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * self.reach + 1, axis=1)
        return windows.swapaxes(0, 1)

    def apply(self, spectra: Array) -> Array:
        result, centred = spectra + self.offset_, spectra - self.centre_
        if self.method == "ds":
            result += centred @ self.basis_.T @ self.weights_
        if self.method == "pds":
            result += (self._windows(centred) @ self.weights_)[..., 0].T
        return result

    def describe(self) -> str:
        ridge, points = f"ridge {self.ridge:g}", 2 * self.reach + 1
        return {
            "offset": "offset between instruments",
            "ds": f"direct standardisation ({ridge})",
            "pds": f"piecewise direct standardisation ({points} points, {ridge})",
        }[self.method]
