"""OpenFluor PARAFAC models: each component becomes the EEM that its loadings describe."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from spectrail.readers.instruments.export import Export
from spectrail.readers.instruments.sensors import (
    build_eems,
)
from spectrail.readers.options import ReadOptions
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array

_FIELDS = (
    *("name", "creator", "email", "doi", "reference", "unit", "toolbox", "date", "fluorometer"),
    *("nSample", "constraints", "validation", "methods", "preprocess", "sources", "ecozones"),
    "description",
)


def read(path: Path, options: ReadOptions) -> Spectra:
    export = Export.open(path, options)
    second = export.find(r"^Em\s+\d")
    first = 1 + max(row for row in range(second) if export.lines[row].startswith("#"))
    excitation = export.matrix(range(first, second), skip=1)
    emission = export.matrix(range(second, len(export)), excitation.shape[1] + 1, skip=1)
    components = np.einsum("xc,mc->cxm", excitation[:, 1:], emission[:, 1:])
    ids = [f"{path.stem} C{number}" for number in range(1, len(components) + 1)]
    return build_eems(ids, excitation[:, 0], emission[:, 0], components)


def as_text(ex: Array, em: Array, loadings: tuple[Array, Array], fields: Mapping[str, str]) -> str:
    """A model in the upload layout. Fields that are not given are left for its author to fill."""
    lines = ["#", "# Fluorescence Model", "#"]
    lines += [f"{key}\t{' '.join(fields.get(key, '').split())}" for key in _FIELDS]
    lines += ["#", "# Excitation/Emission (Ex, Em), wavelength (nm), component[n] (intensity)", "#"]
    for mode, positions, matrix in zip(("Ex", "Em"), (ex, em), loadings, strict=True):
        for row in np.column_stack([positions, matrix]):
            lines.append("\t".join([mode, *(f"{number:.8g}" for number in row)]))
    return "\n".join(lines) + "\n"
