"""Fitting scores × excitation × emission, all non-negative, to the cells that were measured.

Missing cells are left out of the normal equations, not imputed: each step is then exact, and
samples that lack the same cells (the scatter) share the work. The random starts run on a few
principal components of the samples, and only the best one is finished on the data themselves.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from spectrail.spectra.arrays import Array

#: Steps between two looks at whether the loss still falls.
_WINDOW = 6
#: Starts are compared once a step gains less than this share of the loss.
_ROUGH = 1e-5
#: A start whose spectra all come this close to an earlier result's is on its way to the same end.
_MERGED = 0.98
#: A loss below this share of the data's sum of squares is rounding.
_EXACT = 1e-12


class Factors(NamedTuple):
    """One column a component. `loss` is the sum of squared residuals."""

    scores: Array
    excitation: Array
    emission: Array
    loss: float
    converged: bool = True


@dataclass(frozen=True)
class Cube:
    """Matrices with zeros where they lack a value. Sample i has the cells `masks[which[i]]`.

    With a `basis` (samples, few), the samples are `basis @ values`. `total` is the sum of squares.
    """

    values: Array
    masks: Array
    which: Array
    total: float
    basis: Array | None = None

    @classmethod
    def of(cls, matrices: Array) -> Self:
        seen = np.isfinite(matrices)
        values = np.ascontiguousarray(np.where(seen, matrices, 0.0), dtype=float)
        numbers: dict[bytes, int] = {}
        which = np.array([numbers.setdefault(mask.tobytes(), len(numbers)) for mask in seen])
        masks = seen[np.unique(which, return_index=True)[1]].astype(float)
        return cls(values, masks, which, float(np.vdot(values, values)))

    def compressed(self, size: int) -> Self:
        """Nearly the same problem in `size` pseudo-samples that share one mask."""
        samples, shape = len(self.values), self.values.shape[1:]
        if samples <= size:
            return self
        rows, masks = self.values.reshape(samples, -1), self.masks.reshape(len(self.masks), -1)
        counts = np.bincount(self.which) @ masks
        shared = counts >= 0.25 * counts.max()
        if len(masks) == 1:
            basis, total = _leading_basis(rows, size), self.total
        else:
            holes = (masks == 0)[self.which] & shared
            rows, typical = rows * shared, shared * rows.sum(axis=0) / np.maximum(counts, 1)
            levels = rows @ typical / np.maximum(masks @ typical**2, 1e-300)[self.which]
            np.copyto(rows, np.outer(levels, typical), where=holes)
            for rank in np.linspace(2, max(2, size - 5), 6).astype(int):
                basis = _leading_basis(rows, rank)
                np.copyto(rows, basis @ (basis.T @ rows), where=holes)
            basis, total = _leading_basis(rows, size), float(np.vdot(rows, rows))
        return replace(
            self,
            values=(basis.T @ rows).reshape(-1, *shape),
            masks=shared.reshape(1, *shape).astype(float),
            which=np.zeros(samples, dtype=self.which.dtype),
            total=total,
            basis=basis,
        )


def _leading_basis(rows: Array, size: int) -> Array:
    """Orthonormal columns near the leading left singular vectors, by subspace iteration."""
    basis = np.random.default_rng(0).normal(size=(len(rows), size))
    for _ in range(2):
        basis = np.linalg.qr(rows @ (basis.T @ rows).T)[0]
    return basis


def _pairs(factor: Array) -> Array:
    """Each row's outer product with itself, unfolded."""
    return np.einsum("jr,js->jrs", factor, factor).reshape(len(factor), -1)


def _solve(grams: Array, which: Array, products: Array, guess: Array) -> Array:
    from spectrail.preprocess.eem.nnls import solve_rows  # numba takes a while to import.

    size = products.shape[1]
    grams = np.ascontiguousarray(grams).reshape(-1, size, size)
    solution: Array = solve_rows(
        grams, which, np.ascontiguousarray(products), np.ascontiguousarray(guess)
    )
    return solution


def project(gram: Array, products: Array) -> Array:
    """Non-negative scores from the components' Gram matrix and their products with each row."""
    return _solve(gram, np.zeros(len(products), dtype=np.intp), products, np.ones(products.shape))


