"""Figures of a model's results and of its search."""

from collections import Counter
from typing import Any

from spectrail.report.charts import BLUE, GREY, INK, ORANGE, Chart, chart, plain

Rows = list[dict[str, Any]]


def _labelled(result: dict[str, Any], what: str) -> str:
    return f"{what} {result['target']}" + (f" ({result['unit']})" if result["unit"] else "")


def _points(result: dict[str, Any], residual: bool) -> list[Chart]:
    tested = result["test_samples"]
    groups = [
        ("Cross-validation", result["cv_samples"], {"color": GREY if tested else BLUE, "size": 6}),
        ("Test", [row for row in tested if row["status"] == "ok"], {"color": BLUE, "size": 8}),
        (
            "Test, flagged",
            [row for row in tested if row["status"] != "ok"],
            {"color": ORANGE, "size": 9, "symbol": "diamond"},
        ),
    ]
    return [
        {
            "x": [row["reference"] for row in rows],
            "y": [row["value"] - residual * row["reference"] for row in rows],
            "text": [plain(row["id"]) for row in rows],
            "hovertemplate": "%{text}<br>%{x:.4~g} → %{y:.4~g}<extra></extra>",
            "name": name,
            "mode": "markers",
            "marker": {"opacity": 0.85, "line": {"width": 0.5, "color": "white"}, **marker},
        }
        for name, rows, marker in groups
        if rows
    ]


def _guide(x: list[float], y: list[float], dash: str = "solid") -> Chart:
    line = {"color": INK, "width": 0.8, "dash": dash}
    return {"x": x, "y": y, "mode": "lines", "line": line, "showlegend": False, "hoverinfo": "skip"}


def _ends(result: dict[str, Any]) -> list[float]:
    references = [row["reference"] for row in result["cv_samples"] + result["test_samples"]]
    return [min(references), max(references)]


def predicted_against_reference(result: dict[str, Any]) -> Chart:
    traces = [_guide(_ends(result), _ends(result)), *_points(result, residual=False)]
    return chart(traces, _labelled(result, "Reference"), _labelled(result, "Predicted"))


def residuals(result: dict[str, Any]) -> Chart:
    half = result["interval"]["half_width"]
    guides = [_guide(_ends(result), [y, y], "dot" if y else "solid") for y in (-half, 0, half)]
    traces = [*guides, *_points(result, residual=True)]
    return chart(traces, _labelled(result, "Reference"), "Predicted − reference")


def confusion(classes: list[str], rows: Rows) -> Chart:
    counts = Counter((row["reference"], row["value"]) for row in rows)
    table = [[counts[true, said] for said in classes] for true in classes]
    heat = {
        "type": "heatmap",
        "z": [[cell / (sum(row) or 1) for cell in row] for row in table],
        "text": [[str(cell or "") for cell in row] for row in table],
        "texttemplate": "%{text}",
        "hovertemplate": "%{y} taken for %{x}: %{text}<extra></extra>",
        "colorscale": [[0, "#f6f8fa"], [1, BLUE]],
        "zmin": 0,
        "zmax": 1,
        "showscale": False,
        "xgap": 1,
        "ygap": 1,
        "x": [plain(name) for name in classes],
        "y": [plain(name) for name in classes],
    }
    axis = {"type": "category", "dtick": 1, "showgrid": False, "tickfont": {"size": 10}}
    return chart(
        [heat], "Predicted", "Reference", xaxis=axis, yaxis={**axis, "autorange": "reversed"}
    )


def search_history(result: dict[str, Any]) -> Chart:
    key = "rmse" if result["task"] == "regression" else "accuracy"
    families: dict[str, Rows] = {}
    for trial in result["trials"]:
        if trial["metrics"]:
            families.setdefault(trial["recipe"]["model"], []).append(trial)
    traces = [
        {
            "x": [trial["number"] for trial in trials],
            "y": [trial["metrics"][key] for trial in trials],
            "text": [f"{t['preprocessing']}<br>{t['model']}" for t in _plain_rows(trials)],
            "hovertemplate": "%{text}<br>%{y:.4~g}<extra></extra>",
            "name": family,
            "mode": "markers",
            "marker": {"size": 8},
        }
        for family, trials in families.items()
    ]
    title, scale = ("RMSE", "log") if key == "rmse" else ("accuracy", "linear")
    return chart(
        traces,
        "Trial",
        f"Cross-validated {title}",
        yaxis={"type": scale, "tickformat": ".3~g"},
        showlegend=True,
    )


def _plain_rows(trials: Rows) -> Rows:
    return [{key: plain(trial[key]) for key in ("preprocessing", "model")} for trial in trials]
