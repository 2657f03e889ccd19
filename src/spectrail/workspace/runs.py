"""Finished runs: each a folder with its record, model, explanations and report."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from spectrail.errors import InputError, listing
from spectrail.files import read_json
from spectrail.workspace.layout import Workspace, format_sqlite_uri

RECORD, MODEL, REPORT, STUDY, SPLIT = "run.json", "model", "report.html", "study.yaml", "split.json"
RUN_FORMAT = 1
#: One space deep, so of the run itself. Within a string, the line break would be escaped.
_FINISHED = re.compile(rb'\n "finished": "([^"]+)"')
_BULKY = ("trials", "cv_samples", "test_samples", "explanations")
_COMPARED = (
    *("target", "unit", "task", "recipe", "features"),
    *("cv", "test", "test_parts", "seeds", "cpu_seconds", "evidence"),
    *("calibration", "sensors", "scores", "score_details"),
)


@dataclass(frozen=True, repr=False)
class Run:
    """A finished run. The keys of `as_dict()` are attributes and items too: `run.test["rmse"]`."""

    folder: Path

    @cached_property
    def record(self) -> dict[str, Any]:
        """Everything, each sample's prediction and each trial included."""
        record = dict(read_json(self.folder / RECORD))
        if record["format"] > RUN_FORMAT:
            raise InputError(f"{self.folder} was made by a newer release. Upgrade Spectrail.")
        return record

    def as_dict(self) -> dict[str, Any]:
        """The outcome. With several targets, the top level speaks of the first."""
        targets = [
            {key: value for key, value in result.items() if key not in _BULKY}
            | {"trials": len(result["trials"])}
            | {"evidence": {name: own["metrics"] for name, own in result["evidence"].items()}}
            for result in self.record["targets"]
        ]
        return {
            **targets[0],
            **self.record,
            "trials": sum(target["trials"] for target in targets),
            "targets": targets,
            "tracking_uri": self._get_tracking_uri(),
            "model": str(self.folder / MODEL),
            "report": str(self.folder / REPORT),
            "study": str(self.folder / STUDY),
        }

    def _get_tracking_uri(self) -> str:
        """The recorded path of an embedded store is stale once its workspace is moved or copied."""
        recorded = str(self.record["tracking_uri"])
        workspace = Workspace(self.folder.parent.parent)
        is_embedded = self.folder.parent == workspace.runs and workspace.database.exists()
        if is_embedded and recorded.startswith("sqlite:"):
            return format_sqlite_uri(workspace.database)
        return recorded

    def summaries(self) -> list[dict[str, Any]]:
        """For each target, what a comparison shows."""
        facts = {key: self.record[key] for key in ("run_id", "name", "dataset", "dataset_version")}
        return [facts | {key: each[key] for key in _COMPARED} for each in self["targets"]]

    def __getitem__(self, key: str) -> Any:
        return self.as_dict()[key]

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_") or key in ("folder", "record") or key not in self.as_dict():
            raise AttributeError(key)
        return self[key]

    def __repr__(self) -> str:
        return f"<Run {self.record['run_id'][:8]}: {self['verdict']}>"

    def _repr_html_(self) -> str:
        from spectrail.report.notebook import run_as_html

        return run_as_html(self.record, self["report"])


def list_runs(workspace: Workspace) -> list[Run]:
    """Oldest first."""
    runs = [Run(path.parent) for path in workspace.runs.glob(f"[!.]*/{RECORD}")]
    return sorted(runs, key=_finished)


def _finished(run: Run) -> str:
    """From the record's first lines, since the whole can be megabytes."""
    with (run.folder / RECORD).open("rb") as file:
        found = _FINISHED.search(file.read(4096))
    return found[1].decode() if found else run.record["finished"]


def find_run(workspace: Workspace, reference: str | Path | Run) -> Run:
    """By id or the beginning of it, `last`, or the run's folder or its model's."""
    if isinstance(reference, Run):
        return reference
    path = Path(reference).expanduser()
    for folder in (path, path.parent) if path.exists() else ():
        if (folder / RECORD).is_file():
            return Run(folder.resolve())
    if reference == "last" and (runs := list_runs(workspace)):
        return runs[-1]
    text = str(reference).lower()
    matches = list(workspace.runs.glob(f"{text}*/{RECORD}")) if text.isalnum() else []
    if len(matches) > 1:
        names = listing(match.parent.name for match in matches)
        raise InputError(f'"{reference}" is the beginning of several runs: {names}. Give more.')
    if not matches:
        raise InputError(
            f'"{reference}" is neither a run in {workspace.root} nor the folder of one. '
            "List the runs with: spectrail runs"
        )
    return Run(matches[0].parent)
