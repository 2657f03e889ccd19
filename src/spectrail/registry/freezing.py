"""Making the frozen folder of a submission."""

import shutil
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from spectrail.backends.dvc_store import DatasetStore
from spectrail.errors import InputError
from spectrail.evaluate.losses import probabilities
from spectrail.evidence.exhibit import split_arrays
from spectrail.explain.methods import EXPLAINERS
from spectrail.files import write_json
from spectrail.registry.books import Books
from spectrail.registry.candidate import Candidate
from spectrail.registry.frozen import FINDINGS, MODEL, PARENT, RUN, SOURCES, folder_digest
from spectrail.spectra.bundle import MODEL_FORMAT
from spectrail.study.explanation import explain_training, methods_for
from spectrail.study.model import Model
from spectrail.study.problem import pose
from spectrail.study.scores.explained import Explained
from spectrail.study.scores.intervention import swap
from spectrail.workspace import runs


def freeze(
    books: Books, run: runs.Run, model: Path, test: str | None
) -> tuple[Candidate, dict[str, Any]]:
    """The candidate, and the facts that a submission signs. `test` is a dataset's hash."""
    store, root = DatasetStore(books.workspace), books.folder("")
    root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=root) as scratch:
        draft = Path(scratch) / "version"
        shutil.copytree(run.folder, draft / RUN, ignore=shutil.ignore_patterns(runs.MODEL))
        # Saved anew, so that nothing but our JSON and arrays comes along.
        (loaded := Model.load(model)).save(draft / MODEL)
        if loaded.parts.lineage:
            (parent := Model.load(run.folder / runs.MODEL)).save(draft / PARENT)
            if not test or loaded.parts.lineage[0]["parent"] != parent.digest:
                raise InputError(
                    "A transferred model needs test samples from its own instrument (--test)."
                )
        write_json(draft / SOURCES, {"test": test})
        candidate = Candidate(draft, store)
        _write_findings(candidate, draft)
        digest = folder_digest(draft)
        try:
            draft.rename(books.folder(digest))
        except OSError:  # The same was frozen before. It is checked like any other.
            if not books.folder(digest).exists():
                raise
    if books.bucket:  # Before the ledger names it.
        books.bucket.keep(books.folder(digest))
    axes = [own.channels.axes for _, own in sorted(candidate.model.parts.inputs.items())]
    return candidate, {
        "digest": digest,
        "model_digest": MODEL_FORMAT.stored_digest(books.folder(digest) / MODEL),
        "run_id": str(run.folder.name),
        "dataset": candidate.trained.parts.dataset,
        "test_set": candidate.test_set,
        "shape": [[len(axis) for axis in own] for own in axes],
        "axes": MODEL_FORMAT.digest({"values": [[axis.values for axis in own] for own in axes]}),
    }


def _swapped(explained: Explained) -> dict[str, Any] | None:
    """Predictions, or the predicted class's probability, with another sample's nuisance."""
    if not (done := swap(explained, explained.blocks)):
        return None
    pair = np.array([done.before, done.after])
    pair = probabilities(pair) if explained.predictor.target.classes else pair
    before, after = pair[:, np.arange(len(done.before)), done.before.argmax(axis=1)]
    return {"nuisance": done.nuisance, "before": before, "after": after}


def _write_findings(candidate: Candidate, folder: Path) -> None:
    """What a reviewer is shown. It is worked out here, since a run's own record can be edited."""
    parts, cohort, study = candidate.trained.parts, candidate.cohort, candidate.study
    labels, targets = {each.target.name: each for each in cohort.labels}, []
    for predictor, tested in zip(parts.predictors, candidate.tested, strict=True):
        if predictor.target.name not in labels:
            raise InputError(f"The run's study has no target {predictor.target.name}.")
        problem, maps = pose(cohort, labels[predictor.target.name], study.split, study.seed), []
        for method in (name for name in methods_for(predictor) if EXPLAINERS[name].routine):
            explanation = explain_training(parts, predictor, problem, method)
            if method == "shap":
                candidate.explained[predictor.target.name] = explanation.explained
            maps += [
                {
                    "title": EXPLAINERS[method].title,
                    "sensor": sensor,
                    "axes": [axis.state() for axis in explanation.axes[sensor]],
                    "importance": importance.astype(np.float32),
                    "mean": parts.inputs[sensor].channels.spread(parts.inputs[sensor].domain.mean),
                    "features": [asdict(f) for f in explanation.features if f.sensor == sensor],
                }
                for sensor, importance in explanation.importance.items()
            ]
        targets.append(
            {
                **asdict(tested.target),
                "test": tested.metrics(),
                "recipe": [predictor.describe(member) for member in predictor.members],
                "explanations": maps,
                "swap": _swapped(candidate.explained[predictor.target.name]),
            }
        )
    findings = {
        "targets": targets,
        "seen": candidate.seen,
        "dataset": candidate.dataset.sources[0],
        "test_data": candidate.test.sources[0],
        "samples": {"train": len(candidate.training.samples), "test": len(candidate.test.samples)},
        "exclusions": list(map(str, cohort.exclusions)),
        "lineage": list(candidate.model.parts.lineage),
    }
    arrays: dict[str, Any] = {}
    write_json(folder / FINDINGS, split_arrays(findings, arrays, "findings"))
    np.savez((folder / FINDINGS).with_suffix(".npz"), **arrays)
