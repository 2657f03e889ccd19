"""What kernel ridge and the SVM share: a weighted sum of a function of distance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from spectrail.models.estimator import Estimator
from spectrail.models.folds import MOST_PAIRED_ROWS, Fold, against_many, distances_from
from spectrail.models.landmarks import LEAST_ROWS, Features, landmark_rows
from spectrail.spectra.arrays import Array
from spectrail.spectra.rows import Block, by_blocks


@dataclass(frozen=True)
class Kernel:
    """A kernel and its derivative, as functions of the squared distance in widths."""

    title: str
    value: Callable[[Array], Array]
    slope: Callable[[Array], Array]


def _matern(squared: Array) -> Array:
    reach = np.sqrt(3 * squared)
    return (1 + reach) * np.exp(-reach)


KERNELS = {
    "rbf": Kernel("RBF", lambda d: np.exp(-0.5 * d), lambda d: -0.5 * np.exp(-0.5 * d)),
    "matern": Kernel("Matérn 3/2", _matern, lambda d: -1.5 * np.exp(-np.sqrt(3 * d))),
}


class KernelMachine(Estimator):
    """Scores from `dual_`-weighted kernels around the `support_` spectra.

    `width` is in units of the training spectra's root-mean-square distance from each other, so
    that one range suits every dataset and preprocessing. With more than `MOST_PAIRED_ROWS` rows,
    the support is a number of `landmarks_` among them.
    """

    kernel: str
    width: float

    def solve(self, kernel: Array, targets: Array, points: Sequence[Any]) -> tuple[Array, Array]:
        """Duals (points, rows, sums) and intercepts (points, sums). May overwrite `kernel`."""
        raise NotImplementedError

    def solve_features(
        self, features: Array, targets: Array, points: Sequence[Any]
    ) -> tuple[Array, Array]:
        """As `solve`, for a linear model of centred features: weights (points, rank, sums)."""
        raise NotImplementedError

    def couple(self, sums: Array) -> Array:
        """Scores from the kernel sums; they are the same unless a subclass says otherwise."""
        return sums

    def pull_back(self, sums: Array, directions: Array) -> Array:
        """The gradient of `directions · couple(sums)` with respect to the sums."""
        return directions

    def check(self) -> None:
        super().check()
        self.require(self.kernel in KERNELS, "kernel must be rbf or matern", self.kernel)
        self.require(self.width > 0, "width must be above zero", self.width)

    def _solve_fold(
        self, squared: Array, targets: Array, points: Sequence[Any]
    ) -> tuple[float, Array, Array]:
        squared_width = self.width**2 * (float(squared.mean()) or 1.0)
        kernel = KERNELS[self.kernel].value(squared / squared_width)
        return squared_width, *self.solve(kernel, targets, points)

    def _place_landmarks(self, spectra: Block, targets: Array, rows: Array) -> None:
        self._surround(spectra[rows])

    def _surround(self, landmarks: Array) -> None:
        self.landmarks_, self.centre_ = len(landmarks), landmarks.mean(axis=0)
        self.support_ = landmarks - self.centre_

    def _support_distances(self) -> Array:
        products = self.support_ @ self.support_.T
        self.lengths_ = products.diagonal().copy()
        return distances_from(products, self.lengths_, self.lengths_)

    def _solve_landmarks(
        self, squared: Array, spectra: Block, targets: Array, points: Sequence[Any]
    ) -> tuple[Array, Array]:
        """On all rows, around the present `support_`, whose `squared` distances are given."""
        value = KERNELS[self.kernel].value
        self.squared_width_ = self.width**2 * (float(squared.mean()) or 1.0)
        among = value(squared / self.squared_width_)
        features = Features.of(spectra, lambda rows: value(self.squared_distances(rows)), among)
        return features.as_duals(*self.solve_features(features.values, targets, points))

    def _approximate_scores(self, fold: Fold, targets: Array, points: Sequence[Any]) -> Array:
        model, spectra, own = clone(self), fold.rows(fold.train), targets[fold.train]
        model._place_landmarks(spectra, own, landmark_rows(own, len(targets)))
        duals, intercepts = model._solve_landmarks(model._support_distances(), spectra, own, points)

        def scores(block: Array) -> Array:
            kernel = KERNELS[self.kernel].value(model.squared_distances(block))
            return self.couple(kernel @ duals + intercepts[:, None]).swapaxes(0, 1)

        return by_blocks(scores, fold.rows(fold.held), LEAST_ROWS).swapaxes(0, 1)

    def approximation(self) -> str:
        """For the description of a fitted model."""
        return f", Nyström on {self.landmarks_:,} landmarks" if hasattr(self, "landmarks_") else ""

    def held_out_scores(self, fold: Fold, targets: Array, points: Sequence[Any]) -> Array:
        if len(targets) > MOST_PAIRED_ROWS:
            return self._approximate_scores(fold, targets, points)
        matrix = fold.matrix()
        squared_width, duals, intercepts = self._solve_fold(
            matrix.squared_distances(fold.train, fold.train), targets[fold.train], points
        )
        squared = matrix.squared_distances(fold.held, fold.train) / squared_width
        return self.couple(KERNELS[self.kernel].value(squared) @ duals + intercepts[:, None])

    def learn(self, spectra: Array, targets: Array) -> None:
        point = getattr(self, str(self.space.path))
        if len(spectra) > MOST_PAIRED_ROWS:
            self._place_landmarks(spectra, targets, landmark_rows(targets, len(targets)))
            solved = self._solve_landmarks(self._support_distances(), spectra, targets, [point])
            (self.dual_,), (self.intercept_,) = solved
            return
        self.__dict__.pop("landmarks_", None)
        fold = Fold.whole(spectra)
        matrix = fold.matrix()
        self.squared_width_, duals, intercepts = self._solve_fold(
            matrix.squared_distances(fold.train, fold.train), targets, [point]
        )
        used = duals[0].any(axis=1)
        self.centre_, self.support_ = matrix.centre, matrix.centred[used]
        self.dual_, self.intercept_ = duals[0][used], intercepts[0]
        self.lengths_ = np.einsum("ij,ij->i", self.support_, self.support_)

    def embedded(self, spectra: Array) -> Array:
        """Spectra in the coordinates of `support_`: each a channel, shifted and scaled."""
        return spectra - self.centre_

    def spread(self, attributions: Array) -> Array:
        """Attributions to those coordinates, on all channels."""
        return attributions

    def squared_distances(self, spectra: Array) -> Array:
        """From each spectrum to each support spectrum, in widths."""
        centred = self.embedded(spectra)
        lengths = np.einsum("ij,ij->i", centred, centred)
        squared = distances_from(centred @ self.support_.T, lengths, self.lengths_)
        return squared / self.squared_width_

    def sums(self, squared: Array) -> Array:
        return KERNELS[self.kernel].value(squared) @ self.dual_ + self.intercept_

    def scores(self, spectra: Array) -> Array:
        def of_some(some: Array) -> Array:
            return self.couple(self.sums(self.squared_distances(some)))

        return against_many(of_some, spectra, len(self.support_))


def centre_kernel(kernel: Array) -> tuple[Array, float]:
    """Centre in place; return the column means removed and the variance that is left."""
    means = kernel.mean(axis=0)
    kernel -= means
    kernel -= (means - means.mean())[:, None]
    return means, float(kernel.diagonal().mean()) or 1.0
