"""Jasco Spectra Manager text: one spectrum, or a 3-D scan as a matrix."""

from pathlib import Path

from spectrail.errors import InputError
from spectrail.readers.instruments.eem_matrix import EMISSION_ROWS, orient
from spectrail.readers.instruments.export import Export
from spectrail.readers.instruments.quantities import infer_signal, parse_axis_label
from spectrail.readers.instruments.sensors import (
    check_count,
)
from spectrail.readers.options import ReadOptions
from spectrail.spectra import Spectra


def read(path: Path, options: ReadOptions) -> Spectra:
    export = Export.open(path, options)
    top, points = export.find(r"^\W*XYDATA") + 1, export.number("NPOINTS")
    # Settings may follow the data, and some start with a number.
    footer = next((row for row in range(top, len(export)) if "###" in export.lines[row]), None)
    export.lines = export.lines[:footer]
    if not export.is_data(top):
        if infer_signal(export.setting("YUNITS")) != "intensity":
            raise InputError("Series other than 3-D fluorescence cannot be read. Export each scan.")
        down, across, values = export.bordered(top)
        check_count(len(down), points)
        return orient(path.stem, down, across, values, options, EMISSION_ROWS)
    rows = export.data_rows(top - 1)
    check_count(len(rows), points)
    channels = [name for key in ("Y", "Y2", "Y3", "Y4") if (name := export.setting(f"{key}UNITS"))]
    is_raman = "raman" in export.setting("DATA TYPE").lower()
    label = parse_axis_label(export.setting("XUNITS"), is_raman=is_raman)
    return export.select_column(path.stem, ["x", *channels], rows, channels[0], label)
