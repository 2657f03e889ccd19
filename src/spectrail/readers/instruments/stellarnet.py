"""StellarNet SpectraWiz text (.SSM, .TRM, .ABS, .IRR): two header lines, then two columns."""

import re
from pathlib import Path

from spectrail.errors import InputError
from spectrail.readers.instruments.export import Export
from spectrail.readers.instruments.quantities import parse_axis_label
from spectrail.readers.instruments.sensors import build_spectra
from spectrail.readers.options import ReadOptions
from spectrail.spectra import Spectra

#: The view mode, then the cursor position with the axis unit. `Pix:` is the cursor's, not a count.
_STATUS = r"(\w*) *-> *Wave: *[-\d.,]*(?!Pix)([^\s\",;]*)"
#: By the first three letters of the view mode, or by the file suffix.
_SIGNALS = {
    "abs": "absorbance",
    **dict.fromkeys(("tra", "trm"), "transmittance"),
    **dict.fromkeys(("sco", "ssm", "rad", "irr", "wat", "lux"), "intensity"),
}


def read(path: Path, options: ReadOptions) -> Spectra:
    export = Export.open(path, options)
    status_row = export.find(_STATUS)
    mode, unit = re.findall(_STATUS, export.lines[status_row], re.I)[0]
    body = export.slice_rows(status_row + 1)
    table = body.matrix(range(body.data_rows().start, len(body)))
    if table.shape[1] != 2:
        raise InputError(
            f"It has {table.shape[1]} columns; only files with a wavelength and a value column "
            "are supported. Save each episode as a spectrum in SpectraWiz."
        )
    signal = _SIGNALS.get(mode[:3].lower()) or _SIGNALS.get(path.suffix[1:].lower(), "unknown")
    # SpectraWiz shows cm-1 only in its Raman mode.
    label = parse_axis_label(unit, is_raman=True)
    return build_spectra(path.stem, table[:, 0], table[:, 1], label, signal)
