"""ChemCam calibrated spectra (CCS): one column a shot, then their median and mean."""

from pathlib import Path

import numpy as np

from spectrail.readers.instruments.export import Export
from spectrail.readers.instruments.sensors import (
    NANOMETRES,
    build_spectra,
    check_count,
    choose,
)
from spectrail.readers.options import ReadOptions
from spectrail.spectra import Spectra

_DETECTORS, _PIXELS = 3, 2048


def read(path: Path, options: ReadOptions) -> Spectra:
    export = Export.open(path, options)
    top = export.find(r"# *wave\W+shot1\W")
    headings = [heading.lower() for heading in export.cells(top)]
    table = export.matrix(export.data_rows(top), len(headings))
    check_count(len(table), _DETECTORS * _PIXELS)
    kinds = ["shots" if heading.startswith("shot") else heading for heading in headings[1:]]
    check_count(kinds.count("shots"), export.number("NSHOTS"), "shots")
    kind = choose(dict.fromkeys(kinds, "intensity"), "shots", options)
    wavelengths, values = table[:, 0], table[:, 1:].T[np.array(kinds) == kind]
    joins = wavelengths[_PIXELS::_PIXELS].tolist()
    return build_spectra(path.stem, wavelengths, values, NANOMETRES, "intensity", joins=joins)
