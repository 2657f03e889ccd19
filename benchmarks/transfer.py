"""Calibration transfer with 20 samples, and the domain's eye for another instrument.

python benchmarks/transfer.py [--splits 10]
"""

import argparse
from dataclasses import replace
from typing import Any

import numpy as np
from real_sets import DATA, fit, labelled, random_quarter, with_sides

from spectrail.spectra import Spectra
from spectrail.study.model import Model
from spectrail.upkeep.standards import pair_standards
from spectrail.upkeep.transfer import transfer


def by_row(spectra: Spectra) -> Spectra:
    """The tablets have no ids, and stand in the same order for both instruments."""
    columns = {name: column.cells for name, column in spectra.samples.columns.items()}
    return Spectra.from_arrays(spectra.values, spectra.axes[0].values, columns=columns)


def flagged(model: Model, spectra: Spectra) -> float:
    return float(np.mean([p.status != "ok" for p in model.predict(spectra)]))


def runs_on(first: Spectra, second: Spectra, target: str, test: np.ndarray, seeds: Any) -> list:
    """For each seed, the transfer samples are drawn at random from the training samples."""
    model, _ = fit(with_sides(first, test), target)
    native = fit(with_sides(second, test), target)[1].result["test"]["rmse"] ** 2
    return [run(model, first, second, test, seed) | {"native": native} for seed in seeds]


def run(model: Model, first: Spectra, second: Spectra, test: np.ndarray, seed: int) -> dict:
    target = model.targets[0].name
    ids = np.array(first.samples.ids)
    chosen = np.random.default_rng(seed).choice(ids[~test], 20, replace=False).tolist()
    standards = pair_standards(model.parts, second.select(chosen), first.select(chosen))
    moved = Model(transfer(model.parts, standards, "auto").parts)
    own, other = first.select(ids[test].tolist()), second.select(ids[test].tolist())
    truth, after = np.array(other.column(target).cells, dtype=float), moved.predict(other)
    one_channel_on = np.hstack([own.values[:, 1:], own.values[:, -1:]])
    shifted = replace(own, sensors={"main": replace(own.sensor, values=one_channel_on)})
    return {
        "moved": np.mean((np.array(after.values, dtype=float) - truth) ** 2),
        "covered": np.mean([p.lower <= t <= p.upper for p, t in zip(after, truth, strict=True)]),
        "flagged after": flagged(moved, other),
        "flagged: own": flagged(model, own),
        "other instrument": flagged(model, other),
        "shifted": flagged(model, shifted),
    }


def report(name: str, runs: list[dict]) -> None:
    means = {key: np.mean([each[key] for each in runs]) for key in runs[0]}
    moved, native = means.pop("moved") ** 0.5, means.pop("native") ** 0.5
    shares = ", ".join(f"{key} {share:.1%}" for key, share in means.items())
    print(
        f"{name}: RMSE {moved:.3f} against {native:.3f} ({moved / native:.2f}×); {shares}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=10)
    seeds = range(parser.parse_args().splits)
    path = DATA / "nir/tablets-shootout/tablets.npz"
    first, second = (
        by_row(labelled(path, "assay", variable=name)) for name in ("X", "X_instrument2")
    )
    test = np.array(first.column("split").cells) == "test"
    report("tablets 1 → 2, assay", runs_on(first, second, "assay", test, seeds))
    for target in ("moisture", "oil", "protein", "starch"):
        first, second = (labelled(DATA / f"nir/corn/{name}.csv", target) for name in ("m5", "mp5"))
        splits = {seed: random_quarter(first, seed) for seed in seeds}
        runs = [runs_on(first, second, target, test, [seed])[0] for seed, test in splits.items()]
        report(f"corn m5 → mp5, {target}", runs)


if __name__ == "__main__":
    main()
