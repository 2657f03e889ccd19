"""MLflow's own server as an application, for `spectrail server` to guard."""

import os
import warnings
from typing import Any

from spectrail.backends.environment import isolate_current_process
from spectrail.workspace import Workspace


def mlflow_app(workspace: Workspace) -> Any:
    """One a process, since MLflow takes its settings from the environment."""
    isolate_current_process()  # MLflow reads some variables at import.
    from mlflow.server import constants

    from spectrail.backends.mlflow_store import open_store, store_uri

    open_store(workspace)
    os.environ |= {
        constants.BACKEND_STORE_URI_ENV_VAR: store_uri(workspace),
        constants.REGISTRY_STORE_URI_ENV_VAR: store_uri(workspace),
        constants.ARTIFACT_ROOT_ENV_VAR: workspace.artifact_uri,
        constants.ARTIFACTS_DESTINATION_ENV_VAR: workspace.artifact_uri,
        constants.SERVE_ARTIFACTS_ENV_VAR: "true",
        "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
        # Our door checks the account and the origin. MLflow's check knows only local host names.
        "MLFLOW_SERVER_DISABLE_SECURITY_MIDDLEWARE": "true",
    }
    with warnings.catch_warnings():  # About what MLflow imports, which no user can act on.
        warnings.filterwarnings("ignore", "starlette.middleware.wsgi is deprecated")
        from mlflow.server.fastapi_app import create_fastapi_app

    return create_fastapi_app()
