"""PARAFAC against known amounts and a published model, and the search against unfolded PLS.

python benchmarks/eem_sets.py [--splits 3] [--sources wood_smoke_ug_mL]

On the smoke extracts, whole measurement sets are held out. PLS gets the best of three treatments
of the scatter, with and without a square root, and of 1 to 25 components, on the same folds.
"""

import argparse
from itertools import product

import numpy as np
from real_sets import DATA, fit, labelled

from spectrail.models import PLSCV
from spectrail.preprocess import Compress
from spectrail.preprocess.eem import Parafac, without_scatter
from spectrail.preprocess.eem.descatter import Descatter
from spectrail.preprocess.eem.validation import congruence
from spectrail.study.fitting import Outcome

SMOKE = DATA / "eem/smoke-sources/eem.npz"
SOURCES = ("cigarette_ug_mL", "diesel_ug_mL", "wood_smoke_ug_mL")


def scatter_missing(name: str) -> np.ndarray:
    data = np.load(DATA / "eem" / name / "eem.npz")
    return without_scatter(data["X"], data["ex"], data["em"], fill="missing")


def decompositions() -> None:
    scores = Parafac().fit_transform(scatter_missing("amino"))
    amounts = np.load(DATA / "eem/amino/eem.npz")["labels"]
    print("amino, correlations:", np.corrcoef(scores.T, amounts.T)[:3, 3:].max(axis=0).round(4))
    published = [
        np.loadtxt(DATA / f"eem/portsurvey/parafac6_{mode}.csv", delimiter=",", skiprows=1)[:, 1:]
        for mode in ("excitation", "emission")
    ]
    model = Parafac(6).fit(scatter_missing("portsurvey"))
    likeness = congruence(published, (model.excitation_, model.emission_))[1]
    print("portsurvey, congruences:", likeness.round(3))


def tuned_pls_errors(outcome: Outcome) -> np.ndarray:
    problem, held, options = outcome.problem, outcome.held_out, []
    raw, rows = np.vstack([problem.blocks["main"], held.blocks["main"]]), len(problem.owners)
    for fill, root in product((None, "zero", "interpolate"), (False, True)):
        x = Descatter(fill, **problem.channels["main"].context).fit_transform(raw) if fill else raw
        x = Compress().apply(x) if root else x
        model = PLSCV(25, problem.fold_rows).fit(x[:rows], problem.row_truth[:, 0])
        options.append((model.rmse_path_.min(), model.predict(x[rows:])))
    return min(options, key=lambda option: option[0])[1] - held.truth[held.owners]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--sources", nargs="+", choices=SOURCES, default=SOURCES)
    arguments, spectra = parser.parse_args(), labelled(SMOKE, SOURCES[0])
    splits = arguments.splits
    decompositions()
    for source in arguments.sources:
        ours, theirs = [], []
        for seed in range(splits):
            outcome = fit(spectra, source, seed=seed, split={"group": "sample_set"})[1]
            ours.append([r["value"] - r["reference"] for r in outcome.result["test_samples"]])
            theirs.append(tuned_pls_errors(outcome))
        own, pls = (np.sqrt(np.mean(np.concatenate(e) ** 2)) for e in (ours, theirs))
        wins = sum(
            np.square(a).sum() < np.square(b).sum() for a, b in zip(ours, theirs, strict=True)
        )
        print(f"{source}: test RMSE {own:.3f}, tuned PLS {pls:.3f}; lower in {wins} of {splits}")


if __name__ == "__main__":
    main()
