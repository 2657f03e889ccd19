"""Variables meant for the user's own MLflow, Ray and DVC must not redirect ours."""

import os
import shutil
import subprocess
import sys

import pytest
import requests
from lab import SOUND, listening, passphrase
from support import mixtures

import spectrail
from spectrail.backends.environment import build_isolated_environment, get_cluster_variables
from spectrail.backends.offline import OFFLINE


def test_only_tuning_variables_are_inherited(monkeypatch):
    from mlflow import environment_variables

    declared = {str(getattr(value, "name", "")) for value in vars(environment_variables).values()}
    names = {name for name in declared if "MLFLOW_" in name}
    names |= {"RAY_ADDRESS", "RAY_REDIS_ADDRESS", "RAY_AUTH_TOKEN", "RAY_memory_usage_threshold"}
    for name in names:
        monkeypatch.setenv(name, "set by the user")
    environment = build_isolated_environment()
    assert {name for name in names if environment.get(name) == "set by the user"} == {
        "MLFLOW_ARTIFACT_UPLOAD_DOWNLOAD_TIMEOUT",
        "MLFLOW_BOTO_CLIENT_ADDRESSING_STYLE",
        "MLFLOW_HTTP_REQUEST_TIMEOUT",
        "MLFLOW_S3_UPLOAD_EXTRA_ARGS",
        "MLFLOW_SQLALCHEMYSTORE_MAX_OVERFLOW",
        "MLFLOW_SQLALCHEMYSTORE_POOL_RECYCLE",
        "MLFLOW_SQLALCHEMYSTORE_POOL_SIZE",
        "RAY_memory_usage_threshold",
    }
    assert environment.items() >= OFFLINE.items()
    assert get_cluster_variables().keys() & names == {"RAY_AUTH_TOKEN"}


@pytest.mark.slow
def test_other_mlflow_store_is_untouched(lab, tmp_path, monkeypatch):
    import mlflow

    other_path = shutil.copy(lab.root / "mlflow.db", tmp_path / "other.db")
    other_uri = f"sqlite:///{other_path}"
    other = mlflow.MlflowClient(other_uri, other_uri)
    other.create_registered_model("a")
    other.create_model_version("a", str(tmp_path))
    other.set_registered_model_alias("a", "champion", "1")
    content = other_path.read_bytes()
    with monkeypatch.context() as patch:
        for name in ("REGISTRY", "TRACKING", "READ_REPLICA_BACKEND_STORE", "WORKSPACE_STORE"):
            patch.setenv(f"MLFLOW_{name}_URI", other_uri)
        patch.setenv("_MLFLOW_SERVER_READ_REPLICA_BACKEND_STORE", other_uri)
        patch.setenv("MLFLOW_ENABLE_WORKSPACES", "true")
        patch.setenv("MLFLOW_WORKSPACE", "elsewhere")
        run = spectrail.train(mixtures(), trials=2, **SOUND)
        lab.promote()
        with listening("server") as url:
            account = (b"author", passphrase("author").encode())
            response = requests.get(
                f"{url}/api/2.0/mlflow/runs/get?run_id={run.run_id}", auth=account
            )
    assert response.json()["run"]["info"]["status"] == "FINISHED"
    assert other_path.read_bytes() == content
    own = mlflow.MlflowClient(run.tracking_uri, run.tracking_uri)
    assert own.get_model_version_by_alias("a", "champion").run_id == lab.runs["good"]


USER_PROGRAM = """
import os, sys
import spectrail

def select_variables():
    return {k: v for k, v in os.environ.items() if k.strip("_")[:4] in ("MLFL", "RAY_", "DVC_")}

before = select_variables()
spectrail.train("example:tecator", target="fat", models="pls", trials=2, progress=False)
spectrail.backup("lab.zip")
spectrail.restore("lab.zip", workspace="restored")
assert select_variables() == before, select_variables()
assert not {"mlflow", "ray"} & sys.modules.keys()
"""


@pytest.mark.slow
def test_user_process_environment_is_unchanged(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name not in OFFLINE}
    subprocess.run([sys.executable, "-c", USER_PROGRAM], env=environment, cwd=tmp_path, check=True)


@pytest.mark.slow
def test_embedded_ray_ignores_cluster_variables(tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_USE_TLS", "1")
    monkeypatch.setenv("RAY_OVERRIDE_RESOURCES", '{"CPU": 0}')
    monkeypatch.setenv("RAY_object_spilling_directory", str(tmp_path / "spill"))
    run = spectrail.train(mixtures(), trials=2, engine="ray", **SOUND)
    assert {trial["engine"] for trial in run.record["targets"][0]["trials"]} == {"ray"}
    assert not (tmp_path / "spill").exists()
