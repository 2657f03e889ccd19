"""A dataset: the spectra of one or several sensors, and a table of their samples."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from spectrail.display import Shown
from spectrail.errors import InputError, count, listing, suggest
from spectrail.spectra.arrays import Array
from spectrail.spectra.axis import Axis
from spectrail.spectra.sensor import Sensor
from spectrail.spectra.table import Column, Table, natural_order, normalize_ids

DEFAULT_SENSOR = "main"


@dataclass(frozen=True, repr=False)
class Spectra(Shown):
    """Sensors joined by sample id. `samples` has one row for each id that any sensor measured.

    `notes` (what reading decided or left out), `sources` (the files read) and `id_column` (the
    heading the ids stood under) describe the reading and are not part of the content.
    `truth` holds what a simulator knows of its spectra, and is stored with them.
    """

    sensors: Mapping[str, Sensor]
    samples: Table
    origin: Literal["measured", "synthetic"] = "measured"
    notes: tuple[str, ...] = field(default=(), compare=False)
    sources: tuple[str, ...] = field(default=(), compare=False)
    id_column: str = field(default="", compare=False)
    truth: Mapping[str, Any] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        measured = {sample for sensor in self.sensors.values() for sample in sensor.ids}
        if len(measured) != len(self.samples) or measured != set(self.samples.ids):
            raise InputError("The sample table needs exactly one row for each measured sample.")

    @classmethod
    def from_sensors(cls, sensors: Mapping[str, Sensor], **details: Any) -> Self:
        """Join sensors. Columns with one value a sample move to the sample table."""
        ids = tuple(dict.fromkeys(sample for sensor in sensors.values() for sample in sensor.ids))
        columns: dict[str, Column] = {}
        for sensor in sensors.values():
            for name in sensor.rows.columns:
                if Table(ids, columns).find(name) is None and (
                    column := _one_value_a_sample(name, sensors.values(), ids)
                ):
                    columns[name] = column
        samples = Table(ids, columns)
        trimmed = {}
        for name, sensor in sensors.items():
            varying = {k: c for k, c in sensor.rows.columns.items() if samples.find(k) is None}
            trimmed[name] = replace(sensor, rows=Table(sensor.ids, varying))
        return cls(trimmed, samples, **details)

    @classmethod
    def from_arrays(
        cls,
        values: ArrayLike,
        *axes: ArrayLike,
        ids: Iterable[Any] | None = None,
        columns: Mapping[str, Iterable[Any]] | None = None,
        unit: str = "nm",
        signal: str = "unknown",
        origin: Literal["measured", "synthetic"] = "measured",
    ) -> Self:
        """Spectra from one row (or matrix) of values each, on axes in any order.

        Rows with the same id are replicates. `columns` has one value a row, such as labels.
        """
        array = np.atleast_2d(values)
        positions = [np.asarray(axis, dtype=np.float64) for axis in axes]
        if array.shape[1:] != (sizes := tuple(axis.size for axis in positions)):
            raise InputError(f"Each spectrum has shape {array.shape[1:]}, but the axes {sizes}.")
        for dimension, axis in enumerate(positions, start=1):
            if (np.diff(axis) < 0).any():
                array = array.take(np.argsort(axis), axis=dimension)
        names = ("excitation", "emission") if len(axes) == 2 else ("",) * len(axes)
        rows = Table(
            normalize_ids(range(1, len(array) + 1) if ids is None else ids),
            {name: Column.of(cells) for name, cells in (columns or {}).items()},
        )
        ordered = tuple(Axis(np.sort(p), unit, n) for p, n in zip(positions, names, strict=True))
        sensor = Sensor(array, ordered, rows, signal)
        return cls.from_sensors({DEFAULT_SENSOR: sensor}, origin=origin)

    def __repr__(self) -> str:
        sensors = "; ".join(
            f"{name}: {count(len(sensor), 'spectrum', 'spectra')}, "
            + " × ".join(map(str, sensor.axes))
            for name, sensor in self.sensors.items()
        )
        return f"<Spectra of {count(len(self.samples), 'sample')} ({sensors})>"

    @property
    def sensor(self) -> Sensor:
        """The only sensor."""
        if len(self.sensors) > 1:
            raise InputError(f"There are several sensors: pick one of {listing(self.sensors)}.")
        return next(iter(self.sensors.values()))

    @property
    def values(self) -> Array:
        return self.sensor.values

    @property
    def axes(self) -> tuple[Axis, ...]:
        return self.sensor.axes

    @property
    def ids(self) -> tuple[str, ...]:
        """The sample id of each spectrum."""
        return self.sensor.ids

    def column(self, name: str) -> Column:
        """A column with one cell for each row of `samples`."""
        if self.samples.find(name) is not None:
            return self.samples[name]
        if self.id_column and Table((), {self.id_column: Column(())}).find(name):
            return Column(self.samples.ids)
        for sample, cells in _cells_by_sample(name, self.sensors.values()).items():
            if len(cells) > 1:
                first, second = (
                    f'"{cell}" ({place})' if place else f'"{cell}"'
                    for cell, place in list(cells.items())[:2]
                )
                raise InputError(
                    f'Sample "{sample}" has more than one {name}: {first} and {second}. Rows with '
                    "the same id are one sample: correct them, or name the ids' column with --id."
                )
        where = f"{listing(self.sources, 3)}: there" if self.sources else "There"
        raise InputError(f'{where} is no column "{name}". {suggest(name, self.samples.columns)}')

    def select(self, ids: Collection[str]) -> Self:
        """Only these samples."""
        wanted = set(ids)

        def rows(table: Table) -> list[int]:
            return [row for row, sample in enumerate(table.ids) if sample in wanted]

        sensors = {name: sensor.take(rows(sensor.rows)) for name, sensor in self.sensors.items()}
        return replace(self, sensors=sensors, samples=self.samples.take(rows(self.samples)))

    def sorted(self) -> Self:
        """Sensors and samples in a fixed order, so that the order of a file changes no result."""

        def order(table: Table) -> list[int]:
            return sorted(range(len(table)), key=lambda row: natural_order(table.ids[row]))

        sensors = {name: s.take(order(s.rows)) for name, s in sorted(self.sensors.items())}
        return replace(self, sensors=sensors, samples=self.samples.take(order(self.samples)))


def _cells_by_sample(name: str, sensors: Iterable[Sensor]) -> dict[str, dict[str, str]]:
    """For each sample, the different things written under `name` and where each first stands."""
    found: dict[str, dict[str, str]] = {}
    for sensor in sensors:
        if sensor.rows.find(name) is not None:
            column = sensor.rows[name]
            places = column.places or ("",) * len(sensor)
            for sample, cell, place in zip(sensor.ids, column.cells, places, strict=True):
                if cell:
                    found.setdefault(sample, {}).setdefault(cell, place)
    return found


def _one_value_a_sample(
    name: str, sensors: Collection[Sensor], ids: tuple[str, ...]
) -> Column | None:
    first, *others = sensors
    if not others and len(first) == len(ids):
        return first.rows[name]
    found = _cells_by_sample(name, sensors)
    if any(len(cells) > 1 for cells in found.values()):
        return None
    pairs = [next(iter(found.get(sample, {"": ""}).items())) for sample in ids]
    unit = next(sensor.rows[name].unit for sensor in sensors if sensor.rows.find(name) is not None)
    return Column(tuple(cell for cell, _ in pairs), unit, tuple(place for _, place in pairs))
