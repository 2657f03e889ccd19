"""What a spectrometer records of a batch of plasmas."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from spectrail.physics.absorption import self_absorb
from spectrail.physics.atomic import PHOTON_EV_NM, AtomicData, bundled_data
from spectrail.physics.plasma import Plasmas, equilibrium, photon_rates
from spectrail.physics.stark import half_widths, with_stark_widths
from spectrail.physics.wavelengths import pixel_edges, to_air
from spectrail.spectra import Axis
from spectrail.spectra.arrays import Array
from spectrail.spread import Spread, in_turn

FWHM_PER_SIGMA = 2 * np.sqrt(2 * np.log(2))
_JOULES_PER_EV = 1.602176634e-19
#: Plasmas worked on at once: few enough that their lines stay in the processor's cache.
_BATCH = 16


@dataclass(frozen=True, eq=False)
class Spectrometer:
    """An axis in nm, and a Gaussian of `fwhm` nm, or of λ / `resolving_power` if that is given."""

    axis: Axis
    fwhm: float = 0.05
    resolving_power: float | None = None
    medium: Literal["air", "vacuum"] = "air"
    units: Literal["energy", "photons"] = "energy"
    response: Array | float = 1.0


@dataclass(frozen=True, eq=False)
class Emission:
    """`spectra` are per nm, cm³ and steradian, in watts or in photons a second.

    For each of `lines`, `centres` is its place on the axis; `heights` (beside the spectrum's
    maximum) and `widths` (FWHM) are means over the plasmas.
    """

    spectra: Array
    ion_fractions: Array
    lines: Array
    centres: Array
    heights: Array
    widths: Array


def emitting_lines(plasmas: Plasmas, atomic: AtomicData) -> Array:
    """The lines of these elements whose strength is known, each with a Stark width."""
    wanted = np.isin(atomic.lines["z"], plasmas.numbers) & np.isfinite(atomic.lines["ga"])
    return with_stark_widths(atomic.lines[wanted], atomic)


def emit(
    plasmas: Plasmas,
    spectrometer: Spectrometer,
    *,
    stark: bool = True,
    depth_mm: float = 0.0,
    atomic: AtomicData | None = None,
    spread: Spread = in_turn,
) -> Emission:
    """One clean spectrum a plasma. A `depth_mm` of zero is an optically thin plasma."""
    atomic = atomic or bundled_data()
    source = _Source(emitting_lines(plasmas, atomic), atomic, spectrometer, stark, depth_mm)
    lines, parts = source.lines, [slice(at, at + _BATCH) for at in range(0, len(plasmas), _BATCH)]
    spectra = np.empty((len(plasmas), len(spectrometer.axis)))
    ion_fractions, heights, widths = [], np.zeros(len(lines)), np.zeros(len(lines))
    batches = spread(_Source.emit, source, [plasmas.take(rows) for rows in parts])
    for rows, (emitted, fractions, own_heights, own_widths) in zip(parts, batches, strict=True):
        spectra[rows] = emitted
        ion_fractions.append(fractions)
        heights += own_heights / len(plasmas)
        widths += own_widths / len(plasmas)
    # Olivero and Longbothum's width of a Voigt profile.
    widths = 0.5346 * widths + np.sqrt(0.2166 * widths**2 + source.gaussian**2)
    fractions = np.concatenate(ion_fractions)
    return Emission(spectra, fractions, lines, source.centres, heights * source.gain, widths)


class _Source:
    """Lines as a spectrometer sees them: all that is the same for every plasma."""

    def __init__(
        self,
        lines: Array,
        atomic: AtomicData,
        spectrometer: Spectrometer,
        stark: bool,
        depth_mm: float,
    ) -> None:
        self.lines, self.atomic, self.stark, self.depth_mm = lines, atomic, stark, depth_mm
        self.vacuum = vacuum = lines["wavelength"].copy()
        self.centres = centres = to_air(vacuum) if spectrometer.medium == "air" else vacuum
        power, in_energy = spectrometer.resolving_power, spectrometer.units == "energy"
        self.gaussian = centres / power if power else np.full(len(lines), spectrometer.fwhm)
        self.quantum = PHOTON_EV_NM / vacuum * _JOULES_PER_EV if in_energy else 1.0
        self.edges = starts, ends = pixel_edges(spectrometer.axis)
        self.response = np.broadcast_to(spectrometer.response, starts.shape)
        self.gain = np.interp(centres, starts, self.response)
        self.pixel = np.interp(centres, starts, ends - starts)

    def emit(self, plasmas: Plasmas) -> tuple[Array, Array, Array, Array]:
        """Spectra and ion fractions, and each line's summed height and Lorentzian width."""
        from spectrail.physics.profiles import sum_profiles

        lines, temperatures = self.lines, plasmas.temperatures
        state = equilibrium(plasmas, self.atomic)
        rates = photon_rates(lines, plasmas, state)
        gammas = half_widths(lines, temperatures, plasmas.densities) * self.stark
        if depth := self.depth_mm:
            masses = self.atomic.masses[lines["z"]]
            rates, gammas = self_absorb(rates, gammas, self.vacuum, masses, temperatures, depth)
        areas, sigmas = rates * self.quantum, self.gaussian / FWHM_PER_SIGMA
        spectra = sum_profiles(areas, self.centres, sigmas, gammas, *self.edges) * self.response
        peaks = areas / (np.hypot(self.gaussian, self.pixel) + np.pi * gammas)
        heights = (1 / spectra.max(axis=1).clip(1e-200)) @ peaks
        return spectra, state.ion_fractions, heights, 2 * gammas.sum(axis=0)
