"""The channels of a sensor that a model uses, and how new spectra are brought onto them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spectrail.errors import InputError, count, listing
from spectrail.preprocess.eem.gaps import MOST_MISSING, fill_gaps
from spectrail.preprocess.eem.regrid import is_optical, regrid
from spectrail.spectra import Axis, Sensor
from spectrail.spectra.arrays import Array
from spectrail.spectra.kind import Kind
from spectrail.spectra.plane import Plane
from spectrail.spectra.rows import by_blocks

#: A channel that is missing from this share of the spectra may go, instead of those spectra.
_OFTEN_MISSING = 0.05


@dataclass(frozen=True)
class Channels:
    """`cells` picks among the unfolded cells of `axes`; with one axis, it is all of them.

    `declared` is true for those of them that lie in the study's signal bands, if it names any.
    """

    axes: tuple[Axis, ...]
    cells: Array
    signal: str
    kind: Kind
    declared: Array | None = None

    @property
    def axis(self) -> Axis | None:
        """The axis for preprocessing steps. An unfolded matrix has none."""
        return self.axes[0] if len(self.axes) == 1 else None

    @property
    def context(self) -> dict[str, Any]:
        """What steps and models are told of their input, if they take such an argument."""
        if len(self.axes) == 1:
            return {"axis": self.axis}
        return {"plane": Plane(self.axes[0].values, self.axes[1].values, self.cells)}

    @property
    def size(self) -> int:
        return math.prod(map(len, self.axes))

    def extract(self, sensor: Sensor) -> tuple[Array, list[str]]:
        """A sensor's spectra as (spectra, cells), with notes on how they were aligned."""
        if len(sensor.axes) != len(self.axes):
            raise InputError(
                f"The model takes spectra over {count(len(self.axes), 'axis', 'axes')}, "
                f"and these have {len(sensor.axes)}."
            )
        values = sensor.values
        mendable = is_optical(sensor.axes) and is_optical(self.axes)
        if mendable and sensor.axes != self.axes:
            # Before any interpolation onto another grid, which would widen each gap.
            own = Plane.whole(*(axis.values for axis in sensor.axes))
            values = fill_gaps(sensor.flat, own).reshape(values.shape)
        flat, notes = self._cells_of(values, sensor.axes)
        if mendable and not np.isfinite(sensor.values).all():
            flat = fill_gaps(flat, self.context["plane"])
            gapped = ~np.isfinite(self._cells_of(sensor.values, sensor.axes)[0]).all(axis=1)
            if (mended := np.flatnonzero(gapped & np.isfinite(flat).all(axis=1))).size:
                names = listing(dict.fromkeys(sensor.ids[row] for row in mended), 5)
                notes.append(f"Interpolated the missing or off-scale cells of {names}.")
        return flat, notes

    def _cells_of(self, values: Array, axes: Sequence[Axis]) -> tuple[Array, list[str]]:
        values, notes = regrid(values, axes, self.axes)
        flat = values.reshape(len(values), self.size)
        return flat if len(self.cells) == self.size else flat[:, self.cells], notes

    def place(self, cell: int) -> str:
        """Where a cell in use lies: `930 nm`, or `275 nm / 340 nm`."""
        indices = np.unravel_index(self.cells[cell], [len(axis) for axis in self.axes])
        pairs = zip(self.axes, indices, strict=True)
        return " / ".join(axis.span(axis.values[i], axis.values[i]) for axis, i in pairs)

    def spread(self, values: Array) -> Array:
        """Values of the cells in use, over all unfolded cells, with zeros for the rest."""
        full = np.zeros((*values.shape[:-1], self.size))
        full[..., self.cells] = values
        return full


def choose_channels(
    sensor: Sensor,
    kind: Kind,
    crop: Sequence[tuple[float, float]],
    exclude: Sequence[tuple[float, float]],
) -> tuple[Channels, list[str]]:
    """Apply the ranges to the last axis (a matrix's emission), and leave out empty channels."""
    *others, axis = (replace(a, assumed=not a.has_known_unit, implied=False) for a in sensor.axes)
    keep = (_within(axis, crop, "crop") if crop else True) & ~_within(axis, exclude, "exclude")
    if not keep.any():
        raise InputError("data.crop and data.exclude leave no channel. Widen or drop a range.")
    notes = []
    if not keep.all():
        notes.append(f"Cropping and exclusion keep {keep.sum():,} of {len(axis):,} channels.")
    axis = axis.select(keep)
    missing = by_blocks(lambda b: ~np.isfinite(b)[..., keep], sensor.values)
    missing = missing.reshape(len(sensor), -1)
    mendable = is_optical((*others, axis))
    filled = _mostly_measured(missing) if mendable else _worth_keeping(missing)
    if not filled.all():
        notes.append(f"Left out {count(int((~filled).sum()), 'channel')} that often lack a value.")
    if mendable and (gapped := int(missing[:, filled].any(axis=1).sum())):
        notes.append(f"{count(gapped, 'EEM has', 'EEMs have')} gaps; small ones are interpolated.")
    if others:
        return Channels((*others, axis), np.flatnonzero(filled), sensor.signal, kind), notes
    return Channels((axis.select(filled),), np.arange(filled.sum()), sensor.signal, kind), notes


def with_bands(channels: Channels, bands: Sequence[tuple[float, float]]) -> Channels:
    """As with cropping, the ranges apply to the last axis."""
    axis = channels.axes[-1]
    inside = [_within(axis, [band], "bands")[channels.cells % len(axis)] for band in bands]
    for band, cells in zip(bands, inside, strict=True):
        if not cells.any():
            raise InputError(f"data.bands: no channel in use lies in {axis.span(*sorted(band))}.")
    if len(channels.axes) == 1 and np.any(inside, axis=0).all():
        raise InputError("data.bands covers every channel, so no model could miss it. Narrow it.")
    return replace(channels, declared=np.any(inside, axis=0)) if bands else channels


def _within(axis: Axis, ranges: Sequence[tuple[float, float]], key: str) -> Array:
    inside = np.zeros(len(axis), dtype=bool)
    for low, high in map(sorted, ranges):
        if high < axis.values[0] or low > axis.values[-1]:
            raise InputError(f"data.{key}: {axis.span(low, high)} lies outside the axis, {axis}.")
        inside |= (axis.values >= low) & (axis.values <= high)
    return inside


def _mostly_measured(missing: Array) -> Array:
    """An EEM's cells are redundant: one that is often off scale is better dropped than guessed."""
    usable = missing[missing.mean(axis=1) <= np.median(missing.mean(axis=1)) + MOST_MISSING]
    keep = usable.sum(axis=0) <= min(max(1, 2 * _OFTEN_MISSING * len(usable)), len(usable) - 1)
    return keep if keep.any() else _worth_keeping(missing)


def _worth_keeping(missing: Array) -> Array:
    """The channels that leave the largest complete block of values."""
    gaps = missing.sum(axis=0)
    rare = max(1, int(_OFTEN_MISSING * len(missing)))
    if gaps.max() <= rare:
        return np.ones(len(gaps), dtype=bool)
    limits = np.unique(np.quantile(gaps.clip(rare), np.linspace(0, 1, 21), method="lower"))
    options = [gaps <= limit for limit in limits[::-1]]
    return max(options, key=lambda keep: keep.sum() * (~missing[:, keep].any(axis=1)).sum())
