"""Figures as PNG pictures, for MLflow and for slides."""

import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from spectrail.evidence.exhibit import Figure
from spectrail.report.charts import INK, colour

#: In inches. Wide figures take a whole row, and others share one.
_WIDTH, _ROW_HEIGHT = 10.0, 3.7


def draw_picture(figures: Sequence[Figure], path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure as Canvas

    across = 1 if any(figure.wide for figure in figures) else min(len(figures), 2)
    rows = math.ceil(len(figures) / across)
    # Users' names stay text: no "$…$" as mathematics, and no complaint about their script.
    with rc_context({"text.parse_math": False, "font.size": 9}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        width = _WIDTH if figures[0].wide or len(figures) > 1 else _WIDTH * 0.6
        canvas = Canvas(figsize=(width, rows * _ROW_HEIGHT), dpi=100)
        for index, figure in enumerate(figures):
            # By hand, since a layout engine would double the time that a picture takes.
            row, column = divmod(index, across)
            left, bottom = column / across + 0.85 / width, (rows - 1 - row + 0.14) / rows
            _draw(canvas.add_axes((left, bottom, 1 / across - 1.2 / width, 0.76 / rows)), figure)
        canvas.savefig(path, pil_kwargs={"compress_level": 1})


def _draw(plot: Any, figure: Figure) -> None:
    plot.set(title=figure.title, xlabel=figure.x_title, ylabel=figure.y_title)
    plot.spines[["top", "right"]].set_visible(False)
    shaded = None
    if image := figure.image:
        reach = float(np.nanmax(np.abs(image.values)))
        scale = {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach} if image.signed else {}
        shaded = plot.pcolormesh(image.x, image.y, image.values, **scale)
    else:
        plot.margins(x=0.01 if figure.wide else 0.05, y=0.1)
    for series in figure.series:
        if series.style == "guide":
            plot.plot(series.x, series.y, ":", color=INK, linewidth=0.8, label=series.name)
    coloured = [series for series in figure.series if series.style != "guide"]
    for index, series in enumerate(coloured):
        x, y, own = series.x, series.y, colour(index, len(coloured))
        if series.shade is not None:
            shaded = plot.scatter(x, y, 12, series.shade)
        elif series.style == "points":
            plot.scatter(x, y, 12, color=own, label=series.name, zorder=3)
        else:
            plot.plot(x, y, color=own, linewidth=0.9, label=series.name)
            if (band := series.spread) is not None:
                plot.fill_between(x, y - band, y + band, color=own, alpha=0.2, linewidth=0)
    if figure.is_diagram:
        plot.set_axis_off()
        plot.set_aspect("equal" if image else "auto")
    elif shaded:
        plot.figure.colorbar(shaded, label=figure.shade)
    if 1 < (named := sum(bool(series.name) for series in figure.series)) <= 16:
        if named > 5 and not figure.wide:  # So long a legend needs room of its own.
            left, right = plot.get_xlim()
            plot.set_xlim(left, right + 0.6 * (right - left))
        plot.legend(frameon=False, fontsize=7, loc="upper right", ncols=1 + (named > 5))
    for at_x, at_y, text in figure.marks:
        plot.annotate(text, (at_x, at_y), (0, 5), textcoords="offset points", ha="center", size=7)
