"""Channel positions in file order, converted to strictly ascending order."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from spectrail.errors import InputError, count, listing
from spectrail.readers.axes import cut_overlaps
from spectrail.spectra.arrays import Array, mean_by

_MIN_DETECTOR_CHANNELS = 4
#: The largest ratio of adjacent steps at the end of a detector. More indicates a wrong position.
_MAX_STEP_RATIO = 1.9


class OrderedChannels(NamedTuple):
    positions: Array
    #: Shape (n_spectra, n_channels).
    values: Array
    joins: list[float]
    notes: list[str]


def order_channels(positions: Array, values: Array, source: str) -> OrderedChannels:
    """Reverse a descending axis, cut detector overlaps, and average repeated positions.

    Instruments write positions in order, so any other reversal raises instead of being sorted.
    `source` names the spectrum in the note on repeated positions.
    """
    if len(invalid := np.flatnonzero(~np.isfinite(positions))):
        raise InputError(f"Position {invalid[0] + 1} of its axis is not a number. Correct it.")
    if positions[0] > positions[-1]:
        positions, values = positions[::-1], values[:, ::-1]
    joins: list[float] = []
    notes = []
    if len(restarts := np.flatnonzero(np.diff(positions) < 0) + 1):
        detectors = np.split(positions, restarts)
        for lower, upper in pairwise(detectors):
            _check_overlap(lower, upper)
        masks, joins = cut_overlaps(detectors)
        keep = np.concatenate(masks)
        positions, values = positions[keep], values[:, keep]
        notes.append(
            f"The detector ranges overlap and are joined at {listing(f'{x:g}' for x in joins)}, "
            f"in the middle of each overlap: {count(int((~keep).sum()), 'channel')} dropped."
        )
    if len(repeats := positions[1:][np.diff(positions) == 0]):
        positions, channel_indices = np.unique(positions, return_inverse=True)
        if len(repeats) >= len(positions) / 2:
            raise InputError(
                f"Its axis repeats {len(repeats):,} positions, such as {repeats[0]:g}. "
                "Export it with more decimals."
            )
        values = mean_by(values.T, channel_indices).T
        notes.append(
            f"{source}: the axis repeats {listing(f'{x:g}' for x in np.unique(repeats))}; "
            "the values at each repeated position are averaged."
        )
    return OrderedChannels(positions, values, joins, notes)


def _check_overlap(lower: Array, upper: Array) -> None:
    """Raise unless two ascending runs of positions look like adjacent detectors."""
    is_overlap = (
        min(len(lower), len(upper)) >= _MIN_DETECTOR_CHANNELS
        and lower[0] < upper[0]
        and lower[-1] < upper[-1]
        and all(
            steps.max() <= _MAX_STEP_RATIO * steps.min()
            for steps in (np.diff(lower[-3:]), np.diff(upper[:3]))
        )
    )
    if not is_overlap:
        raise InputError(
            f"Its axis is out of order: {upper[0]:g} follows {lower[-1]:g}. Correct the position, "
            "or export one spectrum per file."
        )
