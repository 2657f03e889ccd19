"""Studies on a Ray cluster of two hosts, from a third that is not part of it."""

import json
import os
import secrets
import shutil
import time
from pathlib import Path

import programs
import pytest
import requests
from faults import MEAT, Underway, assert_whole, begun_before, logged_runs, outcomes, trials_of
from hosts import ADDRESS, DESK, JOBS, until
from stack import Team
from support import ROOT, cli, spectrail_command

import spectrail
from spectrail.storage import Storage

pytestmark = pytest.mark.team

KERNELS = ["--models", "svm,gaussian-process,extra-trees", "--trials", 40]


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """The same study in one process."""
    return cli("train", *MEAT, *KERNELS, "--workspace", tmp_path_factory.mktemp("alone"))[0]


def test_one_person_trains_on_the_cluster_and_another_reproduces_and_approves(hosts, tmp_path):
    with Team(hosts.stores, tmp_path / "team", DESK).founded() as team:
        author = team.desk("author")
        approver = {k: v for k, v in team.desk("approver").items() if k not in hosts.environment}
        cli("data", "add", "example:tecator", "--name", "meat", env=author)
        cli("data", "push", env=author)
        study = ["meat@1", "--target", "fat", *KERNELS, "--set", "data.bands=[900, 960]"]
        run, said = cli("train", *study, "--address", ADDRESS, env=author)
        assert "Cluster: 2 nodes, 2 CPUs" in said
        assert {trial["node"] for trial in trials_of(run)} == {"head", "worker"}
        assert {trial["threads"] for trial in trials_of(run)} == {1}
        submitted = cli("registry", "submit", "last", "--name", "fat", env=author)[0]
        assert submitted["state"] == "pending", submitted["gates"]

        assert not (team.folder / "approver").exists()
        cli("data", "pull", "meat", env=approver)
        theirs = Path(cli("report", run["run_id"], env=approver)[0]["report"])
        assert theirs.is_relative_to(team.folder / "approver")
        again = cli("train", theirs.with_name("study.yaml"), env=approver)[0]
        assert (again["engine"], again["dataset"]) == ("local", run["dataset"])
        assert again["test"]["rmse"] == pytest.approx(run["test"]["rmse"], rel=1e-4)
        approval = ["registry", "approve", "fat/1", "--reason", "Reproduced."]
        assert cli(*approval, env=approver)[0]["state"] == "champion"

        port, meat = team.inference_port, spectrail.read("example:tecator")
        with programs.running(
            spectrail_command("serve", "fat@champion", "--port", port),
            tmp_path / "serve.log",
            lambda: programs.answers("127.0.0.1", port),
            approver | {"SPECTRAIL_TOKEN": (token := secrets.token_hex())},
        ):
            answer = requests.post(
                f"{team.inference_url}/predict",
                json={"spectra": meat.values[:3].tolist()},
                headers={"Authorization": f"Bearer {token}"},
                verify=approver["REQUESTS_CA_BUNDLE"],
                timeout=60,
            )
        served = [each["value"] for each in answer.json()["predictions"]]
        assert served == pytest.approx(spectrail.load(run["model"]).predict(meat).values[:3])


def test_a_killed_driver_resumes_and_gives_what_one_process_gives(hosts, tmp_path, alone):
    run = Underway(tmp_path, *MEAT, *KERNELS, "--address", ADDRESS)
    run.after(15)
    killed, kept = run.kill(), run.kept()
    assert kept < 40
    until(lambda: not hosts.trial_workers(), 60)
    result = Underway(tmp_path, "--resume", "last").end()
    assert_whole(result, 40)
    assert begun_before(result, killed) == kept
    assert {trial["engine"] for trial in trials_of(result)} == {"ray"}
    assert outcomes(result) == outcomes(alone)
    assert result["test"]["rmse"] == pytest.approx(alone["test"]["rmse"], rel=1e-4)
    until(lambda: not hosts.trial_workers(), 60)


def test_a_job_outlives_its_sender_and_a_stopped_one_goes_on(hosts, tmp_path, alone):
    storage = hosts.stores.new_folder()
    sent = cli("train", *MEAT, *KERNELS, "--address", JOBS, "--storage", storage, "--detach")[0]
    (logged,) = logged_runs(f"sqlite:///{tmp_path}/workspace/mlflow.db")[1]
    assert (logged.info.run_id, logged.info.status) == (sent["run_id"], "SCHEDULED")
    (name,) = Storage(storage).names()
    home = Storage(storage) / name
    assert not [
        key
        for key in hosts.environment.values()
        if len(key) > 30 and key.encode() in (home / "order.json").read()
    ]
    until(lambda: len((home / "trials").names()) >= 10)

    from spectrail.backends.ray_jobs import JobServer

    JobServer(JOBS).stop(sent["job"])
    until(lambda: not JobServer(JOBS).is_running(sent["job"]))
    stopped, kept = time.time(), len((home / "trials").names())
    assert kept < 40
    assert cli("train", "--resume", "last", "--detach")[0]["job"] != sent["job"]
    until(lambda: (home / "runs").names())
    result = cli("train", "--resume", sent["run_id"])[0]
    assert_whole(result, 40)
    assert begun_before(result, stopped) == kept
    assert outcomes(result) == outcomes(alone)
    assert spectrail.predict("last", "example:tecator")[0].value == pytest.approx(22.5, abs=2)
    assert not (home / "runs").names()


