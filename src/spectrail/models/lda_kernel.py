"""Kernel ridge on the discriminant scores of LDA."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from spectrail.models.folds import MOST_PAIRED_ROWS, Fold, Matrix
from spectrail.models.kernel_ridge import KernelRidgeClassifier
from spectrail.models.lda import discriminant_axes
from spectrail.models.space import LogRange, Space
from spectrail.spectra.arrays import Array
from spectrail.spectra.rows import Block, affordable


class LDAKernel(KernelRidgeClassifier):
    """LDA's axes leave out what changes from shot to shot, and a kernel then draws curved borders.

    A kernel on whole spectra measures mostly the strongest lines' flicker; LDA alone must give a
    faint and a bright class the same spread. `shrinkage` is LDA's, and the rest kernel ridge's.
    """

    space = Space(
        ranges={"shrinkage": LogRange(1e-3, 100.0), "width": LogRange(1.0, 30.0)},
        starts=tuple({"shrinkage": each, "width": 10.0} for each in (0.03, 0.3, 3.0)),
        path="alpha",
        points=(0.3, 1e-2, 3e-4, 1e-5),
    )

    def __init__(
        self,
        shrinkage: float = 0.1,
        kernel: str = "matern",
        width: float = 10.0,
        alpha: float = 1e-3,
        class_weight: str | None = None,
    ) -> None:
        super().__init__(kernel, width, alpha, class_weight)
        self.shrinkage = shrinkage

    def check(self) -> None:
        super().check()
        self.require(self.shrinkage > 0, "shrinkage must be above zero", self.shrinkage)
        self.require(self.alpha >= 1e-7, "alpha must be 1e-7 or more", self.alpha)

    def divided(self, targets: Array, kernel: Array, noises: Array) -> Array:
        """So few noises are solved for three times faster one by one."""
        duals, diagonal = [], kernel.diagonal().copy()
        for noise in noises:
            np.fill_diagonal(kernel, diagonal + noise)
            factor = cho_factor(kernel.T, check_finite=False)
            duals.append(cho_solve(factor, targets, check_finite=False))
        return np.array(duals)

    def _place_landmarks(self, spectra: Block, targets: Array, rows: Array) -> None:
        some = affordable(spectra, targets)
        self.axes_ = discriminant_axes(
            spectra[some], targets[some], self.shrinkage, spectra.shape[1]
        )
        self._surround(spectra[rows] @ self.axes_)

    def held_out_scores(self, fold: Fold, targets: Array, points: Sequence[Any]) -> Array:
        if len(targets) > MOST_PAIRED_ROWS:
            return self._approximate_scores(fold, targets, points)
        matrix = fold.matrix()
        rows, channels = matrix.narrowed, len(matrix.centre)
        axes = discriminant_axes(rows[fold.train], targets[fold.train], self.shrinkage, channels)
        projected = Fold(fold.train, fold.held, Matrix(rows @ axes))
        return super().held_out_scores(projected, targets, points)

    def learn(self, spectra: Array, targets: Array) -> None:
        if len(spectra) > MOST_PAIRED_ROWS:
            super().learn(spectra, targets)
            return
        spectra = spectra[:]
        self.axes_ = discriminant_axes(spectra, targets, self.shrinkage, spectra.shape[1])
        super().learn(spectra @ self.axes_, targets)

    def embedded(self, spectra: Array) -> Array:
        return super().embedded(spectra @ self.axes_)

    def describe(self) -> str:
        return f"LDA scores (shrinkage {self.shrinkage:.2g}) → {super().describe()}"
