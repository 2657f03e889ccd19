"""Kernel ridge regression with a free intercept: the mean of a Gaussian process."""

from collections.abc import Sequence

import numpy as np

from spectrail.models.estimator import Classifier, Regressor
from spectrail.models.kernels import KERNELS, KernelMachine, centre_kernel
from spectrail.models.landmarks import principal_axes, summed
from spectrail.models.space import LogRange, Space
from spectrail.spectra.arrays import Array
from spectrail.threads import eigh


class _KernelRidge(KernelMachine):
    """`alpha` is the noise variance as a share of the kernel's variance."""

    space = Space(
        ranges={"kernel": ("matern", "rbf"), "width": LogRange(0.3, 30.0)},
        starts=({"kernel": "matern", "width": 10.0}, {"kernel": "rbf", "width": 3.0}),
        path="alpha",
        points=[float(f"{alpha:.2g}") for alpha in np.logspace(1.5, -8, 20)],
    )

    def __init__(self, kernel: str = "rbf", width: float = 3.0, alpha: float = 1e-2) -> None:
        self.kernel = kernel
        self.width = width
        self.alpha = alpha

    def check(self) -> None:
        super().check()
        self.require(self.alpha > 0, "alpha must be above zero", self.alpha)

    def solve(self, kernel: Array, targets: Array, points: Sequence[float]) -> tuple[Array, Array]:
        means, variance = centre_kernel(kernel)
        targets = self.weighed(targets)
        level = targets.mean(axis=0)
        duals = self.divided(targets - level, kernel, variance * np.array(points))
        duals -= duals.mean(axis=1, keepdims=True)
        return duals, level - means @ duals

    def solve_features(
        self, features: Array, targets: Array, points: Sequence[float]
    ) -> tuple[Array, Array]:
        (strengths, axes), targets = principal_axes(features), self.weighed(targets)
        level = targets.mean(axis=0)
        parts = axes.T @ summed(features, targets - level)
        weights = axes @ (parts / np.add.outer(points, strengths)[:, :, None])
        return weights, np.tile(level, (len(points), 1))

    def divided(self, targets: Array, kernel: Array, noises: Array) -> Array:
        """By the kernel plus each noise. One eigendecomposition serves them all."""
        strengths, vectors = eigh(kernel)
        return vectors @ (vectors.T @ targets / (strengths.clip(0) + noises[:, None])[:, :, None])

    def describe(self) -> str:
        settings = f"{KERNELS[self.kernel].title}, width {self.width:.2g}, α {self.alpha:.2g}"
        return f"kernel ridge ({settings}{self.approximation()})"


class KernelRidge(Regressor, _KernelRidge):
    """Kernel ridge regression with an `rbf` or `matern` kernel."""


class KernelRidgeClassifier(Classifier, _KernelRidge):
    """Kernel ridge on one-hot classes, predicting the highest."""

    def __init__(
        self,
        kernel: str = "rbf",
        width: float = 3.0,
        alpha: float = 1e-2,
        class_weight: str | None = None,
    ) -> None:
        super().__init__(kernel, width, alpha)
        self.class_weight = class_weight
