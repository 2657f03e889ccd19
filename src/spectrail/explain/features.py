"""From an importance for each channel to a short list of bands and lines, with their names."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from spectrail.physics.bands import assign_band, assign_infrared_band, assign_raman_band
from spectrail.physics.fluorescence import assign_peak
from spectrail.preprocess.eem.regrid import is_optical
from spectrail.spectra import Axis
from spectrail.spectra.arrays import Array
from spectrail.spectra.kind import Kind

#: In cm-1: less than a condensed-phase Raman band's width, which spans many channels.
_RAMAN_BLUR = 4.0


@dataclass(frozen=True)
class Feature:
    """A peak of importance. `position` is `[excitation, emission]` for a matrix, with no `band`.

    `strength` is the peak's height, and `share` its band's part of the model's whole importance.
    """

    sensor: str
    position: float | list[float]
    unit: str
    band: list[float] | None
    strength: float
    share: float
    assignment: str | None


def find_peaks(importance: Array, axes: tuple[Axis, ...], kind: Kind) -> list[tuple[int, Array]]:
    """Each peak's channel and all the channels that belong to it, in an unfolded spectrum."""
    from scipy.ndimage import distance_transform_edt, gaussian_filter, maximum_filter

    if len(axes) == 2:
        smooth = gaussian_filter(importance.reshape([len(axis) for axis in axes]), 1.0)
        tops = (smooth == maximum_filter(smooth, 5)) & (smooth > 0)
        nearest = distance_transform_edt(~tops, return_distances=False, return_indices=True)
        owner = np.ravel_multi_index(tuple(nearest), smooth.shape).ravel()
        return [(int(top), np.flatnonzero(owner == top)) for top in np.flatnonzero(tops)]
    # Neighbouring channels of one band share its importance almost at random; lines are sharp.
    blur = 1.0 if kind in ("libs", "xrf", "raman") else max(1.0, len(importance) / 300)
    if kind == "raman" and axes[0].unit == "cm-1" and len(importance) > 1:
        blur = max(1.0, _RAMAN_BLUR / np.median(np.diff(axes[0].values)))
    peaks = []
    for part in axes[0].segments():
        smooth = gaussian_filter(importance[part], blur, mode="nearest")
        valleys = np.flatnonzero((smooth[1:-1] <= smooth[:-2]) & (smooth[1:-1] < smooth[2:])) + 1
        for start, stop in pairwise([0, *valleys, len(smooth)]):
            top = part.start + start + int(smooth[start:stop].argmax())
            band = np.arange(part.start + start, part.start + stop)
            near = band[np.abs(band - top) <= blur]
            peaks.append((int(near[importance[near].argmax()]), band))
    return peaks


def sensor_features(
    sensor: str, importance: Array, axes: tuple[Axis, ...], kind: Kind, typical: Array, most: int
) -> list[Feature]:
    """The strongest features. `importance` is scaled so that all sensors together sum to one."""
    peaks = [peak for peak in find_peaks(importance, axes, kind) if importance[peak[0]] > 0]
    peaks = sorted(peaks, key=lambda peak: -importance[peak[0]])[:most]
    names = assignments([top for top, _ in peaks], axes, kind, typical)
    features = []
    for (top, band), name in zip(peaks, names, strict=True):
        indices = np.unravel_index(top, [len(axis) for axis in axes])
        place = [float(axis.values[index]) for axis, index in zip(axes, indices, strict=True)]
        features.append(
            Feature(
                sensor,
                position=place if len(axes) == 2 else place[0],
                unit=axes[0].unit,
                band=None if len(axes) == 2 else axes[0].values[band[[0, -1]]].tolist(),
                strength=float(importance[top]),
                share=float(importance[band].sum()),
                assignment=name,
            )
        )
    return features


def assignments(
    channels: list[int], axes: tuple[Axis, ...], kind: Kind, typical: Array
) -> list[str | None]:
    axis = axes[-1]
    if not axis.has_known_unit:
        return [None] * len(channels)
    if kind == "raman" and axis.unit == "cm-1":
        return [assign_raman_band(position) for position in axis.values[channels]]
    if kind == "ir" and axis.convertible_to("cm-1"):
        return [assign_infrared_band(position) for position in axis.positions_in("cm-1")[channels]]
    if kind == "eem" and is_optical(axes):
        places = (divmod(channel, len(axis)) for channel in channels)
        return [assign_peak(axes[0].values[scan], axis.values[point]) for scan, point in places]
    if kind == "nir" and axis.convertible_to("nm"):
        return [assign_band(position) for position in axis.positions_in("nm")[channels]]
    if kind == "libs" and axis.unit == "nm":
        from spectrail.physics.identify import identify_lines, line_label

        found = identify_lines(axis.values, typical, axis.values[channels].tolist())
        return [line_label(matches) or None for matches in found]
    return [None] * len(channels)
