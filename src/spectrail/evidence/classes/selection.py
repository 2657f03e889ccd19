"""What each selector chose, and whether it chooses the same from other samples."""

from itertools import combinations
from typing import Any

import numpy as np
from sklearn.base import clone

from spectrail.evidence.case import Case
from spectrail.evidence.classes.choice import Choice, channel_names, choices_in, choices_of
from spectrail.evidence.exhibit import Exhibit, Figure, Series
from spectrail.selection import ForestElimination, Selector, VarianceKnee
from spectrail.selection.peaks import PeakSelector
from spectrail.spectra.arrays import Array, spread_out
from spectrail.spectra.split import deal_folds
from spectrail.study.assessment import plain_truth
from spectrail.study.pipeline import fit_steps

_MOST_LISTED = 15


def selection(case: Case, folds: int = 5) -> Exhibit:
    """The training samples are dealt into `folds`, and each is left out in turn."""
    if folds < 2:
        raise ValueError(f"folds must be 2 or more, not {folds}")
    choices = choices_of(case, Selector, "a selector among the model's steps")
    table: list[list[Any]] = [["Selector", "Line or band", "Channels", "In the model", "In folds"]]
    figures, metrics, agreements = list[Figure](), dict[str, Any](), list[str]()
    for sensor in dict.fromkeys(choice.sensor for choice in choices):
        own = [choice for choice in choices if choice.sensor == sensor]
        for choice, *again in zip(own, *_refitted(case, own[-1], folds), strict=True):
            agreement = np.mean([_agreement(*pair) for pair in combinations(again, 2)])
            name, key = choice.selector.describe(), f"_{len(agreements) + 1}" * (len(choices) > 1)
            metrics |= {f"stability{key}": agreement, f"channels{key}": len(choice.chosen)}
            agreements.append(f"{agreement:.0%} for {name}")
            table += _rows(case, choice, again)
            figures += [*_on_spectrum(case, choice), *_course(case, choice)]
    caption = (
        "Each selector, fitted again without each fold of the training samples. Two folds share "
        f"this much of their choice: {'; '.join(agreements)}. Lines of one element often stand in "
        "for each other."
    )
    return Exhibit("Chosen lines and their stability", caption, figures, table, metrics)


def _refitted(case: Case, last: Choice, folds: int) -> list[list[Choice]]:
    problem, block, found = case.problem, case.problem.blocks[last.sensor], []
    categorical = bool(problem.target.classes)
    dealt = deal_folds(problem.units, plain_truth(problem.truth), categorical, folds, problem.seed)
    for fold in np.unique(dealt):
        rows = dealt[problem.owners] != fold
        steps = [clone(step) for step in (*last.before, last.selector)]
        fit_steps(steps, block[rows], problem.row_truth[rows], slice(None))
        found.append(list(choices_in(last.sensor, steps, block.shape[1])))
    return found


def _reach(choice: Choice) -> Array:
    """The chosen channels. A peak whose top moved by one channel is still the same peak."""
    slack = int(isinstance(choice.selector, PeakSelector))
    return np.unique(choice.chosen[:, None] + np.arange(-slack, slack + 1))


def _agreement(one: Choice, other: Choice) -> float:
    shared = np.isin(one.chosen, _reach(other)).sum() + np.isin(other.chosen, _reach(one)).sum()
    return float(shared / (len(one.chosen) + len(other.chosen)))


def _rows(case: Case, choice: Choice, again: list[Choice]) -> list[list[Any]]:
    """A row for each run of neighbouring channels that was ever chosen, the steadiest first."""
    ever = np.unique(np.concatenate([each.chosen for each in (choice, *again)]))
    runs = np.split(ever, np.flatnonzero(np.diff(ever) > 1) + 1)
    kept, *picks = ([np.isin(run, c.chosen).sum() for run in runs] for c in (choice, *again))
    times = np.count_nonzero(picks, axis=0)
    listed = np.lexsort((np.negative(kept), -times, np.equal(kept, 0)))[:_MOST_LISTED]
    mean = case.outcome.parts.inputs[choice.sensor].domain.mean
    tops = [int(runs[run][mean[runs[run]].argmax()]) for run in listed]
    names = channel_names(case, choice.sensor, np.array(tops))
    title = f"{choice.sensor}: " * (len(case.blocks) > 1) + choice.selector.describe()
    return [
        [title, names[top], len(runs[r]), "yes" if kept[r] else "no", f"{times[r]} of {len(again)}"]
        for r, top in zip(listed, tops, strict=True)
    ]


def _on_spectrum(case: Case, choice: Choice) -> list[Figure]:
    if (axis := case.problem.channels[choice.sensor].axis) is None:
        return []
    mean, chosen = case.outcome.parts.inputs[choice.sensor].domain.mean, choice.chosen
    series = [
        Series("Mean spectrum", axis.values, mean),
        Series("Chosen", axis.values[chosen], mean[chosen], "points"),
    ]
    title = f"Chosen: {choice.selector.describe()}"
    return [Figure(title, axis.title, "Mean signal", series, wide=True)]


def _course(case: Case, choice: Choice) -> list[Figure]:
    """How the selector came to keep as many channels as it did."""
    selector = choice.selector
    if isinstance(selector, ForestElimination):
        title, y_title = "Elimination", "Out-of-bag error"
        x, y = selector.sizes_, selector.errors_
    elif isinstance(selector, VarianceKnee):
        title, y_title = "The variance knee", "log₁₀ of the standard deviation"
        deviations = np.sort(choice.inputs(case)[case.problem.final_rows].std(axis=0))[::-1]
        x = spread_out(int(np.count_nonzero(deviations)), 1000) + 1
        y = np.log10(deviations[x - 1])
    else:
        return []
    cut = Series("", np.full(2, len(choice.chosen)), np.array([y.min(), y.max()]), "guide")
    return [Figure(title, "Channels kept", y_title, [Series("", x, y), cut])]
