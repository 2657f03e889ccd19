"""Signs of trouble in raw spectra, for a person to look at. Nothing here drops anything."""

from dataclasses import dataclass

import numpy as np

from spectrail.errors import count, listing
from spectrail.evaluate.screen import Screen
from spectrail.preprocess.realign import Realign
from spectrail.spectra import Sensor
from spectrail.spectra.arrays import Array, spread_out
from spectrail.spectra.kind import Kind

_DROPPED = "Training and prediction leave them out."


@dataclass(frozen=True)
class Finding:
    """`rows` index the sensor's spectra, and `samples` names their samples."""

    check: str
    rows: list[int]
    samples: list[str]
    message: str


def check_quality(sensor: Sensor, kind: Kind) -> list[Finding]:
    findings = []

    def report(check: str, rows: Array, what: str, advice: str) -> None:
        if len(rows):
            samples = list(dict.fromkeys(sensor.ids[row] for row in rows))
            number = count(len(rows), "spectrum", "spectra")
            message = f"{number} {what} ({listing(samples, 5)}). {advice}"
            findings.append(Finding(check, rows.tolist(), samples, message))

    measured = np.isfinite(sensor.flat).any(axis=0)
    values = sensor.flat[:, measured] if measured.any() and not measured.all() else sensor.flat
    faults = np.array(Screen().faults(values))
    if kind == "libs" and (faults == "").any():
        faults = np.array(Screen.for_shots(values[faults == ""]).faults(values))
    gaps = np.flatnonzero(~np.isfinite(sensor.flat).all(axis=1))
    report("gaps", gaps, "with missing values", "Training drops the spectra or the channels.")
    report("flat", np.flatnonzero(faults == "flat"), "flat", _DROPPED)
    report("blank", np.flatnonzero(faults == "blank shot"), "blank", _DROPPED)
    good = np.flatnonzero(faults == "")
    prints = np.array(sensor.fingerprints())[good]
    copies = np.delete(good, np.unique(prints, return_index=True)[1])
    report("copies", copies, "identical to an earlier one", "Copies stay on one side of a split.")
    if not len(good):
        return findings
    values = values[good]
    advice = "Exclude the lines that saturate (data.exclude), or measure with less light."
    report("saturated", good[_saturated(values)], "at the detector's ceiling", advice)
    if len(sensor.axes) == 1 and measured.all() and values.shape[1] >= 20:
        advice = "The median step removes them."
        report("spikes", good[_spiked(values)], "with a one-channel spike", advice)
        shifts = _drift(values, sensor)
        # A broad band also moves with composition, so it takes more to suspect the instrument.
        drifted = shifts > (0.5 if kind in ("libs", "raman", "xrf") else 1.0)
        what = f"shifted along the axis, by up to {shifts.max():.1f} channels"
        report("drift", good[drifted], what, "The realign step corrects that.")
    return findings


def _saturated(values: Array) -> Array:
    """A peak cut flat at the highest value of all, or many peaks piled up just under it."""
    ceiling, floor, peaks = values.max(), values.min(), values.max(axis=1)
    at_ceiling = values == ceiling
    cut_flat = (at_ceiling[:, 2:] & at_ceiling[:, 1:-1] & at_ceiling[:, :-2]).any(axis=1)
    depth = (ceiling - peaks) / (ceiling - floor)
    near, below = depth < 0.02, (depth >= 0.02) & (depth < 0.1)
    # Unsaturated peaks thin out towards the tallest; normalised ones are all equally tall.
    piled_up = near.sum() >= 5 and 2 * near.sum() > below.sum() and (depth > 0.3).mean() > 0.2
    return cut_flat | (near & piled_up)


def _spiked(values: Array) -> Array:
    """One channel far above its level neighbours, where other spectra show no such thing."""
    rise = values[:, 2:-2] - np.maximum(values[:, 1:-3], values[:, 3:-1])
    steps = np.abs(np.diff(values, axis=1))
    flanks = steps[:, :-3] + steps[:, 3:]
    noise = np.quantile(steps, 0.75, axis=1, keepdims=True)
    usual = np.quantile(np.abs(rise), 0.75, axis=0, method="lower") if len(values) > 2 else 0
    return ((rise > 15 * noise) & (rise > 10 * flanks) & (rise > 10 * usual)).any(axis=1)


def _drift(values: Array, sensor: Sensor) -> Array:
    step = Realign(axis=sensor.axes[0])
    step.learn(values[spread_out(len(values), 100)].astype(float))
    shifts = step.shifts(values)
    return np.abs(shifts - np.median(shifts, axis=0)).max(axis=1)
