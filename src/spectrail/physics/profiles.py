"""Sums of Voigt profiles, averaged over pixels.

Every line shares one table of the profile's integral, in units of σ + γ. Beyond its core a
line is a Lorentzian wing, followed for as long as it matters beside the spectrum's peak.
"""

from functools import cache

import numpy as np
from scipy.special import voigt_profile

from spectrail.compiled import compiled
from spectrail.spectra.arrays import Array

#: In units of σ + γ: how far the table reaches, and its step.
_CORE, _STEP = 6.0, 0.05
#: The table's rows run from a pure Gaussian to a pure Lorentzian.
_SHAPES = 256
#: A line is followed down to this fraction of the highest one.
_NEGLIGIBLE = 3e-8


def sum_profiles(
    areas: Array, centres: Array, sigmas: Array, gammas: Array, starts: Array, ends: Array
) -> Array:
    """Each pixel's mean of the profiles, per nm. `areas` and `gammas` are (spectra, lines)."""
    spectra = np.zeros((len(areas), len(starts)))
    nearest = np.searchsorted(ends, centres).clip(max=len(ends) - 1)
    seen = (starts[nearest] <= centres) & (centres <= ends[nearest])
    spread = np.where(seen, (ends - starts)[nearest] + np.sqrt(2 * np.pi) * sigmas, np.inf)
    for spectrum, area, gamma in zip(spectra, areas, gammas, strict=True):
        floor = max(_NEGLIGIBLE * (area / (spread + np.pi * gamma)).max(initial=0), 1e-300)
        lines = (np.ascontiguousarray(values) for values in (area, centres, sigmas, gamma))
        _add_lines(spectrum, *lines, starts, ends, floor, _integral_table())
    return spectra


@cache
def _integral_table() -> Array:
    """(shape, distance, 2): the integral from the centre, and its rise over one step."""
    lorentzian = np.linspace(0, 1, _SHAPES + 1)[:, None]
    distances = np.arange(2 * round(_CORE / _STEP) + 3) * _STEP / 2
    heights = voigt_profile(distances, 1 - lorentzian, lorentzian) * _STEP
    simpson = (heights[:, :-2:2] + 4 * heights[:, 1::2] + heights[:, 2::2]) / 6
    return np.stack([np.pad(simpson.cumsum(axis=1), ((0, 0), (1, 0))), heights[:, ::2]], axis=2)


@compiled(inline="always")
def _integral(distance: float, shape: float, table: Array) -> float:
    """From the centre to `distance`, for a line whose γ is `shape` and whose σ is the rest of 1."""
    far = abs(distance)
    if far >= _CORE:
        half = 0.5 - shape / np.pi / (far + (shape**2 / 3 - (1 - shape) ** 2) / far)
    else:
        row, column = min(int(shape * _SHAPES), _SHAPES - 1), int(far / _STEP)
        mix, t = shape * _SHAPES - row, far / _STEP - column
        half = 0.0
        for side in range(2):
            low, rise = table[row + side, column, 0], table[row + side, column, 1]
            high, next_rise = table[row + side, column + 1, 0], table[row + side, column + 1, 1]
            bend = (1 - t) * (rise - high + low) - t * (next_rise - high + low)
            half += (mix if side else 1 - mix) * (low + t * (high - low + (1 - t) * bend))
    return half if distance > 0 else -half


@compiled()
def _add_wing(
    spectrum: Array, starts: Array, ends: Array, centre: float, weight: float, softening: float
) -> None:
    for pixel in range(len(spectrum)):
        spectrum[pixel] += weight / ((starts[pixel] - centre) * (ends[pixel] - centre) + softening)


@compiled(inline="always")
def _count_below(ascending: Array, value: float) -> int:
    # np.searchsorted would double the time that this file takes to compile.
    low, size = 0, len(ascending)
    while size > 1:
        low += size // 2 * (ascending[low + size // 2] < value)
        size -= size // 2
    return low + (ascending[low] < value)


@compiled()
def _add_lines(
    spectrum: Array,
    areas: Array,
    centres: Array,
    sigmas: Array,
    gammas: Array,
    starts: Array,
    ends: Array,
    floor: float,
    table: Array,
) -> None:
    for line in range(len(areas)):
        area, centre, sigma, gamma = areas[line], centres[line], sigmas[line], gammas[line]
        width = sigma + gamma
        if area < floor * width:
            continue
        first = _count_below(ends, centre - _CORE * width)
        stop = _count_below(starts, centre + _CORE * width)
        for pixel in range(first, stop):
            upper = _integral((ends[pixel] - centre) / width, gamma / width, table)
            lower = _integral((starts[pixel] - centre) / width, gamma / width, table)
            spectrum[pixel] += area * max(upper - lower, 0.0) / (ends[pixel] - starts[pixel])
        weight, softening = area * gamma / np.pi, gamma**2 - 3 * sigma**2
        reach = np.sqrt(weight / floor)
        if reach > _CORE * width:
            left = slice(_count_below(ends, centre - reach), first)
            right = slice(stop, _count_below(starts, centre + reach))
            _add_wing(spectrum[left], starts[left], ends[left], centre, weight, softening)
            _add_wing(spectrum[right], starts[right], ends[right], centre, weight, softening)
