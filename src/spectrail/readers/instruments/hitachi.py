"""Hitachi F-series reports, text or .xls: one scan, or a 3-D scan with emission down its rows."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from spectrail.errors import InputError
from spectrail.readers.instruments.export import Export
from spectrail.readers.instruments.scan_ranges import check_ranges, stated_wavelengths
from spectrail.readers.instruments.sensors import (
    DAMAGED,
    NANOMETRES,
    build_eems,
    build_spectra,
)
from spectrail.readers.options import ReadOptions
from spectrail.readers.workbook import read_workbook
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array

_OFF_SCALE = 9999.9


def read(path: Path, options: ReadOptions) -> Spectra:
    export = _open(path, options)
    # Peak lists may come first; the data are the last run of numbers.
    rows = export.data_rows()
    top = max(row for row in range(rows.stop) if not export.is_data(row))
    if len(export.cells(top)) == 2:
        if export.cells(top)[0].lower() in ("ms", "s", "sec", "min"):
            raise InputError("Time scans are not supported. Export a wavelength or 3-D scan.")
        table = export.matrix(range(top + 1, rows.stop), 2)
        if not {table[0, 0], table[-1, 0]} <= set(stated_wavelengths(export, top)):
            raise InputError(f"Its wavelengths do not span the stated scan. {DAMAGED}")
        return build_spectra(
            path.stem, table[:, 0], _on_scale(table[:, 1]), NANOMETRES, "intensity"
        )
    emission, excitation, values = export.bordered(top)
    check_ranges(export, top, excitation, emission)
    return build_eems(path.stem, excitation, emission, _on_scale(values).T)


def _open(path: Path, options: ReadOptions) -> Export:
    with path.open("rb") as file:
        if file.read(2) != b"\xd0\xcf":
            return Export.open(path, options)
    return Export.of_sheet(read_workbook(path, replace(options, sheet=None))[0], options)


def _on_scale(values: Array) -> Array:
    return np.where(np.abs(values) == _OFF_SCALE, np.nan, values)
