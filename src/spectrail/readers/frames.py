"""A pandas or polars DataFrame with one spectrum a row and wavelengths as headings."""

from dataclasses import replace
from typing import Any

import numpy as np

from spectrail.errors import InputError
from spectrail.readers.headings import channel_runs
from spectrail.readers.ids import find_id_column
from spectrail.readers.sources import without_replicates
from spectrail.spectra import Column, Spectra


def read_frame(frame: Any, id_column: str | None = None) -> Spectra:
    names = list(frame.columns)
    if not (runs := channel_runs([str(name) for name in names])):
        raise InputError("The DataFrame needs wavelengths as the headings of its channels.")
    channels = runs[0]
    columns = {
        str(name): Column.of(frame[name].to_list())
        for index, name in enumerate(names)
        if index not in channels.span
    }
    found = find_id_column(columns, id_column, "The DataFrame")
    try:
        values = np.asarray(frame[names[channels.span.start : channels.span.stop]], dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The DataFrame's channels must hold numbers: {error}.") from error
    index = getattr(frame, "index", None)
    # A nameless index of whole numbers only counts rows, and labels are never paired by row.
    counts_rows = index is None or (index.name is None and index.dtype.kind in "iu")
    spectra = Spectra.from_arrays(
        values,
        channels.positions,
        ids=columns.pop(found).cells if found else None if counts_rows else index,
        columns={name: column.cells for name, column in columns.items()},
        unit=channels.unit or "nm",
    )
    ((name, sensor),) = spectra.sensors.items()
    axes = (replace(sensor.axes[0], assumed=not channels.unit),)
    spectra = replace(spectra, sensors={name: replace(sensor, axes=axes)}, id_column=found or "")
    return (
        without_replicates(spectra)
        if id_column == "none" or (counts_rows and not found)
        else spectra
    )
