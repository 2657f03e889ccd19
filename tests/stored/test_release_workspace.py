"""A complete workspace of release 0.2.0, written with Python 3.11 and torch 2.13."""

import json
import shutil

import pytest
from stored.predictions import assert_same_predictions
from support import ROOT

import spectrail
from spectrail.api.reviewing import report
from spectrail.backends.mlflow_store import open_store
from spectrail.workspace import Workspace


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    directory = tmp_path_factory.mktemp("release")
    shutil.unpack_archive(ROOT / "tests" / "stored" / "workspace-0.2.0.tar.xz", directory)
    yield directory
    shutil.rmtree(directory)


@pytest.fixture
def runs(release, monkeypatch):
    monkeypatch.setenv("SPECTRAIL_WORKSPACE", str(release / "workspace"))
    return json.loads((release / "expected.json").read_text())


def test_every_run_keeps_its_digest_predictions_and_report(runs):
    assert len(runs) == 14
    for run in runs.values():
        spectra = spectrail.read(f"unseen-{run['dataset']}@1")
        assert spectrail.load(run["run_id"]).digest == run["digest"]
        assert_same_predictions(spectrail.predict(run["run_id"], spectra), run["predictions"])
        assert run["run_id"][:8] in report(run["run_id"]).read_text("utf-8")


def test_training_datasets_open(runs):
    for name, sensor_count in {"lines": 1, "matrices": 1, "pair": 2}.items():
        spectra = spectrail.read(f"{name}@1")
        assert (len(spectra.samples), len(spectra.sensors)) == (36, sensor_count)


def test_mlflow_keeps_every_run_with_its_artifacts(runs, release):
    client = open_store(Workspace.at(release / "workspace"))
    for run in runs.values():
        assert client.get_run(run["run_id"]).info.status == "FINISHED"
        assert "report.html" in {each.path for each in client.list_artifacts(run["run_id"])}


def test_champion_predicts_and_ledger_verifies(runs):
    predictions = spectrail.predict("amount@champion", spectrail.read("unseen-lines@1"))
    assert_same_predictions(predictions, runs["pls"]["predictions"])
    registry = spectrail.Registry()
    (model,) = registry.models("amount")["models"]
    assert [version["state"] for version in model["versions"]][:2] == ["champion", "rejected"]
    assert registry.verify()["problems"] == []


def test_dossier_verifies(release):
    result = spectrail.Registry().verify(release / "dossier")
    assert (result["ok"], result["problems"]) == (True, [])
