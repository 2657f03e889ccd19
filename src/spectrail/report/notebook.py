"""Spectra, models and results as a notebook shows them: pictures and tables, with no script.

The pictures are kept in the notebook's file, and so survive being mailed or put on a web site.
"""

import base64
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import singledispatch
from pathlib import Path
from typing import Any

import numpy as np

from spectrail.errors import count
from spectrail.evidence.exhibit import Figure, Series, axis_figures, diagonal
from spectrail.report.page import render
from spectrail.report.pictures import draw_picture
from spectrail.spectra import Sensor, Spectra
from spectrail.spectra.arrays import spread_out
from spectrail.spectra.kind import guess_kind
from spectrail.study.explanation import Explanation
from spectrail.study.model import Model
from spectrail.study.prediction import Predictions
from spectrail.study.scores.score import score_line, score_table
from spectrail.study.summary import describe_sensors
from spectrail.study.verdict import feature_label, figure, is_usable, place, score_with_interval

_MOST_ROWS, _MOST_COLUMNS, _MOST_CURVES, _SAMPLE_ROWS = 20, 12, 8, 5
Rows = Sequence[Sequence[Any]]


def _card(
    title: str,
    notes: Sequence[str] = (),
    figures: Sequence[Figure] = (),
    tables: Sequence[Rows] = (),
    footer: str = "",
) -> str:
    parts = {"notes": notes, "tables": [_filled(rows) for rows in tables if len(rows) > 1]}
    picture = _picture(figures) if figures else None
    return render("notebook.html", title=title, picture=picture, footer=footer, **parts)


def _filled(rows: Rows) -> Rows:
    """Without the columns that are empty."""
    columns = [c for c in zip(*rows, strict=True) if any(cell not in (None, "") for cell in c[1:])]
    return list(zip(*columns, strict=True))


def _picture(figures: Sequence[Figure]) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        draw_picture(figures, path := Path(scratch) / "picture.png")
        return base64.b64encode(path.read_bytes()).decode()


@singledispatch
def as_html(result: object) -> str:
    raise TypeError(f"{type(result).__name__} has no form for notebooks.")


@as_html.register
def _spectra(spectra: Spectra) -> str:
    sensors = {name: sensor for name, sensor in spectra.sensors.items() if len(sensor)}
    kinds = {name: guess_kind(sensor) for name, sensor in sensors.items()}
    figures = [_curves(sensor, name * (len(sensors) > 1)) for name, sensor in sensors.items()]
    columns, ids = list(spectra.samples.columns.items())[:_MOST_COLUMNS], spectra.samples.ids
    rows = [["sample", *(f"{name} ({c.unit})" if c.unit else name for name, c in columns)]]
    rows += [[s, *(c.cells[row] for _, c in columns)] for row, s in enumerate(ids[:_SAMPLE_ROWS])]
    notes = [*describe_sensors(replace(spectra, sensors=sensors), kinds), *spectra.notes]
    title = f"Spectra of {count(len(ids), 'sample')}, {spectra.origin}"
    return _card(title, notes, figures, [rows], _more(len(ids) - _SAMPLE_ROWS, "sample"))


def _curves(sensor: Sensor, name: str) -> Figure:
    """A few spectra from across the set, or one EEM."""
    rows = spread_out(len(sensor), _MOST_CURVES if len(sensor.axes) == 1 else 1)
    curves = {str(row): sensor.values[row].ravel() for row in rows}
    signal = "Signal" if sensor.signal == "unknown" else sensor.signal.capitalize()
    shown = f"{len(rows)} of {count(len(sensor), 'spectrum', 'spectra')}"
    (drawn,) = axis_figures(f"{name}: {shown}" if name else shown, sensor.axes, curves, signal)
    named = [replace(s, name=sensor.ids[row]) for s, row in zip(drawn.series, rows, strict=False)]
    return replace(drawn, series=named, image=drawn.image and replace(drawn.image, signed=False))


