"""PerkinElmer .sp files: binary from infrared instruments, text from the LS and Lambda series."""

import struct
from pathlib import Path

import numpy as np

from spectrail.encoding import decode_text
from spectrail.errors import InputError
from spectrail.readers.instruments.export import Export
from spectrail.readers.instruments.quantities import infer_signal, parse_axis_label
from spectrail.readers.instruments.sensors import (
    DAMAGED,
    build_spectra,
    check_count,
)
from spectrail.readers.options import ReadOptions
from spectrail.readers.text import parse_number, read_lines
from spectrail.spectra import Spectra

_DATA_SET, _RANGE, _POINTS, _X_UNIT, _Y_UNIT, _VALUES = 120, 35698, 35701, 35703, 35704, 35708


def read(path: Path, options: ReadOptions) -> Spectra:
    content = path.read_bytes()
    if content.startswith(b"PEPE"):
        return _read_binary(path.stem, content)
    return _read_text(path, options)


def _read_binary(sample: str, content: bytes) -> Spectra:
    # Each member starts with two bytes for its type, and a text or an array then with its length.
    members = _blocks(_blocks(content[44:])[_DATA_SET])
    first, last = struct.unpack_from("<dd", members[_RANGE], 2)
    values = np.frombuffer(members[_VALUES], "<f8", offset=6)
    check_count(len(values), *struct.unpack_from("<i", members[_POINTS], 2))
    x_unit, y_unit = (decode_text(members[key][4:]).text for key in (_X_UNIT, _Y_UNIT))
    positions = np.linspace(first, last, len(values))
    return build_spectra(sample, positions, values, parse_axis_label(x_unit), infer_signal(y_unit))


def _blocks(content: bytes) -> dict[int, bytes]:
    blocks, start = {}, 0
    while start < len(content):
        key, size = struct.unpack_from("<HI", content, start)
        start += 6 + size
        if start > len(content):
            raise InputError(DAMAGED)
        blocks[key] = content[start - size : start]
    return blocks


def _read_text(path: Path, options: ReadOptions) -> Spectra:
    lines = read_lines(path, options.encoding)
    export = Export(path.name, lines, options)
    table = export.matrix(export.data_rows(export.find("^#DATA")), 2)
    # Settings are known only by their line, and some are blank.
    start = export.line_numbers[export.find("^#GR")]
    x_unit, y_unit, _, _, _, _, points = lines[start : start + 7]
    check_count(len(table), parse_number(points))
    signal = "intensity" if lines[0].startswith("PE FL") else infer_signal(y_unit)
    return build_spectra(path.stem, table[:, 0], table[:, 1], parse_axis_label(x_unit), signal)
