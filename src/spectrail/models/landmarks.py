"""Kernel models on many rows, by Nyström's approximation: kernels around a few landmark spectra.

Every row is learnt from, and becomes a vector of features whose products approximate the kernel,
so that a linear model does the rest. Williams and Seeger, NeurIPS 2000.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from spectrail.spectra.arrays import Array
from spectrail.spectra.rows import Block, blocks_of, by_blocks, typical
from spectrail.threads import eigh

#: There are as many landmarks, between these, as give all rows so many features.
_FEWEST, _MOST, _FEATURES = 2000, 4000, 64_000_000
#: Each block of rows reads all the landmarks, so it must not be small.
LEAST_ROWS = 512
_MOST_ITERATIONS = 300


def landmark_rows(targets: Array, all_rows: int) -> Array:
    """A fold counts by `all_rows`, so that it has as many as the final model that it stands for."""
    return typical(targets, min(max(_FEATURES // all_rows, _FEWEST), _MOST))


@dataclass(frozen=True)
class Features:
    """`values` (rows, rank) are centred, and on the scale of a kernel of unit variance.

    They are `(kernel - origin) @ turn`, from each row's kernel with the landmarks.
    """

    values: Array
    origin: Array
    turn: Array

    @classmethod
    def of(cls, spectra: Block, kernel_with: Callable[[Array], Array], among: Array) -> Self:
        """`among` is the landmarks' own kernel."""
        origin = among.mean(axis=0)
        centred = among - origin - (origin - origin.mean())[:, None]
        strengths, vectors = eigh(centred)
        kept = strengths > max(1e-10 * strengths[-1], 1e-13)
        turn = vectors[:, kept] / np.sqrt(strengths[kept] * centred.diagonal().mean())
        turn -= turn.mean(axis=0)
        total = np.zeros(len(origin))

        def features(block: Array) -> Array:
            kernel = kernel_with(block) - origin
            total[:] += kernel.sum(axis=0)
            # Each column now has a scale of its own, so single precision loses nothing.
            return (kernel @ turn).astype(np.float32)

        values = by_blocks(features, spectra, LEAST_ROWS)
        values -= total @ turn / len(values)
        return cls(values, origin + total / len(values), turn)

    def as_duals(self, weights: Array, intercepts: Array) -> tuple[Array, Array]:
        """A linear model of the features, as a weighted sum of kernels around the landmarks."""
        duals = self.turn @ weights
        return duals, intercepts - self.origin @ duals


def principal_axes(features: Array) -> tuple[Array, Array]:
    """The approximate kernel's eigenvalues, and the features' directions that belong to them."""
    products = np.zeros((features.shape[1],) * 2)
    for _, block in blocks_of(features, LEAST_ROWS):
        block = block.astype(float)
        products += block.T @ block
    strengths, axes = eigh(products)
    return strengths.clip(0), axes


def summed(features: Array, targets: Array) -> Array:
    """`features.T @ targets`, without a copy in double precision."""
    return np.asarray(sum(block.T @ targets[span] for span, block in blocks_of(features)))


def fit_margins(
    features: Array,
    bounds: tuple[Array, Array],
    weights: Array,
    costs: Sequence[float],
    bend: float,
) -> tuple[Array, Array]:
    """A linear SVM for each cost: (costs, rank) weights, and intercepts.

    A row costs its `weights` times the distance of its output from its `bounds`. Rounded off over
    the first `bend` of that distance, the loss is smooth, and L-BFGS solves all costs at once.
    """
    from scipy.optimize import minimize

    low, high, weights = (each.astype(np.float32) for each in (*bounds, weights))
    prices, middle = np.array(costs)[:, None], features.mean(axis=0, dtype=float)
    # Variables in units of their curvature, which the features' near orthogonality makes cheap.
    squares = np.einsum("ij,ij->j", features, features, dtype=float) - len(features) * middle**2
    ridge = np.append(np.ones(len(middle)), 0) / prices
    units = 1 / np.sqrt(ridge + np.append(squares.clip(0), len(features)))

    def unpacked(variables: Array) -> tuple[Array, Array]:
        own = variables.reshape(units.shape) * units
        return own, own[:, -1] - own[:, :-1] @ middle

    def objective(variables: Array) -> tuple[float, Array]:
        own, intercepts = unpacked(variables)
        outputs = own[:, :-1].astype(np.float32) @ features.T + intercepts[:, None]
        excess = outputs - outputs.clip(low, high)
        slopes = (excess / bend).clip(-1, 1)
        pulls = slopes * weights
        loss = np.vdot(pulls, excess - bend / 2 * slopes) + np.vdot(ridge * own, own) / 2
        level = pulls.sum(axis=1, keepdims=True)
        gradient = np.hstack([pulls.astype(np.float32) @ features - level * middle, level])
        return float(loss), ((gradient + ridge * own) * units).ravel()

    options = {"maxiter": _MOST_ITERATIONS, "ftol": 1e-7}
    best = minimize(objective, np.zeros(units.size), jac=True, method="L-BFGS-B", options=options)
    own, intercepts = unpacked(best.x)
    return own[:, :-1], intercepts
