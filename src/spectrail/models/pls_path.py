"""Partial least squares for every number of components, and many folds, in one pass.

NIPALS, written on the rows' inner products (Rännar et al., J. Chemom. 8 (1994) 111). A fold is a
mask over the rows, so all folds share one Gram matrix and each component costs one product.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from spectrail.models.folds import MOST_PAIRED_ROWS, Matrix
from spectrail.spectra.arrays import Array

#: A component whose scores are this small, relative to the data, is rounding noise.
_EXHAUSTED = 1e-14


@dataclass(frozen=True)
class PLSPath:
    """Arrays by fold and component. Scores have unit length over their fold's training rows."""

    scores: Array  # (folds, components, rows), held-out rows included
    mixing: Array  # (folds, components, components): scores = spectra × (mixing × weights)'
    directions: Array  # (folds, components, rows): weight vectors = spectra' × directions
    loadings: Array  # (folds, components, outputs)
    means: Array  # (folds, outputs)

    def predictions(self, fold: int, rows: Array) -> Array:
        """With 1, 2, … components: (components, rows, outputs)."""
        parts = self.scores[fold][:, rows, None] * self.loadings[fold][:, None, :]
        return self.means[fold] + parts.cumsum(axis=0)


def pls_path(matrix: Matrix, targets: Array, trains: Sequence[Array], components: int) -> PLSPath:
    """Fit each set of training rows. Components past the data's rank add nothing."""
    folds, (rows, outputs) = len(trains), targets.shape
    inside = np.zeros((folds, rows))
    for mask, train in zip(inside, trains, strict=True):
        mask[train] = 1
    shares = inside / inside.sum(axis=1, keepdims=True)
    means = shares @ targets
    residuals = (targets.T - means[:, :, None]) * inside[:, None, :]
    times_gram, size = _gram_product(matrix, folds, components * min(outputs, 2))
    spread = np.linalg.norm(residuals, axis=(1, 2))
    if outputs > 1:
        products = times_gram(residuals.reshape(-1, rows)).reshape(residuals.shape)

    scores, directions = np.zeros((2, folds, components, rows))
    mixing = np.tile(np.eye(components), (folds, 1, 1))
    loadings = np.zeros((folds, components, outputs))
    for done in range(components):
        direction = residuals[:, 0]
        if outputs > 1:
            blend = np.linalg.eigh(products @ residuals.mT)[1][:, None, :, -1]
            direction = (blend @ residuals)[:, 0]
        score = times_gram(direction)
        score -= np.vecdot(score, shares)[:, None]
        for _ in range(2):  # The second pass removes what rounding left of earlier components.
            overlaps = np.matvec(scores[:, :done], score * inside)
            score -= np.vecmat(overlaps, scores[:, :done])
            mixing[:, done] -= np.vecmat(overlaps, mixing[:, :done])
        trained = score * inside
        length, left = (np.sqrt(np.vecdot(each, each)) for each in (trained, direction))
        alive = (length > _EXHAUSTED * size * left) & (left > _EXHAUSTED * spread)
        scale = np.divide(1, length, out=np.zeros(folds), where=alive)[:, None]
        scores[:, done], directions[:, done] = score * scale, direction * alive[:, None]
        mixing[:, done] *= scale
        trained *= scale
        loadings[:, done] = np.matvec(residuals, trained)
        residuals -= loadings[:, done, :, None] * trained[:, None, :]
        # Centring happens through the residuals' zero sum, so rounding must not erode it.
        residuals -= (residuals @ shares[:, :, None]) * inside[:, None, :]
        if outputs > 1:  # One product, however many classes there are.
            products -= loadings[:, done, :, None] * times_gram(trained)[:, None, :]
    return PLSPath(scores, mixing, directions, loadings, means)


def _gram_product(
    matrix: Matrix, vectors: int, times: int
) -> tuple[Callable[[Array], Array], float]:
    """Multiplication by the Gram matrix, and its trace. It is formed only if that is cheaper."""
    rows, channels = matrix.values.shape
    # In nanoseconds a row. A product with a few vectors mostly waits on memory.
    forming, saved = rows * channels / 50, (channels - rows) * times * (0.5 + vectors / 15)
    if forming < saved and rows <= MOST_PAIRED_ROWS:
        return lambda block: block @ matrix.gram, matrix.gram.trace()
    return lambda block: matrix.project(matrix.combine(block)), matrix.sum_of_squares
