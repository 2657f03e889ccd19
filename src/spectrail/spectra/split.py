"""Dividing samples into training, test and folds, with related samples kept together.

A *unit* is a set of samples that must stay on one side: a batch, or copies of one spectrum.
"""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from spectrail.spectra.arrays import Array, mean_by


def link_units(samples: int, ties: Iterable[tuple[int, Hashable]]) -> Array:
    """Number the units 0, 1, …: samples that share a key, directly or not, are one unit."""
    parent = list(range(samples))

    def root(sample: int) -> int:
        while parent[sample] != sample:
            parent[sample] = parent[parent[sample]]
            sample = parent[sample]
        return sample

    holders: dict[Hashable, int] = {}
    for sample, key in ties:
        low, high = sorted((root(sample), root(holders.setdefault(key, sample))))
        parent[high] = low
    return np.unique([root(sample) for sample in range(samples)], return_inverse=True)[1]


def unit_strata(units: Array, values: Array, categorical: bool) -> Array:
    """Each unit's mean value or commonest class, in order of the units; -inf without a label."""
    strata: list[Any] = []
    for members in np.split(np.argsort(units), np.unique(np.sort(units), return_index=True)[1][1:]):
        known = values[members][~np.isnan(values[members])]
        if not len(known):
            strata.append(-np.inf)
        else:
            strata.append(np.bincount(known.astype(int)).argmax() if categorical else known.mean())
    return np.array(strata, dtype=float)


def stratified_pick(strata: Array, wanted: int, categorical: bool, seed: int) -> Array:
    """`wanted` units spread over the range of values, or over classes in proportion."""
    random = np.random.default_rng(seed)
    order = np.lexsort((random.random(len(strata)), strata))
    if categorical:
        # Every class keeps at least one unit to learn from.
        kept = np.unique(strata[order], return_index=True)[1]
        if len(spare := np.delete(order, kept)) <= wanted:
            return spare
        steps = (np.arange(wanted) + random.random()) * len(spare) / max(wanted, 1)
        return spare[steps.astype(int)]
    blocks = np.array_split(order, wanted) if wanted else []
    return np.array([random.choice(block) for block in blocks], dtype=int)


def kennard_stone_pick(spectra: Array, units: Array, wanted: int) -> Array:
    """The `wanted` units left over when the most spread-out ones are taken for training.

    Kennard and Stone, Technometrics 11 (1969) 137, on each unit's mean spectrum.
    """
    points = mean_by(spectra, units)
    points = points - points.mean(axis=0)
    gram = points @ points.T
    distances = gram.diagonal()[:, None] + gram.diagonal() - 2 * gram
    nearest, left = np.full(len(points), np.inf), np.ones(len(points), dtype=bool)
    chosen = int(distances.max(axis=1).argmax())
    for _ in range(len(points) - wanted):
        left[chosen] = False
        nearest = np.minimum(nearest, distances[chosen])
        chosen = int(np.where(left, nearest, -np.inf).argmax())
    return np.flatnonzero(left)


def deal_folds(units: Array, values: Array, categorical: bool, folds: int, seed: int) -> Array:
    """Each sample's fold. Units are dealt out in order of value or class, like cards."""
    units = np.unique(units, return_inverse=True)[1]
    strata = unit_strata(units, values, categorical)
    random = np.random.default_rng(seed)
    order = np.lexsort((random.random(len(strata)), strata))
    folds = min(folds, len(strata))
    rounds = np.tile(np.arange(folds), (-(-len(strata) // folds), 1))
    # Classes are dealt without reshuffling, so that a small class reaches several folds.
    dealt = rounds if categorical else random.permuted(rounds, axis=1)
    fold_of_unit = np.empty(len(strata), dtype=int)
    fold_of_unit[order] = dealt.ravel()[: len(strata)]
    return fold_of_unit[units]
