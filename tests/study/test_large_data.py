"""The ways of large data, on data that count as large because the limits are lowered."""

import pickle
import sys
import tracemalloc

import numpy as np
import onnxruntime
import pytest
from scipy.special import softmax
from sklearn.base import clone
from support import cohort_of, fit, mixtures

import spectrail
from spectrail import models
from spectrail.models import folds, landmarks
from spectrail.models.folds import Fold, Matrix
from spectrail.preprocess import Autoscale
from spectrail.spectra import Spectra, rows
from spectrail.study import prediction
from spectrail.study.model import Model
from spectrail.study.objective import Objective
from spectrail.study.pipeline import fit_steps
from spectrail.study.problem import pose
from spectrail.study.recipe import Recipe
from spectrail.study.refit import fit_member
from spectrail.study.spec import SplitSpec


@pytest.fixture
def lower(monkeypatch):
    def lower(values=rows.LARGE, at_once=rows._AT_ONCE, paired=None, marks=None):
        monkeypatch.setattr(rows, "LARGE", values)
        monkeypatch.setattr(folds, "_WORTH_COMPILING", min(values, folds._WORTH_COMPILING))
        monkeypatch.setattr(rows, "_AT_ONCE", at_once)
        for name, module in list(sys.modules.items()) if paired else ():
            if name.startswith("spectrail") and hasattr(module, "MOST_PAIRED_ROWS"):
                monkeypatch.setattr(module, "MOST_PAIRED_ROWS", paired)
        if marks:
            monkeypatch.setattr(landmarks, "_MOST", marks)

    return lower


def untidy(samples, replicates=1):
    """Out of order, with a dead spectrum, and in single precision."""
    tidy = mixtures(samples, replicates)
    order = np.random.default_rng(0).permutation(samples * replicates)
    values = tidy.values[order].astype(np.float32)
    values[3] = 0
    ids = np.array(tidy.sensor.ids)[order]
    a = dict(zip(tidy.samples.ids, tidy.samples["a"].cells, strict=True))
    return Spectra.from_arrays(values, tidy.axes[0].values, ids=ids, columns={"a": map(a.get, ids)})


@pytest.mark.slow
@pytest.mark.parametrize("replicates", ["each", "average"])
@pytest.mark.parametrize("family", ["pls", "extra-trees"])
def test_large_data_give_the_model_that_small_data_would(family, replicates, lower):
    spectra, new = untidy(60, 2), mixtures(9, seed=4)
    settings = {
        "data": {"crop": [(1110, 1280)], "replicates": replicates},
        "models": family,
        "preprocess": ["offset", {"savgol": {"window": 5}}],
        "search": {"trials": 1},
        "split": {"folds": 3, "method": "kennard-stone"},
    }
    small, (expected,) = fit(spectra, **settings)
    lower(values=500, at_once=1000)
    large, (found,) = fit(spectra, **settings)
    assert isinstance(found.problem.blocks["main"], rows.Rows)
    assert found.problem.ids == expected.problem.ids
    np.testing.assert_allclose(large.predict(new).values, small.predict(new).values, atol=1e-5)


def test_steps_of_large_data_learn_from_their_folds_training_rows_alone(lower):
    lower(values=2000)
    values, train = mixtures(60).values.copy(), np.arange(0, 60, 2)

    def scaled():
        block = rows.for_models(values)
        return fit_steps([Autoscale()], block, values[:, :1].round(-1), train)[train]

    before = scaled()
    values[1::2] *= 10
    np.testing.assert_array_equal(scaled(), before)
    assert 0.5 < before.std(axis=0).mean() < 2


def test_rows_sent_to_another_process_leave_the_test_spectra_behind(lower):
    lower(values=500)
    cohort = cohort_of(untidy(60))
    block = cohort.rows(~cohort.test)[0]["main"]
    sent = pickle.dumps(block)
    assert cohort.spectra.values[~cohort.test][0].tobytes() in sent
    assert not any(spectrum.tobytes() in sent for spectrum in cohort.spectra.values[cohort.test])
    np.testing.assert_array_equal(pickle.loads(sent)[:], block[:], strict=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "settings", "steps"),
    [
        ("pls", {"components": [2]}, ["snv", "autoscale"]),
        ("dense", {"epochs": 1, "components": 4}, ["snv"]),
        ("cnn", {"epochs": 1, "filters": 1, "batch_size": 128}, []),
    ],
)
def test_a_study_makes_one_copy_of_large_data_at_most(family, settings, steps, lower):
    recipe = Recipe({"main": [{step: {}} for step in steps]}, family, settings)

    def train(spectra):
        cohort = cohort_of(spectra, data={"crop": [(1101, 1300)]}, split={"group": "none"})
        problem = pose(cohort, cohort.labels[0], SplitSpec(folds=2), 0)
        assert Objective(problem).finish(0, recipe).state == "finished"
        pipeline, model = fit_member(recipe, problem)
        return pipeline.then(model.scores, cohort.rows(cohort.test)[0])

    lower(values=1000, at_once=2**16, paired=10)
    train(untidy(40))  # Imports and compiling are not part of the measure.
    lower(values=2**19, at_once=2**16)
    random = np.random.default_rng(0)
    values, axis = random.random((1500, 4000), dtype=np.float32), np.linspace(1100, 1300, 4000)
    ids, labels = random.permutation(len(values)), {"a": values[:, 700]}
    spectra = Spectra.from_arrays(values, axis, ids=ids, columns=labels)
    tracemalloc.start()
    try:
        train(spectra)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 1.4 * values.nbytes


