"""Build tests/stored/workspace-VERSION.tar.xz: a complete workspace and dossier of one release.

Run it with the release's own code and libraries, and never rebuild an existing archive. MLflow
stores absolute paths, so build_directory must be a neutral path that does not exist yet.

PYTHONPATH=tests python scripts/build_stored_workspace.py /srv/lab ARCHIVE_PATH
"""

import json
import shutil
import sys
import tarfile
from pathlib import Path
from typing import Any

from build_stored_models import ALEXNET, DEEP, NET, measure

import spectrail
from spectrail.models import MODELS

#: Model family -> (dataset, target, hyperparameters).
RUNS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "pls": ("lines", "amount", {"components": 3}),
    "lda": ("lines", "level", {}),
    "lda-kernel": ("lines", "level", {}),
    "knn": ("lines", "level", {}),
    "kernel-ridge": ("pair", "amount", {}),
    "gaussian-process": ("lines", "amount", {}),
    "svm": ("lines", "level", {}),
    "extra-trees": ("lines", "amount", {"n_estimators": 5}),
    "dense": ("lines", "amount", {**NET, "hidden": [4]}),
    "cnn": ("lines", "amount", {**NET, "filters": 2}),
    "deep-cnn": ("lines", "level", {**DEEP, "architecture": "1d-cnn1"}),
    "alexnet": ("matrices", "level", ALEXNET),
    "alexnet-cbam": ("matrices", "level", ALEXNET),
    "alexnet-focused": ("matrices", "amount", ALEXNET),
}


def train_runs(workspace: Path) -> dict[str, Any]:
    """Train one run per model family, and return its digest and predictions by family."""
    for name, spectra in measure(0, 36).items():
        spectrail.datasets.add(spectra, name=name, workspace=workspace)
    for name, spectra in measure(1, 3).items():
        spectrail.datasets.add(spectra, name=f"unseen-{name}", workspace=workspace)
    runs = {}
    for family, (dataset, target, hyperparameters) in RUNS.items():
        run = spectrail.train(
            f"{dataset}@1",
            target=target,
            models={family: hyperparameters},
            preprocess="none",
            trials=1,
            folds=3,
            workspace=workspace,
            progress=False,
        )
        unseen = spectrail.read(f"unseen-{dataset}@1", workspace=workspace)
        runs[family] = {
            "run_id": run.run_id,
            "dataset": dataset,
            "digest": spectrail.load(run, workspace=workspace).digest,
            "predictions": spectrail.predict(run, unseen).as_dict()["predictions"],
        }
    return runs


def sign_versions(workspace: Path, runs: dict[str, Any]) -> spectrail.Registry:
    """Leave amount/1 the champion, amount/2 rejected and amount/3 undecided."""
    author, approver = (
        spectrail.Registry(workspace, name, name) for name in ("author", "approver")
    )
    author.add_person("author", "author")
    author.add_person("approver", "approver", "approver")
    author.set_policy("amount", {"most_rmse": 1}, "An error limit.")
    for gate in author.submit(runs["pls"]["run_id"], "amount")["blocking"]:
        approver.waive("amount/1", gate, "A test fixture.")
    approver.approve("amount/1", "A test fixture.")
    author.submit(runs["extra-trees"]["run_id"], "amount")
    approver.reject("amount/2", "Less accurate than the champion.")
    author.submit(runs["gaussian-process"]["run_id"], "amount")
    return approver


def build_archive(build_directory: Path, archive_path: Path) -> None:
    assert set(RUNS) == set(MODELS), "RUNS must have one entry per model family."
    build_directory.mkdir(parents=True)
    runs = train_runs(workspace := build_directory / "workspace")
    sign_versions(workspace, runs).export(build_directory / "dossier")
    (build_directory / "expected.json").write_text(json.dumps(runs))
    # Sorting by file name puts the near-identical reports within one compression window.
    paths = sorted(build_directory.rglob("*"), key=lambda path: (path.name, path))
    with tarfile.open(archive_path, "x:xz", preset=9) as archive:
        for path in filter(Path.is_file, paths):
            archive.add(path, path.relative_to(build_directory))
    shutil.rmtree(build_directory)


if __name__ == "__main__":
    build_archive(*map(Path, sys.argv[1:]))
