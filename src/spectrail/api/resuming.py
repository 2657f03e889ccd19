"""Going on with an unfinished run, here or elsewhere, or giving it up."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from spectrail.api import jobs
from spectrail.api.continuing import (
    Helpers,
    carry_on,
    check_engine,
    clear_away,
    helpers_for,
    leave_storage,
    storage_at,
)
from spectrail.api.jobs import Sent
from spectrail.api.provenance import software_versions
from spectrail.backends.child import ChildError
from spectrail.backends.tracking import Tracker
from spectrail.errors import InputError
from spectrail.workspace import Workspace
from spectrail.workspace.layout import Location
from spectrail.workspace.runs import Run, find_run
from spectrail.workspace.unfinished import Unfinished, find_unfinished


def resume(
    run: str = "last",
    *,
    workspace: Location = None,
    progress: bool = True,
    address: str | None = None,
    storage: str | Path | None = None,
    engine: str | None = None,
    wait: bool = True,
) -> Run | Sent:
    """Finish an interrupted run, or collect one that was sent as a job. A finished one is as is.

    It goes on where it ran, unless another `address` or an `engine` on this machine is given.
    """
    place = Workspace.at(workspace)
    if not (unfinished := find_unfinished(place, run)):
        finished = find_run(place, run)
        if progress:
            print(f"Nothing to resume: the run {finished.run_id[:8]} has ended.", file=sys.stderr)
        return finished
    check_engine(engine, address)
    with ExitStack() as stack:
        with unfinished.claimed():
            if unfinished.plan.get("job"):
                jobs.collect(unfinished, place)
            if unfinished.is_saved(place):
                # Only the log is left, which needs neither the cluster nor the code that trained.
                unfinished.update(address=None, job=None)
                helpers = stack.enter_context(helpers_for(place, None))
            else:
                _require_same_code(unfinished.plan["versions"])
                address = address or (None if engine else unfinished.plan["address"])
                stated = unfinished.plan["storage"] if address or not engine else None
                shared = storage_at(storage or stated, address)
                helpers = stack.enter_context(helpers_for(place, address))
                _move(unfinished, helpers, address, shared.url if shared else None, engine)
        return carry_on(unfinished, helpers, progress, wait)


def _require_same_code(then: dict[str, str]) -> None:
    if then["source"] != (now := software_versions())["source"]:
        raise InputError(
            f"That run began under Spectrail {then['spectrail']} ({then['source']}), and this is "
            f"{now['spectrail']} ({now['source']}). Resume it under the former, or train anew."
        )


def _move(
    unfinished: Unfinished,
    helpers: Helpers,
    address: str | None,
    storage: str | None,
    engine: str | None,
) -> None:
    """Only once the new place has answered, so that a slip of the pen stops no job."""
    plan = unfinished.plan
    if (address, storage) != (plan["address"], plan["storage"]):
        if helpers.cluster.address:
            helpers.cluster.check([], None)
        if plan.get("job"):
            jobs.recall(unfinished, helpers.place)
    if storage != plan["storage"]:
        leave_storage(unfinished)
    for leg in plan["legs"] if engine else ():
        leg["study"].setdefault("search", {})["engine"] = engine
    unfinished.update(address=address, storage=storage, legs=plan["legs"])


def discard(run: str, *, workspace: Location = None) -> dict[str, Any]:
    """Give an unfinished run up: its job is stopped, and its trials are forgotten."""
    place = Workspace.at(workspace)
    if not (unfinished := find_unfinished(place, run)):
        raise InputError(f'There is no unfinished run "{run}" in {place.root}.')
    with unfinished.claimed(), Tracker(place) as tracker:
        summary, plan = unfinished.summary(), unfinished.plan
        if plan.get("job"):
            jobs.stop(unfinished)
        try:
            for run_id in unfinished.names[:-1]:
                tracker.abandon(run_id)
        except ChildError as error:
            print(f"MLflow was not told: {str(error).splitlines()[-1]}", file=sys.stderr)
    clear_away(unfinished)
    return summary