@pytest.mark.parametrize(
    ("model", "tolerance"),
    [
        (models.KernelRidge("matern"), 1e-3),
        (models.KernelRidgeClassifier(class_weight="balanced"), 1e-3),
        (models.GaussianProcessRegressor("matern", robust=True, warp="sqrt"), 1e-2),
        (models.LDAKernel(), 1e-2),
        (models.SVR(), 0.05),
        (models.SVC(class_weight="balanced"), 0.1),
    ],
    ids=lambda value: type(value).__name__,
)
def test_with_every_row_a_landmark_the_approximation_is_the_exact_model(model, tolerance, lower):
    random = np.random.default_rng(0)
    spectra = random.normal(size=(260, 6))
    level = np.exp(spectra[:, 0] / 2) + spectra[:, 1] ** 2 + random.normal(0, 0.3, 260) + 1
    targets = level[:, None]
    if isinstance(model, models.estimator.Classifier):
        targets = np.eye(3)[np.digitize(level, [2.2, 3.5])]
    fold, point = Fold(np.arange(200), np.arange(200, 260), Matrix(spectra)), model.space.path
    exact = clone(model).held_out_scores(fold, targets, [getattr(model, point)])[0]
    lower(paired=100)
    validated = clone(model).held_out_scores(fold, targets, [getattr(model, point)])[0]
    (fitted := clone(model)).learn(spectra[:200], targets[:200])
    assert "Nyström on 200 landmarks" in fitted.describe()
    for scores in (validated, fitted.scores(spectra[200:])):
        assert np.sqrt(np.mean((scores - exact) ** 2)) < tolerance * exact.std()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "target"),
    [("kernel-ridge", "a"), ("svm", "level"), ("gaussian-process", "a"), ("lda-kernel", "level")],
)
def test_an_approximated_model_is_explained_stored_and_exported(family, target, lower, tmp_path):
    lower(values=5000, paired=50, marks=30)
    settings = {"preprocess": "none", "split": {"folds": 2}, "search": {"trials": 1}}
    model, (outcome,) = fit(mixtures(150), target=target, models=family, **settings)
    test, new = outcome.result["test"], mixtures(9, seed=4)
    assert test["rmse"] < 0.02 if target == "a" else test["accuracy"] > 0.9
    assert abs(outcome.result["features"][0]["position"] - 1150) <= 12
    model.save(tmp_path / "model")
    (predictor,) = Model.load(tmp_path / "model").parts.predictors
    assert "Nyström on 30 landmarks" in predictor.describe(predictor.members[0])
    assert len(predictor.members[0].estimator.support_) == 30
    session = onnxruntime.InferenceSession(spectrail.export(model, tmp_path / "m.onnx")["onnx"])
    (exported,) = session.run(None, {session.get_inputs()[0].name: new.values})
    scores = predictor.scores({"main": new.values})
    expected = scores if target == "a" else softmax(scores, axis=1)
    np.testing.assert_allclose(exported.reshape(expected.shape), expected, atol=1e-6)


@pytest.mark.parametrize("kind", [models.LDA, models.NeighboursClassifier])
def test_classifiers_of_large_data_learn_from_typical_rows_as_their_folds_do(kind, lower):
    x = mixtures(400).values
    targets, numbers = np.eye(2)[(x[:, 25] > 0.8).astype(int)], np.arange(400)
    lower(values=20_000, at_once=5000, paired=100)
    model, fold = kind(), Fold(numbers[:300], numbers[300:], Matrix(x))
    model.learn(rows.for_models(x[:300]), targets[:300])
    scores = model.scores(x[300:])
    assert (scores.argmax(axis=1) == targets[300:].argmax(axis=1)).mean() > 0.9
    (held_out,) = kind().held_out_scores(fold, targets, [getattr(model, model.space.path)])
    np.testing.assert_allclose(held_out, scores, atol=1e-6)
    assert ("among 100 typical" in model.describe()) == (kind is not models.LDA)


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_compiled_products_equal_numpys(precision, lower):
    random = np.random.default_rng(0)
    x = (100 + random.normal(size=(203, 3100))).astype(precision)
    matrix, vectors = Matrix(x), random.normal(size=(4, 203))
    lower(values=0)
    weights = matrix.combine(vectors)
    np.testing.assert_allclose(weights, vectors @ matrix.centred, atol=1e-10)
    np.testing.assert_allclose(matrix.project(weights), weights @ matrix.centred.T, atol=1e-8)


def test_predicting_in_pieces_changes_nothing(monkeypatch):
    absorbance = mixtures(60)
    model, _ = fit(absorbance, models="pls", preprocess="none")
    new = untidy(30, 2)
    values = 100 * 10**-new.values
    values[np.isin(new.ids, new.samples.ids[:3])] /= 100  # On their own, they pass for fractions.
    new = Spectra.from_arrays(values, new.axes[0].values, ids=new.ids, signal="reflectance")
    whole = model.predict(new)
    monkeypatch.setattr(prediction, "_PIECE_VALUES", 600)
    pieces = model.predict(new)
    assert pieces.notes == whole.notes == ["Converted percent reflectance to absorbance."]
    assert [(p.id, p.status, p.reason) for p in pieces] == [
        (p.id, p.status, p.reason) for p in whole
    ]
    assert pieces.values == pytest.approx(whole.values)
    assert {p.status for p in whole[:3]} != {"ok"} == {p.status for p in whole[10:]}
