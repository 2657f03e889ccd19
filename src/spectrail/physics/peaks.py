"""The peaks of an emission spectrum."""

from dataclasses import dataclass

import numpy as np

from spectrail.errors import InputError
from spectrail.spectra.arrays import Array

_NOISE_BLOCK = 256
#: A peak stands this many deviations of the noise above its surroundings.
_SIGNIFICANT = 6
#: Below this fraction of the highest peak, even a noiseless spectrum is taken to show nothing.
_DYNAMIC_RANGE = 3e-4
_BASELINE_NM = 12.0
#: How many of the prominent peaks around a wavelength tell the resolution there.
_NEIGHBOURS = 11


@dataclass(frozen=True, eq=False)
class Peaks:
    """`signal` (less its baseline), `limit` (of detection) and `resolution` run along `axis`."""

    axis: Array
    signal: Array
    limit: Array
    resolution: Array
    positions: Array
    heights: Array
    prominences: Array
    widths: Array

    def __len__(self) -> int:
        return len(self.positions)

    def nearest(self, wavelengths: Array) -> Array:
        return np.searchsorted((self.positions[1:] + self.positions[:-1]) / 2, wavelengths)

    def at(self, values: Array, wavelengths: Array) -> Array:
        return np.asarray(np.interp(wavelengths, self.axis, values))

    def covers(self, wavelengths: Array) -> Array:
        """Whether there is a channel at each wavelength, and not a gap or the axis' end."""
        after = np.searchsorted(self.axis, wavelengths).clip(1, len(self.axis) - 1)
        apart = np.minimum(*np.abs([self.axis[after], self.axis[after - 1]] - wavelengths))
        return np.asarray(apart <= self.resolution[after])


def noise_level(spectrum: Array) -> Array:
    """The noise's standard deviation at each channel, from the quiet channels around it."""
    # Second differences of white noise have √6 times its deviation. Lines make large ones, so
    # only the lowest quarter is trusted, which for a normal law ends at 0.3186 deviations.
    bends = np.pad(np.abs(np.diff(spectrum.astype(float), 2)), 1, mode="edge")
    blocks = np.array_split(np.arange(len(bends)), max(len(bends) // _NOISE_BLOCK, 1))
    levels = [np.quantile(bends[block], 0.25) / (0.3186 * np.sqrt(6)) for block in blocks]
    # In a forest of lines no channel is quiet, and the rest of the spectrum is the better guide.
    if usual := np.median(levels):
        levels = np.minimum(levels, 3 * usual).tolist()
    return np.interp(np.arange(len(bends)), [block.mean() for block in blocks], levels)


def ascending(wavelengths: Array, spectrum: Array) -> tuple[Array, Array]:
    """One spectrum in order of wavelength, without its missing values."""
    axis, values = np.asarray(wavelengths, dtype=float), np.asarray(spectrum, dtype=float)
    if axis.ndim != 1 or axis.shape != values.shape:
        raise InputError(
            f"Give one spectrum with a value for each wavelength, not {values.shape} values for "
            f"{axis.shape} wavelengths."
        )
    known = np.isfinite(axis + values)
    axis, order = np.unique(axis[known], return_index=True)
    if len(axis) < 3:
        raise InputError("A spectrum needs at least three channels with values to show a line.")
    return axis, values[known][order]


def find_peaks(wavelengths: Array, spectrum: Array) -> Peaks:
    from scipy import ndimage, signal

    axis, values = ascending(wavelengths, spectrum)
    pixels = ndimage.median_filter(np.gradient(axis), 5)
    window = max(round(_BASELINE_NM / np.median(pixels)), 15) | 1
    noise = noise_level(values)
    # An opening follows the steps between detectors, and lies about two deviations too low.
    net = values - ndimage.grey_opening(values, window) - 2 * noise
    limit = np.maximum(_SIGNIFICANT * noise, max(_DYNAMIC_RANGE * net.max(), 1e-300))
    tops, found = signal.find_peaks(net, limit, prominence=limit, width=0, wlen=window)
    channels = np.arange(len(axis))
    left, right = (np.interp(found[side], channels, axis) for side in ("left_ips", "right_ips"))
    widths, prominences = np.maximum(right - left, pixels[tops]), found["prominences"]
    # The middle of a peak's upper part survives saturation and self-reversal, as its top does not.
    bases = (prominences, found["left_bases"], found["right_bases"])
    upper = signal.peak_widths(net, tops, 0.3, bases)[2:]
    positions = np.asarray(np.interp((upper[0] + upper[1]) / 2, channels, axis))

    resolution = pixels
    if len(tops):
        sharp = prominences >= np.median(prominences)
        typical = ndimage.percentile_filter(widths[sharp], 30, _NEIGHBOURS, mode="mirror")
        resolution = np.maximum(np.interp(axis, axis[tops[sharp]], typical), pixels)
    # A peak far narrower than the instrument allows is a spike.
    real = np.flatnonzero(widths > 0.35 * resolution[tops])
    real = real[np.argsort(positions[real], kind="stable")]
    columns = (positions, net[tops], prominences, widths)
    return Peaks(axis, net, limit, resolution, *(column[real] for column in columns))
