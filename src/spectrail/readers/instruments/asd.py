"""ASD FieldSpec and LabSpec binary files, versions 1 to 8."""

import struct
from pathlib import Path

import numpy as np

from spectrail.errors import InputError
from spectrail.readers.instruments.sensors import (
    Quantity,
    select_quantity,
)
from spectrail.readers.options import ReadOptions
from spectrail.spectra import Spectra

# pyASDReader is not used: importing it writes a log into the current folder, and it returns
# nothing for version 1.
_HEADER = 484
_NUMBER_TYPES = {0: "<f4", 2: "<f8"}
#: Version 1 stores the quantity that its header names; later versions always store counts.
_STORED = {1: "reflectance", 6: "transmittance", 8: "reflectance"}


def read(path: Path, options: ReadOptions) -> Spectra:
    content = path.read_bytes()
    first, step, number_type = struct.unpack_from("<ffB", content, 191)
    (points,) = struct.unpack_from("<H", content, 204)
    if number_type not in _NUMBER_TYPES:
        raise InputError("Files that store integers cannot be read. Export it as text.")
    target = np.frombuffer(content, _NUMBER_TYPES[number_type], points, _HEADER)
    end = _HEADER + target.nbytes
    if content.startswith(b"ASD"):
        quantities = {"target": Quantity(target, _STORED.get(content[186], "intensity"))}
    else:
        has_reference, _, _, note_length = struct.unpack_from("<HddH", content, end)
        reference = np.frombuffer(content, target.dtype, points, end + 20 + note_length)
        quantities = {"target": Quantity(target, "intensity")}
        if has_reference:
            quantities["reference"] = Quantity(reference, "intensity")
            quantities["reflectance"] = Quantity(target / reference, "reflectance")
    wavelengths = first + step * np.arange(points)
    # A splice is the last wavelength of its detector.
    after = np.searchsorted(wavelengths, struct.unpack_from("<ff", content, 444), side="right")
    joins = wavelengths[after[after < points]].tolist()
    return select_quantity(path.stem, wavelengths, quantities, "target", options, joins=joins)
