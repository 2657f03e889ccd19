"""B&W Tek BWSpec and BWRam text: settings, then several axes and every measurement stage."""

from pathlib import Path

import numpy as np

from spectrail.errors import InputError
from spectrail.readers.instruments.export import Export
from spectrail.readers.instruments.quantities import infer_signal, parse_axis_label
from spectrail.readers.instruments.sensors import UNSUPPORTED, Quantity, select_quantity
from spectrail.readers.options import ReadOptions
from spectrail.spectra import Spectra

#: In order of precedence.
_AXIS_HEADINGS = ("raman shift", "wavelength", "wavenumber", "pixel")


def read(path: Path, options: ReadOptions) -> Spectra:
    export = Export.open(path, options)
    heading_row = export.find(r"^\W*(Pixel|Wavelength|Wavenumber|Raman Shift)\b.*#1")
    body = export.slice_rows(heading_row)
    headings = body.cells(0)
    table = body.matrix(range(1, len(body)), len(headings), has_axis_column=False)
    columns = dict(zip(headings, table.T, strict=True))
    axes = {name.lower(): columns.pop(name) for name in headings if name.lower() in _AXIS_HEADINGS}
    is_raman = bool(export.number("laser_wavelength"))
    if not is_raman and len(axes) > 1:
        axes.pop("raman shift", None)
    axis_name = min(axes, key=_AXIS_HEADINGS.index)
    # Pixels outside the calibrated range have no position.
    is_calibrated = np.isfinite(axes[axis_name])
    quantities = {
        name: Quantity(values[is_calibrated], _infer_column_signal(name))
        for name, values in columns.items()
    }
    # The columns of the modes that were not used hold zeros.
    measured = [name for name, values in columns.items() if "#" in name and values.any()]
    if not measured:
        raise InputError(f"All its measured columns are zero. {UNSUPPORTED}")
    counts = [name for name in measured if name.lower().startswith(("raw", "dark"))]
    default = (counts if is_raman and counts else measured)[-1]
    positions, label = axes[axis_name][is_calibrated], parse_axis_label(axis_name)
    return select_quantity(path.stem, positions, quantities, default, options, label)


def _infer_column_signal(heading: str) -> str:
    """`%TR` stays unknown: it holds transmittance or reflectance."""
    return "intensity" if heading.lower().startswith(("raw", "dark")) else infer_signal(heading)
