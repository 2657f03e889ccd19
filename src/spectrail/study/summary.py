"""What was understood of the data, in sentences that a chemist can check."""

from dataclasses import replace

import numpy as np

from spectrail.errors import count
from spectrail.spectra import Axis, Spectra
from spectrail.spectra.axis import UNKNOWN_UNIT_NOTE
from spectrail.spectra.kind import KIND_TITLES, Kind, apply_kind
from spectrail.study.cohort import Cohort


def describe_sensors(spectra: Spectra, kinds: dict[str, Kind]) -> list[str]:
    lines = []
    for name, sensor in spectra.sensors.items():
        replicates = [len(rows) for rows in sensor.rows.rows_by_id().values()]
        low, high = min(replicates), max(replicates)
        each = f", {low if low == high else f'{low} to {high}'} replicates each" * (high > 1)
        axes = " × ".join(f"{len(axis):,} channels over {axis}" for axis in sensor.axes)
        details = [
            f"{KIND_TITLES[kinds[name]]} spectra",
            *([sensor.signal] if sensor.signal != "unknown" else []),
            *_describe_unit(sensor.axes[0]),
        ]
        lines.append(
            f"{name}: " * (len(spectra.sensors) > 1)
            + f"{count(len(sensor), 'spectrum', 'spectra')} of {count(len(replicates), 'sample')}"
            + f"{each}; {axes} ({'; '.join(details)})."
        )
    return lines


def _describe_unit(axis: Axis) -> list[str]:
    if not axis.has_known_unit:
        return [UNKNOWN_UNIT_NOTE]
    return ["unit inferred: --unit changes it"] if axis.assumed else []


def understood(dataset: Spectra, cohort: Cohort) -> list[str]:
    sensors = {
        name: apply_kind(sensor, own.kind)
        if own.axes[0].has_known_unit or own.kind == "raman"
        else sensor
        for name, sensor in dataset.sensors.items()
        for own in [cohort.channels[name]]
    }
    dataset = replace(dataset, sensors=sensors)
    lines = describe_sensors(dataset, {name: own.kind for name, own in cohort.channels.items()})
    lines += dataset.notes
    for labels in cohort.labels:
        target, values = labels.target, labels.values[~np.isnan(labels.values)]
        span = count(len(target.classes), "class", "classes")
        if not target.classes and len(values):
            span = f"{values.min():.6g} to {values.max():.6g} {target.unit}".strip()
        lines.append(f"{target.name}: {labels.decision}; {count(len(values), 'sample')}, {span}.")
    lines += [*cohort.notes, *map(str, cohort.exclusions)]
    if any(len(s) > len(cohort.test) for s in cohort.spectra.sensors.values()):
        how = "spectra are averaged" if cohort.averaged else "predictions are averaged"
        lines.append(f"Replicates stay together, and their {how}.")
    tested = count(int(cohort.test.sum()), "sample") if cohort.test.any() else "none"
    trained = count(int((~cohort.test).sum()), "sample")
    return [*lines, f"Training: {trained}. Test: {tested} ({cohort.holdout_rule})."]
