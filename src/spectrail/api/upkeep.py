"""A model in service: validating it, and monitoring its spectra."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spectrail.api.reading import read
from spectrail.api.study_data import default_name
from spectrail.api.using import ModelLike, load_with_version
from spectrail.errors import InputError, count, listing
from spectrail.files import write_text
from spectrail.report.exhibits_page import render_exhibits
from spectrail.spectra import Spectra
from spectrail.spectra.store import content_hash
from spectrail.study.batch import prepare_batch
from spectrail.study.model import Model
from spectrail.study.prediction import predict_batch
from spectrail.upkeep.drift import Timed, residuals, watch
from spectrail.upkeep.observations import observe
from spectrail.upkeep.ordering import in_time
from spectrail.upkeep.validation import validate_target
from spectrail.workspace import Workspace
from spectrail.workspace.served import ServedLog

if TYPE_CHECKING:
    from spectrail.registry.state import Version

_MOST_SERVED = 5000
Location = str | Path | None


def validate(
    model: ModelLike,
    *sources: Any,
    date: str | None = None,
    out: Location = None,
    workspace: Location = None,
    **options: Any,
) -> dict[str, Any]:
    """Check a model against new reference values, in the order of the `date` column if given.

    With several targets, the top level speaks of the first, but `passed` of all.
    """
    loaded, version = load_with_version(model, workspace)
    spectra = read(*sources, workspace=workspace, **options)
    batch, predictors = prepare_batch(loaded.parts, spectra), loaded.parts.predictors
    referenced = [each for each in predictors if spectra.samples.find(each.target.name)]
    checked = [
        validate_target(loaded.parts, each, batch, spectra, date)
        for each in referenced or predictors
    ]
    results = [result for result, _ in checked]
    passed = all(result["passed"] for result in results)
    notes = [*spectra.notes, *batch.notes]
    title = f"The model {'holds' if passed else 'does not hold'} on {default_name(spectra)}"
    page = render_exhibits(
        title, [_named(loaded, version), *notes], [exhibit for _, exhibit in checked]
    )
    report = _write_page(page, "validate", loaded, spectra, out, workspace)
    return {
        **results[0],
        "passed": passed,
        "targets": results,
        "warnings": [*notes, *(warning for result in results for warning in result["warnings"])],
        "report": report,
    }


def monitor(
    model: ModelLike,
    *sources: Any,
    date: str | None = None,
    window: int = 20,
    out: Location = None,
    workspace: Location = None,
    **options: Any,
) -> dict[str, Any]:
    """Look for drift in periods of at least `window` samples. `drift` speaks of the latest.

    Without `sources`, in what `serve` has answered with this registered version.
    """
    if window < 1:
        raise InputError(f"--window counts samples, so it cannot be {window}.")
    (loaded, version), notes = load_with_version(model, workspace), []
    if sources:
        spectra = read(*sources, workspace=workspace, **options)
        batch = prepare_batch(loaded.parts, spectra)
        seen = observe(batch, predict_batch(loaded.parts.predictors, batch))
        by_id, notes = {sample["id"]: sample for sample in seen}, [*spectra.notes, *batch.notes]
        timed = [(*when, by_id[sample]) for sample, when in in_time(spectra, date).items()]
    else:
        timed = _served(version, workspace)
    periods, over_time = watch(loaded.parts, timed, window)
    latest, exhibits = periods[-1], [over_time]
    if sources:
        exhibits += residuals(
            loaded.parts, batch, [s["id"] for *_, s in timed[-latest["samples"] :]]
        )
    where = f"in the latest {count(latest['samples'], 'sample')}"
    reasons = "; ".join(latest["reasons"])
    verdict = f"Drift {where}: {reasons}." if latest["drift"] else f"No drift {where}."
    report = _write_page(
        render_exhibits(verdict, [_named(loaded, version), *notes], exhibits),
        "monitor",
        loaded,
        spectra if sources else None,
        out,
        workspace,
    )
    return {
        "drift": latest["drift"],
        "verdict": verdict,
        "periods": periods,
        "notes": notes,
        "report": report,
    }


def _named(model: Model, version: Version | None) -> str:
    targets = listing(target.name for target in model.targets)
    return f"{version or 'The model'} predicts {targets}, and has the digest {model.digest[:16]}."


def _served(version: Version | None, workspace: Location) -> list[Timed]:
    if not version:
        raise InputError("Give the spectra to look at, or NAME@champion for what serve answered.")
    with closing(ServedLog(Workspace.at(workspace), version.name)) as log:
        if not (rows := log.latest(version.digest, _MOST_SERVED)):
            raise InputError(f"serve has answered nothing with {version} from this workspace.")
    return [(row, time[:19], sample) for row, (time, sample) in enumerate(rows)]


def _write_page(
    page: str, kind: str, model: Model, spectra: Spectra | None, out: Location, workspace: Location
) -> str:
    name = f"{kind}-{model.digest[:8]}-{content_hash(spectra)[:8] if spectra else 'served'}.html"
    path = Workspace.at(workspace).page(name, out)
    write_text(path, page)
    return str(path)
