"""Logging a run to MLflow while it goes on, through a process of its own."""

import sys
from pathlib import Path
from typing import Any

from spectrail.backends.child import Child, ChildError
from spectrail.backends.environment import get_launcher_variables
from spectrail.backends.mlflow_revision import (
    POSTGRES_STORE_NAME,
    check_file_revision,
    check_revision,
)
from spectrail.workspace import Workspace
from spectrail.workspace.layout import format_sqlite_uri

#: MLflow's own retries would create a run twice if only the answer was lost.
_NO_RETRIES = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"}


def tracking_uri(workspace: Workspace) -> str:
    if workspace.server:
        return workspace.server
    if workspace.bucket:
        return ""  # The database's address holds a password, and is no one's way in.
    return format_sqlite_uri(workspace.database)


def _check_store_revision(workspace: Workspace) -> None:
    """Refuse a newer MLflow's store before a search begins, without waiting for the child."""
    if workspace.bucket:
        from spectrail.backends.database import engine_for, failing_as, stated_url
        from spectrail.backends.mlflow_copy import read_revision

        engine = engine_for(stated_url(str(workspace.database_url)))
        with failing_as("MLflow's database"), engine.connect() as connection:
            check_revision(read_revision(connection), POSTGRES_STORE_NAME)
    elif not workspace.server:
        check_file_revision(workspace.database)


class Tracker(Child):
    """The calls are those of `MlflowLog`. A run that is left unfinished is marked as killed."""

    def __init__(self, workspace: Workspace) -> None:
        _check_store_revision(workspace)
        super().__init__("spectrail.backends.mlflow_log", {"OMP_NUM_THREADS": "1", **_NO_RETRIES})
        self.send(workspace)

    def _ask(self, *request: Any) -> Any:
        self.send(request)
        while (answer := self.receive()) is None:
            print("A request to the tracking server failed. Retrying.", file=sys.stderr)
        return answer

    def start(self, parameters: dict[str, Any], dataset: dict[str, Any], id_file: Path) -> None:
        self.send(("start", parameters, dataset, id_file))

    def log_trial(self, target: str, trial: dict[str, Any]) -> None:
        self.send(("log_trial", target, trial))

    def run_id(self) -> str:
        return str(self._ask("identify"))

    def schedule(self) -> str:
        return str(self._ask("schedule"))

    def abandon(self, run_id: str) -> None:
        self._ask("abandon", run_id)

    def log_derived(self, model: Path, digest: str, step: dict[str, Any]) -> None:
        self._ask("log_derived", model, digest, step)

    def finish(self, folder: Path) -> None:
        self._ask("finish", folder)
        if not (variables := get_launcher_variables()):
            return
        with Child("spectrail.backends.mlflow_launcher", variables) as launcher:
            launcher.send(folder)
            try:
                launcher.receive()
            except ChildError as error:
                reason = str(error).splitlines()[-1]
                print(f"The run in $MLFLOW_RUN_ID was not updated: {reason}", file=sys.stderr)
