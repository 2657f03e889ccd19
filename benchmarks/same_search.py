"""One search, given to a whole `spectrail train` process and to a peer's script.

The grid is what `train` does by default within a trial (25 PLS components, seven costs, four sizes
of a split), for three kernel widths and four preprocessings: 200 candidates, on its default folds.
"""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from spectrail.backends.offline import OFFLINE
from spectrail.models import PLS, SVR, ExtraTreesRegressor
from spectrail.models.folds import Fold, Matrix
from spectrail.spectra import Spectra
from spectrail.spectra.labels import read_labels
from spectrail.spectra.wide_csv import write_wide_csv
from spectrail.study.recipe import build_steps
from spectrail.workspace.runs import Run

PEERS = Path(__file__).parent / "peers"
WIDTHS, EPSILON = (1, 2, 4), 0.05
MODELS = {
    "pls": None,
    "svm": {"width": list(WIDTHS), "epsilon": EPSILON},
    "extra-trees": {"max_features": "sqrt"},
}
#: The peer's SVR settings are worked out once for all folds, and its trees draw other numbers. At
#: high costs libsvm reaches its limit of steps on both sides, and stops wherever rounding took it,
#: so the strict check of the SVR is at the low costs, where it converges.
TOLERANCES = {"pls": 1e-4, "converged": 0.03, "svm": 0.15, "extra-trees": 0.15}
_CONVERGING_COSTS = 3


def process_seconds(*command: object, folder: Path) -> tuple[float, str]:
    """A process's wall time and its output. No library in it may call home."""
    began = time.perf_counter()
    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env=os.environ | OFFLINE,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(done.stderr[-3000:])
    return time.perf_counter() - began, done.stdout


