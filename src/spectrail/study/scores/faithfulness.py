"""Faithfulness: whether the bands that an explanation ranks first are those that matter."""

from collections.abc import Callable

import numpy as np

from spectrail.explain.methods import EXPLAINERS
from spectrail.spectra.arrays import Array, spread_out
from spectrail.study.scores.explained import Explained, has_broad_bands
from spectrail.study.scores.score import Score

#: From spectra, the mean spectrum and the channels that are gone, to the spectra without them.
Removal = Callable[[Array, Array, Array], Array]

_LIMIT = 0.65
#: Lines take fewer: a tenth of them, even at random, leaves a spectrum that is like no class.
_SHARES, _LINE_SHARES = (0.05, 0.1, 0.2), (0.01, 0.02, 0.05)
#: Broad bands are few, and cheap to try more often.
_TRIALS, _BROAD_TRIALS = 48, 96


def faithfulness(explained: Explained) -> Score:
    """Each trial removes one spectrum's top bands, and as many at random, before any preprocessing.

    A removed band takes the mean spectrum's values. Among broad bands that leaves a step, which a
    derivative or a scatter correction magnifies, so there the best of three ways counts.
    """
    broad = [sensor for sensor, own in explained.channels.items() if has_broad_bands(own)]
    predictor, trials = explained.predictor, _BROAD_TRIALS if broad else _TRIALS
    rows = np.resize(spread_out(len(explained.outputs), trials), trials)
    directions = explained.directions[rows]
    before = (explained.outputs[rows] * directions).sum(axis=1)
    additive = EXPLAINERS[explained.method].additive
    ranks = explained.by_band(explained.values, signed=additive)[rows]
    # What hurts is a move back towards the average prediction, so signed bands rank by that side.
    sides = np.where(ranks.sum(axis=1) < 0, -1, 1)
    lines = any(own.axis and not has_broad_bands(own) for own in explained.channels.values())
    numbers = np.ceil(np.resize(_LINE_SHARES if lines else _SHARES, trials) * ranks.shape[1])[
        :, None
    ]

    def harm(ranks: Array, removal: Removal) -> Array:
        removed, blocks = (-ranks).argsort(axis=1).argsort(axis=1) < numbers, {}
        for sensor, block in explained.blocks.items():
            mean, gone = predictor.background[sensor].mean(0), removed[:, explained.bands[sensor]]
            blocks[sensor] = (removal if sensor in broad else _by_mean)(block[rows], mean, gone)
        drop = before - (predictor.scores(blocks) * directions).sum(axis=1)
        return np.asarray(drop * sides if additive else np.abs(drop))

    random = np.random.default_rng(0).random(ranks.shape)
    removals: list[Removal] = [_by_mean, _by_fitted_mean, _by_bridge] if broad else [_by_mean]
    leads = [harm(ranks * sides[:, None], way) - harm(random, way) for way in removals]
    value = max(float((np.sign(lead).mean() + 1) / 2) for lead in leads)
    return Score(f"{trials} trials on {ranks.shape[1]} bands", value, 0.5, _LIMIT)


def _by_mean(spectra: Array, mean: Array, gone: Array) -> Array:
    return np.where(gone, mean, spectra)


def _by_fitted_mean(spectra: Array, mean: Array, gone: Array) -> Array:
    """The mean, at each spectrum's own offset and scale."""
    terms = np.vander(mean, 2)
    return np.where(gone, spectra @ np.linalg.pinv(terms).T @ terms.T, spectra)


def _by_bridge(spectra: Array, mean: Array, gone: Array) -> Array:
    """The mean, tilted to meet the spectrum at both ends of each gap."""
    channels, apart = np.arange(spectra.shape[1]), np.zeros(spectra.shape)
    for row in np.flatnonzero(~gone.all(axis=1)):
        kept = ~gone[row]
        apart[row] = np.interp(channels, channels[kept], (spectra[row] - mean)[kept])
    return mean + apart
