"""A 7 × 7 grid of RBF support vector classifiers over five folds, beside GridSearchCV."""

from collections.abc import Iterator

import numpy as np
from harness import Row, timed
from libs_sets import calcium, grades
from sklearn import svm
from sklearn.model_selection import GridSearchCV, StratifiedKFold

from spectrail.models import SVC
from spectrail.models.folds import Fold, Matrix
from spectrail.spectra.arrays import Array

COUNT, CHANNELS, CLASSES = 1120, 22_015, 12
WIDTHS, COSTS = np.geomspace(0.2, 10, 7), SVC.space.points
#: The peer's settings: each width and each cost once, so that they cost what the grid does.
SAMPLED = [(width, (3 * width + 1) % 7) for width in range(7)]


def our_grid(spectra: Array, labels: Array, splits: list) -> list[list[Array]]:
    """By width and fold: each cost's scores."""
    matrix, targets = Matrix(spectra), np.eye(CLASSES)[labels]
    folds = [Fold(train, held, matrix) for train, held in splits]
    return [next(SVC(width=width).cross_validate(folds, targets, COSTS)) for width in WIDTHS]


def in_libsvm_terms(squared: Array, width: float, cost: float) -> dict[str, list[float]]:
    """Our width and cost are relative to the training spectra's squared distances."""
    gamma = 0.5 / (width**2 * squared.mean())
    return {"gamma": [gamma], "C": [cost / (1 - np.exp(-gamma * squared).mean())]}


def rows() -> Iterator[Row]:
    spectra, contents = calcium(COUNT, CHANNELS)
    labels = grades(contents, CLASSES)
    splits = list(StratifiedKFold(5, shuffle=True, random_state=0).split(spectra, labels))
    ours, scores = timed(lambda: our_grid(spectra, labels, splits), 2)

    train = splits[0][0]
    squared = Matrix(spectra).squared_distances(train, train)
    grid = [in_libsvm_terms(squared, WIDTHS[width], COSTS[cost]) for width, cost in SAMPLED]
    margins = []

    def accuracy(machine: svm.SVC, held: Array, truth: Array) -> float:
        """From the margins, which cost what `predict` does."""
        margins.append(machine.decision_function(held))
        return (SVC().couple(margins[-1]).argmax(axis=1) == truth).mean()

    machine = svm.SVC(decision_function_shape="ovo")
    search = GridSearchCV(machine, grid, scoring=accuracy, cv=splits[:1], refit=False)
    theirs, _ = timed(lambda: search.fit(spectra, labels))
    for (width, cost), found in zip(SAMPLED, margins, strict=True):
        np.testing.assert_allclose(
            scores[width][0][cost], SVC().couple(found), atol=0.03, rtol=0.01
        )
    yield Row(
        f"SVM, 7 × 7 grid over 5 folds, {COUNT:,} × {CHANNELS:,}",
        "`GridSearchCV`",
        300,
        ours,
        theirs * len(splits) * len(WIDTHS) * len(COSTS) / len(SAMPLED),
        f"{CLASSES} classes, the same kernels and costs. "
        "The held-out scores agree to libsvm's tolerance.",
        extrapolated="7 of the 245 fits: each width and each cost once",
    )
