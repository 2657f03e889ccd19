"""Support vector machines: libsvm on precomputed kernels."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit
from sklearn import config_context

from spectrail.models.estimator import Classifier, Regressor
from spectrail.models.folds import Fold
from spectrail.models.kernels import KERNELS, KernelMachine, centre_kernel
from spectrail.models.landmarks import fit_margins
from spectrail.models.space import LogRange, Space
from spectrail.spectra.arrays import Array

#: libsvm can crawl for minutes on nearly collinear spectra. It gets this many steps a row, and
#: cross-validation judges the model that it has reached by then.
_STEPS_A_ROW = 100
_COSTS = (0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 1000.0)
#: How sharply a pair's margin counts against the losing class.
SHARPNESS = 2.0
#: On landmarks, the loss is rounded off over this much of a margin, or of a target's deviation.
_MARGIN_BEND, _TARGET_BEND = 0.25, 0.05


@contextmanager
def _step_limit_expected() -> Iterator[None]:
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


class _Solution(NamedTuple):
    """It is `unbounded` if libsvm converged with no dual held back by the cost."""

    dual: Array
    intercept: Array
    unbounded: bool


class _SupportVectors(KernelMachine):
    """`cost` is libsvm's C, for a kernel scaled to unit variance."""

    cost: float

    def check(self) -> None:
        super().check()
        self.require(self.cost > 0, "cost must be above zero", self.cost)

    def solve_one(self, kernel: Array, targets: Array, cost: float) -> _Solution:
        raise NotImplementedError

    def solve(self, kernel: Array, targets: Array, points: Sequence[float]) -> tuple[Array, Array]:
        # Duals sum to zero, so centring changes only the intercept. It keeps the digits that
        # libsvm's single precision would lose from a wide kernel.
        means, variance = centre_kernel(kernel)
        kernel /= variance
        solved: dict[float, _Solution] = {}
        last = None
        with config_context(assume_finite=True, skip_parameter_validation=True):
            for cost in sorted(points):
                # An unbounded solution is the optimum for every higher cost too.
                last = last if last and last.unbounded else self.solve_one(kernel, targets, cost)
                solved[cost] = last
        duals = np.array([solved[cost].dual for cost in points]) / variance
        return duals, np.array([solved[cost].intercept for cost in points]) - means @ duals

    def learn(self, spectra: Array, targets: Array) -> None:
        with _step_limit_expected():
            super().learn(spectra, targets)

    def cross_validate(
        self, folds: Sequence[Fold], targets: Array, points: Sequence[float]
    ) -> Iterator[list[Array]]:
        with _step_limit_expected():
            (scores,) = super().cross_validate(folds, targets, points)
        yield scores

    def describe(self) -> str:
        settings = f"{KERNELS[self.kernel].title}, width {self.width:.2g}, C {self.cost:g}"
        return f"SVM ({settings}{self.approximation()})"


class SVR(Regressor, _SupportVectors):
    """Support vector regression; `epsilon` is in standard deviations of the target."""

    space = Space(
        ranges={"width": LogRange(0.3, 10.0), "epsilon": LogRange(0.01, 0.3)},
        starts=({"width": 2.0, "epsilon": 0.05},),
        path="cost",
        points=_COSTS,
    )

    def __init__(
        self, kernel: str = "rbf", width: float = 2.0, cost: float = 10.0, epsilon: float = 0.05
    ) -> None:
        self.kernel = kernel
        self.width = width
        self.cost = cost
        self.epsilon = epsilon

    def check(self) -> None:
        super().check()
        self.require(self.epsilon >= 0, "epsilon must not be negative", self.epsilon)

    def solve_one(self, kernel: Array, targets: Array, cost: float) -> _Solution:
        from sklearn import svm

        level, spread = targets.mean(), targets.std() or 1.0
        machine = svm.SVR(
            kernel="precomputed", C=cost, epsilon=self.epsilon, max_iter=_STEPS_A_ROW * len(kernel)
        ).fit(kernel, (targets[:, 0] - level) / spread)
        dual = np.zeros(targets.shape)
        dual[machine.support_, 0] = machine.dual_coef_[0] * spread
        unbounded = not machine.fit_status_ and (abs(machine.dual_coef_) < cost).all()
        return _Solution(dual, machine.intercept_ * spread + level, unbounded)

    def solve_features(
        self, features: Array, targets: Array, points: Sequence[float]
    ) -> tuple[Array, Array]:
        level, spread = targets.mean(), targets.std() or 1.0
        scaled, free = (targets[:, 0] - level) / spread, max(self.epsilon - _TARGET_BEND / 2, 0)
        bounds, equal = (scaled - free, scaled + free), np.ones(len(scaled))
        weights, intercepts = fit_margins(features, bounds, equal, points, _TARGET_BEND)
        return weights[:, :, None] * spread, intercepts[:, None] * spread + level


