"""Which spectroscopy a sensor's spectra come from, which decides what is worth trying on them."""

import re
from dataclasses import replace
from typing import Literal

import numpy as np

from spectrail.spectra.arrays import spread_out
from spectrail.spectra.axis import RAMAN_SHIFT, Axis
from spectrail.spectra.sensor import PROCESSED_SIGNALS, Sensor

Kind = Literal["libs", "nir", "ir", "raman", "xrf", "eem", "other"]

KIND_TITLES: dict[Kind, str] = {
    "libs": "LIBS",
    "nir": "Vis-NIR",
    "ir": "mid-infrared",
    "raman": "Raman",
    "xrf": "X-ray",
    "eem": "fluorescence EEM",
    "other": "general",
}
_KIND_KEYWORDS: dict[Kind, str] = {
    "libs": r"libs",
    "nir": r"(v|vis|ft|micro)?nirs?|swir|uv ?vis",
    "ir": r"ft ?ir|mir|mid ?(ir|infrared)",
    "raman": r"raman|sers",
    "xrf": r"(p|ed)?xrf",
}
#: For each kind, (unit, min_position, max_position) of the ranges that instruments cover.
_UNIT_RANGES: dict[Kind, tuple[tuple[str, float, float], ...]] = {
    "libs": (("nm", 100, 1200),),
    "nir": (("nm", 170, 3000), ("cm-1", 3000, 30_000), ("um", 0.17, 3)),
    "ir": (("um", 1, 30), ("cm-1", 30, 13_000)),
    "raman": (("cm-1", -4500, 6000),),
    "xrf": (("keV", -1, 150),),
}
_RAMAN_WAVELENGTH = "Raman wavelength"
_EMISSION_KINDS = ("libs", "raman", "xrf")
#: The upper limit of a silicon detector, in nm.
SILICON_LIMIT = 1200
#: Values above this are detector counts: no absorbance or percentage is as large.
MAX_PROCESSED_VALUE = 200


def parse_kind(name: str) -> Kind | None:
    """Return the one kind that a sensor or file name contains as a word, such as `soil_MIR`."""
    words = " ".join(re.findall(r"[^\W\d_]+", name.casefold()))
    kinds = [kind for kind, word in _KIND_KEYWORDS.items() if re.search(rf"\b({word})\b", words)]
    return kinds[0] if len(kinds) == 1 else None


def apply_named_kind(sensor: Sensor, kind: Kind | None) -> Sensor:
    """Apply a `kind` from a file or directory name, unless `sensor.signal` contradicts it."""
    if kind in _EMISSION_KINDS and sensor.signal in PROCESSED_SIGNALS:
        return sensor
    return apply_kind(sensor, kind)


def apply_kind(sensor: Sensor, kind: Kind | None) -> Sensor:
    """Replace an assumed unit with the one that `kind` implies. A stated unit is kept."""
    if kind is None or len(sensor.axes) != 1 or sensor.axes[0].unit == "index":
        return sensor
    axis = _imply_unit(sensor.axes[0], kind) if sensor.axes[0].assumed else sensor.axes[0]
    if kind == "raman" and axis.name in ("wavenumber", "wavelength"):
        axis = replace(axis, name=RAMAN_SHIFT if axis.unit == "cm-1" else _RAMAN_WAVELENGTH)
    return replace(sensor, axes=(axis,))


def _imply_unit(axis: Axis, kind: Kind) -> Axis:
    low, high = axis.values[[0, -1]]
    # Wavenumbers are often headed "wavelength" too, but they seldom end this low.
    if axis.implied and axis.unit == "nm" and high <= SILICON_LIMIT:
        return axis
    for unit, min_position, max_position in _UNIT_RANGES.get(kind, ()):
        if min_position <= low and high <= max_position:
            # Raman spectra are also exported against wavelength, in a short range above the laser.
            is_ambiguous = kind == "raman" and high <= SILICON_LIMIT and high < 1.5 * low
            return replace(axis, unit=unit, name="", implied=not is_ambiguous)
    return replace(axis, implied=False) if kind in _UNIT_RANGES else axis


def guess_kind(sensor: Sensor) -> Kind:
    if len(sensor.axes) == 2:
        return "eem"
    axis = sensor.axes[0]
    if axis.unit == "keV":
        return "xrf"
    if axis.name == _RAMAN_WAVELENGTH:
        return "raman"
    if not axis.convertible_to("nm"):
        return "raman" if axis.unit == "cm-1" else "other"
    low, high = np.sort(axis.positions_in("nm")[[0, -1]])
    if low >= 2400:
        return "raman" if _is_intensity(sensor) else "ir"
    is_ratio = sensor.signal in PROCESSED_SIGNALS
    if 100 <= low < 950 and high <= SILICON_LIMIT and not is_ratio and _has_sharp_lines(sensor):
        return "libs"
    return "nir" if low >= 300 and 700 <= high <= 3000 else "other"


def _is_intensity(sensor: Sensor) -> bool:
    if sensor.signal != "unknown":
        return sensor.signal == "intensity"
    maxima = np.nan_to_num(sensor.values[spread_out(len(sensor), 200)]).max(axis=1)
    return bool(np.median(maxima) > MAX_PROCESSED_VALUE)


def _has_sharp_lines(sensor: Sensor) -> bool:
    """Emission lines rise within a few channels, and leave most of the axis near its floor."""
    mean = np.nan_to_num(sensor.values[spread_out(len(sensor), 200)]).mean(axis=0)
    floor, middle = np.quantile(mean, [0.05, 0.5])
    height = mean.max() - middle
    steepest = np.abs(np.diff(mean)).max(initial=0)
    least_rise = 0.15 if len(mean) >= 500 else 0.3  # With few channels, even a band is steep.
    return len(mean) >= 40 and bool(
        height > 3 * (middle - floor) and steepest > least_rise * height
    )
