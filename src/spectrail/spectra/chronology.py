"""Splits in time: every sample is predicted from earlier days only."""

import numpy as np

from spectrail.spectra.arrays import Array


def choose_first_test_day(days: Array, groups: Array, test_fraction: float) -> float:
    """Return the first of the latest `test_fraction` of the days.

    The cutoff moves by up to half the test period where that keeps every one of the `groups` whole.
    """
    distinct_days, day_indices = np.unique(days, return_inverse=True)
    day_count = len(distinct_days)
    test_day_count = int(np.clip(round(test_fraction * day_count), 1, day_count - 1))
    last_indices = np.zeros(groups.max() + 1, dtype=int)
    np.maximum.at(last_indices, groups, day_indices)
    reach = np.zeros(day_count, dtype=int)
    np.maximum.at(reach, day_indices, last_indices[groups])
    clean_cutoffs = 1 + np.flatnonzero(np.maximum.accumulate(reach) == np.arange(day_count))
    cutoff = day_count - test_day_count
    shifts = np.abs(clean_cutoffs - cutoff)
    if shifts.min() <= test_day_count / 2:
        cutoff = clean_cutoffs[shifts.argmin()]
    return float(distinct_days[cutoff])


def rank_units_by_day(days: Array, units: Array) -> Array:
    """Return the rank of each sample's unit, with units ordered by their first day."""
    first_days = np.full(units.max() + 1, np.inf)
    np.minimum.at(first_days, units, days)
    return np.unique(first_days[units], return_inverse=True)[1]


def assign_forward_folds(days: Array, units: Array, values: Array, fold_count: int) -> Array | None:
    """Return each sample's fold in order of time, or None if fewer than two folds are possible.

    The earlier half of the units is only trained on, and has fold -1. That window is extended
    until it holds two different `values`. The later units form consecutive folds.
    """
    ranks = rank_units_by_day(days, units)
    unit_count = ranks.max() + 1
    for window in range(max(1, unit_count // 2), unit_count - 1):
        is_validated = ranks >= window
        if len(set(values[days < days[is_validated].min()])) > 1:
            later_count = unit_count - window
            folds = (ranks - window) * min(fold_count, later_count) // later_count
            return np.where(is_validated, folds, -1)
    return None
