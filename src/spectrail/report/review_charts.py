"""The explanations of a challenger and a champion, over each other and over the mean spectrum."""

from collections import defaultdict
from typing import Any

import numpy as np

from spectrail.evidence.exhibit import Figure, Series, diagonal
from spectrail.report.charts import GREY, PALETTE, Chart, chart, curve, landscape
from spectrail.report.figure_charts import figure_chart
from spectrail.spectra import Axis


def swap_charts(found: dict[str, Any]) -> list[tuple[str, Chart]]:
    """What the intervention gate measures. An honest model's points lie on the line."""
    charts = []
    for target in (target for target in found["targets"] if target["swap"]):
        swap = target["swap"]
        what = "Probability of the predicted class" if target["classes"] else "Predicted"
        ends = diagonal(np.concatenate([swap["before"], swap["after"]]))
        series = [ends, Series("", swap["before"], swap["after"], "points")]
        title = (
            f"{target['name']}, with other samples' {swap['nuisance']}: it should stay on the line"
        )
        charts.append((title, figure_chart(Figure(title, what, "After the swap", series))))
    return charts


def overlaid_explanations(findings: dict[str, dict[str, Any]]) -> list[tuple[str, Chart]]:
    overlays: dict[tuple[str, str], list[Chart]] = defaultdict(list)
    maps: list[tuple[str, Chart]] = []
    for colour, (name, own) in zip(PALETTE, findings.items(), strict=False):
        for target, shown in ((t, e) for t in own["targets"] for e in t["explanations"]):
            sensors = {each["sensor"] for each in target["explanations"]}
            title = f"{shown['title']} for {target['name']}" + f", {shown['sensor']}" * (
                len(sensors) > 1
            )
            axes = [Axis(**state) for state in shown["axes"]]
            importance = shown["importance"] / (shown["importance"].max() or 1)
            if len(axes) == 2:
                (ex, em), titles = (axis.values for axis in axes), [axis.title for axis in axes]
                if shown["title"] == "SHAP" and not maps:
                    maps.append(("Mean EEM", landscape(ex, em, shown["mean"], titles)))
                maps.append((f"{title}: {name}", landscape(ex, em, importance, titles)))
                continue
            x, breaks = axes[0].values, [part.start for part in axes[0].segments()[1:]]
            if not (traces := overlays[title, axes[0].title]):
                faint = {"line": {"color": GREY, "width": 1}, "yaxis": "y2"}
                traces.append(curve(x, shown["mean"], "Mean spectrum", breaks, **faint))
            line = {"color": colour, "dash": "solid" if colour == PALETTE[0] else "dot"}
            traces.append(curve(x, importance, name, breaks, line=line))
    layout: dict[str, Any] = {
        "yaxis2": {"overlaying": "y", "visible": False, "rangemode": "tozero"},
        "showlegend": True,
    }
    return [
        (title, chart(traces, axis, "Importance, scaled to its peak", **layout))
        for (title, axis), traces in overlays.items()
    ] + maps
