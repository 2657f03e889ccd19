"""Runs of one target side by side, as a paper's table."""

from statistics import fmean, stdev
from typing import Any

from spectrail.study.verdict import figure, score


def comparison_table(runs: list[dict[str, Any]]) -> list[list[str]]:
    """A heading row, and a row for each of `Run.summaries`."""
    rows = [_cells(run) for run in runs]
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    headings.sort(key=lambda heading: heading in ("CPU time", "Run"))
    return [headings, *([row.get(heading, "") for heading in headings] for row in rows)]


def _cells(run: dict[str, Any]) -> dict[str, str]:
    unit, parts = run["unit"], run["test_parts"]
    cells = {"": run["name"], "Validation": score(run["cv"], unit)}
    tests = {f"Test: {name}": metrics for name, metrics in parts.items()} or {"Test": run["test"]}
    for heading, metrics in tests.items():
        if metrics:
            low, high = (score(metrics, value=bound) for bound in metrics["interval"])
            cells[heading] = f"{score(metrics, unit)} ({low} to {high})"
            if (single := metrics.get("single_spectrum")) is not None:
                cells[f"{heading}, one spectrum"] = score(metrics, unit, single)
    if seeds := run["seeds"]:
        mean, spread = (score(run["cv"], value=measure(seeds)) for measure in (fmean, stdev))
        cells["Test over seeds"] = f"{mean} ± {spread} ({len(seeds)})"
    return cells | {"CPU time": f"{figure(run['cpu_seconds'])} s", "Run": run["run_id"][:8]}
