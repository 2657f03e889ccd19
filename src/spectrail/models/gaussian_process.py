"""A Gaussian process that learns which channels matter.

Each round weights the channels by the last fit's root-mean-square gradient there and fits again:
the diagonal case of Radhakrishnan et al., Science 383 (2024) 1461, smoothed along the axis.
"""

from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from spectrail.models.estimator import Classifier, Regressor
from spectrail.models.folds import MOST_PAIRED_ROWS, Fold
from spectrail.models.kernels import KERNELS, KernelMachine, centre_kernel
from spectrail.models.landmarks import LEAST_ROWS, landmark_rows, principal_axes, summed
from spectrail.models.space import LogRange, Space
from spectrail.spectra.arrays import Array
from spectrail.spectra.rows import by_blocks
from spectrail.threads import eigh

#: The noise variances tried, as shares of the kernel's. The likeliest is taken.
_NOISES = np.logspace(1, -9, 31)
#: A robust fit pulls reference values to within this many deviations of the others' prediction.
_HUBER = 2.0
#: Channels below this share of the mean weight are dropped, which speeds up later rounds.
_NEGLIGIBLE = 0.02
#: Curved, nearly linear, and for a skewed target; some of them robust.
_STARTS = (
    ("matern", 15.0, "none", False),
    ("rbf", 30.0, "none", True),
    ("rbf", 30.0, "none", False),
    ("matern", 4.0, "sqrt", False),
    ("matern", 15.0, "none", True),
)


