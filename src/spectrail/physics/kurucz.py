"""Kurucz's fixed-width line lists (`gfall.dat`, `gf2600.all`)."""

import re

import numpy as np

from spectrail.errors import InputError
from spectrail.physics.atomic import LINE, PHOTON_EV_NM, STAGES, SYMBOLS
from spectrail.spectra.arrays import Array

_START = re.compile(r"[ \d]{6}\.\d{4}[ \d-]{3}\.\d{3}[ \d]{3}\.\d\d")
#: Wavelength, log gf, element.charge, both levels in cm⁻¹, and the logs of the shares that a
#: hyperfine component and an isotope have of the line.
_FIELDS = ((0, 11), (11, 18), (18, 24), (24, 36), (52, 64), (109, 115), (118, 124))
#: g A λ² / (g f), in nm² per second.
GA_PER_GF = 6.67025e13


def is_kurucz(text: str) -> bool:
    return bool(_START.match(next((row for row in text.splitlines() if row.strip()), "")))


def kurucz_lines(text: str) -> Array:
    lines = []
    for number, row in enumerate(text.splitlines(), start=1):
        if not row.strip():
            continue
        try:
            _, log_gf, code, first, second = (float(row[a:b]) for a, b in _FIELDS[:5])
            log_gf += sum(float(row[a:b].strip() or 0) for a, b in _FIELDS[5:])
            # The levels come in either order, negative if predicted. Their difference is the
            # wavelength in vacuum, whereas the first field changes to air at 200 nm.
            lower, upper = sorted((abs(first), abs(second)))
            wavelength = 1e7 / (upper - lower)
        except ValueError, ZeroDivisionError:
            raise InputError(f"row {number} is not in Kurucz's gf format.") from None
        z, charge = divmod(round(code * 100), 100)
        if 0 < z < len(SYMBOLS) and charge < len(STAGES):
            ga = GA_PER_GF * 10**log_gf / wavelength**2
            lines.append((z, charge, wavelength, ga, upper * PHOTON_EV_NM / 1e7, *[np.nan] * 3))
    return np.array(lines, dtype=LINE)
