"""OceanView, SpectraSuite, OOIBase32 and Jaz text: one spectrum in columns, or one row a shot."""

import re
from pathlib import Path

import numpy as np

from spectrail.errors import InputError
from spectrail.readers.instruments.export import Export
from spectrail.readers.instruments.quantities import infer_signal, parse_axis_label
from spectrail.readers.instruments.sensors import (
    NANOMETRES,
    UNSUPPORTED,
    Quantity,
    build_spectra,
    select_quantity,
)
from spectrail.readers.options import ReadOptions
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array
from spectrail.spectra.kind import SILICON_LIMIT

_MIN_WAVELENGTH = 150
#: Where the step changes by this factor, a spliced spectrum passes to another spectrometer.
_SPLICE_RATIO = 2
_MARKER = re.compile(">>>>>.*<<<<<")
#: The suffixes by which OOIBase32, SpectraSuite and Jaz record the measurement mode.
_MODE_SUFFIX = re.compile(
    r"absorbance|transmission|reflection|scope|sample|dark|reference|.*irrad.*"
)
#: Jaz columns of raw counts: dark, reference and sample. P is the processed spectrum.
_RAW_COLUMNS = ("D", "R", "S")


def read(path: Path, options: ReadOptions) -> Spectra:
    export = Export.open(path, options)
    start = export.find(_MARKER.pattern)
    markers = [row for row in range(start + 1, len(export)) if _MARKER.search(export.lines[row])]
    if any(export.lines[row] == export.lines[start] for row in markers):
        raise InputError("Several spectral blocks are not supported. Save one spectrum per file.")
    # What follows the end marker, such as an irradiance calibration, is not part of the spectrum.
    header, body = export.slice_rows(0, start), export.slice_rows(start + 1, *markers[:1])
    if not len(body):
        raise InputError(f"It holds only a header. {UNSUPPORTED}")
    positions, values = _read_table(body)
    joins = _check_pixel_count(header, positions)
    label = parse_axis_label(header.setting("XAxis mode"))
    # Only OceanView states the unit. Raman shifts start lower or end higher than this.
    if not label.unit and positions.min() >= _MIN_WAVELENGTH and positions.max() <= SILICON_LIMIT:
        label = NANOMETRES
    signal = _parse_mode(export.lines[0], path.suffix[1:].lower())
    first, *names = map(str.upper, body.cells(0))
    if first != "W":
        return build_spectra(path.stem, positions, values, label, signal, joins=joins)
    label = label if label.unit else NANOMETRES
    columns = dict(zip(names, values, strict=True))
    if signal == "unknown":
        signal = _infer_processed_signal(columns)
    quantities = {
        name: Quantity(column, "intensity" if name in _RAW_COLUMNS else signal)
        for name, column in columns.items()
    }
    default = next((name for name in ("P", "S") if name in columns), names[-1])
    return select_quantity(path.stem, positions, quantities, default, options, label, joins=joins)


def _read_table(body: Export) -> tuple[Array, Array]:
    """Return the positions, and the values with shape (n_spectra, n_channels)."""
    first_row = body.cells(0)
    if first_row[0]:
        table = body.matrix(body.data_rows())
        return table[:, 0], table[:, 1:].T
    # The wavelengths are indented by the columns that hold each shot's time.
    table = body.matrix(range(len(body)), skip=first_row.count(""))
    return table[0], table[1:]


def _check_pixel_count(header: Export, positions: Array) -> list[float]:
    """Return the joins of a spliced spectrum, whose header counts one spectrometer's pixels."""
    pixel_count = header.number(r"Number of Pixels in (?:Processed Spectrum|Spectrum|File)")
    if pixel_count is None or pixel_count == len(positions):
        return []
    if len(positions) > pixel_count and (joins := _splices(positions)):
        return joins
    raise InputError(
        f"It should hold {pixel_count:,.0f} points, but holds {len(positions):,}. If it was "
        'exported with another range, delete its line "Number of Pixels"; if not, copy it again.'
    )


def _parse_mode(first_line: str, suffix: str) -> str:
    if "irradiance file" in first_line.lower():
        return "intensity"
    return infer_signal(suffix) if _MODE_SUFFIX.fullmatch(suffix) else "unknown"


def _infer_processed_signal(columns: dict[str, Array]) -> str:
    """Identify P by recomputing it. A ratio stays unknown: reflectance and transmittance match."""
    if not {"P", "S"} <= columns.keys():
        return "unknown"
    dark = columns.get("D", 0.0)
    candidates = [("intensity", columns["S"]), ("intensity", columns["S"] - dark)]
    if "R" in columns:
        candidates.append(("absorbance", -np.log10((columns["S"] - dark) / (columns["R"] - dark))))
    for signal, expected in candidates:
        if np.isclose(columns["P"], expected, rtol=0.01, atol=1e-3).mean() > 0.5:
            return signal
    return "unknown"


def _splices(positions: Array) -> list[float]:
    """A spliced file states the pixel count of one spectrometer, and not where they meet."""
    changes = np.abs(np.diff(np.log(np.abs(np.diff(positions))))) > np.log(_SPLICE_RATIO)
    changes[1:] &= ~changes[:-1]
    return list(positions[2:][changes])
