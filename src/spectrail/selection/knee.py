"""Dropping the channels that hold only noise."""

from typing import Any, Self

import numpy as np
from sklearn.utils import Tags

from spectrail.preprocess import Step
from spectrail.selection.selector import Selector
from spectrail.spectra.arrays import Array


class VarianceKnee(Selector):
    """Keeps the channels whose standard deviation lies above the knee of all deviations, sorted.

    The knee is the point furthest under the curve's chord, on a logarithmic scale: on a linear
    one, a few strong lines would pull it up past the weak ones. It needs no labels.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        return Step.fit(self, X)

    def learn(self, spectra: Array) -> None:
        self.learn_with(spectra, np.empty((len(spectra), 0)))

    def choose(self, spectra: Array, targets: Array) -> Array:
        deviations = spectra.std(axis=0)
        alive = np.sort(deviations[deviations > 1e-9 * deviations.max()])
        if not len(alive):
            self.knee_ = 0.0
        else:
            curve = np.log(alive)
            chord = np.linspace(curve[0], curve[-1], len(curve))
            self.knee_ = float(alive[(chord - curve).argmax()])
        return np.flatnonzero(deviations >= self.knee_)

    def describe(self) -> str:
        return "channels above the variance knee"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags
