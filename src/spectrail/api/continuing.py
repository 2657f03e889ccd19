"""Taking a study that has begun to its end, for the first time or after an interruption."""

import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from spectrail.api import jobs
from spectrail.api.jobs import Sent
from spectrail.api.legs import Leg, Material, Site, run_leg
from spectrail.api.provenance import software_versions
from spectrail.api.team import share_folder
from spectrail.backends.child import ChildError
from spectrail.backends.cluster import Cluster
from spectrail.backends.ray_jobs import JobServer, is_job_server
from spectrail.backends.tracking import Tracker, tracking_uri
from spectrail.errors import BackendError, InputError, NoWinnerError, command_line
from spectrail.storage import Storage
from spectrail.study.settings_file import validate
from spectrail.study.spec import SearchSpec
from spectrail.workspace import Workspace
from spectrail.workspace.runs import RECORD, Run
from spectrail.workspace.unfinished import Unfinished


class Helpers(ExitStack):
    """The processes that serve one command: Ray's driver, and the one that writes to MLflow."""

    def __init__(self, place: Workspace, cluster: Cluster) -> None:
        super().__init__()
        self.place, self.cluster = place, cluster
        self._tracker: Tracker | None = None

    @property
    def tracker_failed(self) -> bool:
        return bool(self._tracker and self._tracker.has_ended)

    def tracker(self) -> Tracker:
        """One that has failed gets a successor."""
        if not self._tracker or self._tracker.has_ended:
            self._tracker = self.enter_context(Tracker(self.place.create()))
        return self._tracker


@contextmanager
def helpers_for(place: Workspace, address: str | None) -> Iterator[Helpers]:
    if is_job_server(address):
        JobServer(str(address)).check()
    direct = None if is_job_server(address) else address
    with Cluster(direct, software_versions) as cluster, Helpers(place, cluster) as helpers:
        yield helpers


def storage_at(storage: str | Path | None, address: str | None) -> Storage | None:
    """The storage that was named, once it has been written to."""
    storage = storage or (address and os.environ.get("SPECTRAIL_STORAGE"))
    if not storage:
        if is_job_server(address):
            raise InputError(
                "A job gets its data and leaves its results in a folder or S3 prefix that this "
                "machine and the cluster share. Name it with --storage or $SPECTRAIL_STORAGE."
            )
        return None
    shared = Storage.at(storage)
    try:
        (probe := shared / uuid.uuid4().hex).write(b"")
    except OSError as error:
        raise InputError(f"The storage {shared.url} cannot be written to: {error}") from None
    probe.remove()
    return shared


def check_engine(engine: str | None, address: str | None) -> None:
    if engine:
        validate(SearchSpec, {"engine": engine}, "--engine")
    if address and engine == "local":
        raise InputError("Give either --engine local or the --address of a cluster.")


def carry_on(
    unfinished: Unfinished,
    helpers: Helpers,
    progress: bool,
    wait: bool,
    at_hand: Material | None = None,
) -> Run | Sent:
    """`at_hand` is the material of a study that has one leg, and has just begun."""
    place, runs, logged = helpers.place, list[Run](), True
    legs = [Leg.from_dict(leg) for leg in unfinished.plan["legs"]]
    with unfinished.claimed(), _resumable(unfinished, place):
        if is_job_server(unfinished.plan["address"]):
            sent = jobs.see_through(unfinished, legs, place, helpers.tracker(), progress, wait)
            if sent:
                return sent
        for number, leg in enumerate(legs):
            run_id = unfinished.run_id(number)
            if saved := bool(run_id and (place.runs / run_id / RECORD).exists()):
                runs.append(Run(place.runs / str(run_id)))
            else:
                runs.append(_run(number, legs, unfinished, helpers, progress, at_hand, runs))
            if runs[-1].folder.name == unfinished.run_id(number):
                logged &= _log(runs[-1], leg, unfinished.id_file(number), helpers, saved)
            share_folder(place, runs[-1].folder, "runs")
    if logged:
        clear_away(unfinished)
    return runs[-1]


@contextmanager
def _resumable(unfinished: Unfinished, place: Workspace) -> Iterator[None]:
    """Whatever ends the block early says how to go on, unless it was refused before any work."""
    try:
        yield
    except BaseException as error:
        refused = isinstance(error, InputError | BackendError)
        begun = len(unfinished.names) > 1 or unfinished.trials.names()
        if isinstance(error, NoWinnerError) or (refused and not begun):
            clear_away(unfinished)
        else:
            error.add_note(f"To go on from there: {_resuming(unfinished.names[0], place)}")
        raise


def _resuming(run_id: str, place: Workspace) -> str:
    where = ["--workspace", place.address]
    with suppress(InputError):
        where *= place.address != Workspace.at().address
    return command_line("spectrail", "train", "--resume", run_id[:8], *where)


def _run(
    number: int,
    legs: list[Leg],
    unfinished: Unfinished,
    helpers: Helpers,
    progress: bool,
    at_hand: Material | None,
    earlier: list[Run],
) -> Run:
    from spectrail.backends.dvc_store import DatasetStore

    place, leg, tracker = helpers.place, legs[number], helpers.tracker()
    stated = unfinished.plan["storage"]
    home = Storage(stated) / unfinished.name if stated else Storage(str(unfinished.folder))
    site = Site(helpers.cluster, unfinished.trials, home / "checkpoints", bool(stated), progress)
    if leg is not legs[-1]:
        site.say(f"Rival: {leg.study.name}")
    if not at_hand:
        site.say(*leg.understood)
    site.say(f"Dataset: {leg.version.reference}")
    material = at_hand or Material.of(DatasetStore(place).load(leg.version), leg.study, leg.known)
    checkpoints = site.check(leg.study, material)
    leg.open_log(tracker, unfinished.id_file(number))

    def identify() -> tuple[Path, dict[str, Any]]:
        tracking: dict[str, Any] = {"uri": tracking_uri(place)}
        try:
            return place.runs / (unfinished.run_id(number) or tracker.run_id()), tracking
        except ChildError as error:  # The model is worth more than its log entry.
            failure = f"This run is not in MLflow, which failed: {str(error).splitlines()[-1]}"
            return place.runs / uuid.uuid4().hex, {**tracking, "cautions": [failure]}

    rivals = earlier if leg is legs[-1] else []
    return run_leg(number, leg, material, site, checkpoints, rivals, tracker.log_trial, identify)


def _log(run: Run, leg: Leg, id_file: Path, helpers: Helpers, saved_earlier: bool) -> bool:
    """Whether all of it is now in MLflow."""
    failed, tracker = helpers.tracker_failed, helpers.tracker()
    if saved_earlier or failed:
        leg.open_log(tracker, id_file)
    try:
        tracker.finish(run.folder)
    except ChildError as error:
        print(
            f"The run is saved, but MLflow failed to log it: {str(error).splitlines()[-1]}\n"
            f"To log it later: {_resuming(run.folder.name, helpers.place)}",
            file=sys.stderr,
        )
        return False
    return True


def leave_storage(unfinished: Unfinished) -> None:
    if stated := unfinished.plan["storage"]:
        (Storage(stated) / unfinished.name).remove()


def clear_away(unfinished: Unfinished) -> None:
    leave_storage(unfinished)
    unfinished.remove()
