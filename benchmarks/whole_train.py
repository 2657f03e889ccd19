"""A whole `train` process on LIBS spectra, beside a script on the usual libraries."""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Row
from libs_sets import rocks
from same_search import PEERS, Race, agreement, process_seconds

CHAINS = {
    "none": [],
    "area": [{"normalize": {"by": "area"}}],
    "snv": [{"snv": {}}],
    "smooth": [{"savgol": {"window": 7}}, {"snv": {}}],
}


def compare(count: int, channels: int, folder: Path) -> Row:
    race = Race(rocks(count, channels), "Ca", CHAINS, folder)
    ours, run = race.ours()
    # Neither side is timed making its MLflow store.
    shutil.copy(folder / "ours" / "mlflow.db", folder / "peer.db")
    script = PEERS / "grid_search_script.py"
    theirs, _ = process_seconds(sys.executable, script, race.plan(run), folder=folder)
    result = json.loads((folder / "result.json").read_bytes())
    return Row(
        f"a whole `train` process, {count} × {channels:,} LIBS",
        "a script on chemotools, GridSearchCV, shap and MLflow",
        10,
        ours,
        theirs,
        f"Wall time on all cores, from the CSV to a logged model: 200 candidates on {run.folds} "
        f"folds. {agreement(race.check_equal(run, result['cv']))} Test RMSE "
        f"{run.test['rmse']:.3g} against {result['test']:.3g}. The script spends "
        f"{theirs - result['search']:.0f} s outside its search.",
        blame="Over a third of our time is imports, MLflow and the report.",
    )


def rows() -> Iterator[Row]:
    for shape in ((400, 6144), (96, 22_015)):
        with tempfile.TemporaryDirectory() as scratch:
            yield compare(*shape, Path(scratch))
