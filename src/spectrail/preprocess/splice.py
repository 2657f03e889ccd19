"""Removal of the jump at each join between detectors."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from spectrail.errors import InputError
from spectrail.preprocess.step import Step, layout, require
from spectrail.spectra import Axis
from spectrail.spectra.arrays import Array


class Splice(Step):
    """Shift each detector's segment by a constant, so that it continues its neighbour.

    The jump at a join is the step of a least-squares line with one slope and two intercepts. The
    middle segment (SWIR1 in a field spectrometer; the upper one of two) keeps its values.

    Parameters
    ----------
    joins : positions in the axis's unit, by default those of `axis`
        Vendors name a join by the channel before it or by the channel after it. A channel exactly
        at a position given here is therefore replaced by the fitted line's value.
    window : number of channels fitted on each side of a join (typically 2 to 10)
    """

    def __init__(
        self,
        joins: Sequence[float] | float | None = None,
        window: int = 3,
        axis: Axis | Array | None = None,
    ) -> None:
        self.joins = joins
        self.window = window
        self.axis = axis

    def check(self) -> None:
        require(self.window in range(2, 101), "splice", "window must be 2 to 100", self.window)
        if self.joins is not None:
            joins = np.ravel(np.array(self.joins, dtype=object))
            is_numeric = all(isinstance(join, int | float | np.number) for join in joins)
            require(is_numeric and len(joins) > 0, "splice", "joins must be numbers", self.joins)
        if self.axis is not None:
            self._locate_joins(layout(self.axis, len(self.axis))[0])

    def learn(self, spectra: Array) -> None:
        positions, _ = layout(self.axis, spectra.shape[1])
        self.joins_, bounds = self._locate_joins(positions)
        # Each column of `weights` gives one offset as a linear function of the spectrum.
        offsets = [np.zeros(len(positions))]
        replacements = {}
        for (start, stop), (next_start, next_stop) in pairwise(bounds):
            lower = np.arange(max(start, stop - int(self.window)), stop)
            upper = np.arange(next_start, min(next_stop, next_start + int(self.window)))
            channels = np.r_[lower, upper]
            design = np.c_[
                np.ones(len(channels)), positions[channels] - positions[stop], channels >= stop
            ]
            level, _, jump = coefficients = np.zeros((3, len(positions)))
            coefficients[:, channels] = np.linalg.pinv(design)
            if next_start > stop:
                replacements[stop] = offsets[-1] + level - (np.arange(len(positions)) == stop)
            offsets.append(offsets[-1] - jump)
        weights = np.column_stack([*offsets, *replacements.values()])
        weights -= weights[:, [len(bounds) // 2]]
        self.channels_ = np.flatnonzero(weights.any(axis=1))
        self.weights_ = weights[self.channels_]
        self.offset_indices_ = np.searchsorted(bounds[1:, 0], np.arange(len(positions)), "right")
        self.offset_indices_[list(replacements)] = len(bounds) + np.arange(len(replacements))

    def _locate_joins(self, positions: Array) -> tuple[Array, Array]:
        """Return the joins, and each segment's (start, stop) without the channels to replace."""
        if self.joins is None:
            joins = _get_detector_joins(self.axis)
        else:
            joins = np.unique(np.asarray(self.joins, dtype=float))
        if not len(joins):
            raise InputError(
                "splice: the spectra state no detector joins. Give their positions, as in "
                "{splice: {joins: [1000, 1800]}}."
            )
        direction = 1 if positions[0] <= positions[-1] else -1
        ascending, edges = direction * positions, np.sort(direction * joins)
        stops = np.searchsorted(ascending, edges)
        starts = stops if self.joins is None else np.searchsorted(ascending, edges, "right")
        bounds = np.c_[np.r_[0, starts], np.r_[stops, len(positions)]]
        if np.diff(bounds).min() < 2:
            raise InputError(
                f"splice: joins {joins.tolist()} must leave at least 2 channels in each segment "
                f"of the axis, {positions.min():g} to {positions.max():g}."
            )
        return joins, bounds

    def apply(self, spectra: Array) -> Array:
        result = (spectra[:, self.channels_] @ self.weights_).take(self.offset_indices_, axis=1)
        result += spectra
        return result

    def describe(self) -> str:
        return "splice correction"


def _get_detector_joins(axis: Axis | Array | None) -> Array:
    """Return the axis's joins without those at gaps, across which a difference is real signal.

    `Axis.select` records a join wherever channels are excluded.
    """
    if not isinstance(axis, Axis):
        return np.array([])
    gap_ends = {segment.start for segment in Axis(axis.values).segments()}
    starts = set(np.searchsorted(axis.values, axis.joins).tolist()) - gap_ends
    return axis.values[[start for start in sorted(starts) if 2 <= start <= len(axis) - 2]]
