"""Several runs side by side: their metrics, and their explanations over each other."""

from pathlib import Path
from typing import Any

from spectrail.report.charts import PALETTE, Chart, chart, curve, landscape
from spectrail.report.page import render
from spectrail.spectra.arrays import load_arrays


def render_comparison(
    rows: list[dict[str, Any]],
    explanations: list[list[tuple[Path, dict[str, Any]]]],
    notes: list[str],
) -> str:
    """`explanations` holds, for each row, the stored arrays and index entry of each method."""
    overlays: dict[tuple[str, str], list[Chart]] = {}
    charts = []
    for number, (row, stored) in enumerate(zip(rows, explanations, strict=True)):
        row["colour"] = PALETTE[number % len(PALETTE)]
        for path, entry in stored:
            arrays = load_arrays(path)
            # Scaled to a common height, since units differ between models and targets.
            importance = arrays["importance"] / (arrays["importance"].max() or 1)
            titles, x = [axis["title"] for axis in entry["axes"]], arrays["axis0"]
            name = f"{row['run_id'][:8]} {row['target']}"
            if len(titles) == 2:
                heat = landscape(x, arrays["axis1"], importance, titles)
                charts.append((f"{entry['title']}: {name}", heat))
                continue
            trace = curve(x, importance, name, entry["breaks"], line={"color": row["colour"]})
            overlays.setdefault((entry["title"], titles[0]), []).append(trace)
    overlaid = [
        (method, chart(traces, axis, "Importance, scaled to its peak", showlegend=True))
        for (method, axis), traces in overlays.items()
    ]
    return render("compare.html", rows=rows, charts=overlaid + charts, notes=notes)
