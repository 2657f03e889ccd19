"""A figure as a zoomable chart."""

import numpy as np

from spectrail.evidence.exhibit import Figure, Image, Series
from spectrail.report.charts import INK, Chart, chart, colour, numbers, plain


def figure_chart(figure: Figure) -> Chart:
    bar = {"title": {"text": plain(figure.shade), "side": "right"}, "thickness": 12}
    bar["exponentformat"] = "none"
    traces = [_heat(figure.image, bar)] if figure.image else []
    coloured = [series for series in figure.series if series.style != "guide"]
    for series in figure.series:
        if series.style == "guide":
            line = {"color": INK, "width": 0.8, "dash": "dot"}
            traces.append(_trace(series, mode="lines", line=line, hoverinfo="skip"))
        else:
            index = next(i for i, other in enumerate(coloured) if other is series)
            traces += _coloured(series, colour(index, len(coloured)), bar)
    marks = [
        {"x": x, "y": y, "text": plain(text), "showarrow": False, "yshift": 9, "font": {"size": 10}}
        for x, y, text in figure.marks
    ]
    legend = 1 < sum(bool(series.name) for series in figure.series) <= 16
    if figure.is_diagram:
        traces = [trace | {"hoverinfo": "skip", "showscale": False} for trace in traces]
        square = {"scaleanchor": "x"} if figure.image else {}
        axes = {"xaxis": {"visible": False}, "yaxis": {"visible": False, **square}}
        return chart(traces, "", "", annotations=marks, showlegend=legend, **axes)
    return chart(traces, figure.x_title, figure.y_title, annotations=marks, showlegend=legend)


def _heat(image: Image, bar: Chart) -> Chart:
    scale = {"colorscale": "RdBu", "zmid": 0} if image.signed else {"colorscale": "Viridis"}
    cells = {
        "x": numbers(image.x),
        "y": numbers(image.y),
        "z": numbers(image.values),
    }
    return {"type": "heatmap", **cells, **scale, "colorbar": bar}


def _trace(series: Series, **style: object) -> Chart:
    x, steps = series.x, np.diff(series.x)
    # An even axis is two numbers, which halves the size of a page of long spectra.
    even = len(x) > 100 and np.allclose(steps, steps[0], rtol=1e-6, atol=0)
    along = {"x0": float(x[0]), "dx": float(steps.mean())} if even else {"x": numbers(x)}
    named = {"name": plain(series.name), "showlegend": bool(series.name)}
    return {**along, "y": numbers(series.y), **named, **style}


def _coloured(series: Series, own: str, bar: Chart) -> list[Chart]:
    if series.style == "points":
        marker: Chart = {"color": own, "size": 6, "opacity": 0.85}
        if series.shade is not None:
            marker |= {"color": numbers(series.shade), "colorscale": "Viridis", "colorbar": bar}
        return [_trace(series, mode="markers", marker=marker, text=list(map(plain, series.labels)))]
    group = {"mode": "lines", "legendgroup": plain(series.name)}
    line = _trace(series, line={"color": own, "width": 1.2}, **group)
    if series.spread is None:
        return [line]
    edge = {"line": {"width": 0}, "hoverinfo": "skip", **group}
    low, high = (Series("", series.x, series.y + sign * series.spread) for sign in (-1, 1))
    return [_trace(low, **edge), _trace(high, fill="tonexty", fillcolor=f"{own}30", **edge), line]
