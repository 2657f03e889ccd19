"""The five explanation scores: each passes what is sound, and fails what is not."""

from dataclasses import replace

import numpy as np
import pytest
from support import WAVELENGTHS, cli, fit, mixtures, shared

import spectrail
from spectrail import InputError, IntegrityError, Spectra
from spectrail.explain.explainer import Explainer
from spectrail.explain.methods import EXPLAINERS
from spectrail.models import MODELS, Estimator
from spectrail.simulate import with_baseline_leak
from spectrail.spectra.wide_csv import write_wide_csv
from spectrail.study.explanation import explain_training
from spectrail.study.scores.audit import score_model
from spectrail.study.scores.measure import measure_scores
from spectrail.study.spec import Study

PLAIN = {"models": "pls", "preprocess": "none", "search": {"trials": 1}}
ANALYTE = {"bands": [1126, 1174]}


def failed(outcome):
    return {name for name, own in outcome.result["score_details"].items() if own["passed"] is False}


def outcome_of(spectra, **settings):
    return fit(spectra, **PLAIN | settings)[1][0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "family", ["pls", "gaussian-process", "svm", "extra-trees", "dense", "cnn"]
)
def test_every_family_of_sound_model_passes_all_five(family):
    settings = {"epochs": 40} if "epochs" in MODELS[family]["regression"]().get_params() else {}
    outcome = outcome_of(mixtures(60), data=ANALYTE, models={family: settings}, split={"folds": 2})
    assert [own["passed"] for own in outcome.result["score_details"].values()] == [True] * 5


def test_attention_is_the_share_of_shap_within_the_declared_bands():
    outcome = outcome_of(mixtures(), data=ANALYTE)
    sizes, inside = np.abs(outcome.explanations[0].values["main"]), abs(WAVELENGTHS - 1150) <= 24
    attention = outcome.result["score_details"]["attention"]
    assert attention["value"] == pytest.approx((sizes[:, inside].sum(1) / sizes.sum(1)).mean())
    assert attention["chance"] == 0.25
    elsewhere = outcome_of(mixtures(), data={"bands": [1226, 1274]})
    assert failed(elsewhere) == {"attention"}
    assert any("lies off the signal" in warning for warning in elsewhere.result["warnings"])
    assert outcome_of(mixtures()).result["scores"]["attention"] is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"data": {"bands": [900, 950]}}, "900–950 nm lies outside the axis"),
        ({"data": {"bands": [1150.5, 1151]}}, "no channel in use"),
        ({"data": {"bands": [1000, 2000]}}, "covers every channel"),
        ({"data": {"bands": {"nir": [1126, 1174]}}}, 'names a sensor "nir"'),
        ({"search": {"least_attention": 0.5}}, "declare it in data.bands"),
    ],
)
def test_bad_bands_are_refused_before_the_search(settings, message):
    with pytest.raises(InputError, match=message):
        outcome_of(mixtures(), **settings)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_a_class_that_leaks_into_the_scatter(seed):
    spectra = spectrail.simulated(
        {"kind": "eem", "samples": 200, "scatter_leak": 1, "step": 10, "seed": seed}
    )
    task = {"target": "components", "task": "classification", "models": "svm"}
    shortcut = outcome_of(spectra, **task)
    assert shortcut.result["test"]["accuracy"] > 0.9
    assert failed(shortcut) >= {"attention", "intervention"}
    assert not failed(outcome_of(spectra, **task, preprocess=["descatter", "compress"]))


def test_a_target_that_leaks_into_the_baseline():
    alloy = {"Fe": {"low": 60, "high": 90}, "Cu": {"low": 1, "high": 6}}
    part = {"composition": alloy, "count": 80, "temperature": {"low": 9000, "high": 11000}}
    design = {"parts": [part], "range": [300, 420], "points": 1500, "fwhm": 0.15}
    spectra = spectrail.simulated({**design, "baseline": 0.02, "noise": 0.003})
    leaking = with_baseline_leak(spectra, "Cu", 0.3)
    shortcut = outcome_of(leaking, target="Cu")
    assert shortcut.result["test"]["r2"] > 0.95
    assert "intervention" in failed(shortcut)
    assert not failed(outcome_of(leaking, target="Cu", preprocess={"offset": {"window": 50}}))
    assert not failed(outcome_of(spectra, target="Cu"))


def with_offsets(leak):
    spectra, random = mixtures(60, noise=0.1), np.random.default_rng(1)
    a = np.array(spectra.column("a").cells, dtype=float)
    offsets = a if leak else random.permutation(a)
    return Spectra.from_arrays(spectra.values + offsets[:, None], WAVELENGTHS, columns={"a": a})


def test_an_offset_may_be_subtracted_but_not_read():
    assert failed(outcome_of(with_offsets(leak=True))) >= {"intervention"}
    assert not failed(outcome_of(with_offsets(leak=False)))


