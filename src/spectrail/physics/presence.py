"""Which species a spectrum shows, and how far its wavelength calibration is off.

A species is judged by a likelihood ratio. Each peak of its pattern gains if a measured peak of
about that height lies there, by how unlikely that is by chance, and loses if it should have been
seen and was not. The best species is accepted, its peaks stop counting for the others, and so on.
The pattern's scale may drift along the axis, as an instrument's sensitivity does.
"""

from dataclasses import dataclass

import numpy as np

from spectrail.physics.atomic import AtomicData
from spectrail.physics.patterns import ELEMENT_COSTS, Pattern, patterns_for
from spectrail.physics.peaks import Peaks
from spectrail.physics.viterbi import best_path, best_total
from spectrail.spectra.arrays import Array

#: Scale and offset are constant within a window of this many nm.
_WINDOW_NM = 10.0
#: Chance is judged from the peaks within about this many nm.
_CROWD_NM = 25.0
#: The scatter of log heights about the pattern.
_SCATTER = 0.6
#: How often a pattern's highest peak appears as predicted. Lower ones are less sure, by this
#: power of their height.
_RELIABLE, _FADING = 0.9, 0.2
#: What it costs to change the scale by a factor e, or the offset by a peak's position error.
_SCALE_COST, _OFFSET_COST = 1.5, 1.0
#: Where another detector takes over, either may change by any amount: no change costs more.
_DETECTOR_COST = 4.0
_LARGEST_OFFSET_NM = 0.7


@dataclass(frozen=True, eq=False)
class Present:
    """An accepted species: its log scale in each window, and how well it explains each peak."""

    pattern: Pattern
    evidence: float
    scales: Array
    claims: Array


