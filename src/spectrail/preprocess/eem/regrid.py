"""Bringing EEMs onto another grid."""

from collections.abc import Sequence

import numpy as np

from spectrail.errors import InputError
from spectrail.physics.scatter import scatter_mask
from spectrail.preprocess.eem.descatter import without_scatter
from spectrail.spectra import Axis
from spectrail.spectra.align import align
from spectrail.spectra.arrays import Array

#: No fluorometer excites below this, so smaller positions are only numbered.
_SHORTEST = 150.0


def is_optical(axes: Sequence[Axis]) -> bool:
    """Whether two axes are wavelengths in nm, which say where the scatter lies."""
    return len(axes) == 2 and all(a.unit == "nm" and a.values[0] >= _SHORTEST for a in axes)


def regrid(values: Array, axes: Sequence[Axis], wanted: Sequence[Axis]) -> tuple[Array, list[str]]:
    """Spectra or matrices on the `wanted` axes, with notes.

    An EEM's scatter is interpolated apart from its fluorescence and kept to its ridges. It is
    narrow and may be a hundred times taller, so it would otherwise ring into its neighbours.
    """
    moved, notes = _aligned(values, axes, wanted)
    if not (notes and is_optical(axes) and is_optical(wanted)):
        return moved, notes
    smooth = without_scatter(values, axes[0].values, axes[1].values, zero_below=False)
    ex, em = (axis.values for axis in wanted)
    return np.where(scatter_mask(ex, em), moved, _aligned(smooth, axes, wanted)[0]), notes


def _aligned(
    values: Array, axes: Sequence[Axis], wanted: Sequence[Axis]
) -> tuple[Array, list[str]]:
    notes: list[str] = []
    for dimension, (axis, target) in enumerate(zip(axes, wanted, strict=True), 1):
        try:
            values, more = align(values, axis, target, dimension)
        except InputError as error:
            if len(axes) == 1:
                raise
            raise InputError(f"Along the {target.name}: {error}") from None
        notes += more if len(axes) == 1 else [f"{target.name.capitalize()}: {n}" for n in more]
    return values, notes


def common_axes(grids: Sequence[Sequence[Axis]]) -> tuple[Axis, ...]:
    """Along each axis, the coarsest grid's positions within the range that all cover."""
    chosen = []
    for axes in zip(*grids, strict=True):
        low, high = max(a.values[0] for a in axes), min(a.values[-1] for a in axes)
        inside = [(a.values >= low) & (a.values <= high) for a in axes]
        axis, keep = min(zip(axes, inside, strict=True), key=lambda pair: pair[1].sum())
        if keep.sum() < 2 or len({a.unit for a in axes}) > 1:
            spans = " and ".join(dict.fromkeys(map(str, axes)))
            raise InputError(f"The EEMs share no range of {axis.name}: they span {spans}.")
        chosen.append(axis.select(keep))
    return tuple(chosen)