def sweep(cube: Cube, ex: Array, em: Array, guess: Array) -> tuple[Factors, Array, Array]:
    """The best scores for these loadings, and then better loadings for those scores."""
    values, masks, basis = cube.values, cube.masks, cube.basis
    (rows, scans, points), size = values.shape, ex.shape[1]
    # Summed over the emission once, for both the scores and the excitation.
    partial = (values.reshape(-1, points) @ em).reshape(rows, scans, size)
    overlap = (masks.reshape(-1, points) @ _pairs(em)).reshape(len(masks), scans, -1)

    products = np.einsum("ijr,jr->ir", partial, ex)
    products = products if basis is None else basis @ products
    scores = _solve(np.einsum("pjq,jq->pq", overlap, _pairs(ex)), cube.which, products, guess)
    loss = max(cube.total - float(np.vdot(scores, products)), 0.0)

    weights = scores if basis is None else basis.T @ scores
    if len(masks) == 1:
        pooled = (scores.T @ scores).reshape(1, -1)
        grams = overlap[0] * pooled
    else:
        pooled = np.zeros((len(masks), size * size))
        np.add.at(pooled, cube.which, _pairs(scores))
        grams = np.einsum("pjq,pq->jq", overlap, pooled)
    new_ex = _solve(grams, np.arange(scans), np.einsum("ijr,ir->jr", partial, weights), ex)

    products = values.reshape(-1, points).T @ (weights[:, None] * new_ex).reshape(-1, size)
    grams = masks.reshape(-1, points).T @ (pooled[:, None] * _pairs(new_ex)).reshape(-1, size**2)
    return Factors(scores, ex, em, loss), new_ex, _solve(grams, np.arange(points), products, em)


def likeness(first: Sequence[Array], second: Sequence[Array]) -> Array:
    """Between all components of two (excitation, emission) models, the lower Tucker congruence."""

    def unit(loadings: Array) -> Array:
        return loadings / np.maximum(np.linalg.norm(loadings, axis=0), 1e-300)

    return np.minimum(*(unit(a).T @ unit(b) for a, b in zip(first, second, strict=True)))


def _has_merged(found: Factors, known: Factors | None) -> bool:
    if known is None or found.loss < known.loss:
        return False
    alike = likeness(found[1:3], known[1:3])
    return bool(min(alike.max(axis=0).min(), alike.max(axis=1).min()) > _MERGED)


def descend(
    cube: Cube, ex: Array, em: Array, tolerance: float, most: int, known: Factors | None = None
) -> Factors:
    """Alternating least squares with Nesterov's momentum, which restarts when the loss rises.

    It gives up if it is only finding the `known` solution again.
    """
    scans, random = len(ex), np.random.default_rng(0)
    best = Factors(np.ones((len(cube.which), ex.shape[1])), ex, em, np.inf)
    point = previous = np.vstack([ex, em])
    run, earlier = 0, np.inf
    for step in range(1, most + 1):
        found, ex, em = sweep(cube, point[:scans], point[scans:], best.scores)
        if found.loss > best.loss and run > 1:
            point, run = previous, 0
        else:
            best = found if found.loss <= best.loss else best
            latest = np.concatenate([_unit(ex, random), _unit(em, random)])
            point = np.maximum(latest + run / (run + 3) * (latest - previous), 0)
            previous, run = latest, run + 1
        if step % _WINDOW == 0:
            enough = _WINDOW * tolerance * best.loss + _EXACT * cube.total
            if earlier - best.loss <= enough or _has_merged(best, known):
                return best
            earlier = best.loss
        elif step == 1:
            earlier = best.loss
    return best._replace(converged=False)


def _unit(loadings: Array, random: np.random.Generator) -> Array:
    """Columns of length one. A component that has died gets another chance."""
    lengths = np.sqrt(np.einsum("jr,jr->r", loadings, loadings))
    if not lengths.all():
        return _unit(np.where(lengths > 0, loadings, random.random(loadings.shape)), random)
    return loadings / lengths


def decompose(
    cube: Cube,
    components: int,
    starts: int,
    seed: int | None,
    tolerance: float,
    most: int,
    hints: Sequence[tuple[Array, Array]] = (),
) -> Factors:
    """The best fit from random `starts`, and from the loadings in `hints`."""
    small, random = cube.compressed(components + 5), np.random.default_rng(seed)
    _, scans, points = cube.values.shape
    beginnings = [
        *hints,
        *(
            (random.random((scans, components)), random.random((points, components)))
            for _ in range(starts)
        ),
    ]
    rough = max(tolerance, _ROUGH)
    best = descend(small, *beginnings[0], rough, most)
    for ex, em in beginnings[1:]:
        best = min(best, descend(small, ex, em, rough, most, best), key=lambda found: found.loss)
    for stage in [cube] if small is cube else [small, cube]:
        best = descend(stage, best.excitation, best.emission, tolerance, most)
    return best
