"""The verdict leads with usability, and censored references count against a model."""

import math

import numpy as np
import pytest
from support import fit, mixtures

import spectrail
from spectrail.cli.outcome import outcome_lines
from spectrail.spectra.labels import Target, read_bounds
from spectrail.study.verdict import verdict

PLS = {"models": "pls", "preprocess": "none"}


@pytest.fixture(scope="module")
def model():
    return fit(mixtures(60), **PLS)[0]


def censor(count, seed, get_cell):
    """Return mixtures whose reference cells are `get_cell(index, true_value)`."""
    values = np.array(mixtures(count, seed=seed).column("a").cells, dtype=float)
    return mixtures(count, seed=seed, a=[str(get_cell(*item)) for item in enumerate(values)])


def make_result(rmse, pls_rmse):
    def make_metrics(value):
        return {"rmse": value, "interval": [0.66 * value, 2 * value], "samples": 7}

    baselines = {"pls": make_metrics(pls_rmse), "mean": make_metrics(1.0)}
    clearly_beats = {"pls": True, "mean": True}
    cv = make_metrics(rmse) | {"baselines": baselines, "clearly_beats": clearly_beats}
    return {"target": "a", "unit": "", "task": "regression", "test": None, "cv": cv}


@pytest.mark.parametrize(
    ("rmse", "expected"),
    [
        (0.9, "The model of a is not usable: it removes only 18%"),
        (0.83, "The model of a is not usable: too few samples"),
        (0.6, "The model of a is not usable: too few samples"),
        (0.1, "The model is usable"),
    ],
)
def test_verdict_omits_pls_that_is_worse_than_the_mean(rmse, expected):
    text = verdict(make_result(rmse, pls_rmse=1.4))
    assert text.startswith(expected)
    assert "PLS" not in text


def test_modest_model_on_many_samples_is_weak_and_keeps_its_scores():
    values = np.array(mixtures(400).column("a").cells, dtype=float)
    spectra = mixtures(400, a=values + np.random.default_rng(1).normal(0, 0.35, 400))
    result = fit(spectra, **PLS)[1][0].result
    assert 0.3 < result["test"]["r2"] < 0.5
    assert result["usable"]
    assert result["verdict"].startswith("The model of a is usable, but weak")
    assert result["scores"]["faithfulness"] is not None


def test_model_of_random_labels_has_no_explanation_scores():
    spectra = mixtures(40, a=np.random.default_rng(1).normal(size=40))
    model, (outcome,) = fit(spectra, **PLS)
    assert outcome.result["usable"] is False
    assert set(outcome.result["scores"].values()) == {None}
    assert {score.value for score in model.explain(spectra).scores.values()} == {None}


@pytest.mark.slow
def test_unusable_run_shows_no_scores_in_any_view():
    spectra = mixtures(40, a=np.random.default_rng(1).normal(size=40))
    run = spectrail.train(spectra, target="a", progress=False, **PLS)
    terminal = "\n".join(outcome_lines(run.as_dict(), ""))
    for view in (terminal, run._repr_html_(), (run.folder / "report.html").read_text()):
        assert "is not usable" in view
        assert "faithfulness" not in view
        assert "Looks at" not in view


@pytest.mark.parametrize(
    ("cell", "lower", "upper"),
    [
        ("<0.5", -math.inf, 0.5),
        ("≤ 0,5 %", -math.inf, 0.5),
        ("<0.5 mg/100 g", -math.inf, 0.5),
        ("<1,000", -math.inf, 1000),
        ("<LOD (0.05)", -math.inf, 0.05),
        (">=1e2", 100, math.inf),
        ("n.d.", -math.inf, 2),
        (">range", 9, math.inf),
    ],
)
def test_read_bounds(cell, lower, upper):
    spectra = mixtures(2, a=[cell, "2"])
    (bound,) = read_bounds(spectra, Target("a", "", "regression"), (3, 9)).values()
    assert (bound.lower, bound.upper) == (lower, upper)


@pytest.mark.parametrize("cell", ["<-1", ">2", "<LOD"])
def test_validate_fails_on_contradicted_bounds(model, cell):
    result = spectrail.validate(model, censor(30, 4, lambda i, value: cell if i % 2 else value))
    assert not result["passed"]
    assert "bounds" in result["verdict"]
    assert result["metrics"]["rmse"] > 0.2


def test_satisfied_bounds_pass_without_lowering_the_error(model):
    result, without = (
        spectrail.validate(model, censor(40, 4, lambda _, v, cell=cell: cell if v < 0.5 else v))
        for cell in ("<0.5", "")
    )
    assert result["passed"]
    assert result["censored"]["samples"] > 10
    assert result["metrics"] == without["metrics"]


@pytest.mark.parametrize(("cell", "passed"), [("<2", True), (">2", False)])
def test_validate_accepts_only_censored_references(model, cell, passed):
    assert spectrail.validate(model, censor(8, 4, lambda *_: cell))["passed"] is passed


def test_transfer_is_refused_on_contradicted_bounds(model):
    with pytest.raises(spectrail.InputError, match="10 of 10 censored references"):
        spectrail.transfer(model, censor(20, 4, lambda i, value: ">2" if i % 2 else value))


@pytest.mark.slow
def test_transfer_error_includes_a_contradicted_bound(model):
    result = spectrail.transfer(model, censor(20, 4, lambda i, value: value if i else ">2"))
    assert result["rmse"]["a"] > 1 / math.sqrt(20)


def test_training_errors_include_contradicted_bounds():
    spectra = censor(60, 0, lambda index, value: "<-1" if index % 5 == 0 else value)
    result = fit(spectra, **PLS)[1][0].result
    assert min(result["test"]["rmse"], result["cv"]["rmse"]) > 0.4
    assert result["test"]["samples"] == len(result["test_samples"]) == 15
    assert "not usable: it contradicts 12 of 12 censored references" in result["verdict"]


def test_training_with_satisfied_bounds_is_usable():
    result = fit(censor(60, 0, lambda _, v: "<0.2" if v < 0.2 else v), **PLS)[1][0].result
    assert result["usable"]
    assert result["test"]["rmse"] < 0.005
