"""Baselines and noise levels, beside a clean maximum of 1: made up, or taken from measurements."""

import numpy as np

from spectrail.errors import InputError
from spectrail.physics.emission import FWHM_PER_SIGMA
from spectrail.physics.peaks import noise_level
from spectrail.spectra import Axis
from spectrail.spectra.arrays import Array

#: In channels, as in the paper: the sliding minimum, and the window and FWHM that smooth it.
_MINIMUM_WINDOW, _SMOOTHING_WINDOW, _SMOOTHING_FWHM = 100, 50, 200


def random_baselines(axis: Axis, level: float, number: int, random: np.random.Generator) -> Array:
    """A continuum's broad hump, with ripples and a gain for each detector; about `level` high."""
    position = (axis.values - axis.values[0]) / np.ptp(axis.values)
    centre, width = random.uniform([0.1, 0.2], [0.7, 0.6], (number, 2)).T[:, :, None]
    orders = np.arange(1, 13)
    ripples = random.normal(0, 0.2 / orders, (number, len(orders)))
    shapes = 0.2 + np.exp(-0.5 * ((position - centre) / width) ** 2)
    shapes *= np.exp(ripples @ np.cos(np.pi * np.outer(orders, position)))
    for segment in axis.segments():
        shapes[:, segment] *= random.lognormal(0, 0.15, (number, 1))
    heights = level * random.uniform(0.5, 1.5, (number, 1))
    return np.asarray(heights * shapes / shapes.mean(axis=1, keepdims=True))


def measured_backgrounds(spectra: Array, source: Axis, axis: Axis) -> tuple[Array, Array]:
    """Each spectrum's baseline and noise on `axis`, as fractions of its highest line."""
    from scipy.ndimage import gaussian_filter1d, minimum_filter1d

    slack = np.diff(source.values[[0, 1, -2, -1]])[[0, 2]]
    if (
        axis.values[0] < source.values[0] - slack[0]
        or axis.values[-1] > source.values[-1] + slack[1]
    ):
        raise InputError(
            f"The measured spectra cover {source}, so they give no baseline or noise for {axis}. "
            "Narrow the range, or set it to 'measured'."
        )
    baselines = np.empty(spectra.shape)
    for segment in source.segments():
        baselines[:, segment] = gaussian_filter1d(
            minimum_filter1d(spectra[:, segment].astype(float), _MINIMUM_WINDOW),
            _SMOOTHING_FWHM / FWHM_PER_SIGMA,
            radius=_SMOOTHING_WINDOW // 2,
        )
    highest = (spectra - baselines).max(axis=1, keepdims=True)
    noise = np.array([noise_level(spectrum) for spectrum in spectra])
    baselines, noise = (
        np.array([np.interp(axis.values, source.values, row) for row in rows / highest])
        for rows in (baselines, noise)
    )
    return baselines, noise
