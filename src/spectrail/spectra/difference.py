"""What changed between two datasets."""

from collections.abc import Iterator, Set
from dataclasses import dataclass

import numpy as np

from spectrail.errors import count, listing
from spectrail.spectra.sensor import Sensor
from spectrail.spectra.spectra import Spectra
from spectrail.spectra.table import Table


@dataclass(frozen=True)
class LabelChange:
    id: str
    column: str
    before: str
    after: str


@dataclass(frozen=True)
class Difference:
    """Samples `added`, `removed` or with other `spectra`; and changed `labels`, `axes`, `other`."""

    added: list[str]
    removed: list[str]
    spectra: list[str]
    labels: list[LabelChange]
    axes: list[str]
    other: list[str]

    def lines(self) -> list[str]:
        groups = {"Added": self.added, "Removed": self.removed, "Other spectra for": self.spectra}
        lines = [
            f"{what} {count(len(ids), 'sample')}: {listing(ids, 20)}."
            for what, ids in groups.items()
            if ids
        ]
        lines += [
            f"{c.id}: {c.column} {c.before or '(empty)'} → {c.after or '(empty)'}"
            for c in self.labels[:50]
        ]
        more = [f"… and {len(self.labels) - 50} more labels."] if len(self.labels) > 50 else []
        return [*lines, *more, *self.axes, *self.other]


def difference(old: Spectra, new: Spectra) -> Difference:
    old, new = old.sorted(), new.sorted()
    was, now = set(old.samples.ids), set(new.samples.ids)
    common = [sample for sample in new.samples.ids if sample in was]
    other = list(_renamed("Sensor", old.sensors.keys(), new.sensors.keys()))
    other += [f"Origin: {old.origin} → {new.origin}."] if old.origin != new.origin else []
    axes, changed = [], set[str]()
    labels = list(_label_changes(old.samples, new.samples, common, other))
    for name in (name for name in new.sensors if name in old.sensors):
        before, after = old.sensors[name], new.sensors[name]
        prefix = f"{name}: " if len(new.sensors) > 1 else ""
        if before.axes != after.axes:
            axes.append(f"{prefix}The axis changed: {_axes(before)} → {_axes(after)}.")
        if before.signal != after.signal:
            other.append(f"{prefix}Signal: {before.signal} → {after.signal}.")
        if before.values.shape[1:] == after.values.shape[1:]:
            rows, new_rows = before.rows.rows_by_id(), after.rows.rows_by_id()
            changed |= {
                sample
                for sample in common
                if not np.array_equal(
                    before.values[rows.get(sample, [])],
                    after.values[new_rows.get(sample, [])],
                    equal_nan=True,
                )
            }
        labels += _label_changes(before.rows, after.rows, common, other)
    return Difference(
        [sample for sample in new.samples.ids if sample not in was],
        [sample for sample in old.samples.ids if sample not in now],
        [sample for sample in common if sample in changed],
        labels,
        axes,
        other,
    )


def _axes(sensor: Sensor) -> str:
    return " × ".join(f"{len(axis):,} channels over {axis}" for axis in sensor.axes)


def _renamed(what: str, old: Set[str], new: Set[str]) -> Iterator[str]:
    yield from (f'{what} "{name}" was added.' for name in sorted(new - old))
    yield from (f'{what} "{name}" was removed.' for name in sorted(old - new))


def _label_changes(
    old: Table, new: Table, samples: list[str], other: list[str]
) -> Iterator[LabelChange]:
    other += _renamed("Column", old.columns.keys(), new.columns.keys())
    rows, new_rows = old.rows_by_id(), new.rows_by_id()
    for name in sorted(old.columns.keys() & new.columns.keys()):
        before, after = old.columns[name], new.columns[name]
        if before.unit != after.unit:
            other.append(f'The unit of "{name}": {before.unit or "none"} → {after.unit or "none"}.')
        for sample in samples:
            was = ", ".join(before.cells[row] for row in rows.get(sample, []))
            now = ", ".join(after.cells[row] for row in new_rows.get(sample, []))
            if was != now:
                yield LabelChange(sample, name, was, now)
