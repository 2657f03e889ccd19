"""What was read from a file, plotted, with the spectra that the quality check singles out."""

from typing import Any

import numpy as np

from spectrail.evaluate.quality import Finding
from spectrail.evidence.exhibit import axis_figures
from spectrail.physics.identify import identify_lines
from spectrail.physics.peaks import find_peaks
from spectrail.report.charts import BLUE, PALETTE, Chart, chart, curve, landscape, plain
from spectrail.report.figure_charts import figure_chart
from spectrail.report.page import render
from spectrail.spectra import Sensor, Spectra
from spectrail.spectra.arrays import Array, spread_out

#: About how many values are drawn, which keeps the page small and quick.
_MOST_VALUES, _MOST_SPECTRA = 250_000, 60


def render_inspection(
    spectra: Spectra, findings: dict[str, list[Finding]], summary: dict[str, Any]
) -> str:
    charts = {
        name: _chart(sensor, findings[name], summary["sensors"][name]["kind"])
        for name, sensor in spectra.sensors.items()
    }
    return render("inspect.html", summary=summary, charts=charts)


def _chart(sensor: Sensor, findings: list[Finding], kind: str) -> tuple[str, Chart]:
    axes = sensor.axes
    if len(axes) == 2:
        mean = np.ma.masked_invalid(sensor.flat).mean(axis=0).filled(np.nan)
        titles = [axis.title for axis in axes]
        return "The mean of all matrices", landscape(axes[0].values, axes[1].values, mean, titles)
    breaks = [part.start for part in axes[0].segments()[1:]]

    def lines(rows: list[int], name: str, colour: str, opacity: float) -> list[Chart]:
        return [
            curve(
                axes[0].values, sensor.values[row], name, breaks, line={"color": colour, "width": 1}
            )
            | {"opacity": opacity, "legendgroup": name, "showlegend": row == rows[0]}
            | {
                "meta": plain(sensor.ids[row]),
                "hovertemplate": "%{meta}<br>%{x}: %{y}<extra></extra>",
            }
            for row in rows
        ]

    shown = spread_out(len(sensor), int(np.clip(_MOST_VALUES // len(axes[0]), 3, _MOST_SPECTRA)))
    traces = lines(shown.tolist(), "spectra", BLUE, max(0.3, 1 / len(shown) ** 0.5))
    for colour, finding in zip(PALETTE[1:], findings, strict=False):
        traces += lines(finding.rows[:2], finding.check, colour, 1)
    signal = "Signal" if sensor.signal == "unknown" else sensor.signal.capitalize()
    title = f"{len(shown):,} of {len(sensor):,} spectra, and examples of each finding"
    has_lines = kind == "libs" and axes[0].unit == "nm" and axes[0].has_known_unit
    named = _line_names(sensor, shown) if has_lines else []
    drawn = chart(traces, axes[0].title, signal, annotations=named)
    return title if findings else title.partition(", and")[0], drawn


def _line_names(sensor: Sensor, shown: Array) -> list[Chart]:
    """Of the tallest peaks that are far enough apart to be labelled."""
    values = sensor.values[shown][np.isfinite(sensor.values[shown]).all(axis=1)]
    if not len(values):
        return []
    x, mean = sensor.axes[0].values, values.mean(axis=0, dtype=float)
    peaks = find_peaks(x, mean)
    tallest = peaks.positions[np.argsort(-peaks.prominences)[:40]].tolist()
    matches = zip(tallest, identify_lines(x, mean, tallest), strict=True)
    marks = [(position, str(own[0])) for position, own in matches if own]
    (figure,) = axis_figures("", sensor.axes, {"": values.max(axis=0)}, "", marks=marks)
    return list(figure_chart(figure)["layout"]["annotations"])
