"""Restoring a backup, which is also how a workspace moves to a server."""

import shutil
from contextlib import suppress
from pathlib import Path

from spectrail.api.backups import (
    Result,
    damaged_parts,
    folder_workspace,
    folders_in,
    require_sound,
    scratch_in,
    summary,
)
from spectrail.api.interrupts import uninterrupted
from spectrail.backends import dvc_remote, mlflow_copy
from spectrail.backends.bucket import Bucket
from spectrail.backends.database import file_url, stated_url
from spectrail.backends.dvc_store import DatasetStore
from spectrail.backends.mlflow_relocation import relocate_restored_store
from spectrail.backends.mlflow_revision import check_file_revision
from spectrail.disk_space import explain_full_disk
from spectrail.errors import BackendError, InputError
from spectrail.registry.books import Books, check_checkpoint
from spectrail.registry.mirror import mirror
from spectrail.registry.state import State
from spectrail.storage import Storage
from spectrail.workspace import Workspace
from spectrail.workspace.backup_file import extract_backup
from spectrail.workspace.layout import Location


def restore(file: str | Path, *, workspace: Location = None) -> Result:
    """Verify a backup, and put it into an empty workspace, or an empty database and bucket."""
    place, file = folder_workspace(workspace), Path(file).expanduser().resolve()
    _require_empty(books := Books(place))
    with explain_full_disk(place.root), scratch_in(place.create().root) as scratch:
        extract_backup(file, Path(scratch))
        copy = Workspace(Path(scratch))
        state = (copied := Books(copy)).state()
        require_sound(state, copied, str(file))
        runs, store = folders_in(copy.runs), DatasetStore(copy)
        damaged = damaged_parts(copy, runs, folders_in(copy.models))
        versions = store.catalogue.versions()
        sound = [version for version in versions if version.reference not in damaged]
        for version in sound:  # A backup leaves DVC's cache out.
            store.repair(version)
            store.write_pointer(version)
        if copy.database.exists():
            check_file_revision(copy.database, f"The MLflow store in {file}")
            with mlflow_copy.SchemaProcess() as schema:
                schema.upgrade_store(file_url(copy.database))
                if place.bucket:
                    schema.upgrade_store(stated_url(str(place.database_url)))
            relocate_restored_store(copy.database, place.artifact_uri)
        try:
            if books.bucket:
                _fill_bucket(books.bucket, place, copy, state)
                dvc_remote.push(store, sound, place.remote, remember=False)
            with uninterrupted():
                if place.database_url:
                    _fill_database(books, copied)
                _move_in(copy, place)
        except BaseException:
            # It was empty, so all that is there is ours, and the restore can be tried again.
            with suppress(BackendError):
                if books.bucket and not books.entries(newest_only=True):
                    Storage(books.bucket.uri).remove()
            raise
    check_checkpoint(books.state(), state.checkpoint, str(file))
    mirror(books)
    return summary(file, place, state, runs, versions, damaged)


def _require_empty(books: Books) -> None:
    place, taken = books.workspace, []
    # What merely opening a workspace leaves there does not count.
    files = (path.relative_to(place.root) for path in place.root.rglob("*") if path.is_file())
    if any(path.parts[0] not in (".gitignore", ".locks") for path in files):
        taken.append(f"the folder {place.root}")
    if place.database_url:
        with books.ledger.transaction() as connection:
            if books.entries(newest_only=True) or (
                place.bucket and mlflow_copy.has_runs(connection)
            ):
                taken.append("the database in $SPECTRAIL_DATABASE")
    if place.bucket and Storage(place.bucket).files():
        taken.append(place.bucket)
    if taken:
        raise InputError(f"A restore overwrites nothing. Not empty: {', '.join(taken)}.")


def _fill_bucket(bucket: Bucket, place: Workspace, copy: Workspace, state: State) -> None:
    for parent in (copy.frozen, copy.runs, copy.models):
        for folder in folders_in(parent):
            bucket.keep(place.root / folder.relative_to(copy.root), folder)
    Storage(str(copy.artifacts)).copy_files_to(Storage(place.artifact_uri))
    shutil.rmtree(copy.artifacts, ignore_errors=True)
    bucket.write_json(place.checkpoint, state.checkpoint)


def _fill_database(books: Books, copied: Books) -> None:
    """In one transaction, after the files, so that a ledger is never there without them."""
    place, copy = books.workspace, copied.workspace
    moves_mlflow = bool(place.bucket and copy.database.exists())
    with books.ledger.transaction() as connection:
        copied.ledger.copy_into(connection)
        if moves_mlflow:
            mlflow_copy.load(copy.database, connection)
    copy.ledger.unlink()
    if moves_mlflow:
        copy.database.unlink()


def _move_in(copy: Workspace, place: Workspace) -> None:
    shutil.rmtree(copy.datasets / ".dvc" / "tmp", ignore_errors=True)  # It names the draft's paths.
    for part in sorted(copy.root.glob("[!.]*")):
        shutil.rmtree(place.root / part.name, ignore_errors=True)  # At most empty folders.
        part.rename(place.root / part.name)
