"""Small pictures of spectra or matrices, laid out in rows as one figure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spectrail.evidence.exhibit import Figure, Image, Series
from spectrail.spectra.arrays import Array
from spectrail.study.channels import Channels

#: A tile's side, and the gaps beside and above it, in the diagram's pixels.
_SIDE, _GAP, _HEADROOM = 40, 5, 22
_CURVE_POINTS = 300


@dataclass(frozen=True)
class Tile:
    """`values` run from 0 to 1 along the channels in use. Only those `shown` stand out."""

    label: str
    values: Array
    shown: Array | None = None


def scaled(values: Array) -> Array:
    return np.asarray(values.clip(0) / (values.max() if values.max() > 0 else 1))


def overview(spectrum: Array) -> Array:
    """On a square-root scale, so that weak peaks show beside scatter or strong lines."""
    return np.sqrt(scaled(spectrum - spectrum.min()))


def diagram(
    title: str,
    channels: Channels,
    rows: Sequence[Sequence[Tile]],
    links: Sequence[tuple[Tile, Tile]] = (),
) -> Figure:
    """Each of the `links` runs from a tile down to another."""
    width, pitch = max(map(len, rows)) * (_SIDE + _GAP), _SIDE + _HEADROOM
    placed = [
        (tile, round((column + 0.5) * width / len(row) - _SIDE / 2), pitch * (len(rows) - number))
        for number, row in enumerate(rows, start=1)
        for column, tile in enumerate(row)
    ]
    middles = {id(tile): (x + _SIDE / 2, y) for tile, x, y in placed}
    ends = [(middles[id(above)], middles[id(below)]) for above, below in links]
    series = [
        Series("", np.array([top[0], low[0]]), np.array([top[1], low[1] + _SIDE + 9]), "guide")
        for top, low in ends
    ]
    marks = [(x + _SIDE / 2, y + _SIDE - 0.5, tile.label) for tile, x, y in placed]
    if channels.axis:
        return Figure(title, "", "", [*series, *_curves(placed)], marks=marks, wide=True)
    canvas = np.full((pitch * len(rows) - _HEADROOM + 8, width), np.nan)
    for tile, x, y in placed:
        canvas[y : y + _SIDE, x : x + _SIDE] = _thumbnail(channels, tile)
    image = Image(np.arange(width), np.arange(len(canvas)), canvas)
    return Figure(title, "", "", series, image, marks, wide=True)


def _thumbnail(channels: Channels, tile: Tile) -> Array:
    """What is shown takes the upper part of the colour scale, and the rest its darkest."""
    values = tile.values if tile.shown is None else 0.22 * tile.values + 0.78 * tile.shown
    matrix = channels.spread(values).reshape([len(axis) for axis in channels.axes])
    picks = [np.linspace(0, side - 1, _SIDE).round().astype(int) for side in matrix.shape]
    return np.asarray(matrix[np.ix_(*picks)])


def _curves(placed: list[tuple[Tile, int, int]]) -> list[Series]:
    """All tiles as one line, and over it another of the parts that are shown."""
    across, whole, shown = [], [], []
    for tile, x, y in placed:
        starts = np.unique(np.arange(_CURVE_POINTS) * len(tile.values) // _CURVE_POINTS)
        heights = y + _SIDE * np.maximum.reduceat(tile.values, starts)
        across.append(np.r_[x + np.linspace(0, _SIDE, len(starts)), np.nan])
        whole.append(np.r_[heights, np.nan])
        if tile.shown is not None:
            shown.append(np.r_[np.where(tile.shown[starts], heights, np.nan), np.nan])
    if not shown:
        return [Series("", np.concatenate(across), np.concatenate(whole))]
    every = np.concatenate(across)
    return [Series("", every, np.concatenate(whole), "guide"), Series("", every, np.hstack(shown))]
