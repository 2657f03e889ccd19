"""What is scored: a predictor, some spectra and their attributions."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spectrail.spectra.arrays import Array
from spectrail.study.channels import Channels
from spectrail.study.parts import Predictor

#: How many bands a spectrum of broad bands, a spectrum of lines and a matrix are cut into.
_BANDS, _LINE_BANDS, _PATCHES = 25, 200, 100


@dataclass(frozen=True)
class Explained:
    """`blocks` and `values` hold, for each sensor, (rows, channels in use).

    The `values` explain each row's `directions · outputs`.
    """

    predictor: Predictor
    channels: Mapping[str, Channels]
    blocks: dict[str, Array]
    outputs: Array
    directions: Array
    values: dict[str, Array]
    method: str

    @cached_property
    def bands(self) -> dict[str, Array]:
        """Each channel's band, numbered on from one sensor to the next."""
        bands, first = {}, 0
        for sensor, own in sorted(self.channels.items()):
            number = _BANDS if has_broad_bands(own) else _LINE_BANDS if own.axis else _PATCHES
            bands[sensor] = first + tiles(own, min(number, max(4, len(own.cells) // 4)))
            first = bands[sensor].max() + 1
        return bands

    def by_band(self, values: Mapping[str, Array], signed: bool = False) -> Array:
        """(rows, bands): the sum over each band's channels, of magnitudes unless `signed`."""
        bands = np.concatenate(list(self.bands.values()))
        joined = np.hstack([values[sensor] for sensor in self.bands])
        return np.array([np.bincount(bands, row) for row in (joined if signed else np.abs(joined))])


def has_broad_bands(channels: Channels) -> bool:
    return channels.axis is not None and channels.kind not in ("libs", "xrf", "raman")


def tiles(channels: Channels, number: int) -> Array:
    """The band, or the patch of a square grid, of each channel in use, numbered from zero."""
    sides = [len(axis) for axis in channels.axes]
    cuts = round(number ** (1 / len(sides)))
    places = np.unravel_index(channels.cells, sides)
    tile = [place * cuts // side for place, side in zip(places, sides, strict=True)]
    return np.unique(np.ravel_multi_index(tile, [cuts] * len(sides)), return_inverse=True)[1]
