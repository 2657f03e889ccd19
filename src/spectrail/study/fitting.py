"""A study from its cohort to a scored and explained model. It stores nothing."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from spectrail.evaluate.metrics import detection_limit
from spectrail.explain.methods import EXPLAINERS
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array, mean_by
from spectrail.spread import Spread, in_turn
from spectrail.study import verdict
from spectrail.study.assessment import calibration, cross_validated, plain_pls
from spectrail.study.cohort import Cohort
from spectrail.study.explanation import Explanation, explain_training, methods_for
from spectrail.study.model import Model
from spectrail.study.objective import Objective, Trial
from spectrail.study.parts import Parts, Predictor
from spectrail.study.pipeline import describe_steps
from spectrail.study.problem import Problem, pose
from spectrail.study.refit import fit_inputs, fit_predictor
from spectrail.study.scores.constraint import constrained
from spectrail.study.scores.measure import measure_scores
from spectrail.study.scores.score import score_warnings, scores_as_dict, withhold_scores
from spectrail.study.search import Search
from spectrail.study.single_sensors import single_sensors
from spectrail.study.space import SearchSpace
from spectrail.study.spec import Study
from spectrail.study.testing import CensoredSamples, HeldOut
from spectrail.study.tradeoff import pareto_front
from spectrail.study.winner import Winner, attentive, choose_winner

#: Runs a search to its end, and says on what.
Engine = Callable[[Search, Objective], str]


@dataclass(frozen=True)
class Plan:
    """One target's problem and search space, checked before anything is run or stored."""

    problem: Problem
    space: SearchSpace
    held_out: HeldOut


@dataclass(frozen=True)
class Outcome:
    """One target's `result` as JSON, with what lies behind it.

    `parts` holds this target's predictor alone, and `twins` the same recipe under other seeds.
    `oddness` has each training sample's distances from the others, as multiples of their limits.
    """

    problem: Problem
    held_out: HeldOut
    winner: Winner
    parts: Parts
    twins: list[Predictor]
    oddness: dict[str, Array]
    trials: list[Trial]
    explanations: list[Explanation]
    result: dict[str, Any]


def plan_study(cohort: Cohort, study: Study) -> list[Plan]:
    problems = [
        constrained(pose(cohort, labels, study.split, study.seed), study.search.attention_floor)
        for labels in cohort.labels
    ]
    return [
        Plan(
            problem, SearchSpace.of(study, problem), HeldOut(cohort, labels, study.split.breakdown)
        )
        for labels, problem in zip(cohort.labels, problems, strict=True)
    ]


