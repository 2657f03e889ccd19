"""Planted shortcuts: do the scores fail the model that takes one, and pass the honest one?

python benchmarks/shortcuts.py [--seeds 10] [--first-seed 0]
"""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np
from real_sets import fit

import spectrail
from spectrail.simulate import with_baseline_leak
from spectrail.spectra import Spectra

COPPER = {"Fe": {"low": 60, "high": 90}, "Ni": {"low": 5, "high": 20}, "Cu": {"low": 1, "high": 6}}


def eem_models(seed: int) -> Iterator[tuple[str, Spectra, str, dict[str, Any]]]:
    """The scatter's height tells the number of components."""
    spectra = spectrail.simulated({"kind": "eem", "samples": 400, "scatter_leak": 1, "seed": seed})
    settings = {"task": "classification", "models": "svm", "search": {"trials": 3}}
    yield "EEM, shortcut", spectra, "components", {**settings, "preprocess": "none"}
    cleaned = ["descatter", {"normalize": {"by": "area"}}, "compress"]
    yield "EEM, honest", spectra, "components", {**settings, "preprocess": cleaned}


def libs_models(seed: int) -> Iterator[tuple[str, Spectra, str, dict[str, Any]]]:
    """The baseline's height tells the copper content."""
    temperature = {"low": 9000, "high": 11000}
    part = {"composition": COPPER, "count": 160, "temperature": temperature, "seed": seed}
    design = {"parts": [part], "range": [300, 550], "points": 3000, "fwhm": 0.15}
    spectra = spectrail.simulated({**design, "baseline": 0.02, "noise": 0.003})
    leaking = with_baseline_leak(spectra, "Cu", 0.3)
    plain = {"models": "pls", "search": {"trials": 1}, "preprocess": "none"}
    yield "LIBS, shortcut", leaking, "Cu", plain
    yield "LIBS, honest", leaking, "Cu", {**plain, "preprocess": {"offset": {"window": 50}}}
    # It must use empty channels, to subtract the baseline.
    yield "LIBS, raw without a leak", spectra, "Cu", plain


def span(values: list[float]) -> str:
    return f"{min(values):.2f} to {max(values):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments, results = parser.parse_args(), dict[str, list[dict[str, Any]]]()
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
        for name, spectra, target, settings in (*eem_models(seed), *libs_models(seed)):
            result = fit(spectra, target, seed=seed, **settings)[1].result
            results.setdefault(name, []).append(result)
    for name, runs in results.items():
        measure = "r2" if "r2" in runs[0]["test"] else "accuracy"
        passed = np.array([[own["passed"] for own in r["score_details"].values()] for r in runs])
        print(f"{name}: test {measure} {span([run['test'][measure] for run in runs])}", end="; ")
        print(f"{passed.all(axis=1).sum()} of {len(runs)} pass every score")
        for score, passes in zip(runs[0]["scores"], passed.sum(axis=0), strict=True):
            chance = np.mean([run["score_details"][score]["chance"] for run in runs])
            values = span([run["scores"][score] for run in runs])
            print(f"    {score:14}{values:16}chance {chance:5.2f}   {passes} pass")


if __name__ == "__main__":
    main()
