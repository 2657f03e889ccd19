"""EEMs from anything that `read` takes, on one grid and with off-scale cells missing."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from spectrail.api.reading import READ_OPTIONS, read
from spectrail.errors import InputError, count, listing
from spectrail.preprocess.eem.gaps import off_scale
from spectrail.preprocess.eem.regrid import common_axes, is_optical, regrid
from spectrail.readers import ReadOptions
from spectrail.readers.sources import read_parts
from spectrail.spectra import Axis, Spectra
from spectrail.spectra.arrays import Array

Span = tuple[float, float] | None


def read_eems(
    sources: Sequence[Any],
    *,
    but: Sequence[Any] = (),
    ceiling: float | None = None,
    excitation: Span = None,
    emission: Span = None,
    labels: str | Path | None = None,
    workspace: str | Path | None = None,
    **options: Any,
) -> Spectra:
    """`but` names files that may lie among the samples without being one, such as their blank."""
    if not sources:
        raise InputError("There are no EEMs to read: give at least one file or folder.")
    if len(sources) == 1 and not _is_folder(sources[0]):
        spectra = _checked(read(*sources, labels=labels, workspace=workspace, **options))
    else:
        others = {
            Path(other).expanduser().resolve() for other in but if isinstance(other, str | Path)
        }
        parts = [part for source in sources for part in _parts(source, labels, workspace, options)]
        parts = [
            p for p in parts if not any(Path(s).resolve() in others for s in p.sources)
        ] or parts
        axes = common_axes([_checked(part).axes for part in parts])
        names = tuple(str(source) for source in sources if isinstance(source, str | Path))
        spectra = read(*(on_axes(part, axes) for part in parts), labels=labels, **options)
        spectra = replace(spectra, sources=names or spectra.sources)
        if odd := [sample for part in parts if part.axes != axes for sample in part.samples.ids]:
            note = f"Brought {listing(odd, 5)} onto the common grid, {axes[0]} × {axes[1]}."
            spectra = changed(spectra, spectra.values, note)
    if (clipped := off_scale(spectra.values, ceiling)).any():
        note = f"Off scale, and so missing: {count(int(clipped.sum()), 'cell')} at or above "
        note += f"{spectra.values[clipped].min():g}."
        spectra = changed(spectra, np.where(clipped, np.nan, spectra.values), note)
    spans = excitation, emission
    return on_axes(spectra, tuple(map(_cropped, spectra.axes, spans, strict=True)))


def changed(spectra: Spectra, values: Array, *notes: str, axes: Sequence[Axis] = ()) -> Spectra:
    sensor = replace(spectra.sensor, values=values, axes=tuple(axes) or spectra.axes)
    sensors = dict.fromkeys(spectra.sensors, sensor)
    return replace(spectra, sensors=sensors, notes=(*spectra.notes, *notes))


def on_axes(spectra: Spectra, axes: Sequence[Axis]) -> Spectra:
    return changed(spectra, regrid(spectra.values, spectra.axes, axes)[0], axes=axes)


def _is_folder(source: Any) -> bool:
    return isinstance(source, str | Path) and Path(source).expanduser().is_dir()


def _parts(source: Any, labels: Any, workspace: Any, options: dict[str, Any]) -> list[Spectra]:
    """Each file on its own, since files on different grids cannot be stacked as they are."""
    if not _is_folder(source):
        return [read(source, workspace=workspace, **options)]
    stated = ReadOptions(**{key: options.get(key) for key in READ_OPTIONS})
    return [part for _, part in read_parts([Path(source)], labels, stated)]


def _checked(spectra: Spectra) -> Spectra:
    if not is_optical(spectra.axes):
        raise InputError(
            f"{listing(spectra.sources, 3) or 'The data'}: the axes are "
            f"{' × '.join(map(str, spectra.axes))}, but an EEM needs an excitation and an "
            "emission axis, both in nm."
        )
    return spectra


def _cropped(axis: Axis, span: Span) -> Axis:
    if span is None:
        return axis
    keep = (axis.values >= min(span)) & (axis.values <= max(span))
    if keep.sum() < 2:
        raise InputError(f"--{axis.name} {axis.span(*span)} leaves too little of {axis}.")
    return axis.select(keep)
