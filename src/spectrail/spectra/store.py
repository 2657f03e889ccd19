"""The stored form of a dataset. Its bytes depend on its content alone."""

from pathlib import Path
from typing import Any

from spectrail.files import staged
from spectrail.spectra.axis import Axis
from spectrail.spectra.bundle import BundleFormat
from spectrail.spectra.sensor import Sensor
from spectrail.spectra.spectra import Spectra
from spectrail.spectra.table import Column, Table

FORMAT = BundleFormat("dataset", version=1)


def is_stored_dataset(path: Path) -> bool:
    return FORMAT.manifest(path).is_file()


def content_hash(spectra: Spectra) -> str:
    """SHA-256 over values, axes, ids and labels, whatever the order of samples and columns."""
    return FORMAT.digest(_content(spectra))


def stored_hash(folder: Path) -> str | None:
    """The hash that a stored dataset claims, which `load_spectra` checks; None if unreadable."""
    try:
        return FORMAT.stored_digest(folder)
    except OSError, ValueError, KeyError, TypeError:
        return None


def save_spectra(spectra: Spectra, folder: Path) -> str:
    """Store a dataset in a new folder and return its hash."""
    with staged(folder) as draft:
        return FORMAT.write(draft, _content(spectra))


def load_spectra(folder: Path) -> Spectra:
    """A stored dataset, checked against its hash, with its values memory-mapped."""
    content = FORMAT.read(folder, mapped=True)
    sensors = {
        sensor["name"]: Sensor(
            sensor["values"],
            tuple(Axis(**axis) for axis in sensor["axes"]),
            _table(sensor["rows"]),
            sensor["signal"],
        )
        for sensor in content["sensors"]
    }
    samples, origin = _table(content["samples"]), content["origin"]
    return Spectra(sensors, samples, origin, sources=(str(folder),), truth=content["truth"])


def _content(spectra: Spectra) -> dict[str, Any]:
    spectra = spectra.sorted()
    sensors = [
        {
            "name": name,
            "signal": sensor.signal,
            "values": sensor.values,
            "axes": [axis.state() for axis in sensor.axes],
            "rows": _table_state(sensor.rows),
        }
        for name, sensor in spectra.sensors.items()
    ]
    samples = _table_state(spectra.samples)
    return {
        "origin": spectra.origin,
        "sensors": sensors,
        "samples": samples,
        "truth": spectra.truth,
    }


def _table_state(table: Table) -> dict[str, Any]:
    columns = [
        {"name": name, "unit": column.unit, "cells": column.cells}
        for name, column in sorted(table.columns.items())
    ]
    return {"ids": table.ids, "columns": columns}


def _table(state: dict[str, Any]) -> Table:
    columns = {c["name"]: Column(tuple(c["cells"]), c["unit"]) for c in state["columns"]}
    return Table(tuple(state["ids"]), columns)
