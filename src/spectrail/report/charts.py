"""Building blocks of the zoomable figures: plain dictionaries that plotly.js draws."""

from base64 import b64encode
from collections.abc import Sequence
from colorsys import hls_to_rgb
from html import escape
from typing import Any

import numpy as np

from spectrail.spectra.arrays import Array

Chart = dict[str, Any]

BLUE, ORANGE, GREY, INK = "#1f66b3", "#d9730d", "#a7b0ba", "#1c2430"
#: Okabe and Ito's colours, which colour-blind readers can tell apart, and then some.
PALETTE = (BLUE, ORANGE, "#009e73", "#cc79a7", "#56b4e9", "#8c564b", "#7f3c8d", "#666666")


def colour(index: int, total: int) -> str:
    """From the palette if that has enough, and else from a rainbow in order."""
    if total <= len(PALETTE):
        return PALETTE[index]
    shades = hls_to_rgb(0.75 * (1 - index / (total - 1)), 0.36 + 0.14 * (index % 2), 0.75)
    return "#" + "".join(f"{round(255 * shade):02x}" for shade in shades)


def plain(text: object) -> str:
    """A user's text for a figure, where plotly would otherwise read tags in it."""
    return escape(str(text), quote=False)


def numbers(values: Array) -> dict[str, str]:
    """A row or a matrix in plotly's binary form, far quicker than text to write and read."""
    sizes = np.abs(values[np.isfinite(values)])
    ordinary = 1e-30 < sizes.max(initial=0) < 1e30
    packed = np.where(np.isfinite(values), values, np.nan).astype("<f4" if ordinary else "<f8")
    return {
        "dtype": packed.dtype.str[1:],
        "shape": ",".join(map(str, packed.shape)),
        "bdata": b64encode(packed.tobytes()).decode(),
    }


def chart(traces: list[Chart], x: str, y: str, **layout: Any) -> Chart:
    def axis(title: str, key: str) -> Chart:
        return {
            "title": {"text": plain(title), "standoff": 8},
            "gridcolor": "#eef1f4",
            "linecolor": GREY,
            "zeroline": False,
            "showline": True,
            "automargin": True,
            "exponentformat": "power",
            "minexponent": 5,
            **layout.pop(key, {}),
        }

    axes = {"xaxis": axis(x, "xaxis"), "yaxis": axis(y, "yaxis")}
    base = {
        "margin": {"l": 10, "r": 10, "t": 28, "b": 10},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "hovermode": "closest",
        "colorway": PALETTE,
    }
    return {"data": traces, "layout": {**base, **axes, **layout}}


def curve(x: Array, y: Array, name: str, breaks: Sequence[int] = (), **style: Any) -> Chart:
    """A line along an axis, lifted at the channels where another detector begins."""
    at = np.array(breaks, dtype=int)
    x, y = np.insert(x, at, x[at]), np.insert(y.astype(float), at, np.nan)
    line = {"width": 1.4, **style.pop("line", {})}
    trace = {"x": numbers(x), "y": numbers(y), "name": plain(name), "mode": "lines"}
    return {**trace, "line": line, **style}


def landscape(excitation: Array, emission: Array, values: Array, titles: Sequence[str]) -> Chart:
    """A matrix as a heat map, with emission across."""
    rows = numbers(values.reshape(len(excitation), len(emission)))
    heat = {"type": "heatmap", "x": numbers(emission), "y": numbers(excitation), "z": rows}
    return chart([{**heat, "colorscale": "Viridis"}], titles[1], titles[0])
