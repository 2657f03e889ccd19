"""Scoring a fitted model, once, beside the plain baselines."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from spectrail.evaluate.losses import probabilities
from spectrail.evaluate.metrics import classification_metrics, clearly_lower, regression_metrics
from spectrail.spectra.arrays import Array, mean_by
from spectrail.spectra.labels import Target
from spectrail.study.objective import Objective
from spectrail.study.parts import Predictor
from spectrail.study.problem import Problem
from spectrail.study.recipe import Recipe, model_type
from spectrail.study.winner import Winner, choose_winner

_MOST_REFITTED = 1000


def measure(truth: Array, scores: Array, units: Array) -> dict[str, Any]:
    """`truth` holds each sample's value, or its class's index."""
    if scores.shape[1] > 1:
        return classification_metrics(truth, scores.argmax(axis=1), units)
    return regression_metrics(truth, scores[:, 0], units)


def calibration(predictor: Predictor, problem: Problem) -> dict[str, Any]:
    """The fit to training samples, which flatters. Large sets are represented by a part."""
    rows = problem.learnt_among(problem.typical_rows(_MOST_REFITTED))
    scores = predictor.scores({sensor: block[rows] for sensor, block in problem.blocks.items()})
    samples = np.unique(problem.owners[rows])
    truth = plain_truth(problem.truth[samples])
    return measure(truth, mean_by(scores, problem.owners[rows]), problem.units[samples])


def plain_truth(truth: Array) -> Array:
    return truth.argmax(axis=1) if truth.shape[1] > 1 else truth[:, 0]


@dataclass(frozen=True)
class Scored:
    """The scores (samples, outputs) that the model and each baseline give the same samples."""

    target: Target
    ids: list[str]
    truth: Array
    units: Array
    model: Array
    pls: Array
    mean: Array

    def take(self, rows: Array) -> Scored:
        arrays = (self.truth, self.units, self.model, self.pls, self.mean)
        return Scored(self.target, [self.ids[row] for row in rows], *(a[rows] for a in arrays))

    def extend(self, other: Scored) -> Scored:
        """Append the `other` samples, each as a unit of its own."""
        units = np.r_[self.units, self.units.max() + 1 + np.arange(len(other.ids))]
        return Scored(
            self.target,
            self.ids + other.ids,
            np.r_[self.truth, other.truth],
            units,
            np.r_[self.model, other.model],
            np.r_[self.pls, other.pls],
            np.r_[self.mean, other.mean],
        )

    def predicted(self, scores: Array) -> Array:
        return scores.argmax(axis=1) if self.target.classes else scores[:, 0]

    def metrics(self) -> dict[str, Any]:
        model, pls, mean = (
            measure(self.truth, scores, self.units) for scores in (self.model, self.pls, self.mean)
        )
        beats = {
            name: clearly_lower(self._mistakes(self.model), self._mistakes(scores), self.units)
            for name, scores in (("pls", self.pls), ("mean", self.mean))
        }
        return {**model, "baselines": {"pls": pls, "mean": mean}, "clearly_beats": beats}

    def _mistakes(self, scores: Array) -> Array:
        errors = self.predicted(scores) - self.truth
        return (errors != 0).astype(float) if self.target.classes else np.abs(errors)

    def table(self) -> list[dict[str, Any]]:
        """Each sample's reference and predicted value."""
        columns: list[list[Any]] = [self.truth.tolist(), self.predicted(self.model).tolist()]
        if classes := self.target.classes:
            columns = [[classes[int(index)] for index in column] for column in columns]
        rows = [
            {"id": sample, "reference": reference, "value": value}
            for sample, reference, value in zip(self.ids, *columns, strict=True)
        ]
        if classes:
            for row, share in zip(rows, probabilities(self.model).max(axis=1), strict=True):
                row["probability"] = float(share)
        return rows


def plain_pls(objective: Objective) -> Winner:
    """PLS on the spectra as they are, with its components chosen on the same folds."""
    problem = objective.problem
    components = list(model_type("pls", problem.target.task).space.points)
    recipe = Recipe({sensor: [] for sensor in problem.blocks}, "pls", {"components": components})
    return choose_winner([objective.finish(0, recipe)], problem, ensemble=False)


def cross_validated(problem: Problem, winner: Winner, pls: Winner) -> Scored:
    judged = problem.judged
    means = np.empty(judged.truth.shape)
    for fold in np.unique(judged.folds):
        is_training = problem.folds != fold if problem.days is None else problem.folds < fold
        means[judged.folds == fold] = problem.truth[is_training].mean(axis=0)
    if problem.target.classes:
        # Leaving a fold out makes its classes the rarer ones, which would weaken this baseline.
        means[:] = problem.truth.mean(axis=0)
    return Scored(
        problem.target,
        list(judged.ids),
        plain_truth(judged.truth),
        judged.units,
        mean_by(winner.scores, judged.owners),
        mean_by(pls.scores, judged.owners),
        means,
    )
