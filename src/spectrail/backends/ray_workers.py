"""Tune's controller, changed so that it keeps its workers. Tune has no setting for this.

A worker takes seconds to import the models, and then holds the preprocessed folds. As it comes,
Tune kills a starting worker whenever another falls free, so that with short trials only one node
ever works. It also ends the idle ones whenever the search waits for a long trial.
"""

import importlib
from typing import Any

from ray.exceptions import RayActorError, RayTaskError
from ray.tune.execution.tune_controller import TuneController

_ANY_NUMBER = 1_000_000


class KeepingWorkers(TuneController):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        handle = self._actor_manager._actor_task_failed

        def failed(tracked_actor_task: Any, exception: Exception) -> None:
            # A large result that is lost with its node would otherwise end the whole search.
            if not isinstance(exception, RayActorError | RayTaskError):
                exception = RayActorError(error_msg=str(exception))
            handle(tracked_actor_task, exception)

        self._actor_manager._actor_task_failed = failed

    def _has_worker(self, trial: Any) -> bool:
        actor = self._trial_to_actor.get(trial)
        return bool(actor and self._actor_manager.is_actor_started(actor))

    def _maybe_reuse_cached_actor(self, trial: Any) -> bool:
        if trial not in self._resetting_trials and self._has_worker(trial):
            return False
        return bool(super()._maybe_reuse_cached_actor(trial))

    def _maybe_add_actors(self) -> None:
        super()._maybe_add_actors()
        for trial in self._pending_trials & self._staged_trials:
            self._maybe_reuse_cached_actor(trial)

    def _maybe_cache_trial_actor(self, trial: Any) -> bool:
        self._actor_cache.increase_max(trial.placement_group_factory, _ANY_NUMBER)
        try:
            return bool(super()._maybe_cache_trial_actor(trial))
        finally:
            self._actor_cache.decrease_max(trial.placement_group_factory, _ANY_NUMBER)

    def _cleanup_cached_actors(self, force_all: bool = False) -> None:
        """Idle workers give way only to a trial that needs other resources than theirs."""
        if force_all or not all(map(self._has_worker, self._pending_trials)):
            super()._cleanup_cached_actors(force_all)


def keep_workers() -> None:
    """For every search in this process."""
    vars(importlib.import_module("ray.tune.tune"))["TuneController"] = KeepingWorkers
