"""Finding runs, datasets and versions, here or on a server, and sharing what is finished."""

import re
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spectrail.errors import BackendError, InputError, IntegrityError, RefusedError, count
from spectrail.files import write_text
from spectrail.workspace import Workspace
from spectrail.workspace.catalogue import Catalogue, Version, pick_versions
from spectrail.workspace.layout import Location
from spectrail.workspace.runs import RECORD, Run, find_run, list_runs

if TYPE_CHECKING:
    from spectrail.backends.server_client import ServerClient
    from spectrail.registry import state
    from spectrail.spectra import Spectra

_REGISTERED = re.compile(r"[\w.-]+(/\d{1,9}|@\w+)")


def _client(place: Workspace) -> ServerClient:
    from spectrail.backends.server_client import ServerClient

    return ServerClient(place)


def all_runs(place: Workspace) -> list[dict[str, Any]]:
    send_waiting_runs(place)
    if place.server:
        return list(_client(place).get("runs")["runs"])
    return [run.as_dict() for run in list_runs(place)]


def registered(model: object, workspace: Location) -> state.Version | None:
    """The version that `NAME/VERSION` or `NAME@champion` means. A model's folder means itself."""
    if (
        not (isinstance(model, str) and _REGISTERED.fullmatch(model))
        or Path(model, "model.json").exists()
    ):
        return None
    from spectrail.registry.books import Books

    return Books(Workspace.at(workspace)).state().find(model)


def locate_run(place: Workspace, reference: str | Path | Run) -> Run:
    """On a server, `last` is the last run that this machine made or fetched.

    A registered version stands for the frozen copy of its run, which has no model in it.
    """
    if version := registered(reference, place):
        from spectrail.registry.books import Books
        from spectrail.registry.frozen import RUN

        return Run(Books(place).frozen(version) / RUN)
    try:
        return find_run(place, reference)
    except InputError:
        if not (place.server and str(reference).isalnum()):
            raise
    run_id = _client(place).get(f"runs/{reference}/id")["run_id"]
    _client(place).download(f"runs/{run_id}", place.runs / Path(run_id).name)
    write_text(_receipt(place, Path(run_id).name), "")
    return find_run(place, run_id)


def share_folder(place: Workspace, folder: Path, kind: str) -> None:
    """One of the `runs`, or of the `models` that were made from others."""
    if kind == "runs":
        _receipt(place, folder.name).unlink(missing_ok=True)
        send_waiting_runs(place)
    else:
        _send(place, folder, kind)


def send_waiting_runs(place: Workspace) -> None:
    """Every run here that the server or the bucket has not yet acknowledged.

    One that cannot be sent is safe where it is, so that is no error, and it waits for next time.
    """
    if not (place.server or place.bucket):
        return
    names = (path.parent.name for path in place.runs.glob(f"[!.]*/{RECORD}"))
    waiting = [name for name in names if not _receipt(place, name).exists()]
    for name in waiting:
        try:
            _send(place, place.runs / name, "runs")
            write_text(_receipt(place, name), "")
        except (InputError, IntegrityError) as error:
            print(f"The run {name[:8]} is kept in {place.runs} alone. {error}", file=sys.stderr)
        except (BackendError, RefusedError) as error:
            left = sum(not _receipt(place, each).exists() for each in waiting)
            print(
                f"{error} {count(left, 'run')} in {place.runs} will be sent by the next "
                "spectrail runs, train or registry submit.",
                file=sys.stderr,
            )
            return


def _receipt(place: Workspace, run_id: str) -> Path:
    return place.root / "sent" / run_id


def _server_has_run(place: Workspace, run_id: str) -> bool:
    try:
        return bool(_client(place).get(f"runs/{run_id}/id")["run_id"] == run_id)
    except InputError:
        return False


def _send(place: Workspace, folder: Path, kind: str) -> None:
    if place.server:
        if not (kind == "runs" and _server_has_run(place, folder.name)):
            _client(place).upload(f"{kind}/{folder.name}", folder)
    elif place.bucket:
        from spectrail.backends.bucket import Bucket

        Bucket(place).keep(folder)


def all_versions(place: Workspace) -> list[Version]:
    if not place.server:
        return Catalogue(place).versions()
    records = _client(place).get("datasets")["datasets"]
    return [Version.from_record(record, place.server) for record in records]


def store_dataset(
    place: Workspace, spectra: Spectra, name: str, note: str = ""
) -> tuple[Version, bool]:
    """The version, and whether it is new. On a server, its number is the server's."""
    from spectrail.api.server_store import keep_dataset

    version, new = keep_dataset(place, spectra, name, note)
    if not place.server:
        return version, new
    if known := [v for v in all_versions(place) if v.reference == version.reference]:
        return known[0], False
    folder, details = Catalogue(place).folder(version), {"note": note, "source": version.sources}
    record = _client(place).upload(f"datasets/{version.name}", folder, **details)
    return Version.from_record(record, place.server), True


def locate_version(place: Workspace, reference: str) -> Version:
    """A version in the local catalogue, fetched first if need be."""
    wanted = pick_versions(all_versions(place), [reference], place.address)[-1]
    if place.server and wanted.reference not in {v.reference for v in Catalogue(place).versions()}:
        from spectrail.backends.dvc_store import DatasetStore
        from spectrail.spectra.store import load_spectra, stored_hash

        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            _client(place).download(f"datasets/{wanted.hash}", folder := Path(scratch) / "dataset")
            if stored_hash(folder) != wanted.hash:
                raise IntegrityError(f"{place.server} sent other data than {wanted.reference}.")
            DatasetStore(place).add(load_spectra(folder), wanted.name, wanted.note)
    return wanted
