"""Wavelengths in standard air and in vacuum, and the extent of a detector's pixels."""

import numpy as np

from spectrail.errors import InputError
from spectrail.spectra import Axis
from spectrail.spectra.arrays import Array

#: Air absorbs below this, so shorter wavelengths are quoted in vacuum by convention.
_SHORTEST_IN_AIR_NM = 200.0


def _refractive_index(vacuum_nm: Array) -> Array:
    """Peck and Reeder, J. Opt. Soc. Am. 62, 958 (1972), which NIST uses."""
    squared = (1e3 / np.maximum(vacuum_nm, _SHORTEST_IN_AIR_NM)) ** 2
    excess = 8060.51 + 2480990 / (132.274 - squared) + 17455.7 / (39.32957 - squared)
    return np.where(vacuum_nm >= _SHORTEST_IN_AIR_NM, 1 + 1e-8 * excess, 1.0)


def to_air(vacuum_nm: Array) -> Array:
    return np.asarray(vacuum_nm / _refractive_index(vacuum_nm))


def to_vacuum(air_nm: Array) -> Array:
    return np.asarray(air_nm * _refractive_index(air_nm * _refractive_index(air_nm)))


def pixel_edges(axis: Axis) -> tuple[Array, Array]:
    """Where each pixel starts and ends: halfway to its neighbours, but never across a gap."""
    if len(axis) < 2:
        raise InputError("An axis needs at least two channels to give its pixels a width.")
    steps = np.pad(np.diff(axis.values), 1, mode="edge")
    below, above = steps[:-1].copy(), steps[1:].copy()
    narrower = np.minimum(below, above)
    for segment in axis.segments():
        below[segment.start] = narrower[segment.start]
        above[segment.stop - 1] = narrower[segment.stop - 1]
    return axis.values - below / 2, axis.values + above / 2
