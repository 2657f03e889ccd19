"""The default search against tuned PLS on eight real tasks, with coverage and false alarms.

python benchmarks/accuracy.py [--splits 10] [--tasks tecator gasoline]
"""

import argparse
import time
from itertools import product

import numpy as np
from real_sets import DATA, fit, geometric_mean, labelled, random_quarter, with_sides
from scipy.signal import savgol_filter
from sklearn.model_selection import KFold

from spectrail.models import PLSCV
from spectrail.spectra import Spectra

TASKS = {
    "tecator": ("tecator/tecator.csv", "fat"),
    "gasoline": ("gasoline/gasoline.csv", "octane"),
    "corn-protein": ("corn/m5.csv", "protein"),
    "corn-oil": ("corn/m5.csv", "oil"),
    "soil-Nt": ("soil-belgium/nirsoil.npz", "Nt"),
    "soil-Ciso": ("soil-belgium/nirsoil.npz", "Ciso"),
    "soil-CEC": ("soil-belgium/nirsoil.npz", "CEC"),
    "tablets": ("tablets-shootout/tablets.npz", "assay"),
}


def tuned_pls(train: np.ndarray, y: np.ndarray, test: np.ndarray) -> np.ndarray:
    """The best of 14 preprocessings × 1–25 components, by 5-fold cross-validation."""
    raw, options = np.vstack([train, test]).astype(float), []
    snv = (raw - raw.mean(axis=1, keepdims=True)) / raw.std(axis=1, keepdims=True)
    for x, (order, window) in product((raw, snv), [(0, 0), *product((1, 2), (7, 15, 31))]):
        x = savgol_filter(x, window, 2, deriv=order) if order else x
        model = PLSCV(25, KFold(5, shuffle=True, random_state=0)).fit(x[: len(y)], y)
        options.append((model.rmse_path_.min(), model.predict(x[len(y) :])))
    return min(options, key=lambda option: option[0])[1]


def standard_split(spectra: Spectra) -> np.ndarray:
    if spectra.samples.find("split"):
        return np.array(spectra.column("split").cells) == "test"
    return np.arange(len(spectra.samples)) % 4 == 3


def run(spectra: Spectra, target: str, test: np.ndarray) -> dict[str, float]:
    began = time.process_time()
    _, outcome = fit(with_sides(spectra, test), target)
    seconds = time.process_time() - began
    problem, held, result = outcome.problem, outcome.held_out, outcome.result
    baseline = tuned_pls(problem.blocks["main"], problem.row_truth[:, 0], held.blocks["main"])
    return {
        "ours": result["test"]["rmse"],
        "pls": float(np.sqrt(((baseline - held.truth[held.owners]) ** 2).mean())),
        "covered": result["test"]["coverage"],
        "flagged": np.mean([row["status"] != "ok" for row in result["test_samples"]]),
        "seconds": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    arguments, ratios = parser.parse_args(), {}
    print("task          standard: ours, PLS    repeated: ours, PLS, ratio   covered flagged  CPU")
    for name in arguments.tasks:
        file, target = TASKS[name]
        spectra = labelled(
            DATA / "nir" / file, target, **{"variable": "X"} if "npz" in file else {}
        )
        standard = run(spectra, target, standard_split(spectra))
        seeds = range(arguments.first_seed, arguments.first_seed + arguments.splits)
        runs = [run(spectra, target, random_quarter(spectra, seed)) for seed in seeds] or [standard]
        ours, pls = (np.sqrt(np.mean([r[key] ** 2 for r in runs])) for key in ("ours", "pls"))
        covered, flagged, seconds = (
            np.mean([r[key] for r in runs]) for key in ("covered", "flagged", "seconds")
        )
        ratios[name] = standard["ours"] / standard["pls"], ours / pls
        print(
            f"{name:14}{standard['ours']:9.4f} {standard['pls']:9.4f} {ours:12.4f} {pls:9.4f} "
            f"{ours / pls:6.2f} {covered:9.1%} {flagged:7.1%} {seconds:4.0f} s",
            flush=True,
        )
    for title, names in (("all", ratios), ("without Tecator", ratios.keys() - {"tecator"})):
        means = [geometric_mean([ratios[name][side] for name in names]) for side in (0, 1)]
        print(f"Geometric mean, {title}: {means[0]:.2f} standard, {means[1]:.2f} repeated")


if __name__ == "__main__":
    main()
