"""Using a trained model."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spectrail.api.prediction_input import PredictionInput, combine_for_model
from spectrail.api.reading import parse_read_options, read_each_source
from spectrail.api.spreading import spreading
from spectrail.api.team import locate_run, registered
from spectrail.errors import InputError
from spectrail.spectra.bundle import MODEL_FORMAT
from spectrail.study.explanation import Explanation
from spectrail.study.model import Model
from spectrail.study.prediction import Predictions
from spectrail.study.scores.score import scores_in, withhold_scores
from spectrail.study.verdict import is_usable
from spectrail.workspace import Workspace
from spectrail.workspace.runs import MODEL, Run

if TYPE_CHECKING:
    from spectrail.registry.state import Version

ModelLike = Model | Run | str | Path


def load(model: ModelLike, *, workspace: str | Path | None = None) -> Model:
    """A model by its run, the run's id or the beginning of it, `last`, a folder, or as registered.

    `NAME/VERSION` and `NAME@champion` are checked against the ledger's signed digest.
    """
    return load_with_version(model, workspace)[0]


def load_with_version(
    model: ModelLike, workspace: str | Path | None
) -> tuple[Model, Version | None]:
    """The model, and its version if it was named as registered."""
    if isinstance(model, Model):
        return model, None
    if version := registered(model, workspace):
        from spectrail.registry.books import Books
        from spectrail.registry.frozen import load_frozen

        return load_frozen(Books(Workspace.at(workspace)).frozen(version), version), version
    if not isinstance(model, Run) and MODEL_FORMAT.manifest(Path(model).expanduser()).is_file():
        return Model.load(Path(model).expanduser()), None
    return Model.load(locate_run(Workspace.at(workspace), model).folder / MODEL), None


def _read_input(
    model: Model, sources: Any, workspace: str | Path | None, options: dict[str, Any]
) -> PredictionInput:
    labels = options.pop("labels", None)
    read_options = parse_read_options(options)
    results = read_each_source(sources, labels, workspace, read_options)
    return combine_for_model(model, results, read_options)


def predict(
    model: ModelLike,
    *sources: Any,
    workspace: str | Path | None = None,
    address: str | None = None,
    **options: Any,
) -> Predictions:
    """Predict anything that `read` takes, with `read`'s options, here or on a cluster.

    Among several files, one that is unreadable or too short gives an `invalid` row.
    """
    loaded, version = load_with_version(model, workspace)
    with spreading(address) as spread:
        batch = _read_input(loaded, sources, workspace, options)
        predictions = loaded.predict(batch.spectra, spread)
    batch.flag_conflicts(predictions)
    predictions = batch.add_failures(loaded, predictions)
    predictions.notes = [*batch.spectra.notes, *predictions.notes]
    if version:
        predictions.model = str(version)
        predictions.notes += [f"{version} is {version.state}."] * (not version.is_approved)
    return predictions


def explain(
    model: ModelLike,
    *sources: Any,
    method: str = "shap",
    target: str | None = None,
    workspace: str | Path | None = None,
    **options: Any,
) -> Explanation:
    """Explain a model's predictions of these spectra, by wavelength."""
    loaded = load(model, workspace=workspace)
    batch = _read_input(loaded, sources, workspace, options)
    explanation = loaded.explain(batch.spectra, method, target)
    notes = [f"{sample} is left out: {reason}" for sample, reason in batch.failures.items()]
    explanation = replace(explanation, notes=[*explanation.notes, *notes])
    if method != "shap" or isinstance(model, Model):
        return explanation
    try:
        record = locate_run(Workspace.at(workspace), model).record
    except InputError:  # A model's folder on its own.
        return explanation
    # These two speak of the model and its training data, whatever is explained.
    for result in record["targets"] if record["model_digest"] == loaded.digest else ():
        if result["target"] == explanation.target and not is_usable(result):
            return replace(explanation, scores=withhold_scores())
        for name in ("stability", "sanity") if result["target"] == explanation.target else ():
            known = scores_in(result)[name]
            explanation.scores[name] = replace(known, basis=f"in training: {known.basis}")
    return explanation
