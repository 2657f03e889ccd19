"""Name the lines and elements in a LIBS spectrum. Wavelengths are in nm, in air."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from spectrail.physics.atomic import STAGES, SYMBOLS, AtomicData, bundled_data
from spectrail.physics.patterns import COMPRESSION
from spectrail.physics.peaks import Peaks, ascending, find_peaks
from spectrail.physics.presence import Present, Survey
from spectrail.spectra.arrays import Array

#: A candidate is listed if it is expected to give this share of the identified signal, and
#: named in a label if it gives the second.
_LISTED_SHARE, _BLEND_SHARE = 0.03, 0.2
#: Lines expected to give less than this share of the measured signal do not account for it.
_CREDIBLE = 0.05


@dataclass(frozen=True)
class LineMatch:
    """A tabulated line, and the share that it is expected to have of the signal at a position."""

    element: str
    stage: str
    wavelength: float
    share: float

    def __str__(self) -> str:
        return f"{self.element} {self.stage} {self.wavelength:.2f} nm"


@dataclass(frozen=True)
class ElementMatch:
    """`share` of the peaks' summed prominence; `evidence` as a log likelihood ratio to chance."""

    element: str
    share: float
    evidence: float

    @property
    def tentative(self) -> bool:
        """Whether it rests on a few faint peaks, which a coincidence could supply."""
        return self.evidence < 10 and self.share < 0.02


def rank_elements(
    wavelengths_nm: Array, spectrum: Array, *, atomic: AtomicData | None = None
) -> list[ElementMatch]:
    """The elements that the spectrum shows, by how much of its peaks they explain."""
    survey = Survey(find_peaks(wavelengths_nm, spectrum), atomic or bundled_data())
    total = survey.chance + sum(found.claims for found in survey.present)
    shares: dict[str, float] = defaultdict(float)
    evidence: dict[str, float] = defaultdict(float)
    for found in survey.present:
        element = SYMBOLS[found.pattern.species.z]
        shares[element] += float(np.average(found.claims / total, weights=survey.peaks.prominences))
        evidence[element] += found.evidence
    matches = (ElementMatch(element, shares[element], evidence[element]) for element in shares)
    return sorted(matches, key=lambda match: -match.share)


def identify_lines(
    wavelengths_nm: Array,
    spectrum: Array,
    positions: Sequence[float],
    *,
    atomic: AtomicData | None = None,
) -> list[list[LineMatch]]:
    """For each position on the spectrum's own axis, the lines there, strongest first.

    The list is empty where the spectrum shows nothing, or nothing that its elements explain.
    """
    axis, values = ascending(wavelengths_nm, spectrum)
    peaks, lines = _surveyed(axis.tobytes(), values.tobytes(), atomic or bundled_data())
    return [[] if lines is None else _lines_at(float(at), peaks, lines) for at in positions]


@lru_cache(maxsize=8)
def _surveyed(axis: bytes, values: bytes, atomic: AtomicData) -> tuple[Peaks, Array | None]:
    """The peaks and expected lines. Every explanation of a model asks about the same spectrum."""
    peaks = find_peaks(np.frombuffer(axis), np.frombuffer(values))
    survey = Survey(peaks, atomic)
    if not survey.present:
        return peaks, None
    lines = np.concatenate([_expected_lines(survey, found) for found in survey.present], axis=1)
    return peaks, lines[:, np.argsort(lines[0])]


def line_label(matches: Sequence[LineMatch]) -> str:
    """`Fe II 259.94 nm`, `Si I 252.41 nm + Fe II 252.54 nm` for a blend, or "" for no match."""
    blended = [match for match in matches[1:3] if match.share >= _BLEND_SHARE]
    return " + ".join(map(str, [*matches[:1], *blended]))


def _expected_lines(survey: Survey, found: Present) -> Array:
    """Rows of measured position, height, tabulated wavelength, atomic number and charge."""
    species = found.pattern.species
    heights = np.exp(found.scales[survey.window(species.wavelengths)])
    heights *= (species.heights(survey.peaks) / found.pattern.unit) ** COMPRESSION
    columns = (survey.as_measured(species.wavelengths), heights, species.wavelengths)
    return np.array(np.broadcast_arrays(*columns, species.z, species.charge))


def _lines_at(position: float, peaks: Peaks, lines: Array) -> list[LineMatch]:
    at = np.array(position)
    signal, width = peaks.at(peaks.signal, at), peaks.at(peaks.resolution, at)
    peak = peaks.nearest(at)
    if abs(peaks.positions[peak] - position) <= peaks.widths[peak]:
        width = np.maximum(width, peaks.widths[peak])
    elif signal < peaks.at(peaks.limit, at) / 2:
        return []
    if not peaks.covers(at):
        return []
    first, stop = np.searchsorted(lines[0], [position - 2 * width, position + 2 * width])
    centres, heights, *identity = lines[:, first:stop]
    expected = heights / (1 + 1.66 * ((centres - position) / width) ** 2) ** 2
    if expected.max(initial=0) <= _CREDIBLE * signal.clip(0):
        return []
    # Compression belongs to a whole peak: within one, lines add in proportion to their strength.
    shares = expected ** (1 / COMPRESSION)
    shares /= shares.sum()
    merged: dict[str, LineMatch] = {}
    for line in np.argsort(-shares, kind="stable"):
        wavelength, z, charge = (float(column[line]) for column in identity)
        match = LineMatch(SYMBOLS[int(z)], STAGES[int(charge)], wavelength, float(shares[line]))
        # Fine-structure components that would be printed alike are one line.
        if twin := merged.get(str(match)):
            match = replace(twin, share=twin.share + match.share)
        merged[str(match)] = match
    ranked = sorted(merged.values(), key=lambda match: -match.share)
    return ranked[:1] + [match for match in ranked[1:] if match.share >= _LISTED_SHARE]
