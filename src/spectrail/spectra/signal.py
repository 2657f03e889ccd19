"""Conversion between absorbance and reflectance or transmittance."""

from collections.abc import Callable
from functools import partial

import numpy as np

from spectrail.errors import InputError
from spectrail.spectra.arrays import Array

_RATIOS = ("reflectance", "transmittance")
#: What is done, in words, and how. Leaving spectra as they are has no words.
Conversion = tuple[str, Callable[[Array], Array]]


def is_settled(signal: str, wanted: str) -> bool:
    """Whether the spectra stay as they are, whatever their values."""
    return signal == "unknown" or (signal == wanted and signal not in _RATIOS)


def choose_conversion(values: Array, signal: str, wanted: str, typical: Array) -> Conversion:
    """From a declared signal to the one that a model was trained on.

    Files rarely say whether a ratio is a fraction or a percentage, and the training file may not
    have said what it held. Of the readings that remain possible, this takes the one nearest to
    the `typical` training spectrum.
    """
    readings: dict[str, Callable[[Array], Array]] = {}
    if wanted in (signal, "unknown"):
        readings[""] = np.asarray
    if signal in _RATIOS and wanted in (signal, "unknown"):
        readings[f"percent {signal} to a fraction"] = partial(_scaled, 1, 100)
        readings[f"{signal} to percent"] = partial(_scaled, 100, 1)
    if signal in _RATIOS and wanted in ("absorbance", "unknown"):
        percent = bool(np.nanmedian(values) > 1.5)
        name = f"{'percent ' * percent}{signal} to absorbance"
        readings[name] = partial(_absorbance, 100 if percent else 1)
    if signal == "absorbance" and wanted in (*_RATIOS, "unknown"):
        ratio = "reflectance" if wanted == "unknown" else wanted
        readings[f"absorbance to {ratio}"] = partial(_ratio, 1)
        readings[f"absorbance to percent {ratio}"] = partial(_ratio, 100)
    if not readings:
        raise InputError(f"The spectra are {signal}, but the model was trained on {wanted}.")

    distances = {
        name: float(np.median(np.nan_to_num(np.abs(convert(values) - typical), nan=np.inf)))
        for name, convert in readings.items()
    }
    best = min(distances, key=distances.__getitem__)
    # Converting needs clear evidence: a merely unusual batch must stay as it is, and be flagged.
    if "" in readings and not distances[best] < distances[""] / 3:
        best = ""
    return best, readings[best]


@np.errstate(all="ignore")
def _scaled(times: float, over: float, values: Array) -> Array:
    return values * times / over


@np.errstate(all="ignore")
def _absorbance(full_scale: float, ratios: Array) -> Array:
    return -np.log10(ratios / full_scale)


@np.errstate(all="ignore")
def _ratio(full_scale: float, absorbances: Array) -> Array:
    return full_scale * 10**-absorbances