@as_html.register
def _model(model: Model) -> str:
    notes = [
        f"{name}: " * (len(model.parts.inputs) > 1)
        + f"Takes spectra over {' × '.join(map(str, own.channels.axes))}."
        for name, own in model.parts.inputs.items()
    ]
    recipe: list[list[Any]] = [["target", "weight", "recipe"]]
    for each in model.parts.predictors:
        name, unit = each.target.name, f" {each.target.unit}".rstrip()
        if each.span and each.interval:
            low, high, half = map(figure, (*each.span, each.interval.half_width))
            notes.append(
                f"{name}: calibrated from {low} to {high}{unit}; "
                f"{each.level:.0%} of the errors are within ±{half}{unit}."
            )
        else:
            notes.append(f"{name}: one of {', '.join(each.target.classes)}.")
        recipe += [[name, f"{member.weight:.0%}", each.describe(member)] for member in each.members]
    title = f"Model of {', '.join(target.name for target in model.targets)}"
    return _card(title, notes, tables=[recipe], footer=f"Digest: {model.digest}")


@as_html.register
def _predictions(predictions: Predictions) -> str:
    by = f" by {predictions.model}" if predictions.model else ""
    title = f"{count(len(predictions), 'prediction')}{by}: {predictions.tally()}"
    rows, footer = predictions.rows(), _more(len(predictions) - _MOST_ROWS, "prediction")
    return _card(title, predictions.notes, tables=[rows[: _MOST_ROWS + 1]], footer=footer)


@as_html.register
def _explanation(explanation: Explanation) -> str:
    content, several, figures = explanation.as_dict(), len(explanation.values) > 1, []
    for sensor, importance in explanation.importance.items():
        own = [feature for feature in content["features"] if feature["sensor"] == sensor]
        marks = [(feature["position"], feature_label(feature)) for feature in own[:5]]
        axes, y_title = explanation.axes[sensor], f"Mean |{explanation.method}|"
        figures += axis_figures(sensor * several, axes, {"": importance}, y_title, marks=marks)
    features = [["sensor", "position", "share", "possibly"]] + [
        [f["sensor"] * several, place(f), f"{f['share']:.1%}", f["assignment"]]
        for f in content["features"]
    ]
    title = f"{explanation.target} by {explanation.method}, for {explanation.subject}"
    tables = [features, *([score_table(content)] if explanation.scores else [])]
    return _card(title, explanation.notes[:_MOST_ROWS], figures, tables)


def run_as_html(record: dict[str, Any], report: str) -> str:
    cards = []
    for result in record["targets"]:
        measure = "RMSE" if result["task"] == "regression" else "accuracy"
        notes = [
            f"{label} {measure}: {score_with_interval(result[side], result['unit'])}"
            for side, label in (("test", "Test"), ("cv", "Cross-validated"))
            if result[side]
        ]
        if is_usable(result):
            notes.append(f"Looks at {', '.join(map(place, result['features'][:5]))}")
            notes.append(f"Scores: {score_line(result)}")
        recipe = [[f"{member['weight']:.0%}", member["description"]] for member in result["recipe"]]
        figures = [_against_reference(result)] if result["task"] == "regression" else []
        cards.append(_card(result["verdict"], notes, figures, [[["weight", "recipe"], *recipe]]))
    warnings = [f"Warning: {warning}" for warning in record["warnings"]]
    return "".join([*cards, _card("", warnings, footer=f"Report: {report}")])


def _against_reference(result: dict[str, Any]) -> Figure:
    series = []
    for name, key in (("Cross-validation", "cv_samples"), ("Test", "test_samples")):
        if pairs := [(row["reference"], row["value"]) for row in result[key]]:
            reference, predicted = np.array(pairs, dtype=float).T
            series.append(Series(name, reference, predicted, "points"))
    series.append(diagonal(np.hstack([each.x for each in series])))
    return Figure("", f"Reference {result['target']}", f"Predicted {result['target']}", series)


def _more(hidden: int, what: str) -> str:
    return f"And {count(hidden, f'more {what}')}." if hidden > 0 else ""
