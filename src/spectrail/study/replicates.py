"""Replicates and copies that carry ids of their own, or none."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spectrail.readers.ids import loose_id
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array, spread_out
from spectrail.spectra.labels import Labels
from spectrail.spectra.rows import blocks_of, changed, means_by
from spectrail.study.relatives import LEAST_GROUPS, Ties, encode_labels, enough_groups, sample_rows

_REPLICATE_ENDING = re.compile(r"[ _.-]*(rep(licate|eat)?|shot|spot)[ _.-]*\d+$", re.IGNORECASE)
_ANY_ENDING = re.compile(
    r"([ _.-]+[a-z]{0,4}\d{1,5}|[ _.-]+[a-z]|(?<=\d)[a-z]| ?\(\d+\))$", re.IGNORECASE
)
_NO_ENDING = re.compile("$^")
#: This share of a family's later members must have its labels. The rest may be typing errors.
_AGREEMENT = 0.8
#: A handful of this size is a sample measured again, and not a treatment.
_USUAL_REPLICATES = 5
_MOST_CHANNELS, _MOST_NEIGHBOURS, _DIRECTIONS = 1000, 12, 8
#: Copies lie within this share of the distance to unrelated spectra, and replicates within this.
_COPY, _REPLICATE = 0.01, 0.25


def has_repeated_references(levels: Array) -> bool:
    """Return whether reference values repeat, yet are too many to be treatments."""
    return bool(LEAST_GROUPS <= levels.max() + 1 <= 0.75 * len(levels))


def tie_equal_references(levels: Array, nearest: Array) -> Ties:
    """Tie equal `levels`, if `nearest` neighbours have those far more often than adjacent ones."""
    steps = np.abs(levels[nearest] - levels)
    if (steps == 0).mean() < max(0.25, 2 * (steps == 1).mean()):
        return []
    return [(row, f"level {level}") for row, level in enumerate(levels)]


@dataclass(frozen=True)
class Kinship:
    spectra: Spectra
    labels: list[Labels]

    @cached_property
    def _levels(self) -> Array:
        return encode_labels(self.labels)

    @property
    def _numeric(self) -> bool:
        return any(not each.target.classes for each in self.labels)

    def by_name(self) -> Ties:
        """`A_rep1` and `A_rep2`; or with the same labels, `7a` and `7b`, or `S01` and `s1`."""
        for ending in (_REPLICATE_ENDING, _ANY_ENDING, _NO_ENDING):
            stems = [loose_id(ending.sub("", s) or s) for s in self.spectra.samples.ids]
            families, later = len(set(stems)), len(stems) - len(set(stems))
            commonest = dict[str, int]()
            for (stem, _), size in Counter(zip(stems, self._levels.tolist(), strict=True)).items():
                commonest[stem] = max(size, commonest.get(stem, 0))
            agree = sum(commonest.values()) - families >= _AGREEMENT * later
            few = self._numeric and families >= 3 and len(stems) <= _USUAL_REPLICATES * families
            many = families >= enough_groups(self.labels)
            said = ending is _REPLICATE_ENDING and families >= 3 - agree
            if later and (said or (agree and (many or few))):
                return [(row, f"stem {stem}") for row, stem in enumerate(stems)]
        return []

    @cached_property
    def _neighbours(self) -> tuple[Array, Array]:
        """Each sample's nearest others, and their distances, nearest first."""
        from scipy.spatial import KDTree

        name, sensor = next(iter(self.spectra.sensors.items()))
        columns = spread_out(sensor.flat.shape[1], _MOST_CHANNELS)
        values = changed(sensor.flat, lambda block: block[:, columns])
        means = means_by(values, sample_rows(self.spectra, name)).astype(float)
        # The farthest must be no relative, and yet of the same class or treatment.
        sizes = np.bincount(self._levels)
        treatments = not self._numeric or len(sizes) < LEAST_GROUPS
        most = max(1, int(np.median(sizes)) // 2) if treatments else len(means) - 1
        ranks = list(range(1, min(most, _MOST_NEIGHBOURS, len(means) - 1) + 2))
        # Whatever is near is near in any few directions too, and there it is found quickly.
        shadows = means @ np.random.default_rng(0).normal(size=(means.shape[1], _DIRECTIONS))
        near = KDTree(shadows).query(shadows, ranks)[1]
        distances = np.vstack(
            [
                np.column_stack([np.linalg.norm(block - means[own], axis=1) for own in near[at].T])
                for at, block in blocks_of(means)
            ]
        )
        distances[near == np.arange(len(near))[:, None]] = np.inf
        order = distances.argsort(axis=1)[:, :-1]
        return np.take_along_axis(near, order, 1), np.take_along_axis(distances, order, 1)

    def _pairs(self, close: Array, kind: str) -> Ties:
        near = self._neighbours[0]
        rows, ranks = np.nonzero(close & (self._levels[near] == self._levels[:, None]))
        pairs = zip(rows.tolist(), near[rows, ranks].tolist(), strict=True)
        return [(row, f"{kind} {min(pair)} {max(pair)}") for pair in pairs for row in pair]

    def rounded_copies(self) -> Ties:
        """The same labels, and spectra that differ by little more than a file's rounding."""
        if len(self._levels) < 3:
            return []
        distances = self._neighbours[1]
        return self._pairs(distances < _COPY * np.median(distances[:, -1]), "copy")

    def by_value(self) -> Ties:
        return (self._by_reference() or self._by_clusters()) if len(self._levels) >= 3 else []

    def _by_reference(self) -> Ties:
        if not self._numeric or not has_repeated_references(self._levels):
            return []
        return tie_equal_references(self._levels, self._neighbours[0][:, 0])

    def _by_clusters(self) -> Ties:
        """Where most samples have a few neighbours that are far nearer than the next."""
        distances = self._neighbours[1]
        gaps = distances[:, :-1] < _REPLICATE * distances[:, 1:]
        within = np.logical_or.accumulate(gaps[:, ::-1], axis=1)[:, ::-1]
        ties = self._pairs(np.pad(within, ((0, 0), (0, 1))), "cluster")
        return ties if len({row for row, _ in ties}) >= 0.75 * len(distances) else []
