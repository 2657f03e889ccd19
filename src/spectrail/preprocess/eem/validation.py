"""How many components a set of EEMs supports.

Core consistency: Bro and Kiers, J. Chemometrics 17 (2003) 274. Split-half validation: Murphy et
al., Anal. Methods 5 (2013) 6557.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from spectrail.preprocess.eem.trilinear import Cube, Factors, likeness
from spectrail.spectra.arrays import Array

#: Two spectra with this Tucker congruence count as the same.
SAME_SPECTRUM = 0.95
#: With fewer independent samples, halves say little, and the core consistency decides.
LEAST_FOR_HALVES, _CONSISTENT = 12, 90.0
#: A component must remove this many times what one fitted to white noise would…
_ABOVE_NOISE = 3.0
#: …and this share of the residual, since real noise is not white.
_LEAST_GAIN = 0.02
#: A sample with this leverage, and thrice its due, is pointed out.
_HIGH_LEVERAGE = 0.5
#: Nothing is left to explain below this share of the sum of squares.
_ROUNDING = 1e-8

#: Fits a cube with so many components, given loadings that may be a good start.
Fit = Callable[[Cube, int, Sequence[tuple[Array, Array]]], Factors]


@dataclass(frozen=True)
class Validation:
    """One count's figures. `split_half` is the worst congruence between two halves' components.

    `objection` says why the count is not supported, and is empty if it is. `outliers` are the
    rows on which a component may rest alone.
    """

    components: int
    explained: float
    core_consistency: float
    split_half: float | None
    objection: str
    outliers: list[int]


def congruence(first: Sequence[Array], second: Sequence[Array]) -> tuple[Array, Array]:
    """Pair the components of two (excitation, emission) models as well as can be.

    Returns the partner in `second` of each in `first`, and the lower of their two congruences.
    """
    from scipy.optimize import linear_sum_assignment

    alike = likeness(first, second)
    mine, theirs = linear_sum_assignment(alike, maximize=True)
    return theirs, alike[mine, theirs]


def leverages(scores: Array) -> Array:
    """Each sample's pull on the model, from 0 to 1, by its composition and not its brightness."""
    shapes = scores / np.linalg.norm(scores, axis=1, keepdims=True).clip(1e-300)
    return np.asarray(np.einsum("ir,ri->i", shapes, np.linalg.pinv(shapes)))


def core_consistency(cube: Cube, factors: Factors) -> float:
    """100 if the components do not interact; near or below zero if there are too many."""
    lengths = [np.maximum(np.linalg.norm(f, axis=0), 1e-300) for f in factors[1:3]]
    ex, em = factors.excitation / lengths[0], factors.emission / lengths[1]
    scores, size = factors.scores * lengths[0] * lengths[1], ex.shape[1]
    if np.linalg.matrix_rank(scores) < size:
        return 0.0
    # The least-squares core is the ideal one plus the core of the residuals.
    residuals = (cube.values - (scores[:, None] * ex) @ em.T) * cube.masks[cube.which]
    inverses = [np.linalg.pinv(factor) for factor in (scores, ex, em)]
    excess = np.einsum("ijk,pi,qj,rk->pqr", residuals, *inverses, optimize=True)
    return float(100 * (1 - (excess**2).sum() / size))


def halves(matrices: Array, units: Array) -> list[tuple[Cube, Cube]]:
    """Four quarters, dealt in turn and paired in all three ways. A unit is never split."""
    _, firsts, numbers = np.unique(units, return_index=True, return_inverse=True)
    if len(firsts) < LEAST_FOR_HALVES:
        return []
    quarter = np.argsort(np.argsort(firsts))[numbers] % 4
    sides = [np.isin(quarter, (0, partner)) for partner in (1, 2, 3)]
    return [(Cube.of(matrices[side]), Cube.of(matrices[~side])) for side in sides]


def split_half(pairs: Sequence[tuple[Cube, Cube]], whole: Factors, fit: Fit) -> float | None:
    """The worst congruence of two halves' components, up to the first pair that disagrees."""
    size, hints = whole.scores.shape[1], [(whole.excitation, whole.emission)]
    worst = []
    for pair in pairs:
        worst.append(float(congruence(*(fit(half, size, hints)[1:3] for half in pair))[1].min()))
        if worst[-1] < SAME_SPECTRUM:
            break
    return min(worst, default=None)


def survey(
    matrices: Array, units: Array, counts: Sequence[int], fit: Fit
) -> list[tuple[Validation, Factors]]:
    """Fit and judge rising `counts`, until one adds nothing but noise."""
    cube, pairs = Cube.of(matrices), halves(matrices, units)
    cells = np.bincount(cube.which) @ cube.masks.sum(axis=(1, 2))
    # The largest rank-one part of white noise holds about this many cells' worth of variance.
    by_chance = np.sqrt(matrices.shape).sum() ** 2 / cells
    found: list[tuple[Validation, Factors]] = []
    random = np.random.default_rng(0)
    for count in counts:
        last = found[-1][1] if found and found[-1][0].components == count - 1 else None
        grown = [np.c_[f, random.random(len(f))] for f in last[1:3]] if last else None
        factors = fit(cube, count, [(grown[0], grown[1])] if grown else [])
        least = max(_ABOVE_NOISE * by_chance, _LEAST_GAIN) * factors.loss + _ROUNDING * cube.total
        idle = last is not None and last.loss - factors.loss < least
        core = core_consistency(cube, factors)
        agreement = None if idle else split_half(pairs, factors, fit)
        objection = ""
        if idle:
            objection = "adds only noise"
        elif agreement is not None and agreement < SAME_SPECTRUM:
            objection = "the halves disagree"
        elif agreement is None and core < _CONSISTENT:
            objection = "low core consistency"
        explained = 1 - factors.loss / cube.total
        limit = np.inf if idle else max(_HIGH_LEVERAGE, 3 * count / len(matrices))
        outliers = np.flatnonzero(leverages(factors.scores) > limit).tolist()
        found.append((Validation(count, explained, core, agreement, objection, outliers), factors))
        if idle:
            break
    return found


def components_present(scores: Array, share: float = 0.05) -> Array:
    """For each sample, how many components peak at `share` or more of its tallest one's height."""
    return ((scores > 0) & (scores >= share * scores.max(axis=1, keepdims=True))).sum(axis=1)
