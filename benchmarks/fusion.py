"""The default search on two real sensors, against the same search on each alone.

python benchmarks/fusion.py [--splits 10] [--tasks soil-P soil-K]
"""

import argparse
from dataclasses import replace

import numpy as np
from real_sets import DATA, fit, labelled, random_quarter, with_sides

from spectrail.spectra import Spectra

_SOILS, _EMULSIONS = DATA / "fusion/tropical-soils", DATA / "fusion/emulsions"
_SOIL = {
    "source": {"vnir": _SOILS / "VNIR data.txt", "xrf": _SOILS / "XRF data.txt"},
    "labels": _SOILS / "soil fertility data.txt",
}
_EMULSION = {"source": {"nir": _EMULSIONS / "nir.csv", "raman": _EMULSIONS / "raman.csv"}}
TASKS = {
    "soil-P": {**_SOIL, "target": "exP"},
    "soil-K": {**_SOIL, "target": "exK"},
    "pufa-of-sample": {**_EMULSION, "target": "PUFA_pct_of_sample"},
    "pufa-of-fat": {**_EMULSION, "target": "PUFA_pct_of_fat"},
}


def run(spectra: Spectra, target: str) -> dict[str, float]:
    def error(spectra: Spectra, **settings: object) -> float:
        return fit(spectra, target, **settings)[1].result["test"]["rmse"]

    alone = {
        name: error(replace(spectra, sensors={name: sensor}))
        for name, sensor in spectra.sensors.items()
    }
    selected = error(spectra, fusion="mid", models="pls,kernel-ridge", search={"trials": 18})
    return {**alone, "default": error(spectra), "SHAP channels": selected}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.splits)
    for name in arguments.tasks:
        spectra, target = labelled(**TASKS[name]), TASKS[name]["target"]
        runs = [run(with_sides(spectra, random_quarter(spectra, seed)), target) for seed in seeds]
        errors = {key: np.sqrt(np.mean([each[key] ** 2 for each in runs])) for key in runs[0]}
        ratio = errors["default"] / min(errors[sensor] for sensor in spectra.sensors)
        listed = ", ".join(f"{key} {error:.3g}" for key, error in errors.items())
        print(f"{name}: RMSEP {listed}; default ÷ best sensor {ratio:.2f}", flush=True)


if __name__ == "__main__":
    main()
