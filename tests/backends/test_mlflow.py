import json
import signal
import subprocess
import urllib.request
from pathlib import Path

import mlflow
import numpy as np
import pandas
import psutil
import pytest
from packaging.requirements import Requirement
from support import case, cli, spectrail_command

import spectrail


@pytest.fixture
def client(protein_run, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", protein_run.tracking_uri)
    return mlflow.MlflowClient(protein_run.tracking_uri)


def test_the_run_its_trials_and_its_evidence_are_logged(protein_run, client):
    logged = client.get_run(protein_run.run_id)
    assert logged.info.status == "FINISHED"
    assert logged.data.metrics["test_rmse"] == protein_run.test["rmse"]
    assert logged.data.params["dataset"] == protein_run.dataset
    assert logged.data.params["seed"] == "0"
    assert logged.data.params["versions.mlflow"] == mlflow.__version__
    assert logged.inputs.dataset_inputs[0].dataset.name == "spectra"
    trials = client.search_runs(
        [logged.info.experiment_id], f"tags.mlflow.parentRunId = '{protein_run.run_id}'"
    )
    assert sorted(int(trial.data.params["number"]) for trial in trials) == list(range(12))
    top = {entry.path for entry in client.list_artifacts(protein_run.run_id)}
    assert top >= {"report.html", "split.json", "study.yaml", "trials"}
    pictures = client.list_artifacts(protein_run.run_id, "explanations/1-protein")
    assert {entry.path.rpartition("/")[2] for entry in pictures} >= {"shap.npz", "shap.png"}


@pytest.mark.slow
@pytest.mark.parametrize("uri", ["runs:/{run_id}/model", "{model}"])
def test_pyfunc_and_the_command_line_agree(protein_run, client, uri):
    result, _ = cli("predict", protein_run.model, case("new_garbage.csv"))
    model = mlflow.pyfunc.load_model(uri.format(**protein_run.as_dict()))
    frame = pandas.read_csv(case("new_garbage.csv"), sep=";", decimal=",", index_col=0)
    expected = pandas.DataFrame(result["predictions"])
    for given in (frame.reset_index(), frame.iloc[:, ::-1], frame.to_numpy()):
        found = model.predict(given)
        assert list(found["status"]) == list(expected["status"])
        np.testing.assert_allclose(found[["value", "lower"]], expected[["value", "lower"]])
    with pytest.raises(spectrail.InputError, match="An array has no axis"):
        model.predict(frame.to_numpy()[:, 1:])


@pytest.mark.slow
def test_ui_serves_the_workspace_on_loopback_and_stops_cleanly(protein_run):
    workspace = protein_run.folder.parent.parent
    command = spectrail_command("ui", "--port", 0, "--json", "--workspace", workspace)
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            route = f"{url}/api/2.0/mlflow/runs/get?run_id={protein_run.run_id}"
            with urllib.request.urlopen(route, timeout=120) as answer:
                assert json.load(answer)["run"]["info"]["status"] == "FINISHED"
            family = psutil.Process(server.pid).children(recursive=True)
            hosts = {
                c.laddr.ip for p in family for c in p.net_connections() if c.status == "LISTEN"
            }
        finally:
            server.send_signal(signal.SIGTERM)
    assert hosts == {"127.0.0.1"}
    assert not psutil.wait_procs(family, timeout=10)[1]


def test_a_model_never_asks_pypi_for_a_package_of_our_name(protein_run):
    listed = (protein_run.folder / "model" / "requirements.txt").read_text().splitlines()
    (own,) = [Requirement(line) for line in listed if line.startswith("spectrail")]
    assert (Path(urllib.request.url2pathname(own.url[7:])) / "pyproject.toml").is_file()
