"""Removing one line at a time from the spectra, for any model."""

from collections.abc import Sequence

import numpy as np

from spectrail.errors import InputError
from spectrail.evidence.case import Case, NotApplicableError
from spectrail.evidence.exhibit import Exhibit, Figure, Series
from spectrail.study.verdict import feature_label

_LINES = 4


def knock_out(case: Case, lines: Sequence[float] = ()) -> Exhibit:
    """`lines` are positions on the first sensor's axis; by default the most important ones."""
    named = [(next(iter(case.blocks)), float(at), f"{at:g}") for at in np.atleast_1d(lines)] or [
        (feature.sensor, feature.position, feature_label(vars(feature)))
        for feature in case.outcome.explanations[0].features[:_LINES]
        if isinstance(feature.position, float)
    ]
    table: list[list[str | float]] = [["Line", "Removed", "Mean shift", "RMS shift"]]
    series, metrics = [], {}
    for sensor, position, name in named:
        if (axis := case.problem.channels[sensor].axis) is None:
            break
        if not axis.values[0] <= position <= axis.values[-1]:
            raise InputError(f"{position:g} lies outside the axis, {axis}.")
        block = case.blocks[sensor].copy()
        first, last = _extent(block.mean(axis=0), int(np.abs(axis.values - position).argmin()))
        # Down to its surroundings: a hole in the continuum would be a new feature of its own.
        block[:, first : last + 1] = np.linspace(
            block[:, first], block[:, last], last - first + 1
        ).T
        shifts = case.shifts({**case.blocks, sensor: block})
        series.append(Series(name, case.truth, shifts, "points", labels=case.ids))
        metrics[f"shift_{len(series)}"] = size = float(np.sqrt((shifts**2).mean()))
        table.append([name, axis.span(*axis.values[[first, last]]), float(shifts.mean()), size])
    if not series:
        raise NotApplicableError("it needs spectra with one axis")
    x_title = "Class number" if case.problem.target.classes else case.target_title
    figure = Figure("Shift without each line", x_title, "Shift of the output", series)
    caption = "How far predictions move when one line is cut out, and its two feet are joined."
    return Exhibit("Line knock-out", caption, [figure], table, metrics)


def _extent(spectrum: np.ndarray, channel: int) -> tuple[int, int]:
    """The valleys on both sides of the peak that a channel belongs to."""
    rises = np.diff(spectrum) > 0
    valleys = np.r_[0, np.flatnonzero(~rises[:-1] & rises[1:]) + 1, len(spectrum) - 1]
    after = int(np.searchsorted(valleys, channel).clip(1, len(valleys) - 1))
    return int(valleys[after - 1]), int(valleys[after])
