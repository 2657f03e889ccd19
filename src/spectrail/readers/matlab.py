"""MATLAB files of any version, with structs and PLS_Toolbox DataSet objects."""

import struct
import warnings
import zlib
from collections.abc import Iterator, Mapping
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from spectrail.readers.dataset_object import flatten_dataset_object
from spectrail.readers.packed import unpacking
from spectrail.readers.text import MAX_BYTES, check_size
from spectrail.spectra.arrays import Array

#: The format's code for a variable that zlib has packed, and the most that zlib can shrink one.
_COMPRESSED, _BEST_RATIO = 15, 1032
_PIECE = 2**16


def read_matlab(path: Path) -> dict[str, Array]:
    from pymatreader import read_mat

    with unpacking(path, "a MATLAB file"), warnings.catch_warnings(action="ignore"):
        for size in accumulate(_unpacked_sizes(path)):
            check_size(path, size, MAX_BYTES)
        return dict(_flatten(read_mat(path), ""))


def _unpacked_sizes(path: Path) -> Iterator[int]:
    """Piece by piece, so that a file is refused before it fills the memory."""
    import h5py
    from scipy.io.matlab import matfile_version

    if (version := matfile_version(path)[0]) == 2:
        with h5py.File(path) as file:
            sizes: list[int] = []
            file.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
        yield from sizes
    elif version == 1 and path.stat().st_size * _BEST_RATIO > MAX_BYTES:
        with path.open("rb") as file:
            tag = struct.Struct("<II" if file.read(128).endswith(b"IM") else ">II")
            while len(head := file.read(tag.size)) == tag.size:
                (kind, length), stream = tag.unpack(head), zlib.decompressobj()
                for start in range(0, length, _PIECE):
                    piece = file.read(min(_PIECE, length - start))
                    yield len(stream.decompress(piece) if kind == _COMPRESSED else piece)


def _flatten(variables: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Array]]:
    for key, value in variables.items():
        name = prefix + key
        if key.startswith(("__", "#")):
            continue
        if isinstance(value, dict) and {"data", "axisscale", "label"} <= value.keys():
            yield from flatten_dataset_object(name, value)
        elif isinstance(value, dict):
            yield from _flatten(value, f"{name}.")
        elif isinstance(value, np.ndarray | str) or (
            isinstance(value, list) and all(isinstance(cell, str | int | float) for cell in value)
        ):
            yield name, np.asarray(value)