class Survey:
    """`present` holds the accepted species, and `offsets` is measured less true, by window."""

    def __init__(self, peaks: Peaks, atomic: AtomicData) -> None:
        self.peaks = peaks
        self.offsets = np.zeros(int(np.ptp(peaks.axis) // _WINDOW_NM) + 1)
        self.present: list[Present] = []
        self.chance = np.ones(len(peaks))
        if not len(peaks) or not (patterns := patterns_for(peaks, atomic)):
            return
        self._logs = np.log(peaks.heights)
        self._errors = np.hypot(0.2 * peaks.widths, 0.02)
        # A faint peak may be anything, but the highest are seldom without a tabulated cause.
        stray = 1.5 / (1 + 15 * peaks.heights / peaks.heights.max())
        near = stray[:, None] * _normal(peaks.positions[:, None] - peaks.positions, _CROWD_NM)
        self._alike = near * _normal(self._logs[:, None] - self._logs, 1.0)
        self._as_high = (near * (self._logs >= self._logs[:, None] - 0.5)).sum(axis=1)
        step, reach = np.median(self._errors) / 2, max(_LARGEST_OFFSET_NM, *peaks.resolution / 2)
        self._shifts = np.linspace(-reach, reach, 2 * min(round(reach / step), 40) + 1)

        # The quick search for an offset may be misled, so it must beat having none.
        shift, without = self._common_offset(patterns), self._accept_species(patterns)
        if abs(shift) > step:
            unshifted = self.offsets, self.present, self.chance
            self.offsets = self.offsets + shift
            if self._accept_species(patterns) < without:
                self.offsets, self.present, self.chance = unshifted
        if self.present:
            self.offsets = self._local_offsets(patterns)
            self._accept_species(patterns)

    def window(self, wavelengths: Array) -> Array:
        windows = (wavelengths - self.peaks.axis[0]) // _WINDOW_NM
        return np.asarray(windows.clip(0, len(self.offsets) - 1).astype(np.intp))

    def as_measured(self, wavelengths: Array) -> Array:
        return np.asarray(wavelengths + self.offsets[self.window(wavelengths)])

    def _match(self, wavelengths: Array) -> tuple[Array, Array]:
        """The nearest peak, and the probability density of its being that far away."""
        peak = self.peaks.nearest(wavelengths)
        apart, error = self.peaks.positions[peak] - wavelengths, self._errors[peak]
        return peak, _tolerant(apart, error)

    def _outcomes(
        self, pattern: Pattern, wavelengths: Array, scales: Array
    ) -> tuple[Array, Array, Array]:
        """For expected peaks: the chance to go unseen, the nearest peak, and how well it fits."""
        from scipy.special import expit

        peaks, logs = self.peaks, pattern.levels[:, None] + scales
        reliable = _RELIABLE * np.exp(_FADING * pattern.levels[:, None])
        hidden = np.maximum(peaks.at(peaks.limit, wavelengths), peaks.at(peaks.signal, wavelengths))
        unseen = 1 - reliable * expit(1.7 * (logs - np.log(hidden)) / _SCATTER)
        peak, closeness = self._match(wavelengths)
        return unseen, peak, reliable * closeness * _tolerant(self._logs[peak] - logs, _SCATTER)

    def _coincidences(self, wavelengths: Array, weights: Array | float = 1.0) -> Array:
        """Log odds, as (lines, shifts), of meeting a peak where few others are as high."""
        peak, closeness = self._match(wavelengths[:, None] + self._shifts)
        return np.asarray(np.log(0.4 + 0.6 * closeness * (weights / self._as_high)[peak]))

    def _common_offset(self, patterns: list[Pattern]) -> float:
        """The shift at which some species' main lines best meet high peaks."""
        main = [pattern.main for pattern in patterns]
        starts = np.cumsum([0, *map(len, main[:-1])])
        scores = np.add.reduceat(self._coincidences(np.concatenate(main)), starts)
        scores -= np.array([_cost(pattern, set()) for pattern in patterns])[:, None]
        support = np.sort(scores.clip(0), axis=0)[-4:].sum(axis=0)
        return float(self._shifts[np.argmax(support - 2 * np.abs(self._shifts))])

    def _local_offsets(self, patterns: list[Pattern]) -> Array:
        scores = np.zeros((len(self.offsets), len(self._shifts)))
        for found in self.present:
            wavelengths = found.pattern.wavelengths
            windows = self.window(wavelengths)
            shifted, scales = wavelengths[:, None] + self._shifts, found.scales[windows, None]
            unseen, peak, fit = self._outcomes(found.pattern, shifted, scales)
            np.add.at(scores, windows, np.log(unseen + fit / self._alike.sum(axis=1)[peak]))
        jumps = np.abs(self._shifts[:, None] - self._shifts) / np.median(self._errors)
        # Without evidence, a window keeps the common offset.
        scores -= 0.2 * jumps[np.abs(self._shifts - self.offsets[0]).argmin()].clip(max=3)
        costs = np.tile(np.minimum(_OFFSET_COST * jumps, _DETECTOR_COST), (len(scores), 1, 1))
        # A detector that is far off may have hidden a familiar element. One has a say if its
        # lines would then meet unexplained peaks well enough to pay for the element and the change.
        familiar = [pattern for pattern in patterns if _cost(pattern, set()) < 7]
        votes = np.zeros((len(familiar), *scores.shape))
        for own, pattern in zip(votes, familiar, strict=True):
            others = sum(found.claims for found in self.present if found.pattern is not pattern)
            odds = self._coincidences(pattern.main, self.chance / (self.chance + others))
            np.add.at(own, self.window(pattern.main), odds)
        votes = votes.clip(0)
        gains = best_total(scores + votes, costs) - best_total(scores, costs)
        scores += votes[gains > [_cost(pattern, set()) for pattern in familiar]].sum(axis=0)
        return np.asarray(self._shifts[best_path(scores, costs)])

    def _accept_species(self, patterns: list[Pattern]) -> float:
        """Fill `present` at the current offsets, and return by how much it beats chance."""
        scales = np.arange(np.log(self.peaks.limit.min()) - 1.5, self._logs.max() + 4, 0.6)
        change = np.tile(scales[:, None] - scales, (len(self.offsets), 1, 1))
        drift = np.minimum(_SCALE_COST * np.abs(change), _DETECTOR_COST) + (change != 0)
        candidates = {
            pattern: self._outcomes(pattern, self.as_measured(pattern.wavelengths)[:, None], scales)
            for pattern in patterns
        }
        self.present, claimed, total = [], np.zeros(len(self.peaks)), 0.0
        self.chance = self._alike.sum(axis=1)
        while candidates:
            scores = np.zeros((len(candidates), len(self.offsets), len(scales)))
            for own, (pattern, (unseen, peak, fit)) in zip(scores, candidates.items(), strict=True):
                ratios = np.log(unseen + fit / (self.chance + claimed)[peak])
                np.add.at(own, self.window(pattern.wavelengths), ratios)
            evidence = best_total(scores, drift)
            elements = {found.pattern.species.z for found in self.present}
            margins = evidence - [_cost(pattern, elements) for pattern in candidates]
            if margins[best := margins.argmax()] <= 0:
                break
            pattern, path = list(candidates)[best], best_path(scores[best], drift)
            _, peak, fit = candidates[pattern]
            fits = fit[np.arange(len(fit)), path[self.window(pattern.wavelengths)]]
            claims = np.bincount(peak[:, 0], fits, len(self.peaks))
            self.present.append(Present(pattern, float(evidence[best]), scales[path], claims))
            claimed, total = claimed + claims, total + margins[best]
            if len(self.present) == 1:
                # The clearest species shows the sensitivity, which the others may follow cheaply.
                shown = np.diff(scales[path], prepend=scales[path[0]])[:, None, None]
                drift = np.minimum(drift, 1 + _SCALE_COST * np.abs(change - shown))
            # Only the peaks still unexplained say how often a line is met by chance.
            unexplained = self.chance / (self.chance + claimed)
            self.chance = self._alike @ unexplained + self._alike.diagonal() * (1 - unexplained)
            candidates = {
                other: outcomes
                for (other, outcomes), gain in zip(candidates.items(), evidence, strict=True)
                if other is not pattern and gain > 1
            }
        return total


def _cost(pattern: Pattern, elements: set[int]) -> float:
    """The evidence needed: less if the element is there anyway, more if hard to excite."""
    species = pattern.species
    rarity = 2.0 if species.z in elements else ELEMENT_COSTS[species.z]
    return float(rarity + max(species.energy - 15, 0) / 3)


def _normal(distance: Array, deviation: Array | float) -> Array:
    squared = np.minimum((distance / deviation) ** 2, 200)
    return np.asarray(np.exp(-squared / 2) / (np.sqrt(2 * np.pi) * deviation))


def _tolerant(distance: Array, deviation: Array | float) -> Array:
    """A normal density with room for outliers."""
    return 0.85 * _normal(distance, deviation) + 0.15 * _normal(distance, 2.5 * deviation)
