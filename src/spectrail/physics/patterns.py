"""What each species is expected to show in a LIBS spectrum, and how surprising it would be."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from spectrail.physics.atomic import BOLTZMANN_EV, SYMBOLS, AtomicData, species_codes
from spectrail.physics.kurucz import GA_PER_GF
from spectrail.physics.peaks import Peaks
from spectrail.physics.stark import effective_quantum_numbers, typical_widths
from spectrail.physics.wavelengths import to_air
from spectrail.spectra.arrays import Array

TYPICAL_TEMPERATURE = 10_000.0
#: Measured heights grow about as this power of the optically thin strength: strong lines are
#: self-absorbed.
COMPRESSION = 0.65
_STRONGEST_GF = 3.0
_LINES_IN_A_PATTERN, _FEATURES_IN_A_PATTERN = 150, 60
#: The evidence, as a log likelihood ratio, that an element needs: little for air, rock and water,
#: more for other materials in common use, most for the rest. Man-made elements are not sought.
_EVERYDAY = "H Li C N O Na Mg Al Si K Ca Ti Mn Fe"
_FAMILIAR = "He Be B F P S Cl Ar V Cr Co Ni Cu Zn As Rb Sr Zr Mo Ag Cd Sn Sb Ba W Au Hg Pb Bi"
_NOT_SOUGHT = "Tc Pm Po At Rn Fr Ra Ac Pa Np Pu Am Cm Bk Cf Es"
ELEMENT_COSTS = np.array(
    [3.0 if s in _EVERYDAY.split() else 6.0 if s in _FAMILIAR.split() else 12.0 for s in SYMBOLS]
)


@dataclass(frozen=True, eq=False)
class Species:
    """Its lines in air, strongest first. `energy` (eV) is what an atom needs to emit the first."""

    z: int
    charge: int
    wavelengths: Array
    strengths: Array
    stark_widths: Array
    energy: float

    def heights(self, peaks: Peaks) -> Array:
        """A line that is broader than the instrument is lower for its strength."""
        resolution = peaks.at(peaks.resolution, self.wavelengths)
        return np.asarray(self.strengths / (1 + self.stark_widths / resolution))


@dataclass(frozen=True, eq=False)
class Pattern:
    """The peaks that a species would make in one instrument, highest first.

    `levels` are their log heights, counted from the height of a line whose `heights` is `unit`.
    """

    species: Species
    wavelengths: Array
    levels: Array
    unit: float

    @cached_property
    def main(self) -> Array:
        """The peaks that stand out in their own region, since an instrument may miss any other."""
        near = np.abs(self.wavelengths[:, None] - self.wavelengths) < 100
        highest_near = np.where(near, self.levels, -np.inf).max(axis=1)
        return np.asarray(self.wavelengths[self.levels > np.maximum(highest_near - 1.5, -4)][:15])


@lru_cache(maxsize=2)
def known_species(atomic: AtomicData) -> list[Species]:
    unsought = [SYMBOLS.index(symbol) for symbol in _NOT_SOUGHT.split()]
    lines = atomic.lines[(atomic.lines["charge"] < 3) & ~np.isin(atomic.lines["z"], unsought)]
    codes = species_codes(lines)
    order = np.argsort(codes, kind="stable")
    found = []
    for rows in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
        own = lines[rows]
        strengths = _strengths(own, atomic)
        best = np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths > 0)]
        if len(best):
            z, charge = int(own["z"][0]), int(own["charge"][0])
            energy = atomic.ground_energies[z, charge] + np.nan_to_num(own["upper"][best[0]])
            air, widths = to_air(own["wavelength"][best]), typical_widths(own[best], atomic)
            found.append(Species(z, charge, air, strengths[best], widths, energy))
    return found


def _strengths(lines: Array, atomic: AtomicData) -> Array:
    """Emission in a typical plasma. Without g A, the observed intensity on the same scale."""
    wavelengths, seen = lines["wavelength"], np.nan_to_num(lines["intensity"]).astype(float)
    per_ga = np.exp(-lines["upper"].astype(float) / (BOLTZMANN_EV * TYPICAL_TEMPERATURE))
    per_ga /= wavelengths
    known = lines["ga"] * per_ga
    both = np.flatnonzero((known > 0) & (seen > 0))
    if not len(both):
        return np.nan_to_num(known) if np.isfinite(known).any() else seen
    both = both[np.argsort(-seen[both], kind="stable")[:40]]
    guessed = seen * np.median(known[both] / seen[both])
    # Observed intensities come from many sources, so hold them to what physics allows. A line
    # that nobody has placed between two levels is never a strong one.
    largest_gf = _STRONGEST_GF * (2 / effective_quantum_numbers(lines, atomic)).clip(max=1) ** 3
    ceiling = np.nan_to_num(largest_gf * GA_PER_GF / wavelengths**2 * per_ga, nan=np.inf)
    guessed = np.minimum(np.where(np.isnan(per_ga), guessed / 10, guessed), ceiling)
    return np.where(np.isnan(known), guessed, known)


def patterns_for(peaks: Peaks, atomic: AtomicData) -> list[Pattern]:
    patterns = []
    for species in known_species(atomic):
        seen = species.heights(peaks) * peaks.covers(species.wavelengths)
        rows = np.argsort(-seen, kind="stable")[: min(np.count_nonzero(seen), _LINES_IN_A_PATTERN)]
        if not len(rows):
            continue
        centres, strengths = species.wavelengths[rows], seen[rows]
        apart = np.abs(centres[:, None] - centres) / peaks.at(peaks.resolution, centres)
        # A line close to a stronger one only adds to that one's peak.
        leading = ~np.tril(apart < 0.8, -1).any(axis=1)
        shares = np.exp(-4 * np.log(2) * apart[leading].clip(max=4) ** 2) * strengths
        heights = shares.sum(axis=1)
        best = np.argsort(-heights, kind="stable")[:_FEATURES_IN_A_PATTERN]
        levels = COMPRESSION * np.log(heights[best] / heights.max())
        patterns.append(Pattern(species, (shares @ centres / heights)[best], levels, heights.max()))
    return patterns