@dataclass(frozen=True)
class Race:
    """`chains` are our steps, under the names by which the peer's script knows its own."""

    spectra: Spectra
    target: str
    chains: dict[str, list[dict[str, Any]]]
    folder: Path
    split: dict[str, str] | None = None

    def ours(self, repeats: int = 3) -> tuple[float, Run]:
        """The median time. Each run stores the dataset anew; a first, untimed, makes the stores."""
        write_wide_csv(self.spectra, self.folder / "spectra.csv")
        study = {"data": {"spectra": "spectra.csv"}, "target": self.target, "models": MODELS}
        study |= {"preprocess": list(self.chains.values()), "split": self.split or {}}
        (self.folder / "study.yaml").write_text(json.dumps(study), "utf-8")
        train = [sys.executable, "-m", "spectrail", "train", "study.yaml", "--json"]
        train += ["--workspace", "ours", "--set"]
        runs = [
            process_seconds(*train, f"data.name=run-{number}", folder=self.folder)
            for number in range(1 + repeats)
        ]
        run = Run(self.folder / Path(json.loads(runs[-1][1])["report"]).parent)
        assert run.trials == len(self.chains) * (len(WIDTHS) + 2), "We left a recipe out."
        return median(seconds for seconds, _ in runs[1:]), run

    def plan(self, run: Run) -> Path:
        """Our split, folds and candidates, as rows of the CSV and scikit-learn's arguments."""
        split, ids = json.loads((run.folder / "split.json").read_bytes()), self.spectra.sensor.ids
        train, test = ([ids.index(sample) for sample in split[side]] for side in ("train", "test"))
        folds = np.array([split["folds"][self.target][sample] for sample in split["train"]])
        labels = read_labels(self.spectra, self.target).values[train]
        steps = 100 * int((folds != folds[0]).sum())  # The limit that we give libsvm too.
        plan = {
            "target": self.target,
            "channels": len(self.spectra.axes[0]),
            "train": train,
            "test": test,
            "folds": [
                [np.flatnonzero(rows).tolist() for rows in (folds != fold, folds == fold)]
                for fold in np.unique(folds)
            ],
            "grids": {name: self._grids(name, train, labels, steps) for name in self.chains},
        }
        (path := self.folder / "plan.json").write_text(json.dumps(plan), "utf-8")
        return path

    def _prepared(self, chain: str, train: list[int]) -> np.ndarray:
        values = self.spectra.values[train].astype(float)
        for step in build_steps(self.chains[chain], {"axis": self.spectra.axes[0]}):
            values = step.fit_transform(values)
        return values

    def _converged_gap(self, theirs: dict[str, dict[str, list[float]]]) -> float:
        """A run records only a path's best point, so the low costs are cross-validated again."""
        plan, gaps = json.loads((self.folder / "plan.json").read_bytes()), []
        labels = read_labels(self.spectra, self.target).values[plan["train"], None]
        costs = SVR.space.points[:_CONVERGING_COSTS]
        for chain, errors in theirs.items():
            matrix = Matrix(self._prepared(chain, plan["train"]))
            folds = [Fold(np.array(train), np.array(held), matrix) for train, held in plan["folds"]]
            for width, peer in zip(
                WIDTHS, np.reshape(errors["svm"], (len(WIDTHS), -1)), strict=True
            ):
                (parts,) = SVR(width=width, epsilon=EPSILON).cross_validate(folds, labels, costs)
                misses = [part - labels[fold.held] for fold, part in zip(folds, parts, strict=True)]
                ours = np.sqrt((np.hstack(misses) ** 2).mean(axis=(1, 2)))
                gaps.append(np.abs(peer[: len(costs)] / ours - 1).max())
        return float(max(gaps))

    def _grids(
        self, chain: str, train: list[int], labels: np.ndarray, steps: int
    ) -> dict[str, Any]:
        squared = euclidean_distances(self._prepared(chain, train), squared=True)
        machines = []
        for width in WIDTHS:
            # Our width, cost and epsilon are relative to the data, and libsvm's are absolute.
            gamma = 0.5 / (width**2 * squared.mean())
            scale = labels.std() / (1 - np.exp(-gamma * squared).mean())
            costs = [cost * scale for cost in SVR.space.points]
            same = {"epsilon": [EPSILON * labels.std()], "max_iter": [steps]}
            machines.append({"gamma": [gamma], "C": costs, **same})
        splits = list(ExtraTreesRegressor.space.points)
        return {
            "pls": [{"n_components": list(PLS.space.points), "scale": [False]}],
            "svm": machines,
            "extra-trees": [{"max_features": ["sqrt"], "min_samples_split": splits}],
        }

    def check_equal(self, run: Run, theirs: dict[str, dict[str, list[float]]]) -> dict[str, float]:
        """Each family's largest difference in a recipe's least cross-validated RMSE.

        `theirs` has, by chain and family, the RMSE of every candidate in the plan's order.
        """
        worst = dict.fromkeys(MODELS, 0.0) | {"converged": self._converged_gap(theirs)}
        for trial in run.record["targets"][0]["trials"]:
            family, settings = trial["recipe"]["model"], trial["recipe"]["settings"]
            (steps,) = trial["recipe"]["preprocess"].values()
            errors = theirs[next(n for n, own in self.chains.items() if own == steps)][family]
            if family == "svm":
                errors = np.reshape(errors, (len(WIDTHS), -1))[WIDTHS.index(settings["width"])]
            worst[family] = max(worst[family], abs(min(errors) / trial["metrics"]["rmse"] - 1))
        assert all(worst[family] < TOLERANCES[family] for family in worst), worst
        return worst


def agreement(worst: dict[str, float]) -> str:
    return (
        "Each recipe's best cross-validated RMSE agrees: to four digits for PLS, within "
        f"{100 * worst['svm']:.2g}% for SVR and {100 * worst['extra-trees']:.2g}% for the trees. "
        f"At the SVR's three lowest costs, where libsvm converges, the gap is "
        f"{100 * worst['converged']:.2g}%."
    )
