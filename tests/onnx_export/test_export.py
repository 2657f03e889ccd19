"""Exported graphs in ONNX Runtime, on spectra that the export has not seen."""

import json

import numpy as np
import onnxruntime
import pytest
from support import cli, fit, mixtures

import spectrail
from spectrail import InputError

NEW = mixtures(12, seed=5)
NET = {"epochs": 5}


@pytest.mark.parametrize(
    ("steps", "models", "target"),
    [
        ([{"splice": {"joins": [1150, 1231]}}], "pls", "a"),
        (["snv", {"savgol": {"derivative": 2}}, "autoscale"], "pls", "a"),
        (["msc", "detrend", "median"], "kernel-ridge", "level"),
        (
            [{"offset": {"window": 20}}, "normalize", "compress"],
            {"gaussian-process": {"warp": "sqrt", "rounds": 2}},
            "a",
        ),
        (["offset", {"compress": {"by": "asinh"}}], "svm", "level"),
        ([{"normalize": {"by": "rms"}}, {"shap": {"channels": 5, "trees": 5}}], "svm", "a"),
        (["internal-standard", {"tallest-peaks": {"lines": 2, "neighbours": 2}}], "lda", "level"),
        ([], "lda-kernel", "level"),
        ([], "extra-trees", "a"),
        ([], "extra-trees", "level"),
        ([], {"dense": NET}, "level"),
        ([], {"cnn": NET}, "a"),
    ],
)
def test_the_graph_predicts_as_the_model_does(steps, models, target, tmp_path):
    settings = {"split": {"folds": 2}, "search": {"trials": 2}}
    model, _ = fit(mixtures(), target=target, preprocess=[steps], models=models, **settings)
    session = onnxruntime.InferenceSession(spectrail.export(model, tmp_path / "m.onnx")["onnx"])
    (found,) = session.run(None, {"spectra:main": NEW.values})
    expected = [
        list(p.probabilities.values()) if p.probabilities else [p.value] for p in model.predict(NEW)
    ]
    np.testing.assert_allclose(found, expected, atol=1e-4)
    about = json.loads(session.get_modelmeta().custom_metadata_map["spectrail"])
    assert about["sensors"]["main"]["axes"][0]["values"] == NEW.axes[0].values.tolist()


@pytest.mark.slow
def test_a_folder_stands_alone_and_names_the_step_that_prevents_onnx(tmp_path):
    import mlflow

    model, _ = fit(mixtures(), preprocess="airpls", models="pls")
    model.save(tmp_path / "model")
    result, _ = cli("export", tmp_path / "model", "--out", tmp_path / "out")
    assert (result["onnx"], "airPLS" in result["onnx_refused"]) == (None, True)
    assert spectrail.load(tmp_path / "out").digest == model.digest
    assert (
        list(mlflow.pyfunc.load_model(tmp_path / "out").predict(NEW.values)["value"])
        == model.predict(NEW).values
    )
    with pytest.raises(InputError, match="airPLS"):
        spectrail.export(model, tmp_path / "other", onnx=True)
    assert not (tmp_path / "other").exists()
