"""Choosing a model, or a small average of models, from the trials' out-of-fold predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from spectrail.errors import NoWinnerError
from spectrail.evaluate.losses import sample_losses
from spectrail.evaluate.metrics import clearly_lower
from spectrail.spectra.arrays import Array, mean_by
from spectrail.study.ensembles import Rule, Weights, best_alone, consensus, greedy
from spectrail.study.objective import Candidate, Trial
from spectrail.study.problem import Problem
from spectrail.study.tradeoff import cheapest_of_the_best, costs

#: With fewer samples, greedy weights fit chance more than they gain.
_ENOUGH_FOR_GREEDY = 150


@dataclass(frozen=True)
class Winner:
    """Weighted members, and `scores` (judged rows, outputs) that allow for their selection.

    Each fold's scores come from the winner of the other folds.
    """

    members: list[tuple[float, Trial, Candidate]]
    scores: Array


def attentive(trials: list[Trial], least: float | None) -> list[Trial]:
    """With only the candidates that reach the `least` attention, or else the nearest to it."""
    if not least:
        return trials
    best = max((c.attention or 0.0 for trial in trials for c in trial.candidates), default=0.0)
    return [
        replace(t, candidates=[c for c in t.candidates if (c.attention or 0) >= min(least, best)])
        for t in trials
    ]


def choose_winner(
    trials: list[Trial], problem: Problem, ensemble: bool, objectives: Sequence[str] = ("error",)
) -> Winner:
    """With several objectives it is a single model, since an average would add their costs up."""
    pool = [(trial, candidate) for trial in trials for candidate in trial.candidates]
    if not pool:
        error = next((trial.error for trial in trials if trial.error), "all were stopped")
        raise NoWinnerError(f"No trial finished ({error}). Try other models or settings.")
    judged = problem.judged
    scores = np.array([mean_by(candidate.scores, judged.owners) for _, candidate in pool])
    numbers = np.array([trial.number for trial, _ in pool])
    prices = [costs(trial, candidate, objectives) for trial, candidate in pool]

    def weigh(rule: Rule | None, samples: Array) -> Weights:
        own, truth = scores[:, samples], judged.truth[samples]
        if rule:
            return _weigh(rule, own, truth, numbers)
        return {cheapest_of_the_best(own, truth, judged.units[samples], prices): 1.0}

    outcomes = []
    ensembles = [consensus, greedy] if len(judged.ids) >= _ENOUGH_FOR_GREEDY else [consensus]
    for rule in [None] if objectives[1:] else [best_alone, *ensembles * ensemble]:
        nested = np.empty(pool[0][1].scores.shape)
        for fold in np.unique(judged.folds):
            others, held = judged.folds != fold, judged.folds[judged.owners] == fold
            weights = weigh(rule, others)
            nested[held] = sum(weight * pool[i][1].scores[held] for i, weight in weights.items())
        outcomes.append((sample_losses(mean_by(nested, judged.owners), judged.truth), rule, nested))
    single, *averages = outcomes
    losses, rule, nested = min(averages or outcomes, key=lambda outcome: outcome[0].mean())
    # A lead that chance could give is no reason to forgo the steadiness of an average.
    if clearly_lower(single[0], losses, judged.units):
        _, rule, nested = single
    weights = weigh(rule, np.arange(len(judged.ids)))
    return Winner([(weight, *pool[index]) for index, weight in weights.items()], nested)


def _weigh(rule: Rule, scores: Array, truth: Array, numbers: Array) -> Weights:
    """Each trial enters at its best point only."""
    ranking = np.argsort(sample_losses(scores, truth).mean(axis=1), kind="stable")
    entered = ranking[np.sort(np.unique(numbers[ranking], return_index=True)[1])]
    return {int(entered[index]): weight for index, weight in rule(scores[entered], truth).items()}
