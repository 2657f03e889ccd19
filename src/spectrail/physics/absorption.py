"""Self-absorption in a uniform slab of plasma, one line at a time."""

import numpy as np

from spectrail.physics.atomic import BOLTZMANN_EV, PHOTON_EV_NM
from spectrail.spectra.arrays import Array

_LIGHT_CM_S = 2.99792458e10
#: √(k / u) / c: the Doppler σ over λ for one dalton at one kelvin.
_DOPPLER = 3.04156e-7


def self_absorb(
    rates: Array,
    gammas: Array,
    wavelengths: Array,
    masses: Array,
    temperatures: Array,
    depth_mm: float,
) -> tuple[Array, Array]:
    """The photon rates that escape, and the half widths they have, both as (plasmas, lines).

    The Lorentz and Doppler curves of growth are combined after Rodgers and Williams,
    J. Quant. Spectrosc. Radiat. Transfer 14, 319 (1974).
    """
    from scipy.special import i0e, i1e

    kelvin = temperatures[:, None]
    occupation = 1 / np.expm1(np.minimum(PHOTON_EV_NM / wavelengths / BOLTZMANN_EV / kelvin, 500))
    black_body = 2 * _LIGHT_CM_S / (wavelengths * 1e-7) ** 4 * 1e-7 * occupation
    # Kirchhoff's law gives the optical depth, here summed over the line, in nm.
    summed = rates * (depth_mm / 10) / black_body
    depth = (summed / (np.pi * gammas.clip(1e-12))).clip(1e-6)
    lorentz = i0e(depth / 2) + i1e(depth / 2)
    sigmas = _DOPPLER * wavelengths * np.sqrt(kelvin / masses)
    doppler = _doppler_escape(summed / (np.sqrt(2 * np.pi) * sigmas))
    escaping = np.sqrt(lorentz**2 + doppler**2 - (lorentz * doppler) ** 2)
    widening = np.sqrt(-depth / np.log1p(np.expm1(-depth) / 2) - 1)
    return rates * escaping, gammas * widening


def _doppler_escape(central_depth: Array) -> Array:
    depths = np.geomspace(1e-6, 1e9, 400)
    profile = depths[:, None] * np.exp(-(np.linspace(-7, 7, 281) ** 2))
    escaping = -np.expm1(-profile).sum(axis=1) / profile.sum(axis=1)
    return np.exp(np.interp(np.log(central_depth.clip(1e-6)), np.log(depths), np.log(escaping)))
