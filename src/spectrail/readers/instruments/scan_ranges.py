"""The scan ranges that Hitachi and Shimadzu state above an EEM, in any language."""

import re

from spectrail.readers.instruments.export import Export
from spectrail.readers.instruments.sensors import (
    check_count,
)
from spectrail.spectra.arrays import Array

_SETTING = re.compile(r"[\t;|,\x1f]\W*(\d+(?:[.,]\d+)?) nm\W*$")


def stated_wavelengths(export: Export, top: int) -> list[float]:
    """The settings above row `top` that are in nm, in their order."""
    found = filter(None, map(_SETTING.search, export.lines[:top]))
    return [float(match[1].replace(",", ".")) for match in found]


def check_ranges(export: Export, top: int, excitation: Array, emission: Array) -> None:
    """The first six such settings are the start, end and step of excitation, then of emission."""
    stated = stated_wavelengths(export, top)
    for name, axis, at in (("excitation", excitation, 0), ("emission", emission, 3)):
        start, end, step = stated[at : at + 3]
        check_count(len(axis), int(abs(end - start) / step + 1.001), f"{name} wavelengths")
