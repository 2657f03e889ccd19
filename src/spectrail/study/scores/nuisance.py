"""What in a spectrum is not the sample's chemistry: its baseline, or its scatter."""

import numpy as np

from spectrail.physics.scatter import dark_mask, scatter_mask
from spectrail.preprocess.baseline import Offset
from spectrail.preprocess.eem.descatter import Descatter
from spectrail.preprocess.eem.regrid import is_optical
from spectrail.spectra import Axis
from spectrail.spectra.arrays import Array
from spectrail.spectra.plane import Plane
from spectrail.study.channels import Channels
from spectrail.study.scores.explained import has_broad_bands

#: A continuum is this quantile in each of so many stretches. A finer one holds the lines' wings.
_FLOOR, _STRETCHES, _LEAST_STRETCH = 0.05, 4, 25
#: The share of the channels that an offset is taken from.
_QUIET = 0.1
_MOST_GAIN = 10.0


def swap_changes(
    channels: Channels, spectra: Array, takers: Array, donors: Array
) -> tuple[str, Array] | None:
    """The nuisance's name, and what to add to the rows `takers` to give them that of `donors`."""
    if is_optical(channels.axes):
        scatter = scatter_of(channels.context["plane"], spectra)
        return "scatter", scatter[donors] - scatter[takers]
    if channels.axis is None:
        return None
    if has_broad_bands(channels):
        offsets = _offsets(channels.axis, spectra)
        return "offsets", offsets[donors] - offsets[takers]
    continua = spectra - _lines(channels.axis, spectra, _STRETCHES)
    # Above the dark level, a continuum is as bright as its shot's lines.
    dark = continua[donors].min(axis=1, keepdims=True)
    areas = np.abs(_lines(channels.axis, spectra, 4 * _STRETCHES)).sum(axis=1)[:, None] + 1e-100
    gains = (areas[takers] / areas[donors]).clip(1 / _MOST_GAIN, _MOST_GAIN)
    return "baselines", dark + gains * (continua[donors] - dark) - continua[takers]


def _lines(axis: Axis, spectra: Array, stretches: int) -> Array:
    removal = Offset(_FLOOR, max(_LEAST_STRETCH, spectra.shape[1] // stretches), axis)
    removal.learn(spectra)
    return removal.apply(spectra)


def scatter_of(plane: Plane, spectra: Array) -> Array:
    """What stands above a bridge across each ridge, and all that lies below the Rayleigh line."""
    ex, em = plane.excitation, plane.emission
    if (scatter_mask(ex, em) | dark_mask(ex, em)).ravel()[plane.cells].all():
        return spectra
    bridge = Descatter(plane=plane)
    bridge.learn(spectra)
    return spectra - bridge.apply(spectra)


def _offsets(axis: Axis, spectra: Array) -> Array:
    """Each detector's level where the spectra differ least.

    Under broad bands, a slope or a curve cannot be told from the chemistry.
    """
    levels, variances = np.zeros(spectra.shape), spectra.var(axis=0)
    for part in axis.segments():
        quiet = variances[part] <= np.quantile(variances[part], _QUIET)
        levels[:, part] = spectra[:, part][:, quiet].mean(axis=1, keepdims=True)
    return levels
