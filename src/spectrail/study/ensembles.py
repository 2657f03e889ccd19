"""Ways to weigh candidates by their out-of-fold `scores`, (candidates, samples, outputs)."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from spectrail.evaluate.losses import sample_losses
from spectrail.spectra.arrays import Array

Weights = dict[int, float]
Rule = Callable[[Array, Array], Weights]

_ROUNDS, _MOST_MEMBERS = 12, 6
#: A candidate counts as its loss to the power of minus this many times √samples.
_SHARPNESS = 0.4
#: Only the better trials may join a greedy ensemble; the rest could only help by chance.
_SHORTLIST = 20


def best_alone(scores: Array, truth: Array) -> Weights:
    return {int(sample_losses(scores, truth).mean(axis=1).argmin()): 1.0}


def consensus(scores: Array, truth: Array) -> Weights:
    """A few members that stand for the average of all candidates that may well be the best.

    With few samples, many candidates tie within chance, and the best one is the luckiest.
    """
    losses = np.maximum(sample_losses(scores, truth).mean(axis=1), 1e-300)
    weights = (losses.min() / losses) ** (_SHARPNESS * len(truth) ** 0.5)
    average = np.tensordot(weights / weights.sum(), scores, 1)
    credible = np.flatnonzero(weights > 0.01)
    return _grow(scores, credible, lambda tried: ((tried - average) ** 2).sum(axis=2))


def greedy(scores: Array, truth: Array) -> Weights:
    """Members that make up for each other's errors. Caruana et al., ICML 2004."""
    ranking = np.argsort(sample_losses(scores, truth).mean(axis=1), kind="stable")
    return _grow(scores, ranking[:_SHORTLIST], lambda tried: sample_losses(tried, truth))


def _grow(scores: Array, options: Array, misfits: Callable[[Array], Array]) -> Weights:
    """Add whichever option brings the average's misfit lowest, again and again."""
    picks, reached, total = list[int](), [], np.zeros(scores.shape[1:])
    for size in range(1, _ROUNDS + 1):
        if len(set(picks)) == _MOST_MEMBERS:
            options = np.unique(picks)
        tried = misfits((total + scores[options]) / size).mean(axis=1)
        picks.append(int(options[tried.argmin()]))
        reached.append(tried.min())
        total += scores[picks[-1]]
    picks = picks[: int(np.argmin(reached)) + 1]
    return {index: times / len(picks) for index, times in Counter(picks).most_common()}
