"""The few lines that together say most about the class."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from spectrail.errors import count
from spectrail.selection.information import Information
from spectrail.selection.peaks import PeakSelector, separation
from spectrail.selection.selector import class_labels
from spectrail.spectra import Axis
from spectrail.spectra.arrays import Array, spread_out

#: Information is a mean over at most this many spectra, for single lines and for sets.
_ASKED_SINGLY, _ASKED_JOINTLY = 400, 800
#: Of the ranked sets, the first few are kept for evidence, and some from all the way down.
_BEST_SETS, _OTHER_SETS = 10, 20
_MOST_RANKINGS = 5


class InformativeLines(PeakSelector):
    """The `lines` peaks with the most joint mutual information, as weighted averages.

    The `candidates` most prominent peaks are cut to a `shortlist`, by their own information, their
    separation ζ, and what they add to the best lines. All its triples are ranked, and further
    lines are added one by one. `neighbours=0` gives plain heights, and `sigmas=None` whole images.
    A quantity is cut into ranges, which stand for classes.

    After fitting, `sets_` holds some of the ranked sets as channels, with their `ranks_` and
    `bits_`, and `gains_` the information of the first 1, 2, … of `channels_`.
    """

    def __init__(
        self,
        lines: int = 3,
        *,
        neighbours: int = 4,
        sigmas: Sequence[float] | None = (0.5, 1.0, 1.5, 2.5, 4.0),
        candidates: int = 250,
        shortlist: int = 45,
        threshold: float = 6.0,
        axis: Axis | Array | None = None,
    ) -> None:
        self.lines = lines
        self.neighbours = neighbours
        self.sigmas = sigmas
        self.candidates = candidates
        self.shortlist = shortlist
        self.threshold = threshold
        self.axis = axis

    def check(self) -> None:
        super().check()
        self._require_count("shortlist", self.lines)
        self._require_count("candidates", self.lines)

    def choose(self, spectra: Array, targets: Array) -> Array:
        labels, peaks = class_labels(targets), self.peaks(spectra)[: self.candidates]
        values, separations = self._best_features(spectra, peaks, labels)
        short, self.single_bits_ = self._shortlisted(values, labels, separations)
        peaks, values = peaks[short], values[:, short]

        joint = Information(values, labels, math.ceil(len(labels) / _ASKED_JOINTLY))
        wanted = min(self.lines, len(peaks))
        if wanted >= 3:
            sets, bits = joint.triples()
        else:
            sets = np.array(list(combinations(range(len(peaks)), wanted)))
            bits = joint.of(sets)
        order = np.argsort(-bits, kind="stable")
        chosen = sets[order[0]].tolist()
        while len(chosen) < wanted:
            others = np.setdiff1d(np.arange(len(peaks)), chosen)
            chosen.append(others[joint.added_to(chosen, others).argmax()])

        ranks = np.union1d(np.arange(len(sets))[:_BEST_SETS], spread_out(len(sets), _OTHER_SETS))
        self.ranks_, self.sets_ = ranks + 1, peaks[sets[order[ranks]]]
        self.bits_ = bits[order[ranks]]
        self.shortlist_ = peaks
        self.gains_ = np.hstack([joint.of(np.array([chosen[: n + 1]])) for n in range(wanted)])
        return np.asarray(peaks[chosen])

    def _shortlisted(self, values: Array, labels: Array, separations: Array) -> tuple[Array, Array]:
        """The best by each of several rankings in turn, in order of their own information."""
        information = Information(values, labels, math.ceil(len(labels) / _ASKED_SINGLY))
        every, rankings, leaders = np.arange(values.shape[1]), list[Array](), list[int]()
        # By themselves, the best lines all say the same: which base metal it is. A minor element's
        # line shows its worth only beside those.
        for _ in range(min(self.lines, len(every), _MOST_RANKINGS)):
            rankings.append(information.added_to(leaders, every))
            rankings[-1][leaders] = -np.inf
            leaders.append(int(rankings[-1].argmax()))
        alone = rankings[0]
        places = np.argsort(np.argsort(np.negative([*rankings, separations]), axis=1), axis=1)
        short = np.lexsort((-alone, places.min(axis=0)))[: self.shortlist]
        short = short[np.argsort(-alone[short], kind="stable")]
        return short, alone[short]

    def _best_features(self, spectra: Array, peaks: Array, labels: Array) -> tuple[Array, Array]:
        """Each peak's one feature that separates the classes best, and how well."""
        features = self.features(spectra, peaks)
        # The logarithm keeps pairs that are far apart anyway from deciding.
        zetas = np.log1p(separation(features, labels)).sum(axis=0).reshape(len(peaks), -1)
        features = features.reshape(len(spectra), len(peaks), -1)
        return features[:, np.arange(len(peaks)), zetas.argmax(axis=1)], zetas.max(axis=1)

    def describe(self) -> str:
        return f"{count(self.lines, 'informative line')}{self._form()}"
