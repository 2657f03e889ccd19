"""Peaks as features: their heights, their images, or Gaussian weighted averages of those."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from spectrail.physics.peaks import noise_level
from spectrail.preprocess.step import layout, require
from spectrail.selection.selector import Selector
from spectrail.spectra import Axis
from spectrail.spectra.arrays import Array, mean_by


def gaussian_weights(neighbours: int, sigmas: Sequence[float]) -> Array:
    """(sigmas, channels of a peak's image); each row sums to one."""
    offsets = np.arange(-neighbours, neighbours + 1)
    weights = np.exp(-0.5 * (offsets / np.array(sigmas, dtype=float)[:, None]) ** 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def separation(values: Array, labels: Array) -> Array:
    """ζ = (μ₁ − μ₂)² / (σ₁² + σ₂²) of each column, as (pairs of classes, columns)."""
    labels = np.unique(labels, return_inverse=True)[1]
    means = mean_by(values, labels)
    variances = mean_by((values - means[labels]) ** 2, labels) + 1e-12 * values.var(axis=0)
    first, second = np.triu_indices(len(means), 1)
    spreads = variances[first] + variances[second]
    return np.asarray((means[first] - means[second]) ** 2 / np.where(spreads > 0, spreads, 1))


class PeakSelector(Selector):
    """Chooses among the peaks of the mean spectrum, `threshold` deviations above its noise.

    Each chosen line gives its peak's image, which is the top and `neighbours` channels a side,
    or with `sigmas` (in channels) one Gaussian weighted average of that image for each.
    """

    lines: int
    neighbours: int
    sigmas: Sequence[float] | None
    threshold: float
    axis: Axis | Array | None

    def check(self) -> None:
        self._require_count("lines", 1)
        self._require_count("neighbours", 0)
        name = type(self).__name__
        require(self.threshold >= 0, name, "threshold must be 0 or more", self.threshold)
        holds = all(sigma > 0 for sigma in self.sigmas or ())
        require(holds, name, "sigmas must all be above zero", self.sigmas)

    def peaks(self, spectra: Array) -> Array:
        """The channels of the peaks, most prominent first. Fainter ones make up `lines` of them."""
        from scipy.signal import find_peaks

        mean = spectra.mean(axis=0)
        prominences = np.zeros(len(mean))
        for part in layout(self.axis, len(mean))[1]:
            tops, found = find_peaks(mean[part], prominence=0)
            prominences[part.start + tops] = found["prominences"]
        clear = (prominences > self.threshold * noise_level(mean)).sum() if len(mean) > 2 else 0
        return np.lexsort((-mean, -prominences))[: max(clear, self.lines)]

    def columns(self, peaks: Array, channels: int) -> Array:
        """(peaks, channels of an image). At a detector's end, its last channel is repeated."""
        bounds = np.array([0, *(part.stop for part in layout(self.axis, channels)[1])])
        part = np.searchsorted(bounds, peaks, side="right")[:, None]
        around = peaks[:, None] + np.arange(-self.neighbours, self.neighbours + 1)
        return np.asarray(around.clip(bounds[part - 1], bounds[part] - 1))

    @property
    def weights(self) -> Array:
        """(features of a line, channels of its image)."""
        if self.sigmas and self.neighbours:
            return gaussian_weights(self.neighbours, self.sigmas)
        return np.eye(2 * self.neighbours + 1)

    def learn_with(self, spectra: Array, targets: Array) -> None:
        super().learn_with(spectra, targets)
        self.columns_ = self.columns(self.channels_, self.width_)

    def images(self, spectra: Array) -> Array:
        """(spectra, lines, channels of an image)."""
        return spectra.take(self.columns_, axis=1)

    def apply(self, spectra: Array) -> Array:
        return (self.images(spectra) @ self.weights.T).reshape(len(spectra), -1)

    def features(self, spectra: Array, peaks: Array) -> Array:
        """What `apply` would give, had these `peaks` been chosen."""
        images = spectra.take(self.columns(peaks, spectra.shape[1]), axis=1)
        return (images @ self.weights.T).reshape(len(spectra), -1)

    def spread(self, attributions: Array) -> Array:
        shares = attributions.reshape(len(attributions), len(self.columns_), -1) @ self.weights
        full = np.zeros((len(attributions), self.width_))
        np.add.at(full.T, self.columns_, np.moveaxis(shares, 0, 2))
        return full

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        tops, each = super().get_feature_names_out(input_features), len(self.weights)
        names = [f"{top}_{number}" for top in tops for number in range(each)]
        return tops if each == 1 else np.array(names, dtype=object)

    def _form(self) -> str:
        if not self.neighbours:
            return ""
        return ", weighted" if self.sigmas else f", with {self.neighbours} neighbours a side"


class TallestPeaks(PeakSelector):
    """The tallest `lines` peaks of the mean spectrum, whatever the labels."""

    def __init__(
        self,
        lines: int = 250,
        *,
        neighbours: int = 0,
        sigmas: Sequence[float] | None = None,
        threshold: float = 6.0,
        axis: Axis | Array | None = None,
    ) -> None:
        self.lines = lines
        self.neighbours = neighbours
        self.sigmas = sigmas
        self.threshold = threshold
        self.axis = axis

    def choose(self, spectra: Array, targets: Array) -> Array:
        peaks = self.peaks(spectra)
        return peaks[np.argsort(-spectra[:, peaks].mean(axis=0), kind="stable")[: self.lines]]

    def describe(self) -> str:
        return f"the {self.lines} tallest peaks{self._form()}"
