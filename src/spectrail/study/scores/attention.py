"""Attention: the share of an explanation that lies on signal."""

from collections.abc import Mapping

import numpy as np

from spectrail.errors import listing
from spectrail.spectra.arrays import Array
from spectrail.study.scores.score import Score
from spectrail.study.scores.signal import Signal

NO_SIGNAL = "no signal is known here: declare it in data.bands"
#: The default limit lies this part of the way from chance to one.
_MARGIN = 0.1


def shares_on(masks: Mapping[str, Array], values: Mapping[str, Array]) -> Array:
    """Each row's share of its magnitudes that lies in the masks; 0 for an empty explanation."""
    sizes = {sensor: np.abs(values[sensor]) for sensor in masks}
    inside = np.sum([(sizes[sensor] * mask).sum(axis=1) for sensor, mask in masks.items()], axis=0)
    total = np.sum([size.sum(axis=1) for size in sizes.values()], axis=0)
    return np.asarray(inside / np.maximum(total, 1e-300))


def attention(
    values: Mapping[str, Array], signals: Mapping[str, Signal], least: float | None = None
) -> Score:
    """Chance is what a uniform map scores. Sensors that are unused or lack a mask are left out."""
    used = [sensor for sensor, own in values.items() if own.any()] or list(values)
    if not (masks := {sensor: signals[sensor].mask for sensor in used if sensor in signals}):
        return Score(NO_SIGNAL)
    chance = float(np.concatenate(list(masks.values())).mean())
    return Score(
        f"on {listing(dict.fromkeys(signals[sensor].source for sensor in masks))}",
        float(shares_on(masks, values).mean()),
        chance,
        least or chance + _MARGIN * (1 - chance),
    )
