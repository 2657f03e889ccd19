"""Appending a batch of spectra to a dataset version without duplicating any."""

from collections import Counter
from dataclasses import replace

from spectrail.errors import InputError, count, listing
from spectrail.readers import combine
from spectrail.readers.ids import lasting_id, loose_id
from spectrail.spectra import Column, Sensor, Spectra, Table
from spectrail.spectra.align import align

#: The (sensor name, fingerprint) of each of a sample's spectra.
Fingerprints = set[tuple[str, str]]


def normalize_id(sample_id: str) -> str:
    """Drop what differs between two exports of one sample: case, padding and row number."""
    return loose_id(lasting_id(sample_id))


def append_batch(stored: Spectra, batch: Spectra, reference: str) -> Spectra:
    """Add the batch's new samples to `stored`, and take its labels for those already there."""
    batch = _align_batch(stored, batch, reference)
    stored_ids = _match_samples(stored, batch, reference)
    new_ids = [sample_id for sample_id in batch.samples.ids if sample_id not in stored_ids]
    merged = combine([(None, stored), (None, batch.select(new_ids))]) if new_ids else stored
    return replace(
        merged,
        samples=_update_labels(merged, batch, stored_ids, reference),
        sources=(reference, *batch.sources),
        notes=batch.notes,
    )


def drop_repeated_spectra(spectra: Spectra, stored: Spectra) -> Spectra:
    """Drop the copies that arise from reading `stored` together with files that it holds."""
    sensors = dict(spectra.sensors)
    for name in sensors.keys() & stored.sensors.keys():
        limits = Counter(_list_row_keys(stored.sensors[name]))
        occurrences = Counter[tuple[str, str]]()
        indices = []
        for index, key in enumerate(_list_row_keys(sensors[name])):
            occurrences[key] += 1
            if key not in limits or occurrences[key] <= limits[key]:
                indices.append(index)
        sensors[name] = sensors[name].take(indices)
    return replace(spectra, sensors=sensors)


def _list_row_keys(sensor: Sensor) -> list[tuple[str, str]]:
    return list(zip(sensor.ids, sensor.fingerprints(), strict=True))


def _align_batch(stored: Spectra, batch: Spectra, reference: str) -> Spectra:
    """Put the batch on the stored axes, so that appending never alters a stored value."""
    if batch.sensors.keys() != stored.sensors.keys():
        raise InputError(
            f"Cannot append the sensors {listing(batch.sensors)} to {reference}, which has "
            f"{listing(stored.sensors)}. Name each file's sensor as SENSOR=PATH."
        )
    sensors, notes = {}, list(batch.notes)
    for name, sensor in batch.sensors.items():
        values, axes = sensor.values, stored.sensors[name].axes
        try:
            for dimension, (axis, target) in enumerate(zip(sensor.axes, axes, strict=True), 1):
                values, alignment_notes = align(values, axis, target, dimension)
                notes += alignment_notes
        except ValueError:
            raise InputError(
                f"Cannot append spectra on {listing(sensor.axes)} to {reference}, which has "
                f"{listing(axes)}: they must cover its range at a similar resolution."
            ) from None
        sensors[name] = replace(sensor, values=values, axes=axes)
    return replace(batch, sensors=sensors, notes=tuple(notes))


def _group_fingerprints(spectra: Spectra) -> dict[str, Fingerprints]:
    groups: dict[str, Fingerprints] = {sample_id: set() for sample_id in spectra.samples.ids}
    for name, sensor in spectra.sensors.items():
        for sample_id, fingerprint in _list_row_keys(sensor):
            groups[sample_id].add((name, fingerprint))
    return groups


def _match_samples(stored: Spectra, batch: Spectra, reference: str) -> dict[str, str]:
    """Map each batch sample that is already stored to its stored id."""
    stored_fingerprints = _group_fingerprints(stored)
    candidates: dict[str, list[str]] = {}
    for sample_id in stored.samples.ids:
        candidates.setdefault(normalize_id(sample_id), []).append(sample_id)
    matches, conflicts = {}, []
    for sample_id, fingerprints in _group_fingerprints(batch).items():
        similar_ids = candidates.get(normalize_id(sample_id), [])
        if sample_id in stored_fingerprints:
            similar_ids = [sample_id]
        if equal_ids := [each for each in similar_ids if fingerprints <= stored_fingerprints[each]]:
            matches[sample_id] = equal_ids[0]
        elif similar_ids and lasting_id(sample_id) == sample_id:  # Not a generated id.
            conflicts.append(sample_id)
    if conflicts:
        raise InputError(
            f"{reference} already has other spectra for {count(len(conflicts), 'id')}: "
            f"{listing(conflicts)}. If these are different samples, give them new ids. If they "
            f"are further replicates, run: spectrail data add {reference} FILES"
        )
    return matches


def _update_labels(
    merged: Spectra, batch: Spectra, stored_ids: dict[str, str], reference: str
) -> Table:
    """An empty cell in the batch keeps the stored value."""
    table = merged.samples
    row_indices = {sample_id: index for index, sample_id in enumerate(table.ids)}
    columns = dict(table.columns)
    for name, column in batch.samples.columns.items():
        if not stored_ids or any(sensor.rows.find(name) for sensor in merged.sensors.values()):
            continue
        stored_name = table.find(name) or name
        current = columns.get(stored_name, Column(("",) * len(table)))
        if current.unit and column.unit and current.unit != column.unit:
            raise InputError(f"{name} is in {column.unit}, but in {current.unit} in {reference}.")
        cells = list(current.cells)
        for sample_id, cell in zip(batch.samples.ids, column.cells, strict=True):
            if cell and sample_id in stored_ids:
                cells[row_indices[stored_ids[sample_id]]] = cell
        columns[stored_name] = Column(tuple(cells), current.unit or column.unit)
    return Table(table.ids, columns)