def test_nets_share_a_gpu_and_go_on_from_checkpoints_when_their_node_is_lost(hosts, tmp_path):
    """Ray is told of a GPU that is not there, so this tests the scheduling alone."""
    net = {"epochs": 7200, "learning_rate": 0.004, "weight_decay": 0.01, "components": 24}
    study = {"data": {"spectra": "example:tecator"}, "target": "fat", "split": {"folds": 1}}
    study |= {"preprocess": [["snv"], ["msc"]], "models": {"dense": net, "pls": {}}}
    (file := tmp_path / "study.yaml").write_text(json.dumps(study))
    storage = Storage(hosts.stores.new_folder())
    hosts.start("first-gpu", cpus=2, gpus=1)
    run = Underway(tmp_path, file, "--address", ADDRESS, "--storage", storage.url)
    try:
        run.wait_for(lambda: len(hosts.trial_workers("first-gpu")) == 2)
        run.wait_for(lambda: any(name.endswith(".zip") for name in storage.files()))
    finally:
        hosts.lose("first-gpu")
    hosts.start("second-gpu", cpus=2, gpus=1)
    try:
        result = run.end()
    finally:
        hosts.stop("second-gpu")
    assert "torch cannot use the GPUs" in run.said
    assert_whole(result, 4)
    nets = [trial for trial in trials_of(result) if trial["recipe"]["model"] == "dense"]
    assert {net["node"] for net in nets} <= {"first-gpu", "second-gpu"}
    assert "failed" not in [trial["state"] for trial in trials_of(result)]
    resumed = next(net for net in nets if net["resumed"] and net["state"] == "finished")
    again = spectrail.replay(result["run_id"], resumed["number"])["replayed"]
    assert again["metrics"]["rmse"] == pytest.approx(resumed["metrics"]["rmse"], rel=1e-6)
    assert not any((storage / name / "checkpoints").names() for name in storage.names())


def test_simulations_seeds_and_predictions_use_the_cluster_and_change_nothing(hosts, tmp_path):
    part = {"composition": {"Ca": {"low": 10, "high": 60}, "Al": 40}, "count": 70, "seed": 1}
    study = {"data": {"simulate": {"parts": [part], "range": [300, 450], "points": 600}}}
    study |= {"target": "Ca", "models": "extra-trees", "seeds": 3, "search": {"trials": 2}}
    (file := tmp_path / "study.yaml").write_text(json.dumps(study))
    here, there = (spectrail.train(file, address=a, progress=False) for a in (None, ADDRESS))
    assert here.dataset == there.dataset
    assert len(set(here.seeds)) == 3
    assert there.seeds == pytest.approx(here.seeds)
    version = here.dataset_version
    assert spectrail.predict(here, version, address=ADDRESS) == spectrail.predict(here, version)


def test_what_is_missing_is_said_before_any_work(hosts, tmp_path):
    def refusal(*flags, status=2, **environment):
        said = cli(
            "train", *MEAT, "--models", "pls", *flags, status=status, env=os.environ | environment
        )[1]
        assert not list(tmp_path.glob("workspace/unfinished/*"))
        return said

    there = ["--address", ADDRESS]
    assert "No Ray head answers" in refusal("--address", f"{DESK}:9", status=1)
    assert "refused the token" in refusal(*there, RAY_AUTH_TOKEN="wrong")
    assert "refused the token" in refusal(
        "--address", JOBS, "--storage", tmp_path, RAY_AUTH_TOKEN="wrong"
    )
    assert "needs 1 CPU, 0.5 GPU on one node" in refusal(
        *there, "--set", "search.resources.pls.gpus=0.5"
    )
    job = ["--address", JOBS, "--storage", tmp_path / "job", "--detach"]
    said = cli("train", *MEAT, "--set", "search.resources.pls.cpus=9", *job, status=2)[1]
    assert "needs 9 CPU on one node" in said
    (logged,) = logged_runs(f"sqlite:///{tmp_path}/workspace/mlflow.db")[1]
    assert logged.info.status == "KILLED"
    cli("train", "--discard", "last")
    assert not list(tmp_path.glob("job/*"))
    (shared := tmp_path / "shared").mkdir()
    apart = hosts.start("apart", hidden=shared)
    try:
        assert f"out of reach for the node at {apart}" in refusal(*there, "--storage", shared)
    finally:
        hosts.stop("apart")
    edited = shutil.copytree(ROOT / "src" / "spectrail", tmp_path / "edited" / "spectrail")
    (edited / "version.py").write_text('__version__ = "0.0.1"\n')
    older = hosts.start("older", PYTHONPATH=str(edited.parent))
    try:
        assert f"The node at {older} has Spectrail 0.0.1" in refusal(*there)
    finally:
        hosts.stop("older")
