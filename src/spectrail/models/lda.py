"""Linear discriminant analysis, with the covariance shrunk as wide spectra need."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from spectrail.models.estimator import Classifier
from spectrail.models.folds import Fold
from spectrail.models.space import Space
from spectrail.spectra.arrays import Array
from spectrail.spectra.rows import Block, Rows, affordable, blocks_of, by_blocks
from spectrail.threads import eigh

#: The prior of a class that a fold never saw.
_UNSEEN = 1e-30


class LDA(Classifier):
    """Normal classes with one covariance. Fisher (1936); Friedman, JASA 84 (1989) 165.

    `shrinkage` times the mean variance is added to the diagonal of the covariance. After
    fitting: `coef_` (classes, channels) and `intercept_`. Of a study's large data, the class means
    come from all spectra and the covariance from typical ones.
    """

    space = Space(path="shrinkage", points=[float(f"{s:.1g}") for s in np.logspace(3, -7, 21)])

    def __init__(self, shrinkage: float = 0.1, class_weight: str | None = None) -> None:
        self.shrinkage = shrinkage
        self.class_weight = class_weight

    def check(self) -> None:
        super().check()
        self.require(self.shrinkage > 0, "shrinkage must be above zero", self.shrinkage)

    def _solve(
        self, spectra: Array, targets: Array, points: Sequence[float], channels: int
    ) -> tuple[Array, Array]:
        """Coefficients (points, classes, columns) and intercepts (points, classes)."""
        means, coefficients = _divided_means(spectra, targets, points, channels)
        priors = (self.row_weights(targets) @ targets / len(targets)).clip(_UNSEEN)
        middles = spectra.mean(axis=0) + means / 2
        return coefficients, np.log(priors) - (coefficients * middles).sum(axis=2)

    def learn(self, spectra: Block, targets: Array) -> None:
        solved = self._solve(*_stand_ins(spectra, targets), [self.shrinkage], spectra.shape[1])
        (self.coef_,), (self.intercept_,) = solved

    def scores(self, spectra: Array) -> Array:
        return spectra @ self.coef_.T + self.intercept_

    def held_out_scores(self, fold: Fold, targets: Array, points: Sequence[Any]) -> Array:
        if fold.is_large:
            train, truth = _stand_ins(fold.rows(fold.train), targets[fold.train])
            slopes, intercepts = self._solve(train, truth, points, train.shape[1])
            flat = slopes.reshape(-1, train.shape[1]).T
            sums = by_blocks(lambda block: block @ flat, fold.rows(fold.held))
            return (sums.reshape(-1, *intercepts.shape) + intercepts).swapaxes(0, 1)
        matrix = fold.matrix()
        train, held = matrix.narrowed[fold.train], matrix.narrowed[fold.held]
        slopes, intercepts = self._solve(train, targets[fold.train], points, len(matrix.centre))
        return held @ slopes.mT + intercepts[:, None]

    def describe(self) -> str:
        return f"LDA (shrinkage {self.shrinkage:g})"


def _stand_ins(spectra: Block, targets: Array) -> tuple[Array, Array]:
    """As many rows as fit in memory, moved so that each class has the mean of all its rows."""
    if not isinstance(spectra, Rows):
        return spectra, targets
    kept = np.union1d(affordable(spectra, targets), targets.argmax(axis=0))
    some, labels = spectra[kept], targets[kept]
    sums = sum(targets[span].T @ block for span, block in blocks_of(spectra))
    means = sums / targets.sum(axis=0).clip(1)[:, None]
    some += labels @ (means - labels.T @ some / labels.sum(axis=0).clip(1)[:, None])
    return some, labels


def discriminant_axes(spectra: Array, targets: Array, shrinkage: float, channels: int) -> Array:
    """(columns, axes): all that parts the class means, scaled to unit shrunk spread in a class."""
    means, (coefficients,) = _divided_means(spectra, targets, [shrinkage], channels)
    strengths, turns = eigh(coefficients @ means.T)
    kept = strengths >= 1e-10 * abs(strengths[-1])
    return np.asarray(coefficients.T @ turns[:, kept] / np.sqrt(strengths[kept].clip(1e-300)))


def _divided_means(
    spectra: Array, targets: Array, shrinkages: Sequence[float], channels: int
) -> tuple[Array, Array]:
    """The centred class means, and for each shrinkage those times the inverse covariance.

    `spectra` may be `Matrix.narrowed`, so the number of `channels` behind them is given.
    """
    residuals = spectra - spectra.mean(axis=0)
    means = targets.T @ residuals / targets.sum(axis=0).clip(1)[:, None]
    residuals -= targets @ means
    rows, columns = residuals.shape
    wide = columns > rows
    moments = (residuals @ residuals.T if wide else residuals.T @ residuals) / rows
    # Classes of identical spectra leave only rounding errors, which must not set the scale.
    variance = max(moments.trace(), 1e-6 * (means**2).sum(axis=1).mean()) / channels or 1.0
    added = variance * np.array(shrinkages)[:, None, None]
    if not wide:
        return means, _solved(means, moments, added)
    # Woodbury's identity, since the channels' own covariance would not fit in memory.
    duals = _solved(means @ residuals.T, moments, added).reshape(-1, rows)
    return means, (means - (duals @ residuals).reshape(len(added), -1, columns) / rows) / added


def _solved(vectors: Array, moments: Array, added: Array) -> Array:
    """One eigendecomposition serves a whole path, but costs as much as ten single solutions."""
    if len(added) == 1:
        return np.linalg.solve(moments + added[0] * np.eye(len(moments)), vectors.T).T[None]
    strengths, axes = eigh(moments)
    return np.asarray((vectors @ axes / (strengths.clip(0) + added)) @ axes.T)
