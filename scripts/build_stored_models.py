"""Make tests/stored/models-N.zip: a tiny model of every family and step, as this release saves it.

Run it when the model format gets a new version, and keep the earlier files as they are.

PYTHONPATH=tests python scripts/build_stored_models.py tests/stored/models-2.zip

A new family or step within a format version gets an archive of its own: name it last.

PYTHONPATH=tests python scripts/build_stored_models.py tests/stored/models-1-splice.zip splice
"""

import json
import sys
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from support import fit

from spectrail import Spectra
from spectrail.spectra.store import save_spectra
from spectrail.study.model import Model
from spectrail.upkeep.standards import pair_standards
from spectrail.upkeep.transfer import transfer

NET = {"epochs": 15}
ALEXNET = {**NET, "width": 0.01}
DEEP = {**NET, "scale": 0.02, "learning_rate": 0.01}
#: The spectra, the family with its settings, and the steps. Most are fitted for both tasks.
RECIPES: list[tuple[str, str, dict[str, Any], list[Any]]] = [
    ("lines", "pls", {"components": 3}, ["snv", {"savgol": {"window": 5, "derivative": 1}}]),
    ("lines", "lda", {}, ["wavelet", "variance-knee"]),
    ("lines", "lda-kernel", {}, ["internal-standard", {"informative-lines": {"lines": 2}}]),
    ("lines", "knn", {}, ["realign", {"tallest-peaks": {"lines": 3}}]),
    ("lines", "kernel-ridge", {"kernel": "matern"}, ["detrend", "median"]),
    ("lines", "gaussian-process", {}, ["msc", "autoscale"]),
    ("lines", "gaussian-process", {"warp": "sqrt", "robust": True, "kernel": "matern"}, []),
    ("lines", "svm", {"kernel": "rbf"}, [{"forest-elimination": {"rounds": 5, "trees": 8}}]),
    ("lines", "svm", {"kernel": "matern"}, [{"offset": {"window": 15}}]),
    ("lines", "extra-trees", {"n_estimators": 5}, [{"shap": {"channels": 4, "trees": 5}}]),
    ("lines", "dense", {**NET, "hidden": [4], "components": 4}, ["offset", "normalize"]),
    (
        "lines",
        "dense",
        {**NET, "hidden": [4, 3], "components": None, "activation": "relu", "nonnegative": True},
        ["compress"],
    ),
    ("lines", "cnn", {**NET, "filters": 2}, ["airpls"]),
    ("lines", "deep-cnn", {**DEEP, "architecture": "1d-cnn1"}, []),
    ("lines", "deep-cnn", {**DEEP, "architecture": "1d-cnn2"}, []),
    ("lines", "deep-cnn", DEEP, [{"fold": {"row_length": 8}}]),
    ("matrices", "pls", {"components": 2}, [{"parafac": {"components": 2}}]),
    ("matrices", "pls", {"components": 2}, ["descatter", "smooth"]),
    ("matrices", "alexnet", ALEXNET, []),
    ("matrices", "alexnet-cbam", ALEXNET, ["descatter"]),
    ("matrices", "alexnet-focused", ALEXNET, [{"compress": {"by": "asinh"}}]),
    ("lines", "pls", {"components": 3}, [{"splice": {"joins": [405, 410.1]}}]),
]
_CLASSIFIERS_ONLY = ("lda", "lda-kernel")


def peaks(axis: Any, centres: list[float], width: float) -> Any:
    return np.exp(-(((axis - np.array(centres)[:, None]) / width) ** 2))


def measure(seed: int, samples: int, gain: float = 1.0) -> dict[str, Spectra]:
    """The same mixtures as emission lines, as EEMs, and by two sensors."""
    random = np.random.default_rng(seed)
    amounts = random.uniform(0.2, 1.2, (samples, 2))
    levels = np.array(["low", "middle", "high"])[np.digitize(amounts[:, 0], [0.55, 0.85])]
    columns = {"amount": amounts[:, 0], "level": levels}

    def spectra(values: Any, *axes: Any) -> Spectra:
        noisy = gain * (values + random.normal(0, 0.002, values.shape))
        return Spectra.from_arrays(noisy.astype(np.float32), *axes, columns=columns)

    axis, near = np.linspace(400, 419, 96), np.arange(1100.0, 1180, 5)
    shapes = peaks(axis, [403, 408, 412, 416], 0.4)
    lines = spectra(0.1 + np.c_[amounts, amounts[:, :1] / 2, np.ones(samples)] @ shapes, axis)
    bands = spectra(0.3 + amounts @ peaks(near, [1120, 1160], 12), near)
    ex, em = np.arange(240.0, 336, 8), np.arange(300.0, 492, 12)
    cells = np.einsum(
        "nk,ki,kj->nij", amounts, peaks(ex, [260, 295], 20), peaks(em, [370, 430], 35)
    )
    pair = Spectra({"libs": lines.sensor, "nir": bands.sensor}, lines.samples)
    return {"lines": lines, "matrices": spectra(cells, ex, em), "pair": pair}


def models(component: str | None) -> dict[str, tuple[str, Model]]:
    """Each model by its name, with the kind of spectra that it takes.

    With `component`, only the recipes that use that family or step are fitted.
    """
    training, found = measure(0, 24), {}

    def fitted(kind: str, trials: int = 1, **study: Any) -> tuple[str, Model]:
        split = {"method": "none", "folds": 2}
        return kind, fit(training[kind], search={"trials": trials}, split=split, **study)[0]

    for number, (kind, family, settings, steps) in enumerate(RECIPES, 1):
        if component and f'"{component}"' not in json.dumps([family, steps]):
            continue
        target = ["amount"] * (family not in _CLASSIFIERS_ONLY) + ["level"]
        study = {"target": target, "models": {family: settings}, "preprocess": [steps]}
        found[f"{number}-{family}"] = fitted(kind, **study)
    if component:
        return found
    for fusion in ("low", "mid", "high"):
        study = {"target": "amount", "models": "pls,kernel-ridge", "fusion": fusion}
        found[f"fusion-{fusion}"] = fitted("pair", 6, **study)
    _, parent = fitted("lines", target="amount", models="pls")
    standards = pair_standards(parent.parts, measure(2, 8, 1.1)["lines"], measure(2, 8)["lines"])
    for method in ("slope-bias", "offset", "ds", "pds"):
        parts = transfer(parent.parts, standards, method).parts
        lineage = [{"operation": "transfer", "parent": parent.digest}]
        found[f"transfer-{method}"] = "lines", Model(replace(parts, lineage=lineage))
    return found


def build(root: Path, component: str | None = None) -> None:
    unseen, expected = measure(1, 3), {}
    for kind, spectra in unseen.items():
        save_spectra(spectra, root / kind)
    for name, (kind, model) in models(component).items():
        model.save(root / name)
        predictions = model.predict(unseen[kind]).as_dict()["predictions"]
        expected[name] = {"spectra": kind, "digest": model.digest, "predictions": predictions}
    (root / "expected.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        build(root := Path(scratch), *sys.argv[2:])
        with zipfile.ZipFile(sys.argv[1], "x", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(root.rglob("*")):
                if path.is_file():
                    archive.write(path, path.relative_to(root))