def fit_study(
    dataset: Spectra,
    digest: str,
    cohort: Cohort,
    plans: list[Plan],
    study: Study,
    engine: Engine,
    spread: Spread = in_turn,
) -> tuple[Model, list[Outcome]]:
    (inputs, oddness), settings = fit_inputs(cohort, study.seed), study.search
    seconds = settings.budget and settings.budget / len(plans)
    predictors, outcomes = [], []
    for plan in plans:
        problem, held_out, objective = plan.problem, plan.held_out, Objective(plan.problem)
        search = Search(
            plan.space, settings.trials, seconds, settings.parallel, study.seed, settings.objectives
        )
        engine_used = engine(search, objective)
        trials = [search.trials[number] for number in sorted(search.trials)]
        eligible = [trial for trial in trials if plan.space.may_win(trial.recipe)]
        eligible = attentive(eligible, problem.least_attention)
        winner = choose_winner(eligible, problem, settings.ensemble, settings.objectives)
        pls, families = plain_pls(objective), [t.recipe.model for _, t, _ in winner.members]
        refit = partial(_timed_refit, winner, study.interval_level)
        (predictor, cpu_seconds), *others = spread(refit, problem, range(study.seeds), families)
        cpu_seconds += sum(trial.cpu_seconds for trial in trials)
        twins = [twin for twin, _ in others]
        predictors.append(predictor)
        parts = Parts(inputs, [predictor], cohort.averaged, digest)

        validated = cross_validated(problem, winner, pls)
        baseline = fit_predictor(pls, problem, study.interval_level)
        routine = [method for method in methods_for(predictor) if EXPLAINERS[method].routine]
        explanations = [explain_training(parts, predictor, problem, method) for method in routine]
        censored = CensoredSamples(dataset, held_out.censored_ids, parts, baseline)
        cv_censored_ids = held_out.censored_ids - held_out.censored_test_ids
        result = {
            "target": problem.target.name,
            "unit": problem.target.unit,
            "task": problem.target.task,
            "classes": list(problem.target.classes),
            "class_sizes": dict(
                zip(problem.target.classes, map(int, problem.truth.sum(axis=0)), strict=False)
            ),
            "engine": engine_used,
            "folds": len(problem.fold_rows),
            "recipe": _recipe(winner, predictor),
            "interval": predictor.interval and asdict(predictor.interval),
            "calibration": calibration(predictor, problem),
            "cv": censored.extend(validated, cv_censored_ids)[0].metrics(),
            "censored": censored.check,
            "confounded_with": [
                each.column
                for each in cohort.confounders
                if each.target == problem.target.name and not each.is_grouped
            ],
            "detection_limit": None
            if problem.target.classes
            else detection_limit(validated.truth, validated.model[:, 0]),
            "sensors": single_sensors(trials, problem, held_out, study),
            "cv_samples": validated.table(),
            **held_out.result(dataset, problem, parts, baseline, censored),
            "seeds": list(
                map(held_out.headline, [predictor, *twins] * bool(twins and held_out.ids))
            ),
            "cpu_seconds": round(cpu_seconds, 2),
            "features": explanations[0].as_dict()["features"],
            "trials": [describe_trial(trial, problem) for trial in trials],
        }
        if settings.objectives[1:]:
            front = pareto_front(eligible, settings.objectives)
            result["pareto"] = [describe_trial(search.trials[n], problem) for n in front]
        result["usable"] = verdict.is_usable(result)
        scores = withhold_scores()
        if result["usable"]:
            # One more net is little beside a cross-validation, and much beside a single fit.
            retrain = len(problem.fold_rows) > 1
            scores = measure_scores(explanations[0].explained, problem, twins, retrain)
        result |= scores_as_dict(scores)
        result |= {"verdict": verdict.verdict(result), "warnings": verdict.warnings(result)}
        result["warnings"] += score_warnings(scores, problem.target.name)
        outcomes.append(
            Outcome(problem, held_out, winner, parts, twins, oddness, trials, explanations, result)
        )
    return Model(Parts(inputs, predictors, cohort.averaged, digest)), outcomes


def _timed_refit(
    winner: Winner, level: float, problem: Problem, repeat: int
) -> tuple[Predictor, float]:
    began = time.process_time()
    return fit_predictor(winner, problem, level, repeat), time.process_time() - began


def _recipe(winner: Winner, predictor: Predictor) -> list[dict[str, Any]]:
    return [
        {
            "weight": weight,
            "trial": trial.number,
            "description": predictor.describe(member),
            **asdict(trial.recipe.at(candidate.point, predictor.target.task)),
        }
        for (weight, trial, candidate), member in zip(
            winner.members, predictor.members, strict=True
        )
    ]


def describe_trial(trial: Trial, problem: Problem) -> dict[str, Any]:
    """A trial as JSON. `recipe` replays it, and `metrics` are those of its path's best point."""
    task, recipe, metrics = problem.target.task, trial.recipe, {}
    if trial.candidates and trial.loss is not None:
        recipe = recipe.at(trial.candidates[0].point, task)
        metrics = {"rmse": trial.loss**0.5}
        if task == "classification":
            predicted = mean_by(trial.candidates[0].scores, problem.judged.owners).argmax(axis=1)
            right = predicted == problem.judged.truth.argmax(axis=1)
            metrics = {"accuracy": float(right.mean()), "log_loss": trial.loss}
        if (attention := trial.candidates[0].attention) is not None:
            metrics["attention"] = attention
    return {
        **{key: getattr(trial, key) for key in ("number", "state", "started", "seconds", "error")},
        **{key: getattr(trial, key) for key in ("progress", "threads", "inputs", "cpu_seconds")},
        **{key: getattr(trial, key) for key in ("engine", "node", "resumed")},
        "preprocessing": describe_steps(recipe.steps(problem.channels), len(problem.channels) > 1),
        "model": recipe.estimator(task, problem.seed, problem.channels).describe(),
        "recipe": asdict(trial.recipe),
        "metrics": metrics,
    }
