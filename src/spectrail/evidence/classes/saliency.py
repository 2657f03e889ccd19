"""Where a net looks for each class, beside a forest's choice and what a simulator knows."""

from typing import Any

import numpy as np

from spectrail.evidence.case import Case
from spectrail.evidence.classes.choice import channel_names, require_classes
from spectrail.evidence.exhibit import Exhibit, Figure, Series
from spectrail.evidence.gradients.subject import Subject
from spectrail.explain.features import find_peaks
from spectrail.explain.relevance import gradients
from spectrail.selection import ForestElimination, VarianceKnee
from spectrail.spectra.arrays import Array
from spectrail.study.pipeline import Pipeline

_TITLE = "Saliency"
_LINES_A_CLASS = 3


def saliency(case: Case, forest: bool = True) -> Exhibit:
    """`forest` also eliminates channels by a forest, to compare with; it takes most of the time."""
    classes, subject = require_classes(case), Subject.of(case)
    spectra = subject.question.spectra
    directions = np.eye(len(classes))[case.truth] - 1 / len(classes)
    # A steep slope on a channel that never changes moves no prediction.
    squares = (gradients(subject.net, spectra, directions) * spectra.std(axis=0)) ** 2
    maps = {n: subject.on_channels(squares[r].mean(axis=0)) for n, r in case.groups().items()}
    overall = subject.on_channels(squares.mean(axis=0))
    sensor = max(overall, key=lambda name: overall[name].sum())

    tops = {name: _tops(case, sensor, own[sensor]) for name, own in maps.items()}
    names = channel_names(case, sensor, np.concatenate(list(tops.values())))
    table: list[list[Any]] = [["Class", "Most salient"]]
    table += [[name, "; ".join(names[top] for top in own)] for name, own in tops.items()]
    curves = {name: {s: np.sqrt(v) for s, v in own.items()} for name, own in maps.items()}
    figures = case.figures("Each class", curves, _TITLE)
    caption = (
        "The rms gradient of each class's score on its own spectra, times each channel's standard "
        "deviation. Shares are of its square."
    )
    shares, metrics = overall[sensor] / (overall[sensor].sum() or 1.0), dict[str, float]()
    if (differing := _differing_channels(case, sensor)) is not None:
        variance = subject.on_channels(spectra.var(axis=0))[sensor]
        metrics["on_differing"] = shares[differing].sum()
        metrics["differing_variance"] = variance[differing].sum() / variance.sum()
        metrics["differing_channels"] = differing.mean()
        caption += (
            " {on_differing:.0%} lies on lines of the elements that the simulated classes differ "
            "in, which have {differing_variance:.0%} of the variance and {differing_channels:.1%} "
            "of the channels."
        ).format(**metrics)
    if forest:
        chosen = _forest_choice(case, subject, sensor)
        salient = np.argsort(-shares)[: len(chosen)]
        metrics["forest_overlap"] = np.isin(salient, chosen).mean()
        metrics["forest_chance"] = len(chosen) / len(shares)
        caption += (
            " A forest keeps {0:,} channels. Of as many most salient ones, {forest_overlap:.0%} "
            "are among them, where chance would give {forest_chance:.1%}."
        ).format(len(chosen), **metrics)
        if axis := case.problem.channels[sensor].axis:
            x, y = axis.values, np.sqrt(overall[sensor])
            series = [
                Series("All classes", x, y),
                Series("Kept by the forest", x[chosen], y[chosen], "points"),
            ]
            figures.append(
                Figure("Beside the forest's choice", axis.title, _TITLE, series, wide=True)
            )
    return Exhibit("Saliency of each class", caption, figures, table, metrics)


def _tops(case: Case, sensor: str, values: Array) -> Array:
    channels = case.problem.channels[sensor]
    peaks = [top for top, _ in find_peaks(channels.spread(values), channels.axes, channels.kind)]
    tops = np.flatnonzero(np.isin(channels.cells, peaks))
    return tops[np.argsort(-values[tops])[:_LINES_A_CLASS]]


def _forest_choice(case: Case, subject: Subject, sensor: str) -> Array:
    """The channels that the knee and the forest keep of the net's own input."""
    problem, rows = case.problem, case.problem.final_rows
    inputs = subject.member.pipeline.transform({s: b[rows] for s, b in problem.blocks.items()})
    steps = [VarianceKnee(), ForestElimination(random_state=problem.seed)]
    chain, kept = Pipeline.fit({"": steps}, {"": inputs}, problem.row_truth[rows], slice(None))
    return np.flatnonzero(subject.on_channels(chain.spread(np.ones_like(kept[:1]))[""][0])[sensor])


def _differing_channels(case: Case, sensor: str) -> Array | None:
    """A mask of the visible lines of the elements whose amounts a design's classes state apart."""
    truth, axis = case.dataset.truth, case.problem.channels[sensor].axis
    if not axis or not len(truth.get("class_elements", ())) or case.problem.target.name != "class":
        return None
    elements = np.array([*(name.split()[0] for name in truth["line_names"]), ""])
    differing = np.isin(elements[truth["strongest_line"]], truth["class_elements"])
    visible = truth["clean_mean"] > 3 * truth["noise"]
    return np.asarray(differing & visible)[np.isin(case.dataset.axes[0].values, axis.values)]
