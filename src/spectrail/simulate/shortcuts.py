"""A planted shortcut for spectra with one axis, to see whether scores and gates catch it."""

from dataclasses import replace

import numpy as np

from spectrail.errors import InputError
from spectrail.spectra import Spectra
from spectrail.spectra.labels import read_labels


def with_baseline_leak(spectra: Spectra, target: str, height: float = 0.05) -> Spectra:
    """With a broad hump under each spectrum, which rises with its value or class of the target.

    At the highest value it reaches `height` times the spectra's usual maximum.
    """
    if len(spectra.sensors) > 1 or len(spectra.axes) > 1:
        raise InputError("A baseline leak needs one sensor with one axis. EEMs have scatter_leak.")
    values, axis = read_labels(spectra, target).values, spectra.axes[0].values
    if not np.ptp(values) > 0:
        raise InputError(f"To leak, {target} must vary, and every sample must have a value of it.")
    levels = dict(zip(spectra.samples.ids, (values - values.min()) / np.ptp(values), strict=True))
    hump = np.exp(-0.5 * ((axis - axis.mean()) / (np.ptp(axis) / 3)) ** 2)
    hump *= height * np.median(spectra.values.max(axis=1))
    leaking = spectra.values + np.outer([levels[sample] for sample in spectra.ids], hump)
    sensors = dict.fromkeys(spectra.sensors, replace(spectra.sensor, values=leaking))
    return replace(spectra, sensors=sensors, origin="synthetic")
