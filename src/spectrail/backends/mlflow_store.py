"""A workspace's MLflow store: embedded, in its database, or on its server."""

import os
import sys
from functools import partial

import sqlalchemy as sql
from mlflow import MlflowClient

from spectrail.backends.bucket import Bucket
from spectrail.backends.database import file_url, stated_url
from spectrail.backends.mlflow_relocation import relocate_moved_store
from spectrail.backends.tracking import tracking_uri
from spectrail.storage import Storage
from spectrail.workspace import Workspace


def store_uri(workspace: Workspace) -> str:
    """It may hold a password, so it goes to MLflow alone."""
    if workspace.bucket and workspace.database_url:
        return workspace.database_url
    return tracking_uri(workspace)


def open_store(workspace: Workspace) -> MlflowClient:
    """Return a client for the store, after creating, migrating or relocating it as needed."""
    if workspace.server:
        who, passphrase = workspace.credentials()
        os.environ |= {"MLFLOW_TRACKING_USERNAME": who, "MLFLOW_TRACKING_PASSWORD": passphrase}
        return MlflowClient(workspace.server, workspace.server)
    from spectrail.backends.mlflow_schema import create_file, upgrade_store

    # Otherwise the default experiment's files would go under the working directory.
    os.environ["_MLFLOW_SERVER_ARTIFACT_ROOT"] = workspace.artifact_uri
    uri = store_uri(workspace)
    url = stated_url(uri) if workspace.bucket else file_url(workspace.database)
    with workspace.lock("mlflow"):
        if workspace.bucket or workspace.database.exists():
            upgrade_store(url, partial(_back_up_store, workspace, url))
        else:
            create_file(workspace.database)
        if not workspace.bucket:
            relocate_moved_store(workspace.database, workspace.artifact_uri)
        return MlflowClient(uri, uri)


def _back_up_store(workspace: Workspace, url: sql.URL, revision: str) -> None:
    from spectrail.backends.mlflow_schema import write_snapshot

    path = workspace.root / "mlflow-backups" / f"{revision}.db"
    write_snapshot(url, path)
    if workspace.bucket:  # The server's directory is only a cache.
        with Bucket(workspace).at(path) as destination:
            Storage(str(path)).copy_to(destination)
    print(f"Migrating MLflow's store from revision {revision}. Backup: {path}", file=sys.stderr)
