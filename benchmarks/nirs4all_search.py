"""A whole `train` process on real NIR spectra of soils, beside the same search in nirs4all."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Row
from real_sets import DATA, labelled
from same_search import PEERS, Race, agreement, process_seconds

#: `make bench` makes this environment.
PYTHON = Path(os.environ.get("NIRS4ALL_ENV", Path(sys.prefix) / "nirs4all")) / "bin" / "python"
CHAINS = {
    "none": [],
    "snv": [{"snv": {}}],
    "first": [{"snv": {}}, {"savgol": {"window": 15, "derivative": 1}}],
    "second": [{"savgol": {"window": 15, "derivative": 2}}],
}


def compare(folder: Path) -> Row:
    soils = labelled(DATA / "nir" / "soil-belgium" / "nirsoil.npz", "Ciso")
    race = Race(soils, "Ciso", CHAINS, folder, {"column": "split"})
    ours, run = race.ours()
    script = PEERS / "nirs4all_script.py"
    theirs, _ = process_seconds(PYTHON, "-I", script, race.plan(run), folder=folder)
    result = json.loads((folder / "result.json").read_bytes())
    errors = f"{run.test['rmse']:.3f} against {result['test']:.3f}"
    return Row(
        f"the same search on {len(soils.samples)} × {len(soils.axes[0])} NIR spectra of soils",
        "nirs4all",
        5,
        ours,
        theirs,
        "Wall time of whole processes on all cores, for carbon on the set's own split: 200 "
        f"candidates on {run.folds} folds. nirs4all uses its quicker engine, and neither explains "
        f"nor draws. {agreement(race.check_equal(run, result['cv']))} Test RMSE {errors}"
        + (", which is **worse**." if run.test["rmse"] > result["test"] else "."),
        blame="Over half of our time is libsvm's, which both sides use.",
    )


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        yield compare(Path(scratch))
