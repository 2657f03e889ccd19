"""Which classes are taken for which, spectrum by spectrum."""

from typing import Any

import numpy as np

from spectrail.evidence.case import Case
from spectrail.evidence.classes.choice import require_classes
from spectrail.evidence.exhibit import Exhibit, Figure, Image
from spectrail.spectra.arrays import Array, mean_by


def confusion(case: Case) -> Exhibit:
    classes, judged, scores = require_classes(case), case.problem.judged, case.outcome.winner.scores
    single = _counts(judged.truth[judged.owners], scores)
    voted = _counts(judged.truth, mean_by(scores, judged.owners))
    numbers = np.arange(1, len(classes) + 1)
    table: list[list[Any]] = [
        ["No.", "Class", "Spectra right", "Samples right", "Most often taken for"]
    ]
    for row, name in enumerate(classes):
        wrong = single[row] * (numbers != row + 1)
        rival = f"{classes[wrong.argmax()]} ({wrong.max()})" if wrong.any() else ""
        right = (f"{each[row, row]} of {each[row].sum()}" for each in (single, voted))
        table.append([row + 1, name, *right, rival])
    shown = (
        {"Single spectra": single, "Samples": voted}
        if voted.sum() < single.sum()
        else {"Samples": voted}
    )
    figures = [
        Figure(
            title,
            "Predicted class",
            "True class",
            image=Image(numbers, numbers, 100 * counts / counts.sum(axis=1, keepdims=True).clip(1)),
            shade="% of the true class",
        )
        for title, counts in shown.items()
    ]
    caption = (
        "Training spectra, each predicted by a model that did not learn from its sample. A "
        "sample's spectra vote with their log probabilities."
    )
    metrics = {"spectra": single.trace() / single.sum(), "samples": voted.trace() / voted.sum()}
    return Exhibit("Confusion of single spectra", caption, figures, table, metrics)


def _counts(truth: Array, scores: Array) -> Array:
    return (truth.T @ np.eye(truth.shape[1])[scores.argmax(axis=1)]).astype(int)
