"""Where scattered light lies in an excitation–emission matrix. Wavelengths are in nm."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from spectrail.errors import InputError
from spectrail.spectra.arrays import Array

#: The O–H stretch of water, in cm⁻¹. The C–H stretch of organic solvents lies near 2900.
WATER_SHIFT = 3400.0
#: How far each ridge is taken to reach on either side: three times a usual 5 nm bandpass for the
#: tall Rayleigh line, more for its second order, and less for the faint Raman bands.
RAYLEIGH, RAMAN, RAYLEIGH2, RAMAN2 = 15.0, 10.0, 20.0, 10.0

#: One reach for both sides, or `(below, above)` along the emission. Zero leaves the ridge alone.
Width = float | Sequence[float]


def raman_emission(excitation: Any, shift: float = WATER_SHIFT) -> Array:
    """The emission wavelength of the solvent's Raman band."""
    return 1e7 / (1e7 / np.asarray(excitation, dtype=float) - shift)


def sides(width: Width, name: str = "A scatter width") -> tuple[float, float]:
    """A width as (below, above)."""
    try:
        below, above = np.broadcast_to(np.asarray(width, dtype=float), 2).tolist()
    except TypeError, ValueError:
        below = above = -1.0
    if isinstance(width, bool) or not (below >= 0 and above >= 0):
        raise InputError(f"{name} must be nm on each side, as 15 or [10, 20], not {width!r}.")
    return below, above


def scatter_mask(
    excitation: Any,
    emission: Any,
    rayleigh: Width = RAYLEIGH,
    raman: Width = RAMAN,
    rayleigh2: Width = RAYLEIGH2,
    raman2: Width = RAMAN2,
    shift: float = WATER_SHIFT,
) -> Array:
    """(excitation, emission), true on the first- and second-order Rayleigh and Raman ridges."""
    elastic = np.asarray(excitation, dtype=float)[:, None]
    inelastic = raman_emission(elastic, shift)
    ridges = (elastic, inelastic, 2 * elastic, 2 * inelastic)
    mask = np.zeros((len(elastic), len(emission)), dtype=bool)
    for centre, width in zip(ridges, (rayleigh, raman, rayleigh2, raman2), strict=True):
        below, above = sides(width)
        if below or above:
            mask |= (emission >= centre - below) & (emission <= centre + above)
    return mask


def dark_mask(excitation: Any, emission: Any, rayleigh: Width = RAYLEIGH) -> Array:
    """(excitation, emission), true below the Rayleigh ridge, where nothing can fluoresce."""
    return np.asarray(emission) < np.asarray(excitation)[:, None] - sides(rayleigh)[0]
