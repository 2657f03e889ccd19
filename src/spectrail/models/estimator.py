"""What every model is: a map from spectra to scores that can cross-validate a whole path."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from spectrail.errors import InputError
from spectrail.models.folds import MOST_PAIRED_ROWS, Fold
from spectrail.models.space import Space
from spectrail.preprocess.step import checked_input
from spectrail.spectra.arrays import Array
from spectrail.threads import map_in_threads


class Estimator(BaseEstimator):
    """`targets` and scores are (rows, outputs): one output for a number, one a class otherwise.

    Class targets are one-hot. `learn` and `scores` skip scikit-learn's input checks, and all
    that is learnt is kept as numbers and arrays in attributes that end in an underscore.
    """

    space: ClassVar[Space]
    #: The share of its training after which `cross_validate` yields, each time.
    rungs: ClassVar[tuple[float, ...]] = (1.0,)
    #: The part of a GPU that one trial should be given, where there is one.
    gpu_share: ClassVar[float] = 0.0
    #: A family that takes this argument lets `balanced` give every class the same total weight.
    class_weight: str | None = None

    def check(self) -> None:
        """Refuse settings that make no sense."""
        holds = self.class_weight in (None, "balanced")
        self.require(holds, "class_weight must be balanced or left out", self.class_weight)

    def row_weights(self, targets: Array) -> Array:
        """How much each row counts; their mean is one."""
        if self.class_weight is None or targets.shape[1] == 1:
            return np.ones(len(targets))
        sizes = targets.sum(axis=0)
        return len(targets) / np.count_nonzero(sizes) / (targets @ sizes)

    def weighed(self, targets: Array) -> Array:
        """Targets for least squares, whose scores then come out divided by the classes' shares."""
        return targets * self.row_weights(targets)[:, None]

    def learn(self, spectra: Array, targets: Array) -> None:
        raise NotImplementedError

    def scores(self, spectra: Array) -> Array:
        raise NotImplementedError

    def describe(self) -> str:
        """The model in a chemist's words."""
        raise NotImplementedError

    def held_out_scores(self, fold: Fold, targets: Array, points: Sequence[Any]) -> Array:
        """One fold's scores at each point of the path: (points, held rows, outputs)."""
        raise NotImplementedError

    def cross_validate(
        self, folds: Sequence[Fold], targets: Array, points: Sequence[Any]
    ) -> Iterator[list[Array]]:
        """For each rung, the `held_out_scores` of every fold.

        A model that is slow to train may keep what it learnt from a single fold: see `is_fitted`.
        """
        scores = partial(self.held_out_scores, targets=targets, points=points)
        # Large folds take turns, since each needs so much memory, and can use all cores itself.
        large = len(targets) > MOST_PAIRED_ROWS or folds[0].unbuilt is not None
        yield map_in_threads(scores, folds, 1 if large else None)

    def checkpoint(self) -> Any | None:
        """While `cross_validate` waits at a rung: plain data from which `resume_from` goes on.

        None for a family with one rung.
        """
        return None

    def resume_from(self, checkpoint: Any | None) -> tuple[float, ...]:
        """Let the next `cross_validate` start at a `checkpoint`; gives the rungs it will yield.

        The last rung is always among them, so that there is a result.
        """
        return self.rungs

    def is_fitted(self) -> bool:
        return any(name.endswith("_") for name in vars(self))

    def require(self, holds: bool, rule: str, value: object) -> None:
        if not holds:
            raise InputError(f"{type(self).__name__}: {rule}, not {value!r}.")

    def _checked_scores(self, X: Any) -> Array:
        return self.scores(checked_input(self, X))


class Regressor(RegressorMixin, Estimator):
    def validated(self, X: Any, y: Any) -> tuple[Array, Array]:
        self.check()
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        return X, y.astype(float)[:, None]

    def fit(self, X: Any, y: Any) -> Self:
        self.learn(*self.validated(X, y))
        return self

    def predict(self, X: Any) -> Array:
        return self._checked_scores(X)[:, 0]


class Classifier(ClassifierMixin, Estimator):
    def fit(self, X: Any, y: Any) -> Self:
        self.check()
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_, indices = np.unique(y, return_inverse=True)
        self.require(len(self.classes_) > 1, "y must hold more than one class", self.classes_)
        self.learn(X, np.eye(len(self.classes_))[indices])
        return self

    def predict(self, X: Any) -> Array:
        best = self._checked_scores(X).argmax(axis=1)
        return self.classes_[best]

    def decision_function(self, X: Any) -> Array:
        """Uncalibrated scores: one a class, or for two classes the second's lead."""
        scores = self._checked_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores
