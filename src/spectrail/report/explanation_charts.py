"""Figures of explanations along the physical axis."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from spectrail.report.charts import BLUE, GREY, Chart, chart, curve, landscape, plain
from spectrail.spectra.arrays import Array

_NUMBERED_FEATURES = 5


def importance_chart(
    entry: Mapping[str, Any], arrays: Mapping[str, Array], features: list[dict[str, Any]]
) -> Chart:
    """Mean magnitudes over the mean spectrum, with the strongest features numbered."""
    titles, importance = [axis["title"] for axis in entry["axes"]], arrays["importance"]
    if len(titles) == 2:
        figure = landscape(arrays["axis0"], arrays["axis1"], importance, titles)
    else:
        x, breaks = arrays["axis0"], entry["breaks"]
        traces = [
            curve(x, importance, "Importance", breaks, line={"color": BLUE}),
            curve(
                x,
                arrays["mean_spectrum"],
                "Mean spectrum",
                breaks,
                line={"color": GREY},
                yaxis="y2",
            ),
        ]
        traces[0] |= {} if breaks else {"fill": "tozeroy", "fillcolor": "rgba(31,102,179,0.15)"}
        figure = chart(
            traces,
            titles[0],
            "Mean |SHAP|",
            yaxis={"range": [0, 1.2 * float(importance.max())]},
            yaxis2={"overlaying": "y", "visible": False},
        )
    figure["layout"]["annotations"] = [
        {
            **_point(feature["position"], arrays),
            "text": plain(rank),
            "showarrow": False,
            "yshift": 11,
            "bgcolor": BLUE,
            "font": {"color": "white", "size": 11},
        }
        for rank, feature in enumerate(features[:_NUMBERED_FEATURES], start=1)
        if feature["sensor"] == entry["sensor"]
    ]
    return figure


def _point(position: float | list[float], arrays: Mapping[str, Array]) -> dict[str, float]:
    if isinstance(position, list):
        return {"x": position[1], "y": position[0]}
    return {"x": position, "y": float(np.interp(position, arrays["axis0"], arrays["importance"]))}
