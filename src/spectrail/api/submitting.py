"""Putting all that a submission needs where the registry will look for it."""

import shutil
from pathlib import Path
from typing import Any

from spectrail.api import team
from spectrail.api.dataset_versions import store_input
from spectrail.api.reading import read
from spectrail.api.study_data import default_name
from spectrail.errors import InputError
from spectrail.files import staged
from spectrail.spectra.bundle import MODEL_FORMAT
from spectrail.study.model import Model
from spectrail.workspace import Workspace
from spectrail.workspace.runs import MODEL, Run, list_runs


def resolve_last_run(model: str, workspace: str | None) -> str:
    """The id of the latest local run if `model` is `last`, and otherwise `model`."""
    if (
        model == "last"
        and not Path(model).exists()
        and (runs := list_runs(Workspace.at(workspace)))
    ):
        return runs[-1].folder.name
    return model


def stage(place: Workspace, model: Any, test: Any, reading: dict[str, Any]) -> dict[str, Any]:
    """The `run`, `transferred` and `test` of a submission."""
    if version := team.registered(model, place):
        from spectrail.registry.books import Books

        model = Books(place).frozen(version) / MODEL
    folder, transferred = Path(model.folder if isinstance(model, Run) else model).expanduser(), None
    if MODEL_FORMAT.manifest(folder).is_file():
        loaded = Model.load(folder)
        made_by = loaded.parts.lineage[0]["parent"] if loaded.parts.lineage else loaded.digest
        runs = [run["run_id"] for run in team.all_runs(place) if run["model_digest"] == made_by]
        if not runs:
            raise InputError(f"No run in {place.address} made {model}, so it has no evidence.")
        model = folder.resolve().parent.name if folder.resolve().parent.name in runs else runs[-1]
        if loaded.parts.lineage:
            transferred = loaded.digest[:16]
            if not (place.models / transferred).exists():
                with staged(place.models / transferred) as draft:
                    shutil.copytree(folder, draft)
            team.share_folder(place, place.models / transferred, "models")
    run = team.locate_run(place, model)
    if run.folder != place.runs / run.folder.name:
        raise InputError(f"{model} is a run of another workspace than {place.address}.")
    team.share_folder(place, run.folder, "runs")
    if test is not None:
        spectra = read(test, workspace=place, **reading)
        test = store_input(place, spectra, default_name(spectra), verbose=True).hash
    return {"run": run.folder.name, "transferred": transferred, "test": test}
