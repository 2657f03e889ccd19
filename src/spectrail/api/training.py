"""The main job: read, version, split, search, refit, score, explain, log and report."""

import sys
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from spectrail.api.continuing import carry_on, check_engine, helpers_for, storage_at
from spectrail.api.dataset_versions import store_input
from spectrail.api.jobs import Sent
from spectrail.api.legs import Leg, Material
from spectrail.api.provenance import software_versions
from spectrail.api.studies import build_study, is_study_file
from spectrail.api.study_data import default_name, study_dataset
from spectrail.backends.ray_jobs import is_job_server
from spectrail.errors import InputError, printable
from spectrail.spectra import Spectra
from spectrail.study.spec import Study
from spectrail.workspace import Workspace
from spectrail.workspace.runs import Run
from spectrail.workspace.unfinished import Unfinished


def train(
    *sources: Any,
    set: Mapping[str, Any] | None = None,
    workspace: str | Path | None = None,
    progress: bool = True,
    size: str | None = None,
    rival: str | None = None,
    address: str | None = None,
    storage: str | Path | None = None,
    **options: Any,
) -> Run:
    """Run a study, given as a YAML file or as spectra and a `target`.

    `sources` are anything that `read` takes. The options are those of the command line, such as
    `target`, `labels`, `group`, `split`, `test`, `models`, `trials`, `budget` and `seed`. `set`
    reaches any key of a study file: `set={"models.pls.components": 2}`. `size` picks one of the
    study's sizes. Its rivals run first and appear in its report; `rival` runs just that one.
    `address` is a Ray cluster's, and `storage` a folder or S3 prefix that its nodes share.
    """
    run = _begin(sources, True, set, workspace, progress, size, rival, address, storage, **options)
    assert isinstance(run, Run)
    return run


def send(*sources: Any, **options: Any) -> Sent:
    """As `train` with the `address` of a job server, without waiting. `resume` collects the run."""
    if not is_job_server(options.get("address")):
        raise InputError("Only a job goes on by itself. Give --address http://HEAD:8265.")
    sent = _begin(sources, False, **options)
    assert isinstance(sent, Sent)
    return sent


def _begin(
    sources: tuple[Any, ...],
    wait: bool,
    set: Mapping[str, Any] | None = None,
    workspace: str | Path | None = None,
    progress: bool = True,
    size: str | None = None,
    rival: str | None = None,
    address: str | None = None,
    storage: str | Path | None = None,
    **options: Any,
) -> Run | Sent:
    files = [Path(source) for source in sources if is_study_file(source)]
    sources = tuple(source for source in sources if not is_study_file(source))
    if len(files) > 1:
        raise InputError("Give one study file at a time.")
    test = options.pop("test", None)
    variant = partial(build_study, files[0] if files else None, options, set or {}, size)
    study = variant(rival)
    rivals = [variant(name) for name in study.rivals]
    if test is not None and (study.split.column or study.split.method):
        raise InputError("Give only one of a split column, a test file and a split method.")
    check_engine(options.get("engine"), address)
    place, shared = Workspace.at(workspace), storage_at(storage, address)
    with helpers_for(place, address) as helpers:
        read = partial(study_dataset, sources=sources, test=test, workspace=place)
        dataset, ready = read(study, spread=helpers.cluster.spread)
        helpers.tracker()  # MLflow starts up in its own process while this one gets to work.
        legs = []
        for other in rivals:
            same = other.data == study.data and ready is study and not other.split.test
            own = (dataset, other) if same else read(other, spread=helpers.cluster.spread)
            legs.append(_pin(*own, place, False)[0])
        leg, material = _pin(dataset, ready, place, progress and not rivals)
        plan = {
            "begun": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "versions": software_versions(),
            "legs": [each.as_dict() for each in (*legs, leg)],
            "address": address,
            "storage": shared and shared.url,
        }
        at_hand = None if rivals else material
        del dataset, material  # With rivals, each leg maps its data from the store in its turn.
        return carry_on(Unfinished.begin(place, plan), helpers, progress, wait, at_hand)


def _pin(dataset: Spectra, study: Study, place: Workspace, say: bool) -> tuple[Leg, Material]:
    """Split and store the dataset, once the study has been found to suit it."""
    from spectrail.study.summary import understood
    from spectrail.workspace.split_memory import SplitMemory

    with place.lock("splits"):
        memory = SplitMemory(place, study, dataset)
        material = Material.of(dataset, study, known := memory.recall())
        memory.remember(material.cohort.sides)
    lines = understood(dataset, material.cohort)
    if say:
        print(printable("\n".join(lines)), file=sys.stderr)
    version = store_input(place, dataset, study.data.name or default_name(dataset), say)
    name = study.name or f"{version.name}: {', '.join(study.target)}"
    return Leg(study.model_copy(update={"name": name}), version, known, lines), material
