"""One leg of a study, from its pinned inputs to a run's folder: here, or in a job on a cluster."""

import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from spectrail.api.interrupts import uninterrupted
from spectrail.api.provenance import software_versions
from spectrail.backends.cluster import Cluster
from spectrail.backends.tracking import Tracker
from spectrail.errors import InputError, count, listing, printable
from spectrail.files import staged
from spectrail.spectra import Spectra
from spectrail.storage import Storage
from spectrail.study.spec import Study
from spectrail.workspace.catalogue import Version
from spectrail.workspace.runs import Run

if TYPE_CHECKING:
    from spectrail.study.cohort import Cohort
    from spectrail.study.fitting import Outcome, Plan


@dataclass(frozen=True)
class Leg:
    """A study with its dataset's version, and the sides that its samples were `known` to have."""

    study: Study
    version: Version
    known: dict[str, bool]
    understood: list[str]

    def as_dict(self) -> dict[str, Any]:
        study = self.study.model_dump(mode="json", exclude_unset=True)
        return {**vars(self), "study": study, "version": self.version.record()}

    def open_log(self, tracker: Tracker, id_file: Path) -> None:
        parameters = {"dataset": self.version.hash, "versions": software_versions()}
        tracker.start(
            self.study.model_dump(mode="json") | parameters, self.version.as_dict(), id_file
        )

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> Self:
        version = Version.from_record(content["version"], "A run's plan")
        study = Study.model_validate(content["study"])
        return cls(study, version, content["known"], content["understood"])


@dataclass(frozen=True)
class Material:
    """What a leg learns from, checked."""

    dataset: Spectra
    cohort: Cohort
    plans: list[Plan]

    @classmethod
    def of(cls, dataset: Spectra, study: Study, known: dict[str, bool]) -> Self:
        from spectrail.evidence.probes import check_probes
        from spectrail.study.cohort import gather
        from spectrail.study.fitting import plan_study

        check_probes(study.evidence)
        cohort = gather(dataset, study, known)
        return cls(dataset, cohort, plan_study(cohort, study))


@dataclass(frozen=True)
class Site:
    """Where legs run, and where they keep their trials and checkpoints meanwhile.

    Checkpoints that have no `stated` place are done without where the nodes cannot share them.
    """

    cluster: Cluster
    trials: Storage
    checkpoints: Storage
    stated: bool
    progress: bool

    def say(self, *lines: str) -> None:
        if self.progress:
            print(printable("\n".join(lines)), file=sys.stderr)

    def check(self, study: Study, material: Material) -> Storage | None:
        """Refuse a study that cannot run here. Gives the place for its checkpoints."""
        from spectrail.study.recipe import model_type

        self.cluster.settings = study.search
        kinds = {m: model_type(m, p.space.task) for p in material.plans for m in p.space.models}
        if unused := study.search.resources.keys() - kinds.keys():
            raise InputError(
                f"search.resources names {listing(unused)}, but the search has {listing(kinds)}."
            )
        has_nets = any(kind.rungs[1:] for kind in kinds.values())
        if not self.cluster.address:
            return self.checkpoints
        found = self.cluster.check(
            list(kinds), self.checkpoints if has_nets or self.stated else None
        )
        sizes = (count(found[f"{part.lower()}s"], part) for part in ("node", "CPU", "GPU"))
        self.say(f"Cluster: {', '.join(sizes)}.")
        if found["cpus"] >= 2 * (at_once := study.search.parallel):
            self.say(f"{at_once} trials run at once. To use it better, raise search.parallel.")
        if found["idle_gpus"]:
            self.say(f"torch cannot use the GPUs at {listing(found['idle_gpus'])}: CPUs stand in.")
        if not (lacking := listing(found["without_storage"])):
            return self.checkpoints
        if self.stated:
            raise InputError(f"The storage is out of reach for the node at {lacking}.")
        self.say("Without --storage that all nodes share, a net that loses its node starts again.")
        return None


def run_leg(
    number: int,
    leg: Leg,
    material: Material,
    site: Site,
    checkpoints: Storage | None,
    rivals: list[Run],
    on_trial: Callable[[str, dict[str, Any]], None] | None,
    identify: Callable[[], tuple[Path, dict[str, Any]]],
) -> Run:
    """`identify` gives the run's folder and what to record of its tracking, when that is needed."""
    from spectrail.api.progress import Searcher
    from spectrail.evidence.case import Case
    from spectrail.evidence.probes import examine
    from spectrail.study.fitting import fit_study
    from spectrail.workspace.run_writer import write_run

    started, study, version = time.time(), leg.study, leg.version
    dataset, cohort, plans = material.dataset, material.cohort, material.plans
    searcher = Searcher(study, str(number), site, checkpoints, on_trial)
    model, outcomes = fit_study(
        dataset, version.hash, cohort, plans, study, searcher, site.cluster.spread
    )

    evidence = []
    for outcome in outcomes:
        exhibits, warnings = examine(Case(study, dataset, outcome), study.evidence)
        outcome.result["warnings"] += warnings
        evidence.append(exhibits)

    folder, tracking = identify()
    cautions = cohort.warnings + tracking.get("cautions", [])
    facts: dict[str, Any] = {
        "run_id": folder.name,
        "name": study.name,
        "finished": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "seconds": round(time.time() - started + searcher.seconds_before, 2),
        "seed": study.seed,
        "dataset": version.hash,
        "dataset_version": version.reference,
        "origin": dataset.origin,
        "samples": {"train": int((~cohort.test).sum()), "test": int(cohort.test.sum())},
        "understood": leg.understood,
        "exclusions": [asdict(exclusion) for exclusion in cohort.exclusions],
        "cautions": cautions + [str(exclusion) for exclusion in cohort.exclusions],
        "versions": software_versions(),
        "tracking_uri": tracking["uri"],
        "rivals": [row for run in rivals for row in run.summaries()],
    }
    warned = [warning for outcome in outcomes for warning in outcome.result["warnings"]]
    facts["warnings"] = list(dict.fromkeys(warned + facts["cautions"]))
    with uninterrupted(), staged(folder) as draft:
        repeatable = _repeatable(study, version, outcomes)
        write_run(draft, facts, repeatable, cohort, model, outcomes, evidence)
    return Run(folder)


def _repeatable(study: Study, version: Version, outcomes: list[Outcome]) -> Study:
    """The study with its data, split and number of trials pinned to what this run used."""
    kept = study.data.model_dump(include={"kind", "crop", "exclude", "bands", "drop", "replicates"})
    data = type(study.data)(spectra=[version.reference], name=version.name, **kept)
    trials = max(len(outcome.trials) for outcome in outcomes)
    update = {
        "data": data,
        "rivals": {},
        "sizes": {},
        "split": study.split.model_copy(update={"stored": "split.json"}),
        "search": study.search.model_copy(update={"trials": trials, "budget": None}),
    }
    return study.model_copy(update=update)
