"""Partial least squares: centred, not scaled. Wold, Sjöström and Eriksson (2001)."""

from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from spectrail.errors import count
from spectrail.models.estimator import Classifier, Estimator, Regressor
from spectrail.models.folds import Fold, Matrix
from spectrail.models.pls_path import PLSPath, pls_path
from spectrail.models.space import Space
from spectrail.spectra.arrays import Array

#: Leaving one out would otherwise take rows × rows × components of memory.
_FOLDS_AT_ONCE = 24


class LatentModel(Estimator):
    """After fitting: `coef_` (outputs, channels), `intercept_`, `weights_` and `vip_`."""

    def _keep(self, matrix: Matrix, path: PLSPath, components: int) -> None:
        """The first components of the path's last fit."""
        weights = matrix.combine(path.directions[-1, :components])
        loadings = path.loadings[-1, :components]
        self.coef_ = loadings.T @ path.mixing[-1, :components, :components] @ weights
        self.intercept_ = path.means[-1] - self.coef_ @ matrix.centre
        lengths = np.linalg.norm(weights, axis=1, keepdims=True)
        self.weights_ = weights / np.where(lengths > 0, lengths, 1)
        explained = (loadings**2).sum(axis=1)
        self.vip_ = np.sqrt(
            weights.shape[1] * explained @ self.weights_**2 / (explained.sum() or 1)
        )

    def scores(self, spectra: Array) -> Array:
        return spectra @ self.coef_.T + self.intercept_


class _FixedPLS(LatentModel):
    space = Space(path="components", points=range(1, 26))

    def __init__(self, components: int = 2) -> None:
        self.components = components

    def check(self) -> None:
        super().check()
        holds = isinstance(self.components, Integral) and 1 <= self.components <= 1000
        self.require(holds, "components must be a whole number from 1 to 1000", self.components)

    def learn(self, spectra: Array, targets: Array) -> None:
        matrix, everything = Matrix(spectra), [np.arange(len(targets))]
        path = pls_path(matrix, self.weighed(targets), everything, self.components)
        self._keep(matrix, path, self.components)

    def held_out_scores(self, fold: Fold, targets: Array, points: Sequence[int]) -> Array:
        targets = targets.copy()
        targets[fold.train] = self.weighed(targets[fold.train])
        return _held_out(fold.matrix(), [fold], targets, points)[0][0]

    def cross_validate(
        self, folds: Sequence[Fold], targets: Array, points: Sequence[int]
    ) -> Iterator[list[Array]]:
        if isinstance(shared := folds[0].source, Matrix) and not self.class_weight:
            yield _held_out(shared, folds, targets, points)[0]
        else:
            yield from super().cross_validate(folds, targets, points)


class PLS(Regressor, _FixedPLS):
    """PLS regression with a fixed number of `components`."""

    def describe(self) -> str:
        return f"PLS ({count(self.components, 'component')})"


class PLSDA(Classifier, _FixedPLS):
    """PLS discriminant analysis: PLS on one-hot classes, predicting the highest."""

    def __init__(self, components: int = 2, class_weight: str | None = None) -> None:
        super().__init__(components)
        self.class_weight = class_weight

    def describe(self) -> str:
        return f"PLS-DA ({count(self.components, 'component')})"


class PLSCV(Regressor, LatentModel):
    """PLS regression with the number of components, up to `max_components`, cross-validated.

    `cv` is a number of consecutive folds, a scikit-learn splitter or a list of (train, test)
    indices. After fitting, `n_components_` is the choice and `rmse_path_` holds the pooled
    cross-validated RMSE with 1, 2, … components.
    """

    def __init__(self, max_components: int = 25, cv: Any = 5) -> None:
        self.max_components = max_components
        self.cv = cv

    def check(self) -> None:
        holds = isinstance(self.max_components, Integral) and self.max_components >= 1
        self.require(holds, "max_components must be a whole number above 0", self.max_components)

    def fit(self, X: Any, y: Any, groups: Any = None) -> PLSCV:
        """`groups` go to the splitter, such as `GroupKFold`, to keep replicates together."""
        from sklearn.model_selection import check_cv

        spectra, targets = self.validated(X, y)
        matrix = Matrix(spectra)
        splits = check_cv(self.cv).split(spectra, targets[:, 0], groups)
        folds = [Fold(np.asarray(train), np.asarray(held), matrix) for train, held in splits]
        rank = min(spectra.shape[1], max(1, min(len(fold.train) for fold in folds) - 1))
        points = range(1, min(self.max_components, rank) + 1)
        # The final fit rides along as one more fold, for no further pass over the spectra.
        folds.append(Fold(np.arange(len(spectra)), np.arange(0), matrix))
        predicted, path = _held_out(matrix, folds, targets, points)
        errors = np.hstack(predicted) - targets[np.concatenate([fold.held for fold in folds])]
        self.rmse_path_ = np.sqrt((errors**2).mean(axis=(1, 2)))
        self.n_components_ = int(self.rmse_path_.argmin()) + 1
        self._keep(matrix, path, self.n_components_)
        return self


def _held_out(
    matrix: Matrix, folds: Sequence[Fold], targets: Array, points: Sequence[int]
) -> tuple[list[Array], PLSPath]:
    """Each fold's predictions, and a path that ends with the last fold."""
    predicted, chosen = [], np.array(points) - 1
    for start in range(0, len(folds), _FOLDS_AT_ONCE):
        some = folds[start : start + _FOLDS_AT_ONCE]
        path = pls_path(matrix, targets, [fold.train for fold in some], max(points))
        predicted += [path.predictions(i, fold.held)[chosen] for i, fold in enumerate(some)]
    return predicted, path
