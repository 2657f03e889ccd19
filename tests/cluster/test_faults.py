"""Faults that take no second machine."""

import json
import os
import subprocess
import time
from unittest.mock import patch

import pytest
from faults import MEAT, Underway, assert_whole, begun_before, logged_runs, trials_of
from hosts import until
from lab import passphrase
from support import cli

pytestmark = pytest.mark.team

STUDY = [*MEAT, "--models", "svm,gaussian-process,extra-trees", "--trials", 40]


def test_the_tracking_server_is_away_for_a_minute(team):
    run = Underway(team.folder / "author", *STUDY, env=team.desk("author"))
    run.after(5)
    team.process.kill()
    assert run.kept() < 40
    time.sleep(60)
    team.stop()
    team.start()
    result = run.end()
    assert "A request to the tracking server failed" in run.said
    account = {"MLFLOW_TRACKING_USERNAME": "second"}
    with patch.dict(os.environ, account, MLFLOW_TRACKING_PASSWORD=passphrase("second")):
        assert_whole(result, 40)
    listed = cli("runs", env=team.desk("second"))[0]["runs"]
    assert [each["run_id"] for each in listed] == [result["run_id"]]


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "workspace").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "none", disk], check=True)
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("trials_by_then", [8, 40], ids=["in the search", "after it"])
def test_a_full_disk(small_disk, trials_by_then):
    run = Underway(small_disk, *STUDY)
    run.after(trials_by_then)
    with (filler := small_disk / "filler").open("wb", buffering=0) as file:
        while run.process.poll() is None:  # Whatever is freed meanwhile is taken too.
            with pytest.raises(OSError, match="No space"):
                [file.write(bytes(4096)) for _ in range(20_000)]
            if not any(small_disk.glob("unfinished/*/*.reserve")):
                break
            time.sleep(0.2)
    run.end(2)
    assert "No space left on device" in run.said
    assert "spectrail train --resume" in run.said
    failed, kept = time.time(), run.kept()
    filler.unlink()
    assert "RUNNING" not in [
        e.info.status for e in logged_runs(f"sqlite:///{small_disk}/mlflow.db")[1]
    ]
    assert not list(small_disk.rglob(".draft-*"))
    result = Underway(small_disk, "--resume", "last").end()
    assert_whole(result, 40)
    assert begun_before(result, failed) == kept


def test_trials_that_diverge_or_run_out_of_memory_fail_alone(tmp_path):
    fixed = {"learning_rate": 0.004, "weight_decay": 0.01}
    models = {
        "pls": {},
        "dense": {**fixed, "components": 16, "hidden": [[8], [10**12]], "learning_rate": 1e30},
        "cnn": {**fixed, "epochs": 10**6, "kernel_size": 5},
    }
    study = {"data": {"spectra": "example:tecator"}, "target": "fat", "preprocess": "snv"}
    study |= {"models": models, "split": {"folds": 1}, "search": {"engine": "ray", "trials": 4}}
    (file := tmp_path / "study.yaml").write_text(json.dumps(study))
    run = Underway(tmp_path, file, env=os.environ | {"OMP_NUM_THREADS": "1"})

    def busy_worker():
        others = (process for process in run.processes() if process not in ended)
        return next((p for p in others if "_Inner.train" in str(p.as_dict(["cmdline"]))), None)

    # The endless net comes third. We end it as the kernel does one that takes too much.
    run.after(2)
    ended = []
    for _ in range(3):
        time.sleep(1)
        ended.append(until(busy_worker))
        ended[-1].kill()
    result = run.end()
    assert_whole(result, 4)
    errors = sorted(trial["error"] or "" for trial in trials_of(result))
    assert not errors[0]
    for error, expected in zip(errors[1:], ["diverged", "memory", "died 3 times"], strict=True):
        assert expected in error
    statuses = [each.info.status for each in logged_runs(result["tracking_uri"])[1]]
    assert statuses.count("FAILED") == 3
    assert "died 3 times" in (tmp_path / result["report"]).read_text("utf-8")
