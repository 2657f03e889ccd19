"""ChemiCam logs: one row a shot, with its wavelengths in a calibration file of their own."""

from pathlib import Path

import numpy as np

from spectrail.errors import InputError, listing
from spectrail.readers.instruments.export import Export
from spectrail.readers.instruments.quantities import AxisLabel
from spectrail.readers.instruments.sensors import (
    NANOMETRES,
    build_spectra,
)
from spectrail.readers.options import ReadOptions
from spectrail.readers.text import parse_number, read_lines
from spectrail.spectra import Spectra

_SETTINGS, _PIXELS = 10, 1024


def read(path: Path, options: ReadOptions) -> Spectra:
    export = Export.open(path, options)
    shots = export.matrix(range(len(export)), _SETTINGS + _PIXELS, skip=_SETTINGS)
    calibrations = _calibrations(path.parent) or _calibrations(path.absolute().parent.parent)
    if not calibrations:
        return build_spectra(
            path.stem, np.arange(1, _PIXELS + 1), shots, AxisLabel("index"), "intensity"
        )
    if len(calibrations) > 1:
        names = listing(file.name for file in calibrations)
        raise InputError(f"Several calibrations lie near it ({names}). Keep the one that applies.")
    lines = read_lines(calibrations[0])
    wavelengths = [number for number in map(parse_number, lines) if number is not None]
    if len(wavelengths) != _PIXELS:
        raise InputError(f"{calibrations[0]} must list {_PIXELS:,} wavelengths, one a line.")
    return build_spectra(path.stem, wavelengths, shots, NANOMETRES, "intensity")


def _calibrations(folder: Path) -> list[Path]:
    return sorted(folder.glob("wavelength_*.txt"))
