"""Galactic (Thermo GRAMS) SPC files, in the new and the old layout."""

import io
import struct
from pathlib import Path

import numpy as np

from spectrail.errors import InputError
from spectrail.readers.instruments.quantities import AxisLabel
from spectrail.readers.instruments.sensors import (
    DAMAGED,
    UNSUPPORTED,
    build_spectra,
    check_count,
    library,
)
from spectrail.readers.options import ReadOptions
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array

_SHORT, _MULTIPLE, _OWN_AXES, _LISTED_AXIS = 0x01, 0x04, 0x40, 0x80
_FLOATS = -128
_NEW, _OLD = 0x4B, 0x4D
#: By the header's code: the unit, and the name of an axis that is not the unit's usual one.
_AXES = {
    0: (None, ""),
    1: ("cm-1", ""),
    2: ("um", ""),
    3: ("nm", ""),
    4: ("index", "time in seconds"),
    5: ("index", "time in minutes"),
    10: ("ppm", ""),
    13: ("cm-1", "Raman shift"),
}
_SIGNALS = {2: "absorbance", 10: "absorbance", 128: "transmittance", 129: "reflectance"}
_SIGNALS |= dict.fromkeys((4, 12, 13, 131), "intensity")


def read(path: Path, options: ReadOptions) -> Spectra:
    content = path.read_bytes()
    if content[1] not in (_NEW, _OLD):
        raise InputError("Big-endian files cannot be read. Save it again from GRAMS.")
    positions, values = _read_new(content) if content[1] == _NEW else _read_old(content)
    x_code, y_code = content[28:30] if content[1] == _NEW else content[16:18]
    label = AxisLabel(*_AXES.get(x_code, ("index", "position")))
    return build_spectra(path.stem, positions, values, label, _SIGNALS.get(y_code, "unknown"))


def _read_new(content: bytes) -> tuple[Array, Array]:
    content = _without_log(content)
    with library("spc_io.low_level.spc_raw") as spc:
        try:
            file = spc.SpcRaw.from_bytes_io(io.BytesIO(content))
        except NotImplementedError:
            raise InputError("Traces in random order cannot be read. Sort them in GRAMS.") from None
        header, traces = file.main_header, file.subs
        if not content[0] & _MULTIPLE:
            # A lone trace is scaled by the main header, which the library overlooks.
            traces[0].header.subexp = header.fexp
        if content[0] & _OWN_AXES:
            positions = traces[0].xarray
            if not all(np.array_equal(trace.xarray, positions) for trace in traces):
                raise InputError("Its traces have different axes. Save each in its own file.")
        elif (positions := file.xarray) is None:
            positions = np.linspace(header.ffirst, header.flast, header.fnpts)
        return positions, np.array([trace.yarray for trace in traces])


def _without_log(content: bytes) -> bytes:
    """Exactly the traces that the header counts; the library would only warn of any more."""
    flags, exponent, points, traces, log = struct.unpack_from("<B2xbI16xI220xI", content)
    end = log or len(content)
    if not flags & _OWN_AXES:
        width = 2 if flags & _SHORT and exponent != _FLOATS else 4
        end = 512 + 4 * points * bool(flags & _LISTED_AXIS) + traces * (32 + width * points)
    if max(end, log) > len(content):
        raise InputError(DAMAGED)
    if any(content[end : log or None]):
        raise InputError(f"It holds data beyond the traces that its header counts. {UNSUPPORTED}")
    return content[:248] + bytes(4) + content[252:end]


def _read_old(content: bytes) -> tuple[Array, Array]:
    """The layout from before 1996, which spc-io does not read."""
    exponent, points, first, last = struct.unpack_from("<hfff", content, 2)
    words = 1 if content[0] & _SHORT else 2
    # Each trace is a header of 16 words and its values. Their count is not stored.
    traces = np.frombuffer(content, "<i2", offset=224).reshape(-1, 16 + words * int(points))
    values = traces[:, 16::words].astype(np.float64)
    if words == 2:
        values += traces[:, 17::2].view("<u2") / 2**16
    if content[0] & _MULTIPLE:
        exponent = traces[:, :1] >> 8
    else:
        check_count(len(traces), 1, "trace")
    return np.linspace(first, last, values.shape[1]), values * 2.0 ** (exponent - 16)
