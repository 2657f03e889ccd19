"""A study as a Ray job. Its data, trials and results pass through shared storage.

The job gets no account and no key: the machine that sent it logs and shares the run afterwards.
"""

import contextlib
import json
import shlex
import sys
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from spectrail.api.legs import Leg
from spectrail.backends.child import ChildError
from spectrail.backends.ray_jobs import JobServer
from spectrail.backends.tracking import Tracker, tracking_uri
from spectrail.errors import BackendError, InputError, printable
from spectrail.storage import Storage
from spectrail.workspace import Workspace
from spectrail.workspace.catalogue import Catalogue
from spectrail.workspace.runs import RECORD
from spectrail.workspace.unfinished import Unfinished

ORDER, FAILURE, DATASETS, RUNS, TRIALS = "order.json", "failure.json", "datasets", "runs", "trials"
#: There once the job has found the cluster fit for the study.
CHECKED = "checked"
_SECONDS_BETWEEN_LOOKS, _SECONDS_TO_STOP = 1, 60


@dataclass(frozen=True)
class Sent:
    """A job that is going on. `resume(run_id)` waits for it, and collects the run."""

    run_id: str
    job: str
    address: str

    def as_dict(self) -> dict[str, Any]:
        return {**vars(self), "state": "running"}


def _home(unfinished: Unfinished) -> Storage:
    return Storage(unfinished.plan["storage"]) / unfinished.name


def see_through(
    unfinished: Unfinished,
    legs: list[Leg],
    place: Workspace,
    tracker: Tracker,
    progress: bool,
    wait: bool,
) -> Sent | None:
    """Send the job unless it is running or done. None once all its runs are in the workspace."""
    server, home = JobServer(unfinished.plan["address"]), _home(unfinished)
    job = unfinished.plan.get("job")
    running = bool(job and server.is_running(job))
    if not running and job and collect(unfinished, place):
        return None
    if not running:
        job = _submit(unfinished, legs, place, tracker, server)
    if progress:
        print(f"The job {job} is on the cluster. It goes on if you leave.", file=sys.stderr)
    # Even who will not wait for the result should hear at once what the cluster lacks.
    output = _follow(server, str(job), progress, lambda: not wait and CHECKED in home.names())
    if not wait and CHECKED in home.names():
        return Sent(unfinished.names[0], str(job), server.url)
    if collect(unfinished, place):
        return None
    with contextlib.suppress(ChildError):
        for run_id in unfinished.names[:-1]:
            tracker.abandon(run_id)
    if FAILURE in home.names():
        failure = json.loads((home / FAILURE).read())
        raise (InputError if failure["input"] else BackendError)(failure["message"])
    raise BackendError("\n".join([f"The job {job} ended early.", *output.splitlines()[-4:]]))


def _submit(
    unfinished: Unfinished, legs: list[Leg], place: Workspace, tracker: Tracker, server: JobServer
) -> str:
    home, ids = _home(unfinished), []
    for number, leg in enumerate(legs):
        try:
            leg.open_log(tracker, unfinished.id_file(number))
            ids.append(tracker.schedule())
        except ChildError as error:
            raise BackendError(f"MLflow failed: {str(error).splitlines()[-1]}") from None
        if leg.version.hash not in (home / DATASETS).names():
            (home / DATASETS / leg.version.hash).put_folder(Catalogue(place).folder(leg.version))
        if (place.runs / ids[-1] / RECORD).exists() and ids[-1] not in (home / RUNS).names():
            (home / RUNS / ids[-1]).put_folder(place.runs / ids[-1])
    unfinished.trials.copy_missing_to(home / TRIALS)
    order = {**unfinished.plan, "run_ids": ids, "tracking_uri": tracking_uri(place)}
    (home / ORDER).write(json.dumps(order).encode())
    for stale in (FAILURE, CHECKED):
        (home / stale).remove()
    # Noted first: a job that was sent is never one that we know nothing of.
    unfinished.update(job=(job := f"spectrail-{ids[-1][:8]}-{uuid.uuid4().hex[:6]}"))
    server.submit(job, shlex.join(["python", "-m", "spectrail.api.job_main", home.url]))
    return job


def _follow(server: JobServer, job: str, progress: bool, enough: Callable[[], bool]) -> str:
    """The job's output, which is shown as it comes."""
    output, running = "", True
    while running and not enough():
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        running, shown = server.is_running(job), len(output)
        output = server.output(job) if progress or not running else ""
        if progress:
            print(printable(output[shown:]), end="", file=sys.stderr)
    return output


def collect(unfinished: Unfinished, place: Workspace) -> bool:
    """Fetch the runs that are done, and say whether all are."""
    store = _home(unfinished) / RUNS
    for run_id in set(store.names()) & set(unfinished.names):
        if not (place.runs / run_id).exists():
            (store / run_id).get_folder(place.runs / run_id)
    return unfinished.is_saved(place)


def stop(unfinished: Unfinished) -> None:
    """A head that cannot be reached has taken its jobs with it, or will go on for nobody."""
    server, job = JobServer(unfinished.plan["address"]), unfinished.plan["job"]
    try:
        server.stop(job)
        for _ in range(_SECONDS_TO_STOP):
            if not server.is_running(job):
                return
            time.sleep(1)
    except BackendError as error:
        print(f"The job {job} was not stopped. {error}", file=sys.stderr)


def recall(unfinished: Unfinished, place: Workspace) -> None:
    """Stop the job and fetch all that it has done, so that the run can go on elsewhere."""
    stop(unfinished)
    (_home(unfinished) / TRIALS).copy_missing_to(unfinished.trials)
    collect(unfinished, place)
    _home(unfinished).remove()
    unfinished.update(job=None)
