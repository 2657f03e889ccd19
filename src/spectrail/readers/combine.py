"""Several readings into one dataset: stacked, joined along the axis, or kept as sensors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spectrail.errors import InputError, count, listing
from spectrail.readers.assemble import with_sample_columns
from spectrail.readers.ranges import Part, common_signal, join_ranges, overlap
from spectrail.spectra import Axis, Column, Sensor, Spectra, Table
from spectrail.spectra.kind import apply_kind, parse_kind
from spectrail.spectra.spectra import DEFAULT_SENSOR

#: Axes are equal if they differ by less than this share of a step, as rounded headers do.
_ROUNDING = 0.05
#: Axes that share this much of their range belong to one detector.
_SAME_RANGE = 0.9


def combine(parts: Sequence[tuple[str | None, Spectra]]) -> Spectra:
    """Join readings by sample id. Each comes with its sensor's name, or None to keep its own."""
    if not parts:
        raise InputError("There are no spectra to read: give at least one file or folder.")
    if len(parts) == 1 and parts[0][0] is None:
        return parts[0][1]
    notes = [note for _, spectra in parts for note in spectra.notes]
    by_sensor: dict[str, list[Part]] = {}
    for name, spectra in parts:
        source = next(iter(spectra.sources), "the spectra")
        if name and len(spectra.sensors) > 1:
            raise InputError(f'{source} has several sensors, so it cannot be the sensor "{name}".')
        for own, sensor in spectra.sensors.items():
            sensor = apply_kind(sensor, parse_kind(name or ""))
            part = Part(source, with_sample_columns(spectra, sensor))
            by_sensor.setdefault(name or own, []).append(part)
    sensors = {name: _one_sensor(found, notes) for name, found in by_sensor.items()}
    _compare_sensors(sensors, notes)
    return Spectra.from_sensors(
        sensors,
        origin="synthetic" if any(s.origin == "synthetic" for _, s in parts) else "measured",
        notes=tuple(dict.fromkeys(notes)),
        sources=tuple(dict.fromkeys(source for _, s in parts for source in s.sources)),
        id_column=next((s.id_column for _, s in parts if s.id_column), ""),
    )


def _compare_sensors(sensors: dict[str, Sensor], notes: list[str]) -> None:
    everyone = dict.fromkeys(sample for sensor in sensors.values() for sample in sensor.ids)
    measured = {name: set(sensor.ids) for name, sensor in sensors.items()}
    if not set.intersection(*measured.values()):
        shown = "; ".join(f"{name} has {listing(s.ids, 2)}" for name, s in sensors.items())
        hint = f' A file with no SENSOR= is the sensor "{DEFAULT_SENSOR}".' * (
            DEFAULT_SENSOR in sensors
        )
        raise InputError(f"Sensors are joined by sample id, but they share none: {shown}.{hint}")
    for name, ids in measured.items():
        if absent := [sample for sample in everyone if sample not in ids]:
            notes.append(
                f"{name} did not measure {count(len(absent), 'sample')}: {listing(absent)}."
            )


def _one_sensor(parts: list[Part], notes: list[str]) -> Sensor:
    detectors: list[list[Part]] = []
    for part in parts:
        for detector in detectors:
            if _same_range(detector[0].sensor, part.sensor):
                detector.append(part)
                break
        else:
            detectors.append([part])
    stacks = [Part(detector[0].source, _stack(detector, notes)) for detector in detectors]
    return stacks[0].sensor if len(stacks) == 1 else join_ranges(stacks, notes)


def _same_range(first: Sensor, second: Sensor) -> bool:
    return len(first.axes) == len(second.axes) and all(
        (a.unit == b.unit or ((a.assumed or b.assumed) and _same_positions(a, b)))
        and (_same_positions(a, b) or min(overlap(a, b), overlap(b, a)) >= _SAME_RANGE)
        for a, b in zip(first.axes, second.axes, strict=True)
    )


def _same_positions(a: Axis, b: Axis) -> bool:
    step = np.gradient(a.values) if len(a) > 1 else 0
    return len(a) == len(b) and bool((np.abs(a.values - b.values) <= _ROUNDING * step).all())


def _stack(parts: list[Part], notes: list[str]) -> Sensor:
    first = parts[0].sensor
    if len(parts) == 1:
        return first
    sensors = [part.sensor for part in parts]
    seen: dict[str, int] = {}
    shared = {s: None for i, p in enumerate(sensors) for s in p.ids if seen.setdefault(s, i) != i}
    odd = [
        p for p in parts if not all(map(_same_positions, first.axes, p.sensor.axes, strict=True))
    ]
    if odd and (len(first.axes) > 1 or shared):
        raise InputError(
            f"{parts[0].source} and {odd[0].source} have different axes. If they come from "
            "different instruments, name each as a sensor: a=PATH b=PATH."
        )
    if shared:
        notes.append(
            f"{count(len(shared), 'id occurs', 'ids occur')} in several files, and their spectra "
            f"are taken as replicates: {listing(shared)}."
        )
    axes = next((s.axes for s in sensors if not s.axes[0].assumed), first.axes)
    axes = tuple(
        replace(a, unit=b.unit, name=b.name, assumed=b.assumed, implied=b.implied)
        for a, b in zip(first.axes, axes, strict=True)
    )
    blocks = [sensor.values for sensor in sensors]
    if odd:
        low = max(s.axes[0].values[0] for s in sensors)
        high = min(s.axes[0].values[-1] for s in sensors)
        axes = (axes[0].select((axes[0].values >= low) & (axes[0].values <= high)),)
        blocks = [
            np.array([np.interp(axes[0].values, s.axes[0].values, row) for row in s.values])
            for s in sensors
        ]
        notes.append(
            f"{listing((part.source for part in odd), 3)}: interpolated onto the axis of "
            f"{parts[0].source}, over the {axes[0]} that all files cover."
        )
    return Sensor(np.concatenate(blocks), axes, _stack_tables(parts), common_signal(parts))


def _stack_tables(parts: list[Part]) -> Table:
    names = Table(())
    for part in parts:
        new = {
            k: Column((), c.unit) for k, c in part.sensor.rows.columns.items() if not names.find(k)
        }
        names = Table((), {**names.columns, **new})
    columns = {}
    for name in names.columns:
        cells: list[str] = []
        places: list[str] = []
        units = {}
        for source, sensor in parts:
            column = sensor.rows[name] if sensor.rows.find(name) else Column(("",) * len(sensor))
            cells += column.cells
            places += column.places or (source,) * len(sensor)
            if column.unit:
                units[column.unit] = f"{column.unit} in {source}"
        if len(units) > 1:
            raise InputError(f"{name} has different units: {listing(units.values())}. Use one.")
        columns[name] = Column(tuple(cells), next(iter(units), ""), tuple(places))
    return Table(tuple(sample for part in parts for sample in part.sensor.ids), columns)
