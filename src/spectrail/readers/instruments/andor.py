"""Andor Solis .asc: one column a frame, with the settings before or after them."""

from pathlib import Path

from spectrail.errors import InputError
from spectrail.readers.instruments.export import Export
from spectrail.readers.instruments.quantities import AxisLabel, infer_signal
from spectrail.readers.instruments.sensors import (
    build_spectra,
    check_count,
)
from spectrail.readers.options import ReadOptions
from spectrail.spectra import Spectra


def read(path: Path, options: ReadOptions) -> Spectra:
    export = Export.open(path, options)
    if export.setting("Readout Mode").lower() in ("image", "multi-track", "random-track"):
        raise InputError("Images and multi-track frames cannot be read. Export one binned track.")
    table = export.matrix(export.data_rows())
    positions, frames = table[:, 0], table[:, 1:].T
    # Solis can write each frame of a series to its own file, under the whole series' settings.
    if len(frames) > 1:
        check_count(len(frames), export.number("Number in Kinetics? Series"), "frames")
    signal = infer_signal(export.setting("Data Type"))
    return build_spectra(path.stem, positions, frames, AxisLabel(None), signal)
