"""Saying what a file holds, and what looks wrong in it."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from spectrail.api.reading import read
from spectrail.api.study_data import default_name
from spectrail.errors import InputError, count, listing, suggest
from spectrail.evaluate.quality import check_quality
from spectrail.files import write_text
from spectrail.report.inspect_page import render_inspection
from spectrail.spectra import Column, Sensor
from spectrail.spectra.kind import KIND_TITLES, Kind, apply_kind, guess_kind
from spectrail.spectra.labels import is_censored, is_missing, is_number
from spectrail.spectra.store import content_hash
from spectrail.study.summary import describe_sensors
from spectrail.workspace import Workspace
from spectrail.workspace.layout import slug


def inspect(
    *sources: Any,
    kind: Kind | None = None,
    out: str | Path | None = None,
    workspace: str | Path | None = None,
    **options: Any,
) -> dict[str, Any]:
    """What was read, a quality check, and the path of a page that plots it.

    `shape`, `axes` and `sum` are those of the first sensor; `sensors` has them for each.
    """
    if kind and kind not in KIND_TITLES:
        raise InputError(f'There is no kind "{kind}". {suggest(kind, KIND_TITLES)}')
    spectra = read(*sources, workspace=workspace, **options)
    dataset_hash = content_hash(spectra)
    resolved = {name: apply_kind(sensor, kind) for name, sensor in spectra.sensors.items()}
    spectra = replace(spectra, sensors=resolved)
    kinds = {name: kind or guess_kind(sensor) for name, sensor in spectra.sensors.items()}
    findings = {name: check_quality(s, kinds[name]) for name, s in spectra.sensors.items()}
    sensors = {name: _describe(sensor, kinds[name]) for name, sensor in spectra.sensors.items()}
    columns = dict(spectra.samples.columns)
    for sensor in spectra.sensors.values():
        columns |= sensor.rows.columns
    summary = {
        **next(iter(sensors.values())),
        "name": default_name(spectra),
        "hash": dataset_hash,
        "origin": spectra.origin,
        "samples": len(spectra.samples),
        "ids": list(spectra.samples.ids),
        "sensors": sensors,
        "columns": [
            {"name": name, "unit": column.unit, "summary": _column_summary(column)}
            for name, column in columns.items()
        ],
        "understood": [*describe_sensors(spectra, kinds), *spectra.notes],
        "quality": [
            {"sensor": name, **asdict(finding)} for name in findings for finding in findings[name]
        ],
    }
    name = f"inspect-{slug(summary['name'])}-{summary['hash'][:8]}.html"
    path = Workspace.at(workspace).page(name, out)
    write_text(path, render_inspection(spectra, findings, summary))
    return {**summary, "plot": str(path)}


def _describe(sensor: Sensor, kind: Kind) -> dict[str, Any]:
    axis = sensor.axes[-1]
    return {
        "shape": list(sensor.values.shape),
        "axes": [axis.summary() for axis in sensor.axes],
        "sum": float(sensor.values.sum(where=np.isfinite(sensor.values), dtype=float)),
        "signal": sensor.signal,
        "kind": kind,
        "unit_assumed": not axis.has_known_unit,
        "ranges": [axis.values[part][[0, -1]].tolist() for part in axis.segments()],
    }


def _column_summary(column: Column) -> str:
    numbers = [float(cell) for cell in column.cells if is_number(cell)]
    others = [cell for cell in column.cells if not is_number(cell)]
    texts = sorted({cell for cell in others if not is_missing(cell) and not is_censored(cell)})
    parts = (
        [f"{count(len(numbers), 'number')}, {min(numbers):.5g} to {max(numbers):.5g}"]
        if numbers
        else []
    )
    parts += [f"{count(len(texts), 'text')}: {listing(texts, 5)}"] if texts else []
    for what, test in (("missing", is_missing), ("censored", is_censored)):
        if found := sum(map(test, others)):
            parts.append(f"{found} {what}")
    return "; ".join(parts)
