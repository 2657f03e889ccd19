"""Stark widths: tabulated where known, drawn once for each line where not."""

import numpy as np

from spectrail.physics.atomic import PHOTON_EV_NM, STAGES, AtomicData, species_codes
from spectrail.spectra.arrays import Array

REFERENCE_DENSITY = 1e17
REFERENCE_TEMPERATURE = 1e4
#: At the reference density. A wider line would have dissolved into the continuum.
WIDEST_NM = 10.0
_HYDROGEN_LIMIT_EV = 13.598435
_FEWEST_FOR_A_LAW = 8
_EXCITED_CORE_NUMBER = 3.5
#: The median of width / `width_scale` over the tabulated lines of stages I, II and III.
_MEDIAN_FACTORS = np.array([9.1e-9, 3.5e-9, 2.5e-9])
#: Gigosos, González and Cardeñoso, Spectrochim. Acta B 58, 1489 (2003).
_H_ALPHA_NM, _H_BETA_NM, _HYDROGEN_POWER = 1.098, 4.8, 0.68


def with_stark_widths(lines: Array, atomic: AtomicData) -> Array:
    """A copy of `lines` in which every line has a width.

    An unknown width is `width_scale` times a factor drawn from the log-normal law of that factor
    in the species' known lines, or in its stage's where it has too few.
    """
    from scipy.special import ndtri

    lines = lines.copy()
    known = atomic.lines[np.isfinite(atomic.lines["stark"] + atomic.lines["upper"])]
    factors = np.log(known["stark"] / width_scale(known, atomic))
    codes, unknown = species_codes(lines), np.isnan(lines["stark"])
    for code in np.unique(codes[unknown]):
        peers = species_codes(known) == code
        if peers.sum() < _FEWEST_FOR_A_LAW:
            peers = known["charge"] == min(code % len(STAGES), known["charge"].max())
        centre, spread = _law_without_outliers(factors[peers])
        rows = unknown & (codes == code)
        # The wavelength's digits are the seed, so a width never depends on the other lines.
        quantiles = (lines["wavelength"][rows] * 1e5 * np.sqrt(2)) % 1
        drawn = np.exp(centre + spread * ndtri(0.025 + 0.95 * quantiles))
        lines["stark"][rows] = np.minimum(drawn * width_scale(lines[rows], atomic), WIDEST_NM)
        lines["stark_slope"][rows] = np.median(known["stark_slope"][peers])
    hydrogen = lines["z"] == 1
    lines["stark"][hydrogen] = _hydrogen_widths(lines[hydrogen])
    lines["stark_slope"][hydrogen] = 0
    return lines


def half_widths(lines: Array, temperatures: Array, densities: Array) -> Array:
    """Lorentzian half widths in nm, as (plasmas, lines)."""
    logs = np.log([temperatures / REFERENCE_TEMPERATURE, densities / REFERENCE_DENSITY]).T
    powers = np.array([lines["stark_slope"], np.where(lines["z"] == 1, _HYDROGEN_POWER, 1.0)])
    return np.asarray(np.exp(logs @ powers) * (lines["stark"] / 2))


def typical_widths(lines: Array, atomic: AtomicData) -> Array:
    """Tabulated widths, else a rough one from the upper level alone; 0 if that is unknown too."""
    rough = width_scale(lines, atomic) * _MEDIAN_FACTORS[lines["charge"].clip(max=2)]
    return np.nan_to_num(np.where(np.isnan(lines["stark"]), rough, lines["stark"]))


def width_scale(lines: Array, atomic: AtomicData) -> Array:
    """λ² n*⁴: a width grows with the size of the upper level's orbit."""
    return np.asarray((lines["wavelength"] * effective_quantum_numbers(lines, atomic) ** 2) ** 2)


def effective_quantum_numbers(lines: Array, atomic: AtomicData) -> Array:
    """n* of each upper level. One at or above the limit has an excited core and a small orbit."""
    binding = atomic.ionisation[lines["z"], lines["charge"]] - lines["upper"]
    numbers = (lines["charge"] + 1.0) * np.sqrt(_HYDROGEN_LIMIT_EV / binding.clip(0.2))
    return np.where(binding < 0.01, _EXCITED_CORE_NUMBER, numbers)


def _law_without_outliers(values: Array) -> tuple[float, float]:
    distances = np.abs(values - np.median(values))
    kept = values[distances <= 3 * 1.4826 * np.median(distances)]
    return float(kept.mean()), float(kept.std())


def _hydrogen_widths(lines: Array) -> Array:
    """Hα and Hβ as published; the others scaled from Hβ by the splitting, λ² (n² − m²)."""
    wavelengths, binding = lines["wavelength"], _HYDROGEN_LIMIT_EV - lines["upper"]
    upper, lower = _HYDROGEN_LIMIT_EV / np.array([binding, binding + PHOTON_EV_NM / wavelengths])
    widths = _H_BETA_NM * (wavelengths / 486.27) ** 2 * (upper - lower) / (4**2 - 2**2)
    return np.where(np.abs(wavelengths - 656.46) < 0.1, _H_ALPHA_NM, np.minimum(widths, WIDEST_NM))
