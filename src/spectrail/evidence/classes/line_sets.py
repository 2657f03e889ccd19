"""Sets of lines ranked by their mutual information, beside the accuracy that each gives."""

from typing import Any, cast

import numpy as np

from spectrail.evidence.case import Case
from spectrail.evidence.classes.choice import channel_names, choices_of, require_classes
from spectrail.evidence.exhibit import Exhibit, Figure, Series
from spectrail.models import SVC
from spectrail.models.folds import Fold, Matrix
from spectrail.preprocess import Autoscale
from spectrail.selection import InformativeLines
from spectrail.spectra.arrays import Array

_MOST_LISTED, _MOST_FOLDS = 10, 3


def line_sets(case: Case) -> Exhibit:
    from scipy.stats import spearmanr

    require_classes(case)
    choice = choices_of(case, InformativeLines, "the step informative-lines")[0]
    selector, inputs = cast(InformativeLines, choice.selector), choice.inputs(case)
    names = channel_names(case, choice.sensor, choice.offered[selector.shortlist_])

    def named(peaks: Array) -> list[str]:
        return [names[channel] for channel in choice.offered[peaks]]

    accuracies = np.array([_accuracy(case, selector.features(inputs, s)) for s in selector.sets_])
    labels = ["; ".join(named(peaks)) for peaks in selector.sets_]
    table: list[list[Any]] = [["Rank", "Lines", "Bits", "Accuracy"]]
    ranked = zip(selector.ranks_.tolist(), labels, selector.bits_, accuracies, strict=True)
    table += [[*row, f"{accuracy:.1%}"] for *row, accuracy in ranked][:_MOST_LISTED]

    bits, order = "Mutual information (bits)", np.arange(1, len(selector.shortlist_) + 1)
    sets = Series("", selector.bits_, 100 * accuracies, "points", labels=labels)
    alone = Series("", order, selector.single_bits_, "points", labels=named(selector.shortlist_))
    steps = order[: len(selector.gains_)]
    added = Series("", steps, selector.gains_, "points", labels=named(selector.channels_))
    figures = [
        Figure("Information against accuracy", bits, "Accuracy (%)", [sets]),
        Figure("Each shortlisted line alone", "Rank", bits, [alone]),
        Figure("The chosen lines together", "Lines", bits, [added]),
    ]
    varied = np.ptp(accuracies) > 0 and np.ptp(selector.bits_) > 0
    agreement = float(spearmanr(selector.bits_, accuracies).statistic) if varied else None
    caption = (
        f"The best of {selector.ranks_[-1]:,} sets, and in the first figure others from all the "
        "way down. Accuracy is one fixed SVM's, on single spectra that it did not learn from. The "
        "sets were ranked on all training spectra, so it compares them but is no estimate."
    )
    metrics = {"bits": float(selector.gains_[-1]), "rank_correlation": agreement}
    return Exhibit("Ranked line sets", caption, figures, table, metrics)


def _accuracy(case: Case, features: Array) -> float:
    truth, matrix = case.problem.row_truth, Matrix(Autoscale().fit_transform(features))
    folds = [Fold(train, held, matrix) for train, held in case.problem.fold_rows[:_MOST_FOLDS]]
    (scores,) = SVC(width=2.0).cross_validate(folds, truth, [100.0])
    held = np.concatenate([fold.held for fold in folds])
    return float((np.hstack(scores)[0].argmax(axis=1) == truth[held].argmax(axis=1)).mean())
