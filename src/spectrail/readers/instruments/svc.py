"""Spectra Vista (SVC) and GER signature files: reference, target and reflectance in percent."""

import re
from pathlib import Path

import numpy as np

from spectrail.errors import InputError
from spectrail.readers.instruments.export import Export
from spectrail.readers.instruments.sensors import UNSUPPORTED, Quantity, select_quantity
from spectrail.readers.options import ReadOptions
from spectrail.spectra import Spectra
from spectrail.spectra.kind import SILICON_LIMIT


def read(path: Path, options: ReadOptions) -> Spectra:
    export = Export.open(path, options)
    body = export.slice_rows(export.find(r"^\W*data *=") + 1)
    table = body.matrix(range(body.data_rows().start, len(body)))
    is_ger = "GER" in export.lines[0]
    if table.shape[1] != 4 and not (is_ger and table.shape[1] == 3):
        raise InputError(
            f"It has {table.shape[1]} columns; expected wavelength, reference, target and "
            f"reflectance. {UNSUPPORTED}"
        )
    wavelengths, reference, target, *computed = table.T
    notes = []
    if is_ger:
        # Descriptions of this layout disagree on the column order.
        target, reference = sorted((reference, target), key=np.nansum)
        notes.append("GER files do not label their columns: the brighter one is the reference.")
    quantities = {
        "reference": Quantity(reference, "intensity"),
        "target": Quantity(target, "intensity"),
        "reflectance": Quantity(
            computed[0] if computed else 100 * target / reference, "reflectance"
        ),
    }
    joins = _parse_joins(export.setting("factors")) if wavelengths[-1] > SILICON_LIMIT else []
    return select_quantity(
        path.stem, wavelengths, quantities, "reflectance", options, joins=joins, notes=notes
    )


def _parse_joins(factors: str) -> list[float]:
    """Parse `[Overlap: Remove @ 970,1901, ...`. Reprocessed files list the latest record first."""
    record = re.search(r"Overlap: *\w+(?: *@([\d., ]+))?", factors)
    return [float(x) for x in re.findall(r"\d{3,}(?:\.\d+)?", record[1] or "")] if record else []
