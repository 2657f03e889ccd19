"""Looking at finished runs again: their reports, comparisons, and replays of their trials."""

import shutil
from pathlib import Path
from typing import Any

from spectrail.api.team import locate_run
from spectrail.errors import InputError, listing
from spectrail.files import read_json, staged, write_json, write_text
from spectrail.spectra.table import fold_name
from spectrail.workspace import Workspace
from spectrail.workspace.runs import MODEL, REPORT, SPLIT, STUDY, Run

RunLike = Run | str | Path
_MODEL_FILES = (
    "model.json",
    "?" * 16 + ".npy",
    "MLmodel",
    "conda.yaml",
    "python_env.yaml",
    "requirements.txt",
)


def report(
    run: RunLike, *, out: str | Path | None = None, workspace: str | Path | None = None
) -> Path:
    """Make a run's report anew from its record, and return its path."""
    from spectrail.report.run_page import render_run

    found = locate_run(place := Workspace.at(workspace), run)
    path = found.folder / REPORT
    if out or not (found.folder / MODEL).exists():  # A frozen run must not change.
        path = place.page(f"report-{found.record['run_id'][:8]}.html", out)
    write_text(path, render_run(found.record, found.folder))
    return path


def compare(
    *runs: RunLike, out: str | Path | None = None, workspace: str | Path | None = None
) -> dict[str, Any]:
    """The runs' metrics, and the path of a page that overlays their explanations."""
    from spectrail.report.compare_page import render_comparison

    place = Workspace.at(workspace)
    found = [locate_run(place, run) for run in runs]
    if len(found) < 2:
        raise InputError("Name at least two runs to compare. List them with: spectrail runs")
    rows, explanations, tested = [], [], set()
    for run in found:
        rows += run.summaries()
        for result in run.record["targets"]:
            explanations.append([(run.folder / e["file"], e) for e in result["explanations"]])
        tested.add(frozenset(read_json(run.folder / SPLIT)["test"]))
    notes = [
        f"The runs {difference}, so their figures are not directly comparable."
        for difference, kinds in {
            "use different datasets": {row["dataset"] for row in rows},
            "were tested on different samples": tested,
            "predict different targets": {
                tuple(r["target"] for r in run["targets"]) for run in found
            },
        }.items()
        if len(kinds) > 1
    ]
    name = "-".join(run.record["run_id"][:8] for run in found[:8])
    path = place.page(f"compare-{name}.html", out)
    write_text(path, render_comparison([dict(row) for row in rows], explanations, notes))
    return {"runs": rows, "warnings": notes, "report": str(path)}


def replay(
    run: RunLike, trial: int, *, target: str | None = None, workspace: str | Path | None = None
) -> dict[str, Any]:
    """Run one trial again in this process, from its logged recipe, dataset version and split."""
    from spectrail.api.studies import build_study
    from spectrail.api.study_data import study_dataset
    from spectrail.study.cohort import gather
    from spectrail.study.fitting import describe_trial, plan_study
    from spectrail.study.objective import Objective
    from spectrail.study.recipe import Recipe
    from spectrail.threads import using_threads
    from spectrail.workspace.split_memory import read_recorded_split

    place = Workspace.at(workspace)
    found = locate_run(place, run)
    names = [result["target"] for result in found.record["targets"]]
    if target and fold_name(target) not in map(fold_name, names):
        raise InputError(f'The run has no target "{target}", only {listing(names)}.')
    index = [fold_name(name) for name in names].index(fold_name(target or names[0]))
    trials = {entry["number"]: entry for entry in found.record["targets"][index]["trials"]}
    if trial not in trials:
        raise InputError(f"The run has no trial {trial}. Its trials are 0 to {max(trials)}.")
    dataset, study = study_dataset(build_study(found.folder / STUDY, {}, {}), (), None, place)
    cohort = gather(dataset, study, read_recorded_split(found.folder / SPLIT))
    problem = plan_study(cohort, study)[index].problem
    with using_threads(trials[trial]["threads"]):
        again = Objective(problem).finish(trial, Recipe(**trials[trial]["recipe"]))
    return {"logged": trials[trial], "replayed": describe_trial(again, problem)}


def rescore(run: RunLike, *, workspace: str | Path | None = None) -> dict[str, dict[str, Any]]:
    """Each target's explanation scores, measured anew from the model, dataset version and split."""
    from spectrail.api.studies import build_study
    from spectrail.api.study_data import study_dataset
    from spectrail.api.using import load
    from spectrail.study.scores.audit import score_model
    from spectrail.study.scores.score import scores_as_dict
    from spectrail.workspace.split_memory import SplitMemory

    place = Workspace.at(workspace)
    folder = locate_run(place, run).folder
    dataset, study = study_dataset(build_study(folder / STUDY, {}, {}), (), None, place)
    sides = SplitMemory(place, study, dataset).recall()
    found = score_model(load(run, workspace=workspace), dataset, study, sides)
    return {target: scores_as_dict(scores) for target, scores in found.items()}


def check_export(folder: Path) -> None:
    """Only an earlier export may be replaced."""
    files = {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}
    if (folder / MODEL / "model.json").is_file() and (folder / MODEL / "MLmodel").is_file():
        ours = {REPORT, "metrics.json", *(f"{MODEL}/{name}" for name in _MODEL_FILES)}
        files = {path for path in files if not any(map(path.match, ours)) or len(path.parts) > 2}
    if folder.is_file() or files - {Path(".gitignore")}:
        raise InputError(f"--out {folder} holds other files. Name a new or empty folder.")


def export_run(run: Run, folder: Path) -> None:
    """Copy a run's model, report and metrics, as a pipeline stage's outputs."""
    with staged(folder / MODEL) as draft:
        shutil.copytree(run.folder / MODEL, draft)
        shutil.rmtree(folder / MODEL, ignore_errors=True)
    with staged(folder / REPORT) as draft:
        shutil.copyfile(run.folder / REPORT, draft)
    metrics = {
        result["target"]: {
            side: {key: value for key, value in result[side].items() if isinstance(value, float)}
            for side in ("cv", "test")
            if result[side]
        }
        for result in run.record["targets"]
    }
    write_json(folder / "metrics.json", metrics)
