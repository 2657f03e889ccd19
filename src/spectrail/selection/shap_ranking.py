"""The channels that a forest's SHAP values point to."""

import hashlib

import numpy as np

from spectrail.explain.explainer import Question
from spectrail.explain.shapley import shap_values
from spectrail.models.extra_trees import ExtraTreesRegressor
from spectrail.selection.selector import Selector
from spectrail.spectra.arrays import Array, spread_out

_MOST_EXPLAINED, _MOST_REMEMBERED = 128, 200
#: A search asks for 5, 10, 20 and 30 channels of the same fold, and one ranking serves them all.
_rankings: dict[tuple[object, ...], Array] = {}


def _digest(values: Array) -> tuple[object, ...]:
    return values.shape, hashlib.sha256(np.ascontiguousarray(values).data).digest()


class ShapSelector(Selector):
    """The `channels` of highest mean |SHAP| in extra trees.

    If `rising`, channels whose SHAP values correlate positively with their intensity come first,
    as an analyte's own lines and bands do. For classes, each spectrum's own class is explained.
    """

    def __init__(self, channels: int = 30, rising: bool = True, trees: int = 100) -> None:
        self.channels = channels
        self.rising = rising
        self.trees = trees

    def check(self) -> None:
        self._require_count("channels", 1)
        self._require_count("trees", 1)

    def choose(self, spectra: Array, targets: Array) -> Array:
        key = (_digest(spectra), _digest(targets), self.rising, self.trees)
        if (ranking := _rankings.get(key)) is None:
            if len(_rankings) >= _MOST_REMEMBERED:
                _rankings.clear()
            ranking = _rankings[key] = self._ranking(spectra, targets)
        return np.sort(ranking[: self.channels])

    def _ranking(self, spectra: Array, targets: Array) -> Array:
        forest = ExtraTreesRegressor(self.trees, random_state=0)
        forest.learn(spectra, targets)
        rows = spread_out(len(spectra), _MOST_EXPLAINED)
        spectra, classes = spectra[rows], targets.shape[1] > 1
        directions = targets[rows] if classes else np.ones((len(rows), 1))
        values = shap_values(forest, Question(spectra, directions, spectra))
        covariances = np.einsum("ij,ij->j", values, spectra - spectra.mean(axis=0))
        preferred = (covariances > 0) & (self.rising and not classes)
        return np.lexsort((-np.abs(values).mean(axis=0), ~preferred))

    def describe(self) -> str:
        return f"{self.channels} channels by SHAP"
