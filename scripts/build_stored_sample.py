"""Make tests/stored/format-N.zip: a tiny workspace as this release stores it.

Run it when a stored format gets a new version, and keep the earlier files as they are.

python scripts/build_stored_sample.py tests/stored/format-2.zip
"""

import json
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np

import spectrail

NET = {"epochs": 20}
RECIPES = [
    ("amount", {"pls": {"components": 2}}, ["snv", {"savgol": {"window": 5, "derivative": 1}}]),
    ("amount", "gaussian-process", ["msc", "autoscale"]),
    ("amount", "kernel-ridge", ["detrend", "median"]),
    ("amount", {"extra-trees": {"n_estimators": 5}}, [{"shap": {"channels": 4, "trees": 5}}]),
    ("amount", {"dense": {**NET, "hidden": [4]}}, ["offset", "normalize", "compress"]),
    ("level", {"cnn": {**NET, "filters": 2}}, ["airpls"]),
    ("level", "svm", ["realign"]),
    ("level", "lda-kernel", ["internal-standard", {"tallest-peaks": {"lines": 2}}]),
    ("level", "knn", []),
]
_LEFT_OUT = ("mlflow.db", "mlartifacts", "pages", ".locks", ".dvc", "mirrored.json", "splits")


def build(root: Path) -> None:
    random, axis = np.random.default_rng(0), np.arange(1100.0, 1220, 5)
    amounts = random.uniform(0, 1, (40, 2))
    bands = np.exp(-(((axis - np.array([[1135], [1185]])) / 12) ** 2))
    columns = {"amount": amounts[:, 0], "level": np.where(amounts[:, 0] > 0.5, "high", "low")}
    values = 0.3 + (amounts + 0.2) @ bands + random.normal(0, 0.002, (40, len(axis)))
    spectra, expected = spectrail.Spectra.from_arrays(values, axis, columns=columns), {}
    for target, models, steps in RECIPES:
        settings = {"models": models, "preprocess": [steps], "trials": 1, "folds": 3}
        run = spectrail.train(spectra, target=target, workspace=root, progress=False, **settings)
        predictions = spectrail.predict(run, spectra.select(["1", "2", "3"]))
        expected[run.run_id] = predictions.as_dict()["predictions"]
        # Pages and pictures can be made again, and the rest names this machine.
        for path in [run.folder / "report.html", *run.folder.rglob("*.png")]:
            path.unlink()
        (run.folder / "run.json").write_text(json.dumps({**run.record, "tracking_uri": ""}))
    author, approver = (spectrail.Registry(root, who, who) for who in ("author", "approver"))
    author.add_person("author", "author")
    author.add_person("approver", "approver", "approver")
    author.set_policy("amount", {"most_rmse": 1}, "A limit.")
    for gate in author.submit(next(iter(expected)), "amount")["blocking"]:
        approver.waive("amount/1", gate, "It is only a sample.")
    approver.approve("amount/1", "As a sample.")
    (root / "expected.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        build(root := Path(scratch) / "workspace")
        with zipfile.ZipFile(sys.argv[1], "x", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(root.rglob("*")):
                if path.is_file() and not set(path.relative_to(root).parts) & set(_LEFT_OUT):
                    archive.write(path, path.relative_to(root))
