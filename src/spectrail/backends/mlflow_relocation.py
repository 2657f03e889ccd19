"""Rewriting the absolute artifact URIs in the MLflow store of a moved or restored workspace."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import sqlalchemy as sql

from spectrail.backends.database import engine_for, failing_as, file_url
from spectrail.files import staged

_RUN_COLUMNS = (("runs", "artifact_uri"), ("logged_models", "artifact_location"))
_URI_COLUMNS = (
    *_RUN_COLUMNS,
    ("experiments", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
    ("trace_tags", "value"),
)
#: The location of an experiment: the artifact root, with the experiment's id if MLflow chose it.
_EXPERIMENT_LOCATION = re.compile(r"(.*/mlartifacts)(/\d+)?")
_HAS_SPECTRAIL_RUN = sql.text(
    "SELECT 1 FROM runs JOIN tags USING (run_uuid) "
    "WHERE experiment_id = :id AND tags.key LIKE 'spectrail.%' UNION ALL "
    "SELECT 1 FROM logged_model_tags WHERE experiment_id = :id AND tag_key LIKE 'spectrail.%' "
    "LIMIT 1"
)
_IS_UNDER_OLD_ROOT = "substr({column} || '/', 1, length(:old) + 1) = :old || '/'"


def relocate_moved_store(path: Path, artifact_root: str) -> None:
    """Point a store at `artifact_root`. The old root, if it still exists, is only read."""
    with failing_as("Relocating MLflow's artifacts"), engine_for(file_url(path)).begin() as store:
        old_roots = _find_old_roots(store, artifact_root)
        for old_root in old_roots:
            _copy_missing_artifacts(store, old_root, artifact_root)
        _rewrite_uris(store, old_roots, artifact_root)


def relocate_restored_store(path: Path, artifact_root: str) -> None:
    """Point a backup's store at `artifact_root`, and mark the runs in progress as killed."""
    with failing_as("Relocating MLflow's artifacts"), engine_for(file_url(path)).begin() as store:
        _rewrite_uris(store, _find_old_roots(store, artifact_root), artifact_root)
        store.exec_driver_sql(
            "UPDATE experiments SET artifact_location = ? WHERE experiment_id = 0",
            (f"{artifact_root}/0",),
        )
        store.exec_driver_sql("UPDATE runs SET status = 'KILLED' WHERE status = 'RUNNING'")


def _find_old_roots(store: sql.Connection, artifact_root: str) -> set[str]:
    """A location that the user chose for an experiment of their own is not a root of ours."""
    experiments = store.exec_driver_sql("SELECT experiment_id, artifact_location FROM experiments")
    return {
        match[1]
        for experiment_id, location in experiments.all()
        if (match := _EXPERIMENT_LOCATION.fullmatch(location or ""))
        and match[1] != artifact_root
        and (experiment_id == 0 or store.scalar(_HAS_SPECTRAIL_RUN, {"id": experiment_id}))
    }


def _rewrite_uris(store: sql.Connection, old_roots: set[str], new_root: str) -> None:
    for old_root in old_roots:
        for table, column in _URI_COLUMNS:
            statement = (
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE {_IS_UNDER_OLD_ROOT.format(column=column)}"
            )
            store.execute(sql.text(statement), {"old": old_root, "new": new_root})


def _copy_missing_artifacts(store: sql.Connection, old_root: str, new_root: str) -> None:
    """Recover the artifacts that release 0.2.0 wrote to the old root after the move."""
    if not old_root.startswith("file:"):
        return
    for uri in _list_run_uris(store, old_root):
        source = Path.from_uri(uri)
        destination = Path.from_uri(new_root + uri.removeprefix(old_root))
        if not destination.exists() and source.is_dir():
            with staged(destination) as draft:
                shutil.copytree(source, draft)


def _list_run_uris(store: sql.Connection, root: str) -> Iterator[str]:
    for table, column in _RUN_COLUMNS:
        query = f"SELECT {column} FROM {table} WHERE {_IS_UNDER_OLD_ROOT.format(column=column)}"
        yield from store.scalars(sql.text(query), {"old": root}).all()
