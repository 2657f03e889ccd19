"""Renishaw WiRE text: one row per point, with the spectra of a series or map one under another."""

import re
from pathlib import Path

from spectrail.errors import InputError
from spectrail.readers.instruments.export import Export
from spectrail.readers.instruments.quantities import AxisLabel
from spectrail.readers.instruments.sensors import UNSUPPORTED, build_spectra
from spectrail.readers.options import ReadOptions
from spectrail.spectra import Column, Spectra
from spectrail.spectra.axis import RAMAN_SHIFT

#: The file does not state the unit, and photoluminescence is exported in nm or eV.
_LABEL = AxisLabel("cm-1", RAMAN_SHIFT, assumed=True)


def read(path: Path, options: ReadOptions) -> Spectra:
    export = Export.open(path, options)
    # Two tabs separate the headings, and one the values.
    *coordinate_names, _, _ = re.findall(r"\w+", export.lines[0])
    body = export.slice_rows(1)
    body.lines = [re.sub(r"\t+", "\t", line) for line in body.lines]
    table = body.matrix(range(len(body)), len(coordinate_names) + 2)
    spectrum_count = int((table[:, -2] == table[0, -2]).sum()) if coordinate_names else 1
    stack = table[: len(table) - len(table) % spectrum_count]
    stack = stack.reshape(spectrum_count, -1, table.shape[1])
    if len(table) % spectrum_count or (stack[:, :, -2] != stack[0, :, -2]).any():
        raise InputError(f"Its spectra have different axes. {UNSUPPORTED}")
    coordinates = {
        name: Column.of(stack[:, 0, index].tolist()) for index, name in enumerate(coordinate_names)
    }
    positions, values = stack[0, :, -2], stack[:, :, -1]
    return build_spectra(path.stem, positions, values, _LABEL, "intensity", coordinates=coordinates)
