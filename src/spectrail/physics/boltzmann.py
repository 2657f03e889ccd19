"""The Saha–Boltzmann plot: the classical way from line areas to a plasma's temperature.

Yalçın, Crosley, Smith and Faris, Appl. Phys. B 68, 121 (1999).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from spectrail.errors import InputError, count, listing
from spectrail.physics.atomic import (
    BOLTZMANN_EV,
    STAGES,
    SYMBOLS,
    AtomicData,
    atomic_number,
    bundled_data,
    line_name,
)
from spectrail.physics.identify import LineMatch, identify_lines
from spectrail.physics.peaks import Peaks, find_peaks
from spectrail.physics.plasma import log_saha_factor
from spectrail.physics.stark import REFERENCE_DENSITY, typical_widths
from spectrail.physics.wavelengths import to_air
from spectrail.spectra.arrays import Array

#: A line is summed over this many of its widths on each side, and must own this much of its peak.
_REACH, _PURITY = 2.0, 0.9
#: No transition probability is known better than this, so no line counts for more.
_LEAST_ERROR = 0.05
_LEAST_SPAN_EV = 1.0


@dataclass(frozen=True, eq=False)
class SahaBoltzmannPlot:
    """A point for each of `lines`: its level in eV above the neutral ground, and ln(I λ / g A).

    Ions' ordinates are less Saha's factor, and each element's are shifted onto the first one's
    line. `used` is false for outliers. `temperature` and its standard `error` are in K.
    """

    lines: tuple[str, ...]
    energies: Array
    ordinates: Array
    used: Array
    slope: float
    intercept: float
    temperature: float
    error: float


def saha_boltzmann_plot(
    wavelengths_nm: Array,
    spectrum: Array,
    elements: str | Sequence[str],
    density: float,
    *,
    units: Literal["energy", "photons"] = "energy",
    atomic: AtomicData | None = None,
) -> SahaBoltzmannPlot:
    """From a spectrum in air, corrected for the instrument's response; `density` is in cm⁻³."""
    if not 1e10 <= density <= 1e21:
        raise InputError(f"An electron density of {density:g} cm⁻³ is not a LIBS plasma's.")
    atomic, symbols = (
        atomic or bundled_data(),
        [elements] if isinstance(elements, str) else elements,
    )
    known = atomic.lines[np.isin(atomic.lines["z"], [atomic_number(s) for s in symbols])]
    known = known[known["ga"] > 0]
    peaks = find_peaks(wavelengths_nm, spectrum)
    matches = identify_lines(wavelengths_nm, spectrum, peaks.positions.tolist(), atomic=atomic)
    gammas = typical_widths(known, atomic) / 2 * density / REFERENCE_DENSITY
    measured = np.array(list(_isolated_lines(peaks, matches, known, gammas))).reshape(-1, 3)
    lines, (areas_per_ga, errors) = known[measured[:, 0].astype(int)], measured[:, 1:].T

    energies = lines["upper"] + atomic.ground_energies[lines["z"], lines["charge"]]
    logs = np.log(areas_per_ga * (lines["wavelength"] if units == "energy" else 1))
    terms = np.column_stack([energies, lines["z"][:, None] == np.unique(lines["z"])])
    span = max((np.ptp(energies[own > 0]) for own in terms.T[1:]), default=0)
    if len(lines) <= terms.shape[1] or span < _LEAST_SPAN_EV:
        raise InputError(
            f"The spectrum shows {count(len(lines), 'isolated line')} of {listing(symbols)}, "
            f"with levels {span:.1f} eV apart: too few for a temperature. Add other elements."
        )

    temperature, used = 1e4, np.ones(len(lines), bool)
    # Saha's factor depends on the temperature sought, so the fit is repeated.
    for round_ in range(30):
        ordinates = logs - lines["charge"] * log_saha_factor(temperature, density)
        inverse = np.linalg.pinv(terms[used] / errors[used, None])
        fit = inverse @ (ordinates / errors)[used]
        if fit[0] >= 0:
            raise InputError(
                "Higher levels are no less populated than lower ones, so there is no temperature. "
                "Correct the spectrum for the instrument's response, and check the density."
            )
        temperature = np.sqrt(temperature * -1 / (BOLTZMANN_EV * fit[0]))
        misfits = np.abs(ordinates - terms @ fit) / errors
        if round_ >= 10 and len(lines) > 2 * terms.shape[1]:
            used = misfits <= 3 * max(1.4826 * np.median(misfits), 1)
    scatter = np.sqrt((misfits[used] ** 2).sum() / max(used.sum() - terms.shape[1], 1))
    return SahaBoltzmannPlot(
        tuple(
            map(line_name, lines["z"], lines["charge"], to_air(lines["wavelength"]), strict=True)
        ),
        energies,
        ordinates - terms[:, 1:] @ fit[1:] + fit[1],
        used,
        slope=float(fit[0]),
        intercept=float(fit[1]),
        temperature=float(-1 / (BOLTZMANN_EV * fit[0])),
        error=float(temperature * max(scatter, 1) * np.linalg.norm(inverse[0]) / -fit[0]),
    )


def _isolated_lines(
    peaks: Peaks, matches: list[list[LineMatch]], known: Array, gammas: Array
) -> Iterator[tuple[int, float, float]]:
    """For each peak that one of `known` has to itself: its row, area / g A, and relative error."""
    air = to_air(known["wavelength"])
    for peak, candidates in enumerate(matches):
        if not candidates:
            continue
        best, width = candidates[0], peaks.widths[peak]
        species = (known["z"] == SYMBOLS.index(best.element)) & (
            known["charge"] == STAGES.index(best.stage)
        )
        if not len(rows := np.flatnonzero(species & (np.abs(air - best.wavelength) < 1e-6))):
            continue
        row = rows[0]
        # Unresolved lines from (nearly) one level act as a single line.
        together = species & (np.abs(air - air[row]) < width)
        together &= np.abs(known["upper"] - known["upper"][row]) < 0.03
        share = sum(m.share for m in candidates if np.isin(m.wavelength, air[together]))
        if share >= _PURITY and (area := _area(peaks, peak, gammas[row])):
            yield row, area[0] / known["ga"][together].sum(), area[1]


def _area(peaks: Peaks, peak: int, gamma: float) -> tuple[float, float] | None:
    """A peak's area and its relative error, unless a neighbour or its own wings spoil it."""
    centre, reach = peaks.positions[peak], _REACH * peaks.widths[peak]
    first, stop = np.searchsorted(peaks.axis, [centre - reach, centre + reach]) + np.array([-1, 1])
    if first < 0 or stop > len(peaks.axis):
        return None
    axis, signal = peaks.axis[first:stop], peaks.signal[first:stop]
    neighbours = (peaks.positions > axis[0]) & (peaks.positions < axis[-1])
    ends, half = signal[[0, -1]], (axis[-1] - axis[0]) / 2
    area = np.trapezoid(signal, axis) - half * ends.sum()
    # What is left of a Lorentzian above the chord between the two ends.
    kept = 2 / np.pi * (np.arctan2(half, gamma) - half * gamma / (half**2 + gamma**2))
    if neighbours.sum() > 1 or area <= 0 or kept < 0.6 or half > 2 * reach:
        return None
    doubt = half * np.hypot(np.ptp(ends), peaks.limit[first] / 3) / area
    error = np.linalg.norm([_LEAST_ERROR, doubt, (1 - kept) / 2])
    return (float(area / kept), float(error)) if error < 0.4 else None
