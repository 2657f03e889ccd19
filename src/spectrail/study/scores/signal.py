"""Where a sensor's signal lies. Only the study and the spectra have a say, and no model."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from spectrail.physics.fluorescence import SIGNAL_LEVEL
from spectrail.physics.peaks import find_peaks
from spectrail.physics.scatter import dark_mask, scatter_mask
from spectrail.preprocess.eem.regrid import is_optical
from spectrail.spectra.arrays import Array
from spectrail.spectra.plane import fold_cells
from spectrail.study.channels import Channels
from spectrail.study.scores.nuisance import scatter_of

#: A line counts as signal down to this share of the strongest one's height.
_FAINTEST_LINE = 0.005
#: A cell of a matrix is signal for a set if it is for this share of the spectra.
_OFTEN = 0.2


@dataclass(frozen=True)
class Signal:
    """`mask` runs along the channels in use."""

    source: str
    mask: Array


def find_signals(
    channels: Mapping[str, Channels], typical: Mapping[str, Array]
) -> dict[str, Signal]:
    """For the sensors where a mask can be justified, from `typical` training spectra."""
    found = {sensor: _signal(own, typical[sensor]) for sensor, own in channels.items()}
    return {s: own for s, own in found.items() if own and own.mask.any() and not own.mask.all()}


def _signal(channels: Channels, typical: Array) -> Signal | None:
    if is_optical(channels.axes):
        mask = fluorescence_masks(channels, typical).mean(axis=0) >= _OFTEN
        return Signal("the fluorescence, less the scatter", mask)
    if channels.declared is not None:
        return Signal("the declared bands", channels.declared)
    if channels.axis and channels.kind == "libs" and channels.axis.unit == "nm":
        source = "the emission lines" if channels.axis.has_known_unit else "the sharp peaks"
        return Signal(source, _lines(channels.axis.values, typical.mean(axis=0)))
    return None


def _lines(wavelengths: Array, spectrum: Array) -> Array:
    peaks, mask = find_peaks(wavelengths, spectrum), np.zeros(len(wavelengths), dtype=bool)
    strong = peaks.heights >= _FAINTEST_LINE * peaks.heights.max(initial=0)
    for position, width in zip(peaks.positions[strong], peaks.widths[strong], strict=True):
        mask[slice(*np.searchsorted(wavelengths, [position - width, position + width]))] = True
    return mask


def fluorescence_masks(channels: Channels, spectra: Array) -> Array:
    """Each EEM's cells above a tenth of its peak, outside the scatter and within declared bands."""
    from scipy.ndimage import gaussian_filter

    plane = channels.context["plane"]
    ex, em, cells = plane.excitation, plane.emission, plane.cells
    possible = ~(scatter_mask(ex, em) | dark_mask(ex, em)).ravel()[cells]
    if channels.declared is not None:
        possible &= channels.declared
    if not possible.any():
        return np.zeros(spectra.shape, dtype=bool)
    matrices = fold_cells(spectra - scatter_of(plane, spectra), cells, plane.shape, 0.0)
    light = gaussian_filter(matrices, (0, 1, 1)).reshape(len(spectra), -1)[:, cells] * possible
    return np.asarray(light > SIGNAL_LEVEL * light.max(axis=1, keepdims=True))
