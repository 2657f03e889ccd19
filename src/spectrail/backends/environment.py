"""The environment of the processes that import MLflow or Ray.

Both read hundreds of variables, and many select another store, cluster, account or directory.
So these are allowlists: a variable that a later release adds is not inherited either.
"""

import os
import re
from collections.abc import Mapping

from spectrail.backends.offline import OFFLINE

_LIBRARY_VARIABLE = re.compile(r"_?(MLFLOW|RAY|TUNE|DVC)_.*", re.IGNORECASE)
#: Timeouts, pool sizes, memory limits and S3 request options. None selects a destination.
_TUNING_VARIABLE = re.compile(
    r"MLFLOW_(HTTP_REQUEST_TIMEOUT|ARTIFACT_UPLOAD_DOWNLOAD_TIMEOUT|BOTO_CLIENT_ADDRESSING_STYLE"
    r"|S3_UPLOAD_EXTRA_ARGS|SQLALCHEMYSTORE_(POOL_SIZE|POOL_RECYCLE|MAX_OVERFLOW))"
    r"|RAY_(memory_\w+|health_check_\w+|\w+_timeout_(ms|s|seconds)|DEFAULT_OBJECT_STORE_\w+"
    r"|OBJECT_STORE_ALLOW_SLOW_STORAGE|USE_MULTIPROCESSING_CPU_COUNT)",
    re.IGNORECASE,
)
#: `--address auto` finds the local node through RAY_TMPDIR, and Ray's job server passes
#: RAY_JOB_CONFIG_JSON_ENV_VAR to a job's driver.
_CLUSTER_VARIABLE = re.compile(r"RAY_(AUTH_\w+|USE_TLS|TLS_\w+|TMPDIR|JOB_CONFIG_JSON_ENV_VAR)")
_LAUNCHER_VARIABLE = re.compile(r"MLFLOW_.*")


def build_isolated_environment() -> dict[str, str]:
    """Return this process's variables without those that could redirect MLflow or Ray."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not _LIBRARY_VARIABLE.fullmatch(name) or _TUNING_VARIABLE.fullmatch(name)
    }
    return inherited | OFFLINE


def isolate_current_process() -> None:
    """Apply `build_isolated_environment` in place. Never call it in a user's Python process."""
    environment = build_isolated_environment()
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update(environment)


def get_cluster_variables() -> dict[str, str]:
    """Return the token and TLS settings for a Ray cluster that the user named."""
    return _select_variables(_CLUSTER_VARIABLE)


def get_launcher_variables() -> Mapping[str, str] | None:
    """Return the caller's MLflow settings under `mlflow run`, and None otherwise."""
    if os.environ.get("MLFLOW_RUN_ID") and os.environ.get("MLFLOW_TRACKING_URI"):
        return _select_variables(_LAUNCHER_VARIABLE) | OFFLINE
    return None


def _select_variables(pattern: re.Pattern[str]) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if pattern.fullmatch(name)}
