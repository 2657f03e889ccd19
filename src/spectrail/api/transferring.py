"""Moving a model to another instrument."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from spectrail.api.reading import read
from spectrail.api.using import ModelLike, load
from spectrail.spectra.arrays import Array
from spectrail.study.model import Model
from spectrail.upkeep import transfer as moving
from spectrail.upkeep.standards import check_censored_references, pair_standards
from spectrail.workspace import Workspace

Location = str | Path | None


def transfer(
    model: ModelLike,
    *sources: Any,
    master: Any = None,
    labels: Location = None,
    method: str = "auto",
    out: Location = None,
    workspace: Location = None,
    **options: Any,
) -> dict[str, Any]:
    """Make a new model for the instrument that measured these transfer samples.

    `master` is the same samples on the model's own instrument. Without it, their reference values
    allow a correction of slope and bias. The new model's folder is the result's `model`.
    """
    from spectrail.api import datasets
    from spectrail.backends.child import ChildError
    from spectrail.backends.tracking import Tracker

    place, parent = Workspace.at(workspace), load(model, workspace=workspace)
    spectra = read(*sources, labels=labels, workspace=workspace, **options)
    paired = None if master is None else read(master, workspace=workspace, **options)
    standards = pair_standards(parent.parts, spectra, paired)
    done = moving.transfer(parent.parts, standards, method)
    censored_errors = {} if paired else check_censored_references(done, standards, spectra)

    def compute_rmse(all_scores: list[Array], extra: dict[str, list[float]]) -> dict[str, float]:
        rmse = {}
        for target, scores, y_true in zip(
            parent.targets, all_scores, standards.wanted, strict=True
        ):
            errors = np.append(scores - y_true, extra.get(target.name, []))
            rmse[target.name] = float(np.sqrt((errors**2).mean()))
        return rmse

    with Tracker(place.create()) as tracker:
        used = {"spectra": spectra, **({"master": paired} if paired else {})}
        stored = {
            role: datasets.add(
                own.select(standards.ids),
                name=f"transfer-{role}",
                replace=True,
                progress=False,
                workspace=workspace,
            )[0]
            for role, own in used.items()
        }
        step = {
            "operation": "transfer",
            "parent": parent.digest,
            "methods": list(map(str, done.chosen)),
            "rmse": compute_rmse(done.left_out, censored_errors),
            "against": "the master's predictions" if paired else "reference values",
            "samples": standards.ids,
            **{role: version.reference for role, version in stored.items()},
        }
        moved = Model(replace(done.parts, lineage=[*parent.parts.lineage, step]))
        folder = Path(out).resolve() if out else place.models / moved.digest[:16]
        if out or not folder.exists():
            moved.save(folder)
        try:
            tracker.log_derived(folder, moved.digest, step)
        except ChildError as error:
            print(f"The model is saved, but MLflow failed to log it.\n{error}", file=sys.stderr)
    lineage = list(moved.parts.lineage)
    return {
        "model": str(folder),
        "digest": moved.digest,
        **step,
        "tried": [
            {"method": str(way), "rmse": compute_rmse(scores, {})} for way, scores in done.tried
        ],
        "lineage": lineage,
    }
