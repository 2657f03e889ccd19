"""Bruker OPUS files (.0, .1, .001 and so on)."""

import re
import struct
from pathlib import Path

import numpy as np

from spectrail.errors import InputError
from spectrail.readers.instruments.quantities import parse_axis_label
from spectrail.readers.instruments.sensors import (
    DAMAGED,
    UNSUPPORTED,
    build_spectra,
    choose,
    library,
)
from spectrail.readers.options import ReadOptions
from spectrail.spectra import Spectra

#: The kinds of block under their OPUS abbreviations, with their signals, finished spectra first.
_BLOCKS = {
    "a": "absorbance",
    "logr": "absorbance",
    "atr": "absorbance",
    "r": "reflectance",
    "t": "transmittance",
    "km": "unknown",
    "pas": "unknown",
    "ra": "intensity",
    "e": "intensity",
    "sm": "intensity",
    "rf": "intensity",
}
_UNITS = {"WN": "cm-1", "MI": "um", "NM": "nm"}
_POINTS = re.compile(rb"NPT\0\0\0\x02\0(.{4})", re.S)


def read(path: Path, options: ReadOptions) -> Spectra:
    with library("brukeropus.file") as opus:
        _check_directory(path.read_bytes())
        file = opus.read_opus(path)
        # Losing the finished spectrum must not promote a single-beam one in its place.
        lost = (*file.unmatched_data_blocks, *file.parse_error_blocks)
        unread = {b.get_data_key() for b in lost if b.is_data() or b.is_data_series()}
        kinds = {key: key.partition("_")[0] for key in file.all_data_keys}
        default = next((kind for kind in _BLOCKS if kind in {*kinds, *unread}), None)
        if default is None:
            raise InputError("It holds no spectrum. Compute one in OPUS and save it again.")
        if default not in kinds:
            raise InputError(f'Its "{default}" block cannot be parsed. {UNSUPPORTED}')
        signals = {key: _BLOCKS[kind] for key, kind in kinds.items() if kind in _BLOCKS}
        name = choose(signals, default, options)
        block = getattr(file, name)
        if block.params.dxu not in _UNITS:
            raise InputError(f'An axis in "{block.params.dxu}" cannot be read. Use wavenumbers.')
        label = parse_axis_label(_UNITS[block.params.dxu], is_raman=kinds[name] == "ra")
        return build_spectra(path.stem, block.x, block.y, label, signals[name])


def _check_directory(content: bytes) -> None:
    """The library passes over blocks that are cut off, and allocates any count of points."""
    start, _, blocks = struct.unpack_from("<3I", content, 12)
    entries = np.frombuffer(content, "<u4", 3 * blocks, start).reshape(-1, 3).astype(np.int64)
    if (entries[:, 2] + 4 * entries[:, 1]).max() > len(content):
        raise InputError(DAMAGED)
    if any(int.from_bytes(n, "little") > len(content) for n in _POINTS.findall(content)):
        raise InputError(DAMAGED)
