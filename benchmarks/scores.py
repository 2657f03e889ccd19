"""The explanation scores of the default search on real sets, and what they add to its time.

python benchmarks/scores.py [--tasks tecator gasoline] [--seed 0]
"""

import argparse
import time
from dataclasses import replace
from typing import Any

import numpy as np
from real_sets import DATA, fit, labelled

from spectrail.study.fitting import Outcome
from spectrail.study.scores.measure import measure_scores
from spectrail.study.scores.score import DEFINITIONS

SOIL, TABLETS = "nir/soil-belgium/nirsoil.npz", "nir/tablets-shootout/tablets.npz"
SMOKE, ALLOYS = "eem/smoke-sources/eem.npz", "libs/chemicam/alloys_in_air.npz"
#: The file, the target, how to read it, and the study's settings. Bands are textbook overtones.
TASKS: dict[str, tuple[str, str, dict[str, Any], dict[str, Any]]] = {
    "tecator": ("nir/tecator/tecator.csv", "fat", {}, {"data": {"bands": [900, 950]}}),
    "gasoline": (
        "nir/gasoline/gasoline.csv",
        "octane",
        {},
        {"data": {"bands": [[1130, 1250], [1350, 1450]]}},
    ),
    "corn-protein": ("nir/corn/m5.csv", "protein", {}, {}),
    "corn-moisture": ("nir/corn/m5.csv", "moisture", {}, {}),
    "soil-Nt": (SOIL, "Nt", {"variable": "X"}, {}),
    "tablets": (TABLETS, "assay", {"variable": "X"}, {}),
    "alloys-Zn": (ALLOYS, "Zn", {"id": "group"}, {"data": {"replicates": "average"}}),
    "alloys-Zn-shots": (ALLOYS, "Zn", {"id": "group"}, {"search": {"trials": 12}}),
    "alloy-classes": (ALLOYS, "group", {"id": "none"}, {"search": {"trials": 6}}),
    "smoke-diesel": (SMOKE, "diesel_ug_mL", {}, {"split": {"group": "sample_set"}}),
    "cell-counts": ("eem/cell-counts/eem.npz", "", {}, {}),
    "apple-juice": ("eem/apple-juice/eem.npz", "origin", {}, {"split": {"group": "group"}}),
}


def scoring_seconds(outcome: Outcome) -> float:
    began = time.process_time()
    measure_scores(replace(outcome.explanations[0].explained), outcome.problem)
    return time.process_time() - began


def row(result: dict[str, Any]) -> str:
    return "".join(
        f"{'–':>17}"
        if own["value"] is None
        else f"{own['value']:8.2f} ({own['chance']:5.2f}){' ' if own['passed'] else '!'}"
        for own in result["score_details"].values()
    )


def run(name: str, seed: int) -> tuple[Outcome, float]:
    file, target, options, settings = TASKS[name]
    target = target or str(np.load(DATA / file)["label_names"][0])
    spectra, began = labelled(DATA / file, target, **options), time.process_time()
    return fit(spectra, target, seed=seed, **settings)[1], time.process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print(f"{'value (chance), ! fails':24}" + "".join(f"{name:>17}" for name in DEFINITIONS))
    for name in arguments.tasks:
        outcome, whole = run(name, arguments.seed)
        own = scoring_seconds(outcome)
        print(f"{name:24}{row(outcome.result)} {own:5.2f} s, {own / whole:.1%}", flush=True)


if __name__ == "__main__":
    main()
