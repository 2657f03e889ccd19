"""Intervention: what predictions do when a spectrum gets another sample's baseline or scatter."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from spectrail.errors import listing
from spectrail.evaluate.losses import probabilities
from spectrail.spectra.arrays import Array
from spectrail.study.scores.explained import Explained
from spectrail.study.scores.nuisance import swap_changes
from spectrail.study.scores.score import Score

#: In errors, or for a weak model as the share of chance at which half its variance is nuisance.
_LIMIT, _LIMIT_OF_CHANCE = 1.5, 0.7
#: No error counts as less than this share of the samples, or that of the target's deviation.
_LEAST_MISTAKES, _LEAST_RMSE = 0.05, 0.1
#: A few spectra each meet several donors.
_LEAST_SWAPS = 32


NO_NUISANCE = "neither a baseline nor scatter is known here"


@dataclass(frozen=True)
class Swap:
    """Scores `before` and `after` getting a donor's nuisance, and those of the `donors`."""

    nuisance: str
    before: Array
    after: Array
    donors: Array


def swap(explained: Explained, typical: Mapping[str, Array]) -> Swap | None:
    """The donors are `typical` training spectra."""
    predictor, own = explained.predictor, len(explained.outputs)
    donated = explained.outputs if typical is explained.blocks else predictor.scores(typical)
    rows = np.resize(np.arange(own), max(_LEAST_SWAPS, own))
    donors = np.random.default_rng(0).permutation(max(len(rows), len(donated))) % len(donated)
    donors, swapped, names = donors[: len(rows)], {}, []
    for sensor, block in explained.blocks.items():
        swapped[sensor] = block[rows]
        both = np.vstack([block, typical[sensor]])
        if found := swap_changes(explained.channels[sensor], both, rows, own + donors):
            names.append(found[0])
            swapped[sensor] += found[1]
    if not names:
        return None
    after = predictor.scores(swapped)
    return Swap(listing(dict.fromkeys(names)), explained.outputs[rows], after, donated[donors])


def intervention(explained: Explained, typical: Mapping[str, Array]) -> Score:
    """Chance is what swapping whole spectra does, as a model that read only the nuisance shows."""
    if not (done := swap(explained, typical)):
        return Score(NO_NUISANCE)
    predictor = explained.predictor
    least = _LEAST_RMSE * float(predictor.population.deviation[0])
    error = max(predictor.error, _LEAST_MISTAKES if predictor.target.classes else least)
    value, chance = (_movement(done.before, after) / error for after in (done.after, done.donors))
    limit = min(_LIMIT, _LIMIT_OF_CHANCE * chance)
    return Score(f"{done.nuisance} swapped", value, chance, limit, higher_is_better=False)


def _movement(before: Array, after: Array) -> float:
    """Both ends of a move carry the nuisance's part of the error, and only one is counted."""
    if before.shape[1] == 1:
        return float(np.sqrt(((after - before) ** 2).mean() / 2))
    shifted = np.abs(probabilities(after) - probabilities(before)).sum(axis=1) / 2
    return float(shifted.mean() / 2)
