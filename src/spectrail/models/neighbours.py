"""k nearest neighbours, by Euclidean distance."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
from sklearn.base import clone

from spectrail.models.estimator import Classifier, Estimator, Regressor
from spectrail.models.folds import MOST_PAIRED_ROWS, Fold, against_many, distances_from
from spectrail.models.space import Space
from spectrail.spectra.arrays import Array
from spectrail.spectra.rows import Block, Rows, affordable


class Neighbours(Estimator):
    """Scores are the mean target of the nearest `neighbours`: for classes, their votes' shares.

    Of a study's large data it keeps typical spectra, and `among_` says how many.
    """

    space = Space(path="neighbours", points=range(3, 21))

    def __init__(self, neighbours: int = 5, class_weight: str | None = None) -> None:
        self.neighbours = neighbours
        self.class_weight = class_weight

    def check(self) -> None:
        super().check()
        holds = isinstance(self.neighbours, Integral) and self.neighbours > 0
        self.require(holds, "neighbours must be a whole number above zero", self.neighbours)

    def learn(self, spectra: Block, targets: Array) -> None:
        if isinstance(spectra, Rows):
            kept = affordable(spectra, targets)
            if len(kept) < len(spectra):
                self.among_ = len(kept)
            spectra, targets = spectra[kept], targets[kept]
        self.centre_, self.targets_ = spectra.mean(axis=0), targets
        self.support_ = spectra - self.centre_

    def squared_distances(self, spectra: Array, channels: slice = slice(None)) -> Array:
        """To each training spectrum, counting only some channels."""
        centred, support = spectra[:, channels] - self.centre_[channels], self.support_[:, channels]
        lengths = (np.einsum("ij,ij->i", each, each) for each in (centred, support))
        return distances_from(centred @ support.T, *lengths)

    def votes(self, squared: Array, targets: Array, counts: Sequence[int]) -> Array:
        """(counts, rows, outputs), from the distances of some rows to those with `targets`."""
        last = np.minimum(counts, len(targets)) - 1
        nearest = np.argpartition(squared, last.max(), axis=1)[:, : last.max() + 1]
        order = np.take_along_axis(squared, nearest, axis=1).argsort(axis=1)
        nearest = np.take_along_axis(nearest, order, axis=1).T
        weights = self.row_weights(targets)[nearest, None]
        return ((weights * targets[nearest]).cumsum(axis=0) / weights.cumsum(axis=0))[last]

    def _votes_for(self, spectra: Block, counts: Sequence[int]) -> Array:
        def of_some(some: Array) -> Array:
            return self.votes(self.squared_distances(some), self.targets_, counts).swapaxes(0, 1)

        return against_many(of_some, spectra, len(self.targets_)).swapaxes(0, 1)

    def scores(self, spectra: Array) -> Array:
        return self._votes_for(spectra, [self.neighbours])[0]

    def held_out_scores(self, fold: Fold, targets: Array, points: Sequence[int]) -> Array:
        if len(targets) > MOST_PAIRED_ROWS or fold.unbuilt is not None:
            model = clone(self)
            model.learn(fold.rows(fold.train), targets[fold.train])
            return model._votes_for(fold.rows(fold.held), points)
        squared = fold.matrix().squared_distances(fold.held, fold.train)
        return self.votes(squared, targets[fold.train], points)

    def describe(self) -> str:
        among = f", among {self.among_:,} typical spectra" if hasattr(self, "among_") else ""
        return f"kNN (k = {self.neighbours}{among})"


class NeighboursRegressor(Regressor, Neighbours):
    """The mean value of the nearest training spectra."""


class NeighboursClassifier(Classifier, Neighbours):
    """The commonest class among the nearest training spectra."""
