"""Moved and copied workspaces."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from lab import SOUND, Lab

import spectrail
from spectrail.backends.mlflow_relocation import relocate_moved_store


def read_files(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def execute_sql(root, statement, *parameters):
    with closing(sqlite3.connect(root / "mlflow.db")) as connection, connection:
        return connection.execute(statement, parameters).fetchall()


@pytest.mark.slow
def test_copy_verifies_and_trains_without_writing_to_the_original(lab, tmp_path):
    import mlflow

    lab.promote()
    original_files = read_files(lab.root)
    copy = Lab(shutil.copytree(lab.root, tmp_path / "copy é 100%"), lab.runs)
    result = copy.author.verify()
    assert (result["problems"], result["repaired"]) == ([], [])
    run = spectrail.train("spectra@1", workspace=copy.root, trials=2, **SOUND)
    assert read_files(lab.root) == original_files

    shutil.rmtree(lab.root)
    client = mlflow.MlflowClient(run.tracking_uri, run.tracking_uri)
    for run_id in (run.run_id, lab.runs["good"]):
        assert "report.html" in [entry.path for entry in client.list_artifacts(run_id)]
    source = Path.from_uri(client.get_model_version_by_alias("a", "champion").source)
    assert source.is_relative_to(copy.root)


def test_run_names_the_store_of_its_current_workspace(lab):
    from spectrail.workspace.runs import Run

    run = Run(lab.root / "runs" / lab.runs["good"])
    assert run.tracking_uri == f"sqlite:///{lab.root}/mlflow.db"


def test_relocation_recovers_stray_artifacts_and_keeps_foreign_locations(lab):
    foreign = "file:///data/mlartifacts/7"
    insert = "INSERT INTO experiments (experiment_id, name, artifact_location) VALUES (7, 'own', ?)"
    execute_sql(lab.root, insert, foreign)
    artifacts = lab.root / "mlartifacts"
    shutil.rmtree(artifacts / lab.runs["good"])  # It now exists under the old root only.
    relocate_moved_store(lab.root / "mlflow.db", artifacts.as_uri())
    assert (artifacts / lab.runs["good"] / "artifacts" / "report.html").is_file()
    rows = execute_sql(
        lab.root,
        "SELECT artifact_uri FROM runs UNION SELECT artifact_location FROM logged_models "
        "UNION SELECT artifact_location FROM experiments",
    )
    assert [uri for (uri,) in rows if not uri.startswith(artifacts.as_uri())] == [foreign]
