"""Whole runs on a real embedded Ray."""

import ipaddress
import json
import os
import re
import signal
import subprocess
import time

import psutil
import pytest
from support import ROOT, case, cli, program, spectrail_command

import spectrail

LAB = [case("spectra.csv"), "--labels", case("labels_shuffled.csv"), "--target", "Protein"]
_ADDRESS = re.compile(r'inet_addr\("([^"]+)"\)|inet_pton\(AF_INET6, "([^"]+)"')


def addresses_in(trace):
    found = {ipaddress.ip_address(v4 or v6) for v4, v6 in _ADDRESS.findall(trace)}
    return {getattr(address, "ipv4_mapped", None) or address for address in found}


def test_the_trace_reader_sees_outside_addresses():
    trace = 'connect(3, {sin_addr=inet_addr("192.0.2.1")}) bind(4, {inet_pton(AF_INET6, "::", &a)})'
    assert [address.is_loopback for address in addresses_in(trace)] == [False, False]


@pytest.mark.slow
def test_a_whole_run_opens_no_connection_beyond_loopback(tmp_path):
    """strace sees every process of the run, Ray's compiled ones too, and every name lookup."""
    calls = "trace=connect,bind,sendto,sendmsg,sendmmsg"
    tracer = [
        program("strace"),
        "-f",
        "--seccomp-bpf",
        "-qq",
        "-s",
        "0",
        "-e",
        calls,
        "-o",
        "trace",
    ]
    # Where we may, a network of its own keeps even a failing run from reaching anything.
    sealed = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if subprocess.run(["env", *sealed, "true"], capture_output=True).returncode:
        sealed = []
    command = spectrail_command("train", *LAB, "--engine", "ray", "--trials", 4)
    home = tmp_path / "home"
    home.mkdir()
    # Without the variables by which libraries notice a test, or a switch that we set ourselves.
    environment = {key: os.environ[key] for key in ("PATH", "SPECTRAIL_WORKSPACE")}
    # strace gives up if a process is killed while it is being frozen, so here none is frozen.
    (home / "sitecustomize.py").write_text(
        "import psutil\npsutil.Process.suspend = lambda _: None\n"
    )
    subprocess.run(
        [*sealed, *tracer, *command],
        cwd=tmp_path,
        env={**environment, "HOME": str(home), "PYTHONPATH": str(home)},
        check=True,
    )
    trace = (tmp_path / "trace").read_text()
    addresses = addresses_in(trace)
    assert addresses
    assert all(address.is_loopback for address in addresses), addresses
    assert "htons(53)" not in trace
    assert not (home / ".ray").exists()


@pytest.mark.slow
def test_ray_tries_the_same_recipes_as_the_process_itself():
    ray, local = (cli("train", *LAB, "--engine", e, "--trials", 36)[0] for e in ("ray", "local"))
    assert (ray["engine"], local["engine"]) == ("ray", "local")
    assert ray["recipe"] == local["recipe"]
    assert ray["test"]["rmse"] == pytest.approx(local["test"]["rmse"])


@pytest.mark.slow
def test_auto_moves_a_long_search_to_ray(monkeypatch):
    from spectrail.backends import engines

    monkeypatch.setattr(engines, "_SECONDS_WORTH_MOVING", 0)
    monkeypatch.setattr(engines, "available_threads", lambda: 2)
    run = spectrail.train("example:tecator", target="fat", models="pls", trials=5, progress=False)
    assert (run.engine, run.trials) == ("ray", 5)


@pytest.mark.slow
def test_the_demo(tmp_path):
    result, said = cli("demo", cwd=tmp_path)
    assert (result["engine"], result["samples"]) == ("ray", {"train": 164, "test": 43})
    assert result["test"]["rmse"] <= 0.6
    assert result["submission"]["state"] == "pending"
    assert {g["name"]: g["passed"] for g in result["submission"]["gates"]}["attention"]
    assert not (tmp_path / "workspace" / "registry").exists()
    assert "8 samples (copy of a test spectrum)" in said
    assert any(920 <= feature["position"] <= 940 for feature in result["features"][:5])
    record = json.loads(
        (tmp_path / "workspace" / "runs" / result["run_id"] / "run.json").read_text()
    )
    trials = record["targets"][0]["trials"]
    finished = {t["recipe"]["model"]: t for t in trials if t["state"] == "finished"}
    assert {t["recipe"]["model"] for t in trials if t["state"] == "stopped"} <= {"dense", "cnn"}
    assert any(t["state"] == "stopped" for t in trials)
    assert len(finished) >= 5
    for trial in finished.values():
        again = spectrail.replay(result["run_id"], trial["number"])["replayed"]
        assert again["metrics"]["rmse"] == pytest.approx(trial["metrics"]["rmse"], rel=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("engine", "moment", "how"),
    [
        ("ray", "gcs_server", signal.SIGINT),
        ("ray", "ray::_Inner.train", signal.SIGINT),
        ("ray", "ray::_Inner.train", signal.SIGKILL),
        ("local", "mlflow_log", signal.SIGINT),
    ],
)
def test_an_interrupted_run_leaves_no_process_and_nothing_half_written(
    tmp_path, engine, moment, how
):
    import mlflow

    command = spectrail_command("train", ROOT / "pipelines" / "tecator.yaml", "--engine", engine)
    environment = {**os.environ, "MARK": str(tmp_path)}

    def ours():
        found = []
        for process in psutil.process_iter(["environ", "cmdline", "status"]):
            if (process.info["environ"] or {}).get("MARK") == str(tmp_path):
                found.append(process)
        return found

    with subprocess.Popen(
        command,
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        while not run.stderr.readline().startswith("Dataset"):
            assert run.poll() is None
        family = []
        while not any(
            moment in " ".join(process.as_dict(["cmdline"])["cmdline"] or []) for process in family
        ):
            assert run.poll() is None
            time.sleep(0.1)
            family = psutil.Process(run.pid).children(recursive=True)
        os.killpg(run.pid, how)
        said = run.stderr.read()
    if how == signal.SIGINT:
        # Python ends by the signal itself if it came within an `exec`. A shell shows both as 130.
        assert run.returncode in (130, -signal.SIGINT)
        assert ("Interrupted." in said, "Traceback" in said) == (True, False)
        assert not ours()
    assert not psutil.wait_procs(family, timeout=60)[1]
    assert not ours()
    workspace = tmp_path / "workspace"
    assert not list(workspace.rglob(".draft-*"))
    assert not list(workspace.glob("runs/*"))
    client = mlflow.MlflowClient(f"sqlite:///{workspace / 'mlflow.db'}")
    logged = client.search_runs([e.experiment_id for e in client.search_experiments()])
    assert {entry.info.status for entry in logged} - {"FINISHED"} == {"KILLED"}
