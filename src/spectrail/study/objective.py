"""The one objective: a recipe's cross-validated loss along its whole path. Every engine runs it."""

import platform
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

import numpy as np

from spectrail.evaluate.losses import calibration_scale, sample_losses
from spectrail.models import Estimator
from spectrail.spectra.arrays import Array, mean_by
from spectrail.study.prepared import PreparedFolds
from spectrail.study.problem import Problem
from spectrail.study.recipe import Recipe
from spectrail.study.scores.constraint import recipe_attention
from spectrail.threads import available_threads

#: Less training than this is quicker done again than stored.
_SECONDS_WORTH_A_CHECKPOINT = 2.0


@dataclass(frozen=True)
class Candidate:
    """A point on a trial's path, with its out-of-fold `scores` (judged rows, outputs).

    For classes, the model's scores times `scale` are logits, and `scores` are those logits.
    """

    point: Any
    scale: float
    scores: Array
    #: Measured only if the study asks for a least attention.
    attention: float | None = None


@dataclass(frozen=True)
class Trial:
    """A recipe's result so far. Only a `finished` trial has candidates, the best one first.

    With a single validation set, a net comes back `fitted`, and need not be trained again.
    """

    number: int
    recipe: Recipe
    state: Literal["running", "finished", "stopped", "failed"]
    progress: float = 0.0
    loss: float | None = None
    started: float = 0.0
    seconds: float = 0.0
    error: str | None = None
    candidates: list[Candidate] = field(default_factory=list)
    cpu_seconds: float = 0.0
    fitted: Estimator | None = None
    #: How far its best candidate's attention lies below the study's least.
    shortfall: float = 0.0
    threads: int = field(default_factory=available_threads)
    #: How many values of each spectrum reach the model.
    inputs: int = 0
    engine: str = "local"
    node: str = field(default_factory=platform.node)
    #: The share of its training that came from a checkpoint.
    resumed: float = 0.0


class Checkpoints(Protocol):
    def save(self, number: int, recipe: Recipe, state: Any) -> None: ...

    def load(self, number: int, recipe: Recipe) -> Any | None: ...


class Objective:
    """Runs trials on one problem. They share whatever preprocessing they have in common."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self._prepared = problem, PreparedFolds(problem)
        self.checkpoints: Checkpoints | None = None

    def run(self, number: int, recipe: Recipe) -> Iterator[Trial]:
        """Yield the trial at each rung. One that breaks down fails alone."""
        problem, started, cpu = self.problem, time.time(), time.process_time()
        known: dict[str, Any] = {}

        def trial(state: Any, progress: float, loss: float | None, **rest: Any) -> Trial:
            seconds, rest["cpu_seconds"] = time.time() - started, time.process_time() - cpu
            return Trial(number, recipe, state, progress, loss, started, seconds, **known, **rest)

        try:
            points = recipe.points(problem.target.task)
            model = recipe.estimator(problem.target.task, problem.seed, problem.channels)
            folds = self._prepared.folds(recipe.preprocess)
            checkpoints, saved = self.checkpoints if model.rungs[1:] else None, started
            shares = model.resume_from(checkpoints and checkpoints.load(number, recipe))
            known["resumed"] = max(set(model.rungs) - set(shares), default=0.0)
            rungs = model.cross_validate(folds, problem.row_truth, points)
            for progress, held_out in zip(shares, rungs, strict=True):
                scores = np.empty((len(points), *problem.row_truth.shape))
                for fold, part in zip(folds, held_out, strict=True):
                    scores[:, fold.held] = part
                loss, candidates = self._candidates(points, scores[:, problem.judged.rows])
                if progress < 1:
                    yield trial("running", progress, loss)
                    # After the report, so that a trial that is stopped there stores nothing.
                    if checkpoints and time.time() - saved > _SECONDS_WORTH_A_CHECKPOINT:
                        checkpoints.save(number, recipe, model.checkpoint())
                        saved = time.time()
            known["inputs"] = folds[-1].rows(folds[-1].held).shape[1]
            fitted = model if model.is_fitted() else None
            finished = trial("finished", 1.0, loss, candidates=candidates, fitted=fitted)
            yield self._with_attention(finished) if problem.least_attention else finished
        except (ArithmeticError, MemoryError, RuntimeError, ValueError) as error:
            yield trial("failed", 1.0, None, error=f"{type(error).__name__}: {error}")

    def finish(self, number: int, recipe: Recipe) -> Trial:
        *_, last = self.run(number, recipe)
        return last

    def _with_attention(self, trial: Trial) -> Trial:
        task, least = self.problem.target.task, self.problem.least_attention or 0.0
        recipes = [trial.recipe.at(candidate.point, task) for candidate in trial.candidates]
        found = [recipe_attention(self.problem, recipe, trial.fitted) for recipe in recipes]
        candidates = [replace(c, attention=a) for c, a in zip(trial.candidates, found, strict=True)]
        return replace(trial, candidates=candidates, shortfall=max(0.0, least - found[0]))

    def _candidates(self, points: list[Any], scores: Array) -> tuple[float, list[Candidate]]:
        """The best point, and those that are best with one fold left out: all that can win."""
        judged = self.problem.judged
        truth, folds = judged.truth, judged.folds
        if not np.isfinite(scores).all():
            raise FloatingPointError("the model's predictions are not finite")
        by_sample = mean_by(scores.swapaxes(0, 1), judged.owners).swapaxes(0, 1)
        scales = np.array([calibration_scale(each, truth) for each in by_sample])
        losses = sample_losses(by_sample * scales[:, None, None], truth)
        subsets = [folds >= 0, *(folds != fold for fold in np.unique(folds))]
        best = list(dict.fromkeys(int(losses[:, rows].sum(axis=1).argmin()) for rows in subsets))
        candidates = [Candidate(points[i], float(scales[i]), scores[i] * scales[i]) for i in best]
        return float(losses[best[0]].mean()), candidates
