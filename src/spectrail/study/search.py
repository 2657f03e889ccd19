"""Proposing trials with Optuna, in an order that does not depend on how they are run."""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import optuna
from optuna.trial import TrialState

from spectrail.study.grid import every_choice
from spectrail.study.objective import Trial
from spectrail.study.recipe import Recipe
from spectrail.study.space import SearchSpace
from spectrail.study.tradeoff import costs

DEFAULT_TRIALS = 60
#: After this many repeats in a row, random draws take over; after this many more, none is left.
_REPEATS_BEFORE_RANDOM, _REPEATS_BEFORE_END = 4, 60
_OUT_OF_BOUNDS = 1e50


class Search:
    """Starting recipes first, then Optuna's TPE, until the trials or the seconds are spent.

    Trial n is proposed from the results up to trial n − `parallel` and no later ones, even if
    they are in. So one core and a cluster try the same recipes for the same seed.
    """

    def __init__(
        self,
        space: SearchSpace,
        trials: int | None,
        seconds: float | None,
        parallel: int,
        seed: int,
        objectives: Sequence[str] = ("error",),
    ) -> None:
        self.objectives = objectives
        self.space, self.seconds, self.parallel = space, seconds, parallel
        self.trials: dict[int, Trial] = {}
        self.proposed = 0
        self._starts = space.starts()
        self.limit = trials or (None if seconds else max(DEFAULT_TRIALS, len(self._starts) + 20))
        # A space that the budget covers is tried whole, and needs no sampler.
        if self.limit and (grid := every_choice(space, self.limit)):
            self._starts, self.limit = self._starts + grid, len(grid)
        self._began: float | None = None
        self._spent_before = 0.0
        self._exhausted = False
        self._seen: set[str] = set()
        self._untold: dict[int, int] = {}
        self._random = optuna.samplers.RandomSampler(seed)
        self._tpe = optuna.samplers.TPESampler(seed=seed, n_startup_trials=5, multivariate=False)
        self._study = quiet_study(sampler=self._tpe, directions=["minimize"] * len(objectives))

    def restore(self, earlier: Iterable[tuple[Trial, float]]) -> None:
        """Take over an interrupted search's trials, each with the seconds spent by its end.

        They are proposed again, in passing, so that the rest are those that would have followed.
        """
        for trial, spent in earlier:
            self.trials[trial.number] = trial
            self._spent_before = max(self._spent_before, spent)
        while self.proposed in self.trials and self._next():
            pass

    @property
    def seconds_spent(self) -> float:
        return self._spent_before + (0.0 if self._began is None else time.time() - self._began)

    @property
    def out_of_time(self) -> bool:
        """Never before one trial has finished, so that any budget gives a model."""
        return self.seconds_left < 0 and any(t.candidates for t in self.trials.values())

    @property
    def seconds_left(self) -> float:
        return (self.seconds or math.inf) - self.seconds_spent

    @property
    def all_proposed(self) -> bool:
        hopeless = self.proposed >= DEFAULT_TRIALS and all(t.error for t in self.trials.values())
        return self._exhausted or self.proposed == self.limit or self.out_of_time or hopeless

    def ask(self) -> tuple[int, Recipe] | None:
        """The next trial; None if it must wait for earlier results, or if `all_proposed`."""
        if self._began is None:
            self._began = time.time()
        while (proposal := self._next()) and proposal[0] in self.trials:
            pass
        return proposal

    def _next(self) -> tuple[int, Recipe] | None:
        if self.all_proposed:
            return None
        while self._starts:
            self._study.enqueue_trial(self._starts.pop(0))
            if proposal := self._propose():
                return proposal
        due = [number for number in self._untold if number <= self.proposed - self.parallel]
        if any(number not in self.trials for number in due):
            return None
        for number in due:
            self._teach(self._untold.pop(number), self.trials[number])
        for repeats in range(_REPEATS_BEFORE_END):
            self._study.sampler = self._tpe if repeats < _REPEATS_BEFORE_RANDOM else self._random
            if proposal := self._propose():
                return proposal
        self._exhausted = True
        return None

    def _teach(self, ticket: int, trial: Trial) -> None:
        if trial.state != "finished" or trial.loss is None:
            # A trial that was stopped early must not be ranked by its loss among finished ones.
            state = TrialState.PRUNED if trial.state == "stopped" else TrialState.FAIL
            self._study.tell(ticket, state=state)
            return
        values = [trial.loss, *costs(trial, trial.candidates[0], self.objectives)]
        if trial.shortfall:
            # TPE goes by rank: those short of attention come last, and the nearest of them first.
            values = [_OUT_OF_BOUNDS * (1 + trial.shortfall)] * len(values)
        self._study.tell(ticket, values)

    def _propose(self) -> tuple[int, Recipe] | None:
        ticket = self._study.ask()
        recipe = self.space.suggest(ticket)
        if recipe.as_json() in self._seen:
            self._study.tell(ticket, state=TrialState.FAIL)
            return None
        self._seen.add(recipe.as_json())
        self._untold[self.proposed] = ticket.number
        self.proposed += 1
        return self.proposed - 1, recipe

    def tell(self, trial: Trial) -> Trial:
        """Record a trial's last report; if it was still running then, it was stopped."""
        ended = replace(trial, state="stopped") if trial.state == "running" else trial
        self.trials[trial.number] = ended
        if self._began is None:  # Another process does the proposing.
            self._began = time.time() - trial.seconds
        return ended


def quiet_study(**parts: Any) -> optuna.Study:
    """An in-memory Optuna study, without the log line that announces it."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        return optuna.create_study(**parts)
    finally:
        optuna.logging.set_verbosity(verbosity)
