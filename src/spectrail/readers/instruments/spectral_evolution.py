"""Spectral Evolution .sed: reference, target and, where it was computed, reflectance."""

import re
from pathlib import Path

from spectrail.errors import InputError
from spectrail.readers.instruments.export import Export
from spectrail.readers.instruments.quantities import infer_signal
from spectrail.readers.instruments.sensors import (
    check_count,
)
from spectrail.readers.options import ReadOptions
from spectrail.spectra import Spectra

#: Where the second and third detectors nominally take over; files give only how many there are.
_JOINS = (1000.0, 1900.0)


def read(path: Path, options: ReadOptions) -> Spectra:
    export = Export.open(path, options)
    top = export.find(r"\b(Wvl\b|Chan\.)")
    headings, rows = export.cells(top), export.data_rows(top)
    axis_column = next((n for n, name in enumerate(headings) if name.lower() == "wvl"), None)
    if axis_column is None:
        raise InputError("It has no Wvl column. Export it again, listed by wavelength.")
    check_count(len(rows), export.number("Channels"))
    computed = [name for name in headings if infer_signal(name) == "reflectance"]
    targets = [name for name in headings if "target" in name.lower()]
    default = (computed or targets or headings)[-1]
    detectors = len(re.findall(r"[1-9]\d*", export.setting("Detectors")))
    joins = _JOINS[: max(detectors - 1, 0)]
    return export.select_column(path.stem, headings, rows, default, joins=joins, skip=axis_column)
