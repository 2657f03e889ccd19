"""The repository's own dvc.yaml and MLproject, on a copy, at the smallest size."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

import spectrail
from spectrail.workspace import Workspace
from spectrail.workspace.runs import find_run

pytestmark = pytest.mark.slow

STUDIES = [path.stem for path in sorted(ROOT.glob("pipelines/*.yaml"))]


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    for name in ("src", "pipelines"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / ".dvc").mkdir()
    for name in ("dvc.yaml", "MLproject", ".dvcignore", ".gitignore", ".dvc/config"):
        shutil.copy(ROOT / name, folder / name)
    (folder / "params.yaml").write_text(
        (ROOT / "params.yaml").read_text().replace(": quick", ": smoke")
    )
    (folder / ".venv").symlink_to(Path(sys.executable).parent.parent)
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)

    def run(*words):
        command = [folder / ".venv" / "bin" / words[0], *words[1:]]
        environment = {**os.environ, "DVC_SITE_CACHE_DIR": str(tmp_path / "site")}
        return subprocess.check_output(command, cwd=folder, text=True, env=environment)

    return folder, run


@pytest.mark.parametrize("study", STUDIES)
def test_a_second_dvc_repro_does_nothing(project, study, tmp_path):
    folder, run = project
    assert "Running stage" in run("dvc", "repro", f"study@{study}")
    metrics = json.loads((folder / "results" / study / "metrics.json").read_text())
    targets = spectrail.load(folder / "results" / study / "model").targets
    results = {each["target"]: each for each in find_run(Workspace.at(), "last").record["targets"]}
    assert set(results) == {target.name for target in targets}
    for target in targets:
        metric = "accuracy" if target.classes else "rmse"
        assert metrics[target.name]["test"][metric] == results[target.name]["test"][metric]
    assert "Running stage" not in run("dvc", "repro", f"study@{study}")
    assert len(list((tmp_path / "workspace" / "runs").iterdir())) == 1


@pytest.mark.parametrize("study", STUDIES)
def test_mlflow_run_fills_its_own_run(project, study):
    import mlflow

    folder, run = project
    chosen = ["-P", f"study=pipelines/{study}.yaml", "-P", "size=smoke"]
    assert "Report:" in run("mlflow", "run", ".", "--env-manager", "local", *chosen)
    (launched,) = mlflow.MlflowClient(f"sqlite:///{folder / 'mlflow.db'}").search_runs(["0"])
    assert launched.info.status == "FINISHED"
    assert any(name.endswith(("test_rmse", "test_accuracy")) for name in launched.data.metrics)
    assert study != "tecator" or launched.data.metrics["test_rmse"] < 3


@pytest.mark.parametrize("flag", ["--temp", "--queue"])
def test_experiment_in_a_temporary_copy_keeps_its_run(project, flag, monkeypatch):
    directory, run = project
    monkeypatch.delenv("SPECTRAIL_WORKSPACE")
    (directory / ".git" / "info" / "exclude").write_text(".venv\n")
    for arguments in (
        ["config", "user.name", "author"],
        ["config", "user.email", "author@example.org"],
        ["add", "."],
        ["commit", "--quiet", "--message", "Start"],
    ):
        subprocess.run(["git", *arguments], cwd=directory, check=True)
    run("dvc", "exp", "run", flag, "study@tecator")
    if flag == "--queue":  # DVC starts its queue worker from $PATH.
        monkeypatch.setenv("PATH", str(directory / ".venv" / "bin"), prepend=os.pathsep)
        run("dvc", "exp", "run", "--run-all")
    (record,) = (directory / "spectrail-workspace" / "runs").glob("*/run.json")
    assert spectrail.load(record.parent / "model").targets[0].name == "fat"