def test_the_search_gives_up_accuracy_for_the_attention_that_it_is_asked_for():
    spectra = with_offsets(leak=True)
    study = {"data": ANALYTE, "preprocess": [["none"], [{"offset": {"quantile": 0.4}}]]}
    free, bound, hopeless = (
        outcome_of(spectra, **study, search={"trials": 2, "ensemble": False, **more})
        for more in ({}, {"least_attention": 0.55}, {"least_attention": 1})
    )
    assert free.result["scores"]["attention"] < 0.55 <= bound.result["scores"]["attention"]
    assert free.result["cv"]["rmse"] < bound.result["cv"]["rmse"]
    assert [trial.shortfall > 0 for trial in bound.trials] == [True, False]
    assert hopeless.result["scores"]["attention"] >= bound.result["scores"]["attention"]
    assert "attention" in failed(hopeless)


@pytest.mark.parametrize(
    ("attribute", "fails"),
    [
        (lambda model, asked: asked.spectra.std(axis=0) + 0 * asked.spectra, "sanity"),
        (lambda model, asked: model.coef_[:, ::-1] + 0 * asked.spectra, "faithfulness"),
        (lambda model, asked: np.sin(1e9 * model.coef_) + 0 * asked.spectra, "stability"),
    ],
)
def test_a_blind_a_mirrored_and_a_chaotic_method_each_fail(attribute, fails, monkeypatch):
    outcome = outcome_of(mixtures(60))
    monkeypatch.setitem(EXPLAINERS, "bad", Explainer("Bad", attribute, Estimator))
    (predictor,) = outcome.parts.predictors
    explained = explain_training(outcome.parts, predictor, outcome.problem, "bad").explained
    assert measure_scores(explained, outcome.problem)[fails].passed is False


def test_an_audit_takes_the_masks_from_the_study_and_refuses_other_data():
    model, (outcome,) = fit(mixtures(), **PLAIN, data=ANALYTE)
    sides = dict.fromkeys(outcome.problem.ids, False) | dict.fromkeys(outcome.held_out.ids, True)
    study = Study(**PLAIN, target="a", data={"bands": [1226, 1274]})
    assert score_model(model, mixtures(), study, sides)["a"]["attention"].passed is False
    with pytest.raises(IntegrityError, match="not trained on this dataset and split"):
        score_model(model, mixtures(seed=1), study, sides)


def test_a_model_that_breaks_on_altered_spectra_is_not_measured():
    explained = outcome_of(mixtures()).explanations[0].explained
    broken = replace(explained, predictor=replace(explained.predictor, bias=np.nan))
    assert {measure_scores(broken)[name].value for name in ("intervention", "faithfulness")} == {
        None
    }


@pytest.mark.slow
def test_train_mlflow_explain_compare_and_an_audit_agree(tmp_path):
    import mlflow

    write_wide_csv(mixtures(replicates=2), data := tmp_path / "mixtures.csv")
    bands = {"data.bands": ANALYTE["bands"]}
    run = spectrail.train(data, target="a", trials=6, set=bands, progress=False)
    assert None not in run.scores.values()
    assert spectrail.rescore(run)["a"]["scores"] == pytest.approx(run.scores)
    logged = mlflow.MlflowClient(run.tracking_uri).get_run(run.run_id).data.metrics
    assert {name: logged[f"score_{name}"] for name in run.scores} == run.scores
    assert logged["score_attention_chance"] == 0.25

    scores = cli("explain", run.run_id, data)[0]["scores"]
    assert scores["attention"] == pytest.approx(run.scores["attention"], abs=0.05)
    assert scores["stability"] == run.scores["stability"]
    alone = spectrail.load(run).explain(mixtures(1)).as_dict()["scores"]
    assert (alone["attention"] > 0.5, alone["stability"]) == (True, None)
    page = spectrail.compare(run, run, out=tmp_path / "both.html")["report"]
    assert f"{run.scores['attention']:.2f} (0.25)" in (tmp_path / page).read_text()
    assert "Right for the right reasons?" in (run.folder / "report.html").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "target", "options", "study"),
    [
        ("nir/gasoline/gasoline.csv", "octane", {}, {"data": {"bands": [1130, 1250]}}),
        ("nir/corn/m5.csv", "moisture", {}, {}),
        ("eem/apple-juice/eem.npz", "origin", {}, {"split": {"group": "group"}}),
        (
            "libs/chemicam/alloys_in_air.npz",
            "Zn",
            {"id": "group"},
            {"data": {"replicates": "average"}},
        ),
    ],
)
def test_sound_models_of_real_sets_pass(file, target, options, study):
    spectra = spectrail.read(shared(f"data/{file}"), **options)
    assert not failed(fit(spectra, target=target, **study, search={"trials": 12})[1][0])


@pytest.mark.slow
def test_classes_of_real_shots_pass_though_their_lines_have_wings():
    data = np.load(shared("data/libs/chemicam/alloys_in_air.npz"))
    shots = Spectra.from_arrays(data["X"][::3], data["axis"], columns={"a": data["group"][::3]})
    assert not failed(outcome_of(shots, models="lda-kernel", preprocess="auto"))
