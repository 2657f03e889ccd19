"""Shimadzu RF text: LabSolutions matrices with excitation down their rows, and stacked scans."""

from pathlib import Path

import numpy as np

from spectrail.errors import InputError
from spectrail.readers.instruments.export import Export
from spectrail.readers.instruments.scan_ranges import check_ranges
from spectrail.readers.instruments.sensors import (
    UNSUPPORTED,
    build_eems,
)
from spectrail.readers.options import ReadOptions
from spectrail.spectra import Spectra


def read(path: Path, options: ReadOptions) -> Spectra | None:
    export = Export.open(path, options)
    if export.is_data(0):
        return _read_stacked(path.stem, export)
    top = [*map(export.is_data, range(len(export)))].index(True) - 1
    if len(export.cells(top)) == 2:
        return None
    excitation, emission, values = export.bordered(top)
    check_ranges(export, top, excitation, emission)
    return build_eems(path.stem, excitation, emission, values)


def _read_stacked(sample: str, export: Export) -> Spectra | None:
    """Emission scans one under another. The file does not record what excited each."""
    wavelengths, values = export.matrix(range(len(export)))[:, :2].T
    starts = np.flatnonzero(wavelengths == wavelengths[0])
    if len(starts) == 1:
        return None
    emission = wavelengths[: starts[1]]
    if not np.array_equal(wavelengths, np.tile(emission, len(starts))):
        raise InputError(f"Its stacked scans do not all have the same wavelengths. {UNSUPPORTED}")
    scans = np.arange(1, len(starts) + 1)
    return build_eems(
        sample, scans, emission, values.reshape(len(scans), -1), excitation_unit="index"
    )
