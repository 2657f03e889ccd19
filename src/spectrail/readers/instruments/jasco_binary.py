"""Jasco Spectra Manager 2 binary files (.jws)."""

import struct
from pathlib import Path

import numpy as np

from spectrail.readers.instruments.quantities import AxisLabel
from spectrail.readers.instruments.sensors import (
    build_spectra,
    check_count,
    choose,
    library,
)
from spectrail.readers.options import ReadOptions
from spectrail.spectra import Spectra

_NANOMETRES = 0x10000103
_SIGNALS = {3: "absorbance", 14: "intensity"}


def read(path: Path, options: ReadOptions) -> Spectra:
    with (
        library("olefile") as olefile,
        olefile.OleFileIO(str(path), raise_defects=olefile.DEFECT_INCORRECT) as file,
    ):
        info, y, x = (
            file.openstream(name).read() if file.exists(name) else b""
            for name in ("DataInfo", "Y-Data", "X-Data")
        )
    channels, _, points, first, last, _, x_code = struct.unpack_from("<3I3dI", info, 12)
    values = np.frombuffer(y, "<f4")
    check_count(len(values), channels * points)
    codes = struct.unpack_from(f"<{channels}I", info, 52)
    signals = {str(n): _SIGNALS.get(code, "unknown") for n, code in enumerate(codes, 1)}
    channel = choose(signals, "1", options)
    return build_spectra(
        path.stem,
        np.frombuffer(x, "<f4") if x else np.linspace(first, last, points),
        values.reshape(channels, points)[int(channel) - 1],
        AxisLabel("nm" if x_code == _NANOMETRES else None),
        signals[channel],
    )
