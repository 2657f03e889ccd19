"""The figure that stands for an explanation, the same on a page and in a picture."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from spectrail.evidence.exhibit import Figure, axis_figures
from spectrail.spectra import Axis
from spectrail.spectra.arrays import Array
from spectrail.study.verdict import feature_label


def explanation_figure(entry: Mapping[str, Any], arrays: Mapping[str, Array]) -> Figure:
    axes = [
        Axis(arrays[f"axis{i}"], axis["unit"], axis["name"]) for i, axis in enumerate(entry["axes"])
    ]
    title = entry["title"]
    if len(axes) == 2:
        return axis_figures(title, axes, {title: arrays["importance"]}, f"Mean |{title}|")[0]
    (axis,) = axes
    axis = Axis(axis.values, axis.unit, axis.name, tuple(axis.values[entry["breaks"]]))
    marks = [(f["position"], feature_label(f)) for f in entry["features"][:5]]
    return axis_figures(title, [axis], _summary_curves(entry, arrays), title, marks=marks)[0]


def _summary_curves(entry: Mapping[str, Any], arrays: Mapping[str, Array]) -> dict[str, Array]:
    """One curve if the explanation is the same for all samples; else means by class or level."""
    values, predicted = arrays["values"], arrays["predicted"]
    if not entry["signed"] or (values == values[0]).all():
        return {entry["title"]: values.mean(axis=0)}
    if predicted.dtype.kind == "U":
        return {
            name: values[predicted == name].mean(axis=0) for name in np.unique(predicted).tolist()
        }
    low, high = np.quantile(predicted, [1 / 3, 2 / 3])
    return {
        "Lowest third of predictions": values[predicted <= low].mean(axis=0),
        "Highest third of predictions": values[predicted >= high].mean(axis=0),
    }
