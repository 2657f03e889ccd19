"""Our search and objective as a Ray Tune searcher and trainable."""

import os
import pickle
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import ray
from ray import tune
from ray.tune.schedulers import ASHAScheduler
from ray.tune.search import Searcher

from spectrail.backends.cluster import Demand
from spectrail.backends.ray_checks import allot, in_words, slots, working_nodes
from spectrail.backends.ray_workers import keep_workers
from spectrail.errors import BackendError
from spectrail.study.local_engine import ASHA_REDUCTION, ASHA_STEPS
from spectrail.study.objective import Checkpoints, Objective, Trial
from spectrail.study.recipe import Recipe
from spectrail.study.search import Search
from spectrail.threads import using_threads

_TUNE_SETTINGS = {
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "1000000",
}
#: A trial whose worker dies this often is taken to be the cause, and fails.
_ATTEMPTS = 3
_SECONDS_BETWEEN_COUNTS = 2


class TrialRunner(tune.Trainable):
    """Each step advances the objective by one rung. A retry finds the trial's checkpoint itself."""

    @classmethod
    def default_resource_request(cls, config: dict[str, Any]) -> tune.PlacementGroupFactory:
        return tune.PlacementGroupFactory([config["resources"]])

    def setup(self, config: dict[str, Any], problem: list[Any], checkpoints: Checkpoints) -> None:
        self._objective = Objective(ray.get(problem[0]))
        self._objective.checkpoints = checkpoints
        self.reset_config(config)

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        self._threads = int(new_config["resources"]["CPU"])
        self._reports = self._objective.run(new_config["number"], Recipe(**new_config["recipe"]))
        return True

    def step(self) -> dict[str, Any]:
        with using_threads(self._threads):
            trial = replace(next(self._reports), engine="ray")
        return {
            "trial": pickle.dumps(trial),  # Opaque, since Tune flattens and copies results.
            "loss": float("inf") if trial.loss is None else trial.loss,
            "rung": round(trial.progress * ASHA_STEPS),
            "done": trial.state != "running",
        }


class Proposals(Searcher):
    """Hands Tune the proposals of our Optuna search, and reports each trial when it ends.

    Only as many are under way as the nodes of the moment can run, and `spare` more, by which an
    autoscaler sees that there is work waiting.
    """

    def __init__(
        self,
        search: Search,
        resources: Mapping[str, dict[str, float]],
        spare: int,
        report: Callable[[Trial], None],
    ) -> None:
        super().__init__(metric="loss", mode="min")
        self._search, self._resources, self._spare, self._report = search, resources, spare, report
        self._running: dict[str, tuple[int, Recipe]] = {}
        self._room, self._counted = 0, float("-inf")

    def _has_room(self) -> bool:
        if time.monotonic() - self._counted > _SECONDS_BETWEEN_COUNTS:
            nodes = [node["Resources"] for node in working_nodes()]
            most = max(slots(wanted, nodes) for wanted in self._resources.values())
            self._room = min(self._search.parallel, max(1, most + self._spare))
            self._counted = time.monotonic()
        return len(self._running) < self._room

    def suggest(self, trial_id: str) -> dict[str, Any] | str | None:
        if not (self._has_room() and (proposal := self._search.ask())):
            return Searcher.FINISHED if self._search.all_proposed else None
        self._running[trial_id] = number, recipe = proposal
        resources = self._resources[recipe.model]
        return {"number": number, "recipe": dict(vars(recipe)), "resources": resources}

    def on_trial_complete(
        self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False
    ) -> None:
        if result and not error:
            recipe = self._running.pop(trial_id)[1]
            self._report(self._search.tell(replace(pickle.loads(result["trial"]), recipe=recipe)))

    def fail(self, trial_id: str, reason: str) -> None:
        number, recipe = self._running.pop(trial_id)
        failed = Trial(number, recipe, "failed", started=time.time(), error=reason, engine="ray")
        self._report(self._search.tell(failed))

    def __getstate__(self) -> dict[str, Any]:
        """Tune snapshots its searcher, but the results live with whoever gets the reports."""
        return {}

    def save(self, checkpoint_path: str) -> None:
        """Nothing, for the same reason."""


class Watch(tune.Callback):
    """Says why a trial failed, and ends a search for which there has long been no room."""

    def __init__(self, proposals: Proposals, wait: float) -> None:
        self._proposals, self._wait = proposals, wait
        self._last_busy = time.monotonic()

    def on_trial_error(self, iteration: int, trials: list[Any], trial: Any, **info: Any) -> None:
        error = trial.get_pickled_error()
        if cause := getattr(error, "cause", None):
            reason = f"{type(cause).__name__}: {cause}"
        else:
            reason = f"its worker died {_ATTEMPTS} times, most likely for lack of memory"
        self._proposals.fail(trial.trial_id, reason)

    def on_step_end(self, iteration: int, trials: list[Any], **info: Any) -> None:
        if any(trial.status == trial.RUNNING for trial in reversed(trials)):
            self._last_busy = time.monotonic()
        elif trials and time.monotonic() - self._last_busy > self._wait:
            waiting = next((each for each in trials if each.status == each.PENDING), trials[-1])
            raise BackendError(
                f"For {self._wait:g} s (search.wait), no node has had "
                f"{in_words(waiting.config['resources'])} free for a trial."
            )

    def __getstate__(self) -> dict[str, Any]:
        return {}


def run_on_tune(
    problem: ray.ObjectRef,
    scratch: str,
    report: Callable[[Trial], None],
    search: Search,
    checkpoints: Checkpoints | None,
    demands: Mapping[str, Demand],
    wait: float,
    may_grow: bool,
) -> None:
    os.environ.update(_TUNE_SETTINGS, TUNE_MAX_PENDING_TRIALS_PG=str(search.parallel))
    keep_workers()
    # A timed search queues nothing, which would start after its time.
    spare = int(may_grow and not search.seconds)
    proposals = Proposals(search, allot(demands, search.parallel), spare, report)
    # In a list, the reference is passed on as it is and not stored a second time.
    trainable = tune.with_parameters(TrialRunner, problem=[problem], checkpoints=checkpoints)
    tune.Tuner(
        trainable,
        tune_config=tune.TuneConfig(
            search_alg=proposals,
            scheduler=ASHAScheduler(
                "rung", "loss", "min", ASHA_STEPS, grace_period=1, reduction_factor=ASHA_REDUCTION
            ),
            num_samples=-1,
            reuse_actors=True,
        ),
        run_config=tune.RunConfig(
            storage_path=scratch,
            verbose=0,
            stop=lambda trial_id, result: search.out_of_time,
            callbacks=[Watch(proposals, wait)],
            failure_config=tune.FailureConfig(max_failures=_ATTEMPTS - 1),
            checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
        ),
    ).fit()
