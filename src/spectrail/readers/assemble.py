"""The values and columns found in a file, put together as `Spectra`."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from spectrail.errors import count
from spectrail.readers.ids import checked_ids, each_its_own_sample, is_row_counter
from spectrail.spectra import Axis, Column, Sensor, Spectra, Table
from spectrail.spectra.arrays import Array
from spectrail.spectra.spectra import DEFAULT_SENSOR
from spectrail.spectra.wide_csv import ORIGIN_COLUMN


def assemble(
    values: Array,
    axes: tuple[Axis, ...],
    columns: Mapping[str, Column],
    id_column: str | None,
    *,
    where: str,
    signal: str,
    notes: list[str],
    respell: Callable[[Mapping[str, Column]], dict[str, Column]] = dict,
) -> Spectra:
    """`respell` is applied to every column but the ids, which stay as typed."""
    others = {k: c for k, c in columns.items() if k != id_column and not is_row_counter(k, c)}
    if synthetic := "synthetic" in others.get(ORIGIN_COLUMN, Column(())).cells:
        del others[ORIGIN_COLUMN]
        # Simulated files are written by write_wide_csv, whose bare positions are nanometres.
        axes = tuple(replace(a, implied=a.assumed and a.unit == "nm") for a in axes)
    ids = checked_ids(id_column, columns[id_column], where) if id_column else ("",) * len(values)
    sensor = Sensor(values, axes, Table(ids, respell(others)), signal)
    if id_column:
        repeats = "; spectra with the same id are replicates" if len(set(ids)) < len(ids) else ""
        decision = f'Sample ids are taken from "{id_column}"{repeats}.'
    else:
        sensor = each_its_own_sample(sensor)
        decision = (
            f"{where}: with no column of ids, the {count(len(ids), 'spectrum', 'spectra')} are "
            "taken as separate samples. If some are replicates, name their ids with --id."
        )
    return Spectra.from_sensors(
        {DEFAULT_SENSOR: sensor},
        origin="synthetic" if synthetic else "measured",
        notes=(decision, *notes),
        id_column=id_column or "",
    )


def one_sample(spectra: Spectra, sample: str) -> Spectra:
    """Every spectrum as a replicate of one sample; the first note, on the ids, is void."""
    sensor = with_sample_columns(spectra, spectra.sensor)
    renamed = replace(sensor, rows=Table((sample,) * len(sensor), sensor.rows.columns))
    return Spectra.from_sensors(
        {DEFAULT_SENSOR: renamed}, origin=spectra.origin, notes=spectra.notes[1:]
    )


def with_sample_columns(spectra: Spectra, sensor: Sensor) -> Sensor:
    """A sensor whose rows also carry the columns of their samples."""
    position = {sample: row for row, sample in enumerate(spectra.samples.ids)}
    shared = spectra.samples.take([position[sample] for sample in sensor.ids]).columns
    return replace(sensor, rows=Table(sensor.ids, {**shared, **sensor.rows.columns}))