class GaussianProcess(KernelMachine):
    """`rounds` of reweighting, with the weights blurred over `blur` channels.

    `warp="sqrt"` fits the square root of a target that is skewed and not negative. A `robust`
    fit limits the pull of wrong reference values.
    """

    space = Space(
        ranges={
            "kernel": ("rbf", "matern"),
            "width": LogRange(1.0, 50.0),
            "blur": (1.0, 3.0, 8.0),
            "warp": ("none", "sqrt"),
            "robust": (False, True),
        },
        starts=tuple(
            {"kernel": kernel, "width": width, "blur": 3.0, "warp": warp, "robust": robust}
            for kernel, width, warp, robust in _STARTS
        ),
        path="rounds",
        points=(0, 1, 2, 3, 5),
    )

    def __init__(
        self,
        kernel: str = "rbf",
        width: float = 10.0,
        rounds: int = 2,
        blur: float = 3.0,
        warp: str = "none",
        robust: bool = False,
    ) -> None:
        self.kernel = kernel
        self.width = width
        self.rounds = rounds
        self.blur = blur
        self.warp = warp
        self.robust = robust

    def check(self) -> None:
        super().check()
        holds = isinstance(self.rounds, Integral) and 0 <= self.rounds <= 20
        self.require(holds, "rounds must be a whole number from 0 to 20", self.rounds)
        self.require(self.blur >= 0, "blur must not be negative", self.blur)
        self.require(self.warp in ("none", "sqrt"), "warp must be none or sqrt", self.warp)

    def solve(self, kernel: Array, targets: Array, points: Sequence[Any]) -> tuple[Array, Array]:
        means, variance = centre_kernel(kernel)
        strengths, vectors = eigh(kernel)
        # Centring leaves one direction empty, which the free intercept takes.
        constant = int(np.abs(vectors.sum(axis=0)).argmax())
        strengths, vectors = np.delete(strengths, constant).clip(0), np.delete(vectors, constant, 1)
        options = strengths + variance * _NOISES[:, None]

        def fit(values: Array) -> tuple[Array, Array]:
            parts = vectors.T @ (values - values.mean(axis=0))
            misfits = np.maximum((1 / options) @ (parts**2).sum(axis=1), 1e-300)
            damped = options[(np.log(misfits) + np.log(options).mean(axis=1)).argmin()]
            return vectors @ (parts / damped[:, None]), vectors**2 @ (1 / damped)

        duals, precisions = fit(targets)
        if self.robust and targets.shape[1] == 1:
            targets = _pulled_in(targets, duals, precisions)
            duals, _ = fit(targets)
        duals -= duals.mean(axis=0)
        return duals[None], (targets.mean(axis=0) - means @ duals)[None]

    def solve_features(
        self, features: Array, targets: Array, points: Sequence[Any]
    ) -> tuple[Array, Array]:
        strengths, axes = principal_axes(features)
        # In all other directions, the approximate kernel is zero and only noise is left.
        options, others = strengths + _NOISES[:, None], len(targets) - 1 - len(strengths)
        volumes = (np.log(options).sum(axis=1) + others * np.log(_NOISES)) / (len(targets) - 1)

        def fit(values: Array) -> tuple[Array, int]:
            centred = values - values.mean(axis=0)
            parts = axes.T @ summed(features, centred)
            left = np.vdot(centred, centred) - (1 / options) @ (parts**2).sum(axis=1)
            best = int((np.log(np.maximum(left / _NOISES, 1e-300)) + volumes).argmin())
            return axes @ (parts / options[best][:, None]), best

        weights, best = fit(targets)
        if self.robust and targets.shape[1] == 1:
            errors = targets - targets.mean(axis=0) - by_blocks(lambda b: b @ weights, features)
            leverages = by_blocks(lambda b: (b @ axes) ** 2 @ (1 / options[best]), features)
            targets = _pulled_in(targets, errors, 1 - leverages - 1 / len(targets))
            weights, _ = fit(targets)
        return weights[None], targets.mean(axis=0)[None]

    def _rounds(self, fold: Fold, targets: Array, last: int) -> Iterator[int]:
        """Fit again and again, and yield each round's number when the model stands at it."""
        all_rows, targets = len(targets), targets[fold.train]
        self.warped_ = self.warp == "sqrt" and targets.shape[1] == 1 and targets.min() >= 0
        own = targets = np.sqrt(targets) if self.warped_ else targets
        self.__dict__.pop("landmarks_", None)
        if exact := all_rows <= MOST_PAIRED_ROWS:
            matrix = fold.matrix()
            self.centre_, self.support_ = matrix.centre, matrix.centred[fold.train]
            squared = matrix.squared_distances(fold.train, fold.train)
        else:
            everything, rows = fold.rows(fold.train), landmark_rows(targets, all_rows)
            self._place_landmarks(everything, targets, rows)
            own = targets[rows]
        spectra = self.support_
        self.channels_, self.focus_ = np.arange(spectra.shape[1]), np.ones(spectra.shape[1])
        for number in range(last + 1):
            if number:
                self._refocus(squared, own)
                self.support_ = spectra[:, self.channels_] * self.focus_
            if number or not exact:
                squared = self._support_distances()
            if exact:
                self.squared_width_, duals, intercepts = self._solve_fold(squared, targets, [None])
            else:
                duals, intercepts = self._solve_landmarks(squared, everything, targets, [None])
            self.dual_, self.intercept_ = duals[0], intercepts[0]
            self.lengths_ = np.einsum("ij,ij->i", self.support_, self.support_)
            yield number

    def _refocus(self, squared: Array, targets: Array) -> None:
        from scipy.ndimage import gaussian_filter1d

        # Among classes, each spectrum's own class's score counts.
        duals = self.dual_.T[targets.argmax(axis=1)]
        pulls = KERNELS[self.kernel].slope(squared / self.squared_width_) * duals
        pulls[np.diag_indices_from(pulls)] -= pulls.sum(axis=1)
        slopes, power = pulls @ self.support_, np.zeros(len(self.centre_))
        power[self.channels_] = np.einsum("ij,ij->j", slopes, slopes) * self.focus_**2
        weights = np.sqrt(gaussian_filter1d(power, self.blur) if self.blur else power)
        if weights.any():
            self.channels_ = np.flatnonzero(weights > _NEGLIGIBLE * weights.mean())
            self.focus_ = weights[self.channels_] / weights.mean()

    def learn(self, spectra: Array, targets: Array) -> None:
        *_, _ = self._rounds(Fold.whole(spectra), targets, self.rounds)

    def held_out_scores(self, fold: Fold, targets: Array, points: Sequence[int]) -> Array:
        model, held = type(self)(**self.get_params()), fold.rows(fold.held)
        rounds = model._rounds(fold, targets, max(points))
        return np.array([by_blocks(model.scores, held, LEAST_ROWS) for _ in rounds])[list(points)]

    def embedded(self, spectra: Array) -> Array:
        return (spectra - self.centre_)[:, self.channels_] * self.focus_

    def spread(self, attributions: Array) -> Array:
        full = np.zeros((len(attributions), len(self.centre_)))
        full[:, self.channels_] = attributions
        return full

    def couple(self, sums: Array) -> Array:
        return sums * np.abs(sums) if self.warped_ else sums

    def pull_back(self, sums: Array, directions: Array) -> Array:
        return directions * 2 * np.abs(sums) if self.warped_ else directions

    def describe(self) -> str:
        settings = [KERNELS[self.kernel].title, f"width {self.width:.2g}"]
        settings += [f"channels reweighted {self.rounds}×"] * bool(self.rounds)
        settings += ["square-root target"] * (self.warp == "sqrt" and isinstance(self, Regressor))
        settings += ["robust"] * (self.robust and isinstance(self, Regressor))
        return f"Gaussian process ({', '.join(settings)}{self.approximation()})"


def _pulled_in(targets: Array, duals: Array, precisions: Array) -> Array:
    """Leave-one-out errors come free, as `duals / precisions`, each with its own deviation."""
    deviations = 1 / np.sqrt(np.maximum(precisions, 1e-300))[:, None]
    surprises = duals * deviations
    limit = _HUBER * 1.4826 * np.median(np.abs(surprises)) or np.inf
    return np.asarray(targets - (surprises - surprises.clip(-limit, limit)) * deviations)


class GaussianProcessRegressor(Regressor, GaussianProcess):
    """A Gaussian process's mean, with its noise level set by marginal likelihood."""


class GaussianProcessClassifier(Classifier, GaussianProcess):
    """The same on one-hot classes, predicting the highest."""
