"""The process that fills the run that `mlflow run` created in the caller's own store.

It is separate from the tracker, so that neither store receives the other's credentials.
"""

import os

from mlflow import MlflowClient

from spectrail.backends.child import connect_to_parent
from spectrail.backends.mlflow_entries import log_results
from spectrail.workspace.runs import REPORT, Run


def main() -> None:
    messages, send = connect_to_parent()
    if run_directory := next(messages, None):
        client = MlflowClient()
        run_id = os.environ["MLFLOW_RUN_ID"]
        log_results(client, run_id, Run(run_directory).record)
        client.log_artifact(run_id, str(run_directory / REPORT))
        send(True)
    os._exit(0)  # Everything is committed, and unloading MLflow takes half a second.


if __name__ == "__main__":
    main()
