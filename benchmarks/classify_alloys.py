"""21 copper alloys from single measured shots: the default search, an SVM, and a few lines.

python benchmarks/classify_alloys.py [--only TEXT] [--shuffle]

Each run's first 100 shots train and its last 50 test. Most alloys have one run, so class and run
are confounded: this compares methods within a run, and says nothing about another day.
"""

import argparse
import time
from typing import Any

import numpy as np
from real_sets import DATA, fit
from sklearn.metrics import euclidean_distances
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from spectrail.evaluate.screen import Screen
from spectrail.preprocess import Normalize, Offset
from spectrail.spectra import Spectra

TRAINING_SHOTS, DRIFTING = 100, "BS23B"
SVM = {
    "models": {"svm": {"width": [1, 2, 4, 8], "cost": [10, 100, 1000, 10_000]}},
    "search": {"trials": 4, "ensemble": False},
}
LDA_KERNEL = {
    "models": {"lda-kernel": {"shrinkage": 1e-5, "width": [3, 10]}},
    "search": {"trials": 2, "ensemble": False},
}
SCALINGS = {
    "rms": ["offset", {"normalize": {"by": "rms"}}],
    "sqrt": ["offset", "normalize", "compress"],
}
FEATURES = {
    "full spectrum": ["autoscale"],
    "ten weighted lines": [{"informative-lines": {"lines": 10}}, "autoscale"],
    "three weighted lines": ["informative-lines", "autoscale"],
    "three plain lines": [{"informative-lines": {"neighbours": 0}}, "autoscale"],
    "three tallest peaks": [{"tallest-peaks": {"lines": 3}}, "autoscale"],
}
METHODS: dict[str, dict[str, Any]] = {
    "default search": {},
    **{
        f"SVM, {scaling}, {features}": {"preprocess": first + then, **SVM}
        for scaling, first in SCALINGS.items()
        for features, then in FEATURES.items()
    },
    **{
        f"lda-kernel, sqrt, {features}": {"preprocess": SCALINGS["sqrt"] + then, **LDA_KERNEL}
        for features, then in list(FEATURES.items())[1:]
    },
}


def shots(shuffle: bool = False) -> Spectra:
    """Each shot as a sample of its own."""
    data = np.load(DATA / "libs/chemicam/alloys_in_air.npz")
    runs, numbers, alloys = data["run"], data["shot"], data["group"]
    earlier = ((runs == runs[:, None]) & (numbers < numbers[:, None])).sum(axis=1)
    columns = {
        "alloy": np.random.default_rng(0).permutation(alloys) if shuffle else alloys,
        "split": np.where(earlier < TRAINING_SHOTS, "train", "test"),
    }
    ids = [f"{run}-{number}" for run, number in zip(runs, numbers, strict=True)]
    return Spectra.from_arrays(data["X"], data["axis"], ids=ids, columns=columns)


def peer(spectra: Spectra) -> tuple[float, np.ndarray, np.ndarray]:
    """scikit-learn's RBF SVM on rms-normalised, standardised spectra, tuned for CV accuracy.

    Its CV accuracy, and the test shots' true and predicted alloys.
    """
    x, y = spectra.values.astype(float), np.array(spectra.column("alloy").cells)
    test = np.array(spectra.column("split").cells) == "test"
    lit = np.array(Screen.for_shots(x[~test]).faults(x)) == ""
    x, y, test = Normalize("rms").fit_transform(Offset().fit_transform(x[lit])), y[lit], test[lit]
    x = StandardScaler().fit(x[~test]).transform(x)
    squared, searches = euclidean_distances(x, x[~test], squared=True), []
    for gamma in np.logspace(-6, -2, 9):
        kernel, folds = np.exp(-gamma * squared), StratifiedKFold(5, shuffle=True, random_state=0)
        search = GridSearchCV(SVC(kernel="precomputed"), {"C": np.logspace(1, 5, 5)}, cv=folds)
        searches.append(
            (search.fit(kernel[~test], y[~test]).best_score_, search.predict(kernel[test]))
        )
    accuracy, predicted = max(searches, key=lambda each: each[0])
    return accuracy, y[test], predicted


def show(name: str, cv: float, truth: np.ndarray, predicted: np.ndarray, began: float) -> None:
    wrong = truth != predicted
    print(
        f"{name:39}{cv:6.1%} {1 - wrong.mean():7.2%} {wrong.sum():4} of {len(wrong)} "
        f"{(wrong & (truth != DRIFTING)).sum():14} {time.process_time() - began:4.0f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the methods whose name holds this")
    parser.add_argument("--shuffle", action="store_true", help="shuffle the labels: chance is 5%%")
    arguments = parser.parse_args()
    spectra = shots(arguments.shuffle)
    print(f"{'':39}    CV    test        errors  outside {DRIFTING}    CPU")
    if arguments.only in (name := "scikit-learn's tuned SVM"):
        began = time.process_time()
        show(name, *peer(spectra), began)
    for name in (name for name in METHODS if arguments.only in name):
        began = time.process_time()
        result = fit(spectra, "alloy", split={"group": "none"}, **METHODS[name])[1].result
        rows = result["test_samples"]
        truth, predicted = np.array([(row["reference"], row["value"]) for row in rows]).T
        show(name, result["cv"]["accuracy"], truth, predicted, began)
        print(f"    mean stated probability {np.mean([row['probability'] for row in rows]):.1%}")
        for member in result["recipe"]:
            print(f"    {member['weight']:.2f} × {member['description']}", flush=True)


if __name__ == "__main__":
    main()
