"""Backing a workspace up, and the checks that a restore repeats."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from spectrail.api.server_store import check_stores, refill
from spectrail.backends.database import copy_sqlite_file, stated_url
from spectrail.backends.dvc_store import DatasetStore
from spectrail.backends.mlflow_copy import SchemaProcess
from spectrail.errors import InputError, IntegrityError
from spectrail.files import read_json, write_json
from spectrail.registry.audit import problems_of
from spectrail.registry.books import Books
from spectrail.registry.frozen import check_frozen
from spectrail.registry.state import State
from spectrail.spectra.bundle import MODEL_FORMAT
from spectrail.storage import Storage
from spectrail.workspace import Workspace
from spectrail.workspace.backup_file import BackupWriter, writing_backup
from spectrail.workspace.layout import Location
from spectrail.workspace.runs import MODEL, RECORD

Result = dict[str, Any]


def backup(out: str | Path, *, workspace: Location = None) -> Result:
    """Write all that a workspace or a server's stores hold to a new file, while they are in use.

    Each part is taken before those that it refers to, which never change once written: MLflow's
    store, the ledger, studies, runs, datasets. So whatever the backup mentions, it holds.
    """
    place, out = folder_workspace(workspace), Path(out).expanduser().resolve()
    if out.exists():
        raise InputError(f"{out} already exists. Name a new file.")
    books = Books(place)
    if not (
        books.state().entries or place.bucket or place.runs.exists() or place.datasets.exists()
    ):
        raise InputError(f"{place.root} holds nothing to back up. See --workspace.")
    with writing_backup(out) as writer, scratch_in(out.parent) as scratch:
        copy = Workspace(Path(scratch))
        state = _snapshot_databases(books, copy)
        for unfinished in folders_in(place.root / "unfinished"):
            with suppress(FileNotFoundError):  # It has ended meanwhile, and is among the runs.
                writer.add_path(unfinished, place.root)
        lost = refill(place)
        require_sound(state, books, place.address)
        for part in (copy.database, copy.registry, copy.root / "served"):
            writer.add_path(part, copy.root)
        for version in {version.digest for version in state.versions}:
            writer.add_path(books.folder(version), place.root)
        runs, models = folders_in(place.runs), folders_in(place.models)
        versions = (store := DatasetStore(place)).catalogue.versions()
        damaged = lost + damaged_parts(place, runs, models)
        datasets = [
            store.catalogue.folder(version).with_suffix(suffix)
            for version in versions
            for suffix in ("", ".json")
        ]
        for part in (*runs, *models, *datasets, place.datasets / ".dvc" / "config", place.splits):
            writer.add_path(part, place.root)
        _add_artifacts(writer, place)
    return summary(out, place, state, runs, versions, damaged)


def folder_workspace(workspace: Location) -> Workspace:
    if (place := Workspace.at(workspace)).server:
        raise InputError(
            f"{place.server} does not hand out or take in people's keys. Run this on the server's "
            "machine, with its folder as --workspace and its variables set."
        )
    return place


def scratch_in(parent: Path) -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix=".draft-", dir=parent, ignore_cleanup_errors=True)


def folders_in(parent: Path) -> list[Path]:
    return sorted(filter(Path.is_dir, parent.glob("[!.]*")))


def summary(
    file: Path, place: Workspace, state: State, runs: list, versions: list, damaged: list[str]
) -> Result:
    return {
        "backup": str(file),
        "workspace": place.address,
        "bytes": file.stat().st_size,
        "entries": len(state.entries),
        "checkpoint": state.checkpoint,
        "people": len(state.people),
        "versions": len(state.versions),
        "runs": len(runs),
        "datasets": len(versions),
        "damaged": damaged,
    }


def _snapshot_databases(books: Books, copy: Workspace) -> State:
    place = books.workspace
    if place.bucket and place.database_url:
        check_stores(books, writing=False)
        with SchemaProcess() as schema:
            schema.write_snapshot(stated_url(place.database_url), copy.database)
    for path in (place.database, *place.root.glob("served/*.db")):
        if path.exists():
            copy_sqlite_file(path, copy.root / path.relative_to(place.root))
    copied = Books(copy)
    if books.entries(newest_only=True):
        with copied.ledger.transaction() as connection:
            books.ledger.copy_into(connection)
        write_json(copy.checkpoint, copied.state().checkpoint)
    return copied.state()


def require_sound(state: State, books: Books, where: str) -> None:
    problems = problems_of(
        state, state.versions, lambda v: check_frozen(books.folder(v.digest), v), None
    )
    problems += [
        f"The key of {person.name} is missing."
        for person in state.people.values()
        if person.key and not books.ledger.locked_key(person.key)
    ]
    if problems:
        raise IntegrityError("\n".join([f"{where} does not verify.", *problems]))


def damaged_parts(place: Workspace, runs: list[Path], models: list[Path]) -> list[str]:
    """Nothing that is signed needs these, so they are named and copied as they are."""

    def check_run(folder: Path) -> None:
        MODEL_FORMAT.read(folder / MODEL, True, read_json(folder / RECORD)["model_digest"])

    store = DatasetStore(place)
    checks: dict[str, Callable[[], object]] = {
        **{f"runs/{run.name}": partial(check_run, run) for run in runs},
        **{f"models/{each.name}": partial(MODEL_FORMAT.read, each, True) for each in models},
        **{each.reference: partial(store.load, each) for each in store.catalogue.versions()},
    }
    damaged = []
    for name, check in checks.items():
        try:
            check()
        except IntegrityError, ValueError, KeyError, FileNotFoundError:
            damaged.append(name)
    return damaged


def _add_artifacts(writer: BackupWriter, place: Workspace) -> None:
    """Less MLflow's copies of the registered models, which are made again from the frozen ones."""
    artifacts = Storage(place.artifact_uri if place.bucket else str(place.artifacts))
    for name in artifacts.files():
        if not name.startswith(f"{place.mirrored.name}/"):
            # MLflow writes a file under another name first.
            with suppress(FileNotFoundError), (artifacts / name).reading() as file:
                writer.add(f"{place.artifacts.name}/{name}", file)
