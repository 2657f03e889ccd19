"""A `train` command to which something is about to happen, and what must hold afterwards."""

import atexit
import json
import os
import secrets
import subprocess
import time
from collections import Counter
from pathlib import Path

import psutil
from hosts import until
from support import spectrail_command

MEAT = ["example:tecator", "--target", "fat"]


class Underway:
    """`root` is the workspace, or with a server the working copy."""

    def __init__(self, root, *arguments, env=None):
        self.root, self._mark = Path(root), secrets.token_hex()
        self.process = subprocess.Popen(
            spectrail_command("train", *arguments, "--json"),
            env={**(env or os.environ), "MARK": self._mark},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        atexit.register(self.process.kill)  # If the test fails first.

    def kept(self):
        return len(list(self.root.glob("**/unfinished/*/trials/[!.]*")))

    def wait_for(self, condition):
        until(lambda: condition() or self.process.poll() is not None)
        assert self.process.poll() is None, self.process.communicate()

    def after(self, trials):
        """Until so many have ended, and MLflow has given the run its id."""
        self.wait_for(lambda: self.kept() >= trials and any(self.root.glob("**/unfinished/*/*.id")))

    def kill(self):
        """The time by which nothing of it was left."""
        self.process.kill()
        self.end(-9)
        return time.time()

    def end(self, status=0):
        printed, self.said = self.process.communicate(timeout=600)
        assert (self.process.returncode, "Traceback" in self.said) == (status, False), self.said
        until(lambda: not self.processes(), 60)
        return json.loads(printed or "{}")

    def processes(self):
        marked = psutil.process_iter(["environ"])
        return [p for p in marked if (p.info["environ"] or {}).get("MARK") == self._mark]


def trials_of(result):
    record = json.loads(Path(result["report"]).with_name("run.json").read_bytes())
    return record["targets"][0]["trials"]


def outcomes(result):
    """What does not depend on where and when the trials ran."""
    return [
        (t["recipe"], t["state"], f"{t['metrics'].get('rmse', 0):.5g}") for t in trials_of(result)
    ]


def logged_runs(uri):
    import mlflow

    client = mlflow.MlflowClient(uri)
    return client, client.search_runs([e.experiment_id for e in client.search_experiments()])


def assert_whole(result, trials):
    """Exactly the trials asked for, each in MLflow once and in full, and nothing left running."""
    assert [trial["number"] for trial in trials_of(result)] == list(range(trials))
    client, runs = logged_runs(result["tracking_uri"])
    own = [run for run in runs if run.data.tags.get("mlflow.parentRunId") == result["run_id"]]
    assert Counter(int(run.data.params["number"]) for run in own) == Counter(range(trials))
    assert not [run for run in runs if run.info.status in ("RUNNING", "SCHEDULED")]
    parent = client.get_run(result["run_id"])
    assert (parent.info.status, len(parent.outputs.model_outputs)) == ("FINISHED", 1)
    assert len(client.get_metric_history(result["run_id"], "cv_rmse")) == 1
    assert Path(result["model"], "MLmodel").exists()
    assert not list(Path(result["model"]).parents[2].glob("unfinished/*"))


def begun_before(result, moment):
    return sum(trial["started"] < moment for trial in trials_of(result))
