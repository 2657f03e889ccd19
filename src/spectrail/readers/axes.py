"""Channel positions as files list them, made into an ascending axis."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from spectrail.errors import InputError
from spectrail.readers.headings import counts_up
from spectrail.spectra import Axis
from spectrail.spectra.arrays import Array

_MOST_DETECTORS = 16


def ascending(
    positions: Array, values: Array, unit: str | None, where: str, notes: list[str]
) -> tuple[Axis, Array]:
    """The axis, and the values with their last dimension in its order."""
    if not np.isfinite(positions).all():
        raise InputError(f"{where}: the axis has a position that is not a number.")
    if np.sign(np.diff(positions)).sum() < 0:
        positions, values = positions[::-1], values[..., ::-1]
    joins: list[float] = []
    if len(restarts := np.flatnonzero(np.diff(positions) <= 0) + 1):
        runs = np.split(np.arange(len(positions)), restarts)
        if _are_overlapping_detectors([positions[run] for run in runs]):
            kept, joins = cut_overlaps([positions[run] for run in runs])
            order = np.concatenate([run[keep] for run, keep in zip(runs, kept, strict=True)])
            notes.append(
                f"The axis steps back at {', '.join(f'{join:g}' for join in joins)}, as where "
                f"detectors overlap: {len(positions) - len(order)} doubled channels were cut."
            )
        else:
            order = np.argsort(positions, kind="stable")
        positions, values = positions[order], values[..., order]
        if len(repeats := np.flatnonzero(np.diff(positions) == 0)):
            raise InputError(
                f"{where}: the axis holds {positions[repeats[0]]:g} more than once. Remove the "
                "repeat, or export the positions with more decimals."
            )
    axis = Axis(positions, unit or _likely_unit(positions), joins=tuple(joins), assumed=not unit)
    return axis, np.ascontiguousarray(values)


def cut_overlaps(ranges: Sequence[Array]) -> tuple[list[Array], list[float]]:
    """Which channels of each range to keep, cutting overlaps in the middle, and the joins."""
    cuts = [-np.inf, *((low[-1] + high[0]) / 2 for low, high in pairwise(ranges)), np.inf]
    kept = [(r > low) & (r <= high) for r, (low, high) in zip(ranges, pairwise(cuts), strict=True)]
    return kept, [float(r[keep][0]) for r, keep in zip(ranges[1:], kept[1:], strict=True)]


def _are_overlapping_detectors(runs: list[Array]) -> bool:
    return (
        len(runs) <= _MOST_DETECTORS
        and all(len(run) >= 4 for run in runs)
        and all(low[0] < high[0] and low[-1] < high[-1] for low, high in pairwise(runs))
    )


def _likely_unit(positions: Array) -> str:
    if counts_up(positions):
        return "index"
    if positions[-1] > 3000 or positions[0] < 0:
        return "cm-1"
    if positions[-1] < 100:
        return "um" if positions[0] >= 0.15 and positions[-1] <= 30 else "keV"
    return "nm"
