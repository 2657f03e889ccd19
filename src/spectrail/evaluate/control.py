"""Control charts of errors that are given in standard deviations, in the order of time."""

import numpy as np

from spectrail.spectra.arrays import Array

#: The rules of ISO 12099: what each is called, and so many points out of so many beyond a limit.
_RULES = (
    ("beyond the action limit", 1, 1, 3.0),
    ("two of three beyond a warning limit", 2, 3, 2.0),
    ("nine in a row on one side", 9, 9, 0.0),
)


def broken_rules(errors: Array) -> dict[str, Array]:
    """For each rule that is broken, the points at which it is."""
    broken = {}
    for name, needed, window, limit in _RULES:
        hits = np.zeros(len(errors), dtype=bool)
        for beyond in (errors > limit, errors < -limit):
            hits |= beyond & (np.convolve(beyond, np.ones(window))[: len(errors)] >= needed)
        if hits.any():
            broken[name] = np.flatnonzero(hits)
    return broken
