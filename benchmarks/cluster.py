"""One study on one one-core node and on two, and what its trials cost the driver and the log.

The nodes are network namespaces on this machine, each held to its own core. It takes root.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import psutil
from harness import Row, duration, rounded

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from hosts import ADDRESS, Hosts, own_network, until

_TRIALS = 32
#: The clock starts once this many have ended, by when every worker has started.
_WARM_UP = 6
_STUDY = {
    "data": {"simulate": {"kind": "nir", "samples": 2600}},
    "target": "protein",
    "preprocess": "none",
    "models": "kernel-ridge",
    "search": {"trials": _TRIALS},
}


def _cpu_seconds(train: psutil.Process) -> dict[str, float]:
    spent = {"train": sum(train.cpu_times()[:2])}
    for child in train.children():
        spent[child.cmdline()[-1].rpartition(".")[2]] = sum(child.cpu_times()[:2])
    return spent


def _measure(hosts: Hosts, folder: Path) -> dict[str, Any]:
    folder.mkdir()
    (study := folder / "study.yaml").write_text(json.dumps(_STUDY))
    flags = ["--address", ADDRESS, "--workspace", folder / "workspace", "--json"]
    train = psutil.Popen(
        [sys.executable, "-m", "spectrail", "train", study, *flags],
        env=os.environ | hosts.environment,
        stdout=subprocess.PIPE,
    )

    def after(trials: int) -> dict[str, float]:
        journal = "workspace/unfinished/*/trials/[!.]*"
        until(lambda: len(list(folder.glob(journal))) >= trials or train.poll() is not None)
        return {"wall": time.perf_counter(), **_cpu_seconds(train)}

    first, last = after(_WARM_UP), after(_TRIALS)
    record = Path(json.loads(train.communicate()[0])["report"]).with_name("run.json")
    trials = json.loads(record.read_bytes())["targets"][0]["trials"]
    return {"trials": trials, **{key: last[key] - first[key] for key in first}}


def rows() -> Iterator[Row | str]:
    with own_network(), Hosts() as hosts, tempfile.TemporaryDirectory() as scratch:
        hosts.start("head", core=0)
        one = _measure(hosts, Path(scratch) / "one")
        hosts.start("worker", core=1)
        two = _measure(hosts, Path(scratch) / "two")
    assert {trial["node"] for trial in two["trials"]} == {"head", "worker"}
    for alone, shared in zip(one["trials"], two["trials"], strict=True):
        assert alone["recipe"] == shared["recipe"]
        assert abs(alone["metrics"]["rmse"] / shared["metrics"]["rmse"] - 1) < 1e-6
    timed = _TRIALS - _WARM_UP
    each, tracking = fmean(trial["seconds"] for trial in one["trials"]), two["mlflow_log"]
    yield Row(
        "a search on two one-core Ray nodes",
        "the same on one",
        1.7,
        two["wall"],
        one["wall"],
        f"Wall time of {timed} kernel ridge trials of {duration(each)}, start-up aside. The driver "
        "and the head share the nodes' two cores. Every trial's error is equal.",
    )
    costs = {
        "Tune's driver, with the sampler": two["ray_driver"],
        "the `train` process, which keeps the journal": two["train"],
        "the process that logs to MLflow": tracking,
    }
    lines = [f"| {who} | {duration(seconds / timed)} |" for who, seconds in costs.items()]
    yield "\n".join(["| process | CPU time a trial |", "| --- | --- |", *lines, ""])
    slowest = max(costs.values()) / timed
    yield (
        f"Tracking took {tracking / two['wall']:.1%} of the wall time, in a process of its own. "
        f"They work side by side, so the slowest sets the limit: {rounded(1 / slowest)} trials "
        f"a second. That feeds {rounded(2 / slowest)} workers if a trial takes 2 s, and "
        f"{rounded(60 / slowest)} if it takes a minute."
    )
