"""NumPy archives."""

from pathlib import Path

import numpy as np

from spectrail.errors import InputError
from spectrail.readers.packed import unpacking
from spectrail.spectra.arrays import Array


def read_npz(path: Path) -> dict[str, Array]:
    arrays = {}
    with unpacking(path, "npz"), path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
        for name in archive.files:
            try:
                arrays[name] = np.asarray(archive[name])
            except ValueError as error:
                if "allow_pickle" not in str(error):
                    raise
                raise InputError(
                    f'{path}: "{name}" holds Python objects, and loading those could run code. '
                    "Save it as plain text or numbers, with .astype(str) or .astype(float)."
                ) from None
    return arrays
