"""The report of one run, made from its folder alone."""

from pathlib import Path
from typing import Any

from spectrail.evidence.exhibit import Figure, join_arrays
from spectrail.report import result_charts
from spectrail.report.explanation_charts import importance_chart
from spectrail.report.explanation_figures import explanation_figure
from spectrail.report.figure_charts import figure_chart
from spectrail.report.page import render
from spectrail.spectra.arrays import load_arrays
from spectrail.study.verdict import is_usable


def render_run(record: dict[str, Any], folder: Path) -> str:
    sections = [_section(result, folder) for result in record["targets"]]
    study = (folder / "study.yaml").read_text(encoding="utf-8")
    return render("run.html", run=record, sections=sections, study=study)


def _section(result: dict[str, Any], folder: Path) -> dict[str, Any]:
    if result["task"] == "regression":
        main = result_charts.predicted_against_reference(result)
        second = result_charts.residuals(result)
    else:
        second = result_charts.confusion(result["classes"], result["cv_samples"])
        tested = result["test_samples"]
        main = result_charts.confusion(result["classes"], tested) if tested else second
    importance, methods = [], []
    for entry in result["explanations"]:
        arrays = load_arrays(folder / entry["file"])
        if entry["method"] == "shap":
            importance.append((entry, importance_chart(entry, arrays, result["features"])))
        if entry["method"] != "shap" or len(entry["axes"]) == 1:
            methods.append((entry, figure_chart(explanation_figure(entry, arrays))))
    finished = [trial for trial in result["trials"] if trial["metrics"]]
    ranked = sorted(finished, key=lambda t: t["metrics"].get("log_loss", t["metrics"].get("rmse")))
    return {
        "result": result,
        "usable": is_usable(result),
        "main": main,
        "second": second,
        "importance": importance,
        "methods": methods,
        "exhibits": [_exhibit(entry, folder) for entry in result["evidence"].values()],
        "search": result_charts.search_history(result),
        "best_trials": ranked[:8],
    }


def _exhibit(entry: dict[str, Any], folder: Path) -> dict[str, Any]:
    arrays = load_arrays(folder / entry["file"])
    figures = [Figure.restore(state) for state in join_arrays(entry["figures"], arrays)]
    return {**entry, "charts": [(figure, figure_chart(figure)) for figure in figures]}
