"""Filling a run's folder."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from spectrail.evidence.exhibit import Exhibit, split_arrays
from spectrail.explain.methods import EXPLAINERS
from spectrail.files import write_json, write_text
from spectrail.report.explanation_figures import explanation_figure
from spectrail.report.pictures import draw_picture
from spectrail.report.run_page import render_run
from spectrail.study.cohort import Cohort
from spectrail.study.fitting import Outcome
from spectrail.study.model import Model
from spectrail.study.settings_file import as_yaml
from spectrail.study.spec import Study
from spectrail.workspace.layout import slug
from spectrail.workspace.runs import MODEL, RECORD, REPORT, RUN_FORMAT, SPLIT, STUDY
from spectrail.workspace.split_memory import by_side


def write_run(
    folder: Path,
    facts: dict[str, Any],
    study: Study,
    cohort: Cohort,
    model: Model,
    outcomes: list[Outcome],
    evidence: list[dict[str, Exhibit]],
) -> dict[str, Any]:
    """Write everything into `folder`, and return the run's record."""
    model.save(folder / MODEL)
    write_text(folder / STUDY, as_yaml(study))
    folds = {
        o.problem.target.name: dict(zip(o.problem.ids, o.problem.folds.tolist(), strict=True))
        for o in outcomes
    }
    write_json(folder / SPLIT, {**by_side(cohort.sides), "folds": folds})
    results = []
    for number, (outcome, exhibits) in enumerate(zip(outcomes, evidence, strict=True), start=1):
        name = f"{number}-{slug(outcome.problem.target.name)}"
        _write_trials(folder / "trials" / f"{name}.npz", outcome)
        index = _write_explanations(folder, f"explanations/{name}", model, outcome)
        shown = {
            probe: _write_exhibit(folder, f"evidence/{name}/{probe}.npz", exhibit)
            for probe, exhibit in exhibits.items()
        }
        results.append({**outcome.result, "explanations": index, "evidence": shown})
    record = {"format": RUN_FORMAT, **facts, "model_digest": model.digest, "targets": results}
    write_json(folder / RECORD, record)
    write_text(folder / REPORT, render_run(record, folder))
    return record


def _write_trials(path: Path, outcome: Outcome) -> None:
    """Every finished trial's out-of-fold predictions, at the best point of its path."""
    judged, finished = (
        outcome.problem.judged,
        [trial for trial in outcome.trials if trial.candidates],
    )
    path.parent.mkdir(exist_ok=True)
    np.savez(
        path,
        trials=[trial.number for trial in finished],
        scores=np.array([trial.candidates[0].scores for trial in finished], dtype=np.float32),
        ids=np.array(judged.ids)[judged.owners],
        folds=judged.folds[judged.owners],
        truth=judged.truth[judged.owners],
    )


def _write_explanations(
    folder: Path, relative: str, model: Model, outcome: Outcome
) -> list[dict[str, Any]]:
    (folder / relative).mkdir(parents=True)
    index = []
    for explanation in outcome.explanations:
        explainer = EXPLAINERS[explanation.method]
        for number, (sensor, values) in enumerate(explanation.values.items(), start=1):
            own, axes = model.parts.inputs[sensor], explanation.axes[sensor]
            suffix = f"-{number}-{slug(sensor)}" if len(explanation.values) > 1 else ""
            entry = {
                "method": explanation.method,
                "title": explainer.title,
                "signed": explainer.signed,
                "sensor": sensor,
                "subject": explanation.subject,
                "axes": [{**axis.summary(), "title": axis.title} for axis in axes],
                "breaks": [part.start for part in axes[0].segments()[1:]],
                "features": [f for f in explanation.as_dict()["features"] if f["sensor"] == sensor],
                "file": f"{relative}/{explanation.method}{suffix}.npz",
            }
            arrays: dict[str, Any] = {
                **{f"axis{i}": axis.values for i, axis in enumerate(axes)},
                "values": values.astype(np.float32),
                "importance": explanation.importance[sensor],
                "mean_spectrum": own.channels.spread(own.domain.mean),
                "ids": np.array(explanation.ids),
                "predicted": np.array(explanation.predicted),
            }
            path = folder / str(entry["file"])
            np.savez(path, **arrays)
            figure = explanation_figure(entry, arrays)
            titled = replace(figure, title=f"{figure.title} for {explanation.target}")
            draw_picture([titled], path.with_suffix(".png"))
            index.append(entry)
    return index


def _write_exhibit(folder: Path, relative: str, exhibit: Exhibit) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    entry = {key: split_arrays(part, arrays, key) for key, part in asdict(exhibit).items()}
    (folder / relative).parent.mkdir(parents=True, exist_ok=True)
    np.savez(folder / relative, **arrays)
    if exhibit.figures:
        draw_picture(exhibit.figures, (folder / relative).with_suffix(".png"))
    return {**entry, "file": relative}
