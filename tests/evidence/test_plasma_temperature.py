"""The plasma-temperature study at a far smaller size, with all its evidence."""

import json

import numpy as np
import pytest
from support import ROOT

import spectrail

pytestmark = pytest.mark.slow

STUDY = ROOT / "pipelines" / "plasma-temperature.yaml"
SMALL = {
    "data.simulate.range": [250, 400],
    "data.simulate.points": 2150,
    "data.simulate.parts.0.augmentations": 2,
    "data.simulate.parts.1.count": 60,
    "models.dense.epochs": 300,
    "rivals.random.data.simulate.parts.0.count": 420,
    "rivals.random.data.simulate.parts.1.count": 60,
    "rivals.random.search.trials": 1,
    "rivals.paper.models.dense.hidden": [16, 8],
    "rivals.paper.models.dense.epochs": 1,
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("plasma")
    return spectrail.train(STUDY, set=SMALL, trials=1, workspace=workspace, progress=False)


def test_the_net_beats_pls_on_the_same_unseen_plasmas(run):
    rivals = {rival["name"]: rival for rival in run.rivals}
    assert len(rivals) == 3
    assert rivals["PLS"]["dataset"] == rivals["The paper's net"]["dataset"] == run.dataset
    ours, pls = (each["test_parts"]["unseen"] for each in (run, rivals["PLS"]))
    assert ours["samples"] == pls["samples"] == 60
    assert ours["rmse"] < min(300, pls["rmse"])
    assert "single_spectrum" in run.test_parts["grid"]


def test_one_validation_set_is_the_stated_one_and_is_not_learnt_from(run):
    (result,) = run.record["targets"]
    data = spectrail.read(run.dataset_version, workspace=run.folder.parents[1])
    stated = {
        i
        for i, s in zip(data.samples.ids, data.column("split").cells, strict=True)
        if s == "validation"
    }
    assert {row["id"] for row in result["cv_samples"]} == stated
    again = {p.id: p.value for p in spectrail.predict(run, data.select(stated))}
    for row in result["cv_samples"]:
        assert again[row["id"]] == pytest.approx(row["value"], rel=1e-6)


def test_relevance_lies_on_lines_and_they_are_named(run):
    relevance = run.evidence["relevance"]
    assert relevance["on_signal"] > 0.7 > 5 * relevance["signal_share"]
    assert relevance["seed_agreement"] > 0.9
    assert all(f["assignment"][:2] in ("Mg", "Ca", "Si", "Fe") for f in run.features[:5])


def test_prototypes_hit_their_temperature_and_the_path_integral_is_exact(run):
    assert run.evidence["prototypes"]["miss"] < 1e-6
    assert run.evidence["prototypes"]["transfer_miss"] < 0.1
    taylor = run.evidence["taylor"]
    assert taylor["integrated_residual"] < 0.1 < taylor["mean_residual"] < taylor["zero_residual"]


def test_cutting_out_a_neutral_line_makes_the_plasma_look_hotter(run):
    table = run.record["targets"][0]["evidence"]["knock-out"]["table"]
    assert next(row[2] for row in table if row[0].startswith("Mg I ")) > 100


def test_evidence_is_logged_as_metrics_arrays_and_pictures(run):
    import mlflow

    client = mlflow.MlflowClient(run.tracking_uri)
    logged = client.get_run(run.run_id).data.metrics
    assert logged["taylor_zero_residual"] == run.evidence["taylor"]["zero_residual"]
    assert logged["test_unseen_rmse"] == run.test_parts["unseen"]["rmse"]
    files = {entry.path for entry in client.list_artifacts(run.run_id, "evidence/1-temperature")}
    for name in ("pca", "relevance", "taylor", "prototypes", "knock-out", "saha-boltzmann"):
        assert {f"evidence/1-temperature/{name}.{kind}" for kind in ("png", "npz")} <= files
    json.dumps(run.as_dict(), allow_nan=False)


def test_lines_and_temperature_of_one_simulated_plasma():
    design = {"parts": [{"composition": {"Fe": 90, "Ti": 10}, "temperature": 11000}]}
    found = spectrail.identify(spectrail.simulated(design), at=[259.94, 700.0], density=1e17)
    assert [each["element"] for each in found["elements"][:2]] == ["Fe", "Ti"]
    assert [line["assignment"] for line in found["lines"]] == ["Fe II 259.94 nm", None]
    assert np.isclose(found["temperature"]["value"], 11000, rtol=0.02)
