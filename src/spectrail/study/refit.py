"""Fitting the winner on all training samples."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from spectrail.evaluate.domain import Domain
from spectrail.evaluate.interval import Interval, least_probability
from spectrail.evaluate.losses import probabilities
from spectrail.models import Estimator
from spectrail.spectra.arrays import Array, mean_by
from spectrail.spectra.rows import as_array, pick
from spectrail.spectra.sensor import fingerprints
from spectrail.spectra.split import deal_folds
from spectrail.study.cohort import Cohort
from spectrail.study.parts import Member, Population, Predictor, SensorInput
from spectrail.study.pipeline import Pipeline
from spectrail.study.problem import Problem
from spectrail.study.recipe import Recipe

if TYPE_CHECKING:  # Trials fit members too, and winners are made of trials.
    from spectrail.study.winner import Winner


def fit_member(
    recipe: Recipe, problem: Problem, fitted: Estimator | None = None, repeat: int = 0
) -> tuple[Pipeline, Estimator]:
    """On the final rows. An estimator that its trial `fitted` serves, unless this is a repeat."""
    rows, truth = problem.final_rows, problem.row_truth
    pipeline, inputs = Pipeline.fit(recipe.steps(problem.channels), problem.blocks, truth, rows)
    if repeat or (estimator := fitted) is None:
        estimator = recipe.estimator(problem.target.task, problem.seed + repeat, problem.channels)
        estimator.learn(as_array(pick(inputs, rows)), truth[rows])
    return pipeline, estimator


def fit_predictor(winner: Winner, problem: Problem, level: float, repeat: int = 0) -> Predictor:
    """Each `repeat` takes another seed."""
    truth, task, members = problem.row_truth, problem.target.task, []
    for weight, trial, candidate in winner.members:
        recipe = trial.recipe.at(candidate.point, task)
        pipeline, estimator = fit_member(recipe, problem, trial.fitted, repeat)
        members.append(Member(weight, candidate.scale, recipe.model, pipeline, estimator))

    background = {
        sensor: block[problem.background_rows] for sensor, block in problem.blocks.items()
    }
    seen = np.array(fingerprints(problem.blocks[min(problem.blocks)]), dtype="S20")
    population = Population(problem.truth.mean(axis=0), problem.truth.std(axis=0), np.sort(seen))
    judged = problem.judged
    unseen = mean_by(winner.scores, judged.owners)
    error = np.sqrt(((unseen - judged.truth) ** 2).mean())
    if task == "classification":
        error = (unseen.argmax(axis=1) != judged.truth.argmax(axis=1)).mean()
    predictor = Predictor(
        problem.target, members, background, population, level=level, error=float(error)
    )
    if task == "classification":
        shares = probabilities(unseen)
        return replace(predictor, least_probability=least_probability(shares, judged.truth, level))
    interval = Interval.calibrate(winner.scores[:, 0], judged.owners, judged.truth[:, 0], level)
    return replace(predictor, interval=interval, span=(float(truth.min()), float(truth.max())))


def fit_inputs(cohort: Cohort, seed: int) -> tuple[dict[str, SensorInput], dict[str, Array]]:
    """Each sensor's input, and by sample id the training spectra's distances in limits."""
    blocks, owners = cohort.rows(~cohort.test)
    units = cohort.units[~cohort.test]
    folds = deal_folds(units, np.zeros(len(units)), False, 5, seed)[owners]
    inputs, excesses = {}, []
    for sensor, channels in cohort.channels.items():
        domain, excess = Domain.fit(blocks[sensor], folds)
        inputs[sensor] = SensorInput(channels, cohort.screens[sensor], domain)
        excesses.append(mean_by(excess, owners))
    ids = [sample for sample, tested in cohort.sides.items() if not tested]
    return inputs, dict(zip(ids, np.hstack(excesses), strict=True))
