"""Bringing spectra onto another axis by position, never by column number."""

from dataclasses import replace

import numpy as np

from spectrail.errors import InputError, listing
from spectrail.spectra.arrays import Array
from spectrail.spectra.axis import Axis

#: Positions closer than this share of a channel's width differ only by rounding.
_ROUNDING = 0.03
#: An axis this many times coarser than the wanted one cannot stand in for it.
_TOO_COARSE = 4.0


def align(values: Array, axis: Axis, wanted: Axis, dimension: int = 1) -> tuple[Array, list[str]]:
    """`values` on the `wanted` axis, and notes on anything more than picking channels."""
    if axis.assumed:
        axis = replace(axis, unit=wanted.unit)
    if axis.unit == wanted.unit and np.array_equal(axis.values, wanted.values):
        return values, []
    if not (wanted.convertible_to(axis.unit) and axis.convertible_to(wanted.unit)):
        raise InputError(f"The spectra span {axis}, but the model needs {wanted}.")
    notes = [] if axis.unit == wanted.unit else [f"Converted {axis.symbol} to {wanted.symbol}."]
    positions = wanted.positions_in(axis.unit)
    widths = _widths(positions)
    nearest = np.interp(positions, axis.values, np.arange(len(axis))).round().astype(int)
    if (np.abs(axis.values[nearest] - positions) <= _ROUNDING * widths).all():
        return values.take(nearest, axis=dimension), notes
    if not (covered := _covered(axis, positions, widths)).all():
        raise InputError(_uncovered_message(axis, wanted, covered))
    if (coarseness := np.median(_widths(axis.values)[nearest] / widths)) > _TOO_COARSE:
        raise InputError(
            f"The spectra's channels are {coarseness:.0f} times as far apart as the model's, too "
            "coarse to interpolate. Export them at full resolution, or train on this axis."
        )
    moved = np.moveaxis(values, dimension, -1)
    result = np.moveaxis(_interpolate(moved, axis, positions, nearest), -1, dimension)
    return result, [*notes, f"Interpolated from {len(axis)} channels onto the model's axis."]


def _widths(positions: Array) -> Array:
    """Each channel's distance from its nearer neighbour."""
    if len(positions) == 1:
        return 1e-3 * np.abs(positions)
    steps = np.pad(np.abs(np.diff(positions)), 1, mode="edge")
    return np.minimum(steps[:-1], steps[1:])


def _covered(axis: Axis, positions: Array, widths: Array) -> Array:
    """Whether each position lies on a detector, its outermost half channels included."""
    covered = np.zeros(len(positions), dtype=bool)
    own_widths = _widths(axis.values)
    for part in axis.segments():
        first, last = part.start, part.stop - 1
        # Towards the axis's ends this extrapolates, so the finer of the two channels counts.
        below = np.minimum(widths, own_widths[first]) if first == 0 else own_widths[first]
        above = np.minimum(widths, own_widths[last]) if part.stop == len(axis) else own_widths[last]
        low, high = axis.values[first] - 0.55 * below, axis.values[last] + 0.55 * above
        covered |= (positions >= low) & (positions <= high)
    return covered


def _uncovered_message(axis: Axis, wanted: Axis, covered: Array) -> str:
    for unit in ("nm", "cm-1", "um") if axis.assumed else ():
        if unit != wanted.unit and wanted.convertible_to(unit):
            positions = wanted.positions_in(unit)
            if _covered(axis, positions, _widths(positions)).all():
                return (
                    f"The headers run from {axis.values[0]:g} to {axis.values[-1]:g}, but the "
                    f"model needs {wanted}. If they are in {unit}, give --unit {unit}."
                )
    missing = wanted.select(~covered)
    spans = [wanted.span(*missing.values[part][[0, -1]]) for part in missing.segments()]
    return (
        f"The model needs {wanted}, and {listing(spans, 4)} is not covered by these spectra "
        f"({axis}). Measure the whole range, or train again with data.crop."
    )


def _interpolate(values: Array, axis: Axis, positions: Array, nearest: Array) -> Array:
    """Cubic through the four nearest channels of one detector, so a gap spoils only its place."""
    segments = axis.segments()
    starts = np.array([part.start for part in segments])
    which = np.searchsorted(starts, nearest, side="right") - 1
    result = np.zeros((*values.shape[:-1], len(positions)))
    for index, part in enumerate(segments):
        mine = np.flatnonzero(which == index)
        order = min(4, part.stop - part.start)
        firsts = (np.searchsorted(axis.values, positions[mine]) - 2).clip(
            part.start, part.stop - order
        )
        nodes = axis.values[firsts[:, None] + np.arange(order)]
        for node in range(order):
            others = np.delete(nodes, node, axis=1)
            weights = ((positions[mine, None] - others) / (nodes[:, [node]] - others)).prod(axis=1)
            result[..., mine] += weights * values[..., firsts + node]
    return result