class SVC(Classifier, _SupportVectors):
    """One machine for each pair of classes. A class's score is a soft count of its defeats."""

    space = Space(
        ranges={"width": LogRange(0.2, 10.0)}, starts=({"width": 1.0},), path="cost", points=_COSTS
    )

    def __init__(
        self,
        kernel: str = "rbf",
        width: float = 1.0,
        cost: float = 10.0,
        class_weight: str | None = None,
    ) -> None:
        self.kernel = kernel
        self.width = width
        self.cost = cost
        self.class_weight = class_weight

    def solve_one(self, kernel: Array, targets: Array, cost: float) -> _Solution:
        from sklearn import svm

        labels, seen = targets.argmax(axis=1), targets.sum(axis=0) > 0
        firsts, seconds = np.triu_indices(len(seen), 1)
        dual = np.zeros((len(labels), len(firsts)))
        # A class that this fold never saw loses to every class that it did.
        intercept = seen[firsts].astype(float) - seen[seconds]
        if seen.sum() < 2:
            return _Solution(dual, intercept, True)
        machine = svm.SVC(kernel="precomputed", C=cost, max_iter=_STEPS_A_ROW * len(kernel))
        machine.fit(kernel, labels, sample_weight=(weights := self.row_weights(targets)))
        sign = -1 if seen.sum() == 2 else 1  # scikit-learn flips the sign for two classes.
        trained, support = np.flatnonzero(seen[firsts] & seen[seconds]), machine.support_
        intercept[trained] = sign * machine.intercept_
        # libsvm keeps a support vector's coefficients in one row for each of its opponents.
        pairs_of = np.zeros((len(seen), seen.sum() - 1), dtype=int)
        for label in np.flatnonzero(seen):
            pairs_of[label] = trained[(firsts[trained] == label) | (seconds[trained] == label)]
        dual[support, pairs_of[labels[support]].T] = sign * machine.dual_coef_
        limits = cost * weights[support] * (1 - 1e-9)
        unbounded = not machine.fit_status_ and (abs(machine.dual_coef_) < limits).all()
        return _Solution(dual, intercept, unbounded)

    def solve_features(
        self, features: Array, targets: Array, points: Sequence[float]
    ) -> tuple[Array, Array]:
        labels, seen = targets.argmax(axis=1), targets.sum(axis=0) > 0
        pairs, row_weights = np.transpose(np.triu_indices(len(seen), 1)), self.row_weights(targets)
        weights = np.zeros((len(points), features.shape[1], len(pairs)))
        intercepts, margin = np.zeros((len(points), len(pairs))), 1 + _MARGIN_BEND / 2
        for index, (first, second) in enumerate(pairs):
            if not (seen[first] and seen[second]):
                intercepts[:, index] = float(seen[first]) - float(seen[second])
                continue
            rows = np.isin(labels, (first, second)) if len(pairs) > 1 else slice(None)
            wins = labels[rows] == first
            bounds = np.where(wins, margin, -np.inf), np.where(wins, np.inf, -margin)
            weights[:, :, index], intercepts[:, index] = fit_margins(
                features[rows], bounds, row_weights[rows], points, _MARGIN_BEND
            )
        return weights, intercepts

    def couple(self, sums: Array) -> Array:
        firsts, seconds = pair_members(sums.shape[-1])
        return log_expit(SHARPNESS * sums) @ firsts + log_expit(-SHARPNESS * sums) @ seconds

    def pull_back(self, sums: Array, directions: Array) -> Array:
        firsts, seconds = pair_members(sums.shape[-1])
        wins = expit(SHARPNESS * sums)
        return SHARPNESS * (directions @ firsts.T * (1 - wins) - directions @ seconds.T * wins)


def pair_members(pairs: int) -> tuple[Array, Array]:
    """One-hot (pairs, classes) matrices of each pair's first and second class."""
    classes = round((1 + (1 + 8 * pairs) ** 0.5) / 2)
    firsts, seconds = np.triu_indices(classes, 1)
    return np.eye(classes)[firsts], np.eye(classes)[seconds]
