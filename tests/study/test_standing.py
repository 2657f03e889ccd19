"""Figures of merit, class sets, ensembles, and the samples that a run points to."""

import numpy as np
import pytest
from scipy import stats
from support import WAVELENGTHS, band, fit, mixtures

import spectrail
from spectrail.evaluate.metrics import detection_limit, regression_metrics
from spectrail.spectra import Spectra
from spectrail.study.ensembles import best_alone, consensus, greedy


def test_figures_of_merit_match_their_definitions():
    random = np.random.default_rng(0)
    truth = random.uniform(0, 10, 2000)
    predicted = 0.9 * truth + 0.2 + random.normal(0, 0.3, 2000)
    found = regression_metrics(truth, predicted, np.arange(2000))
    assert found["slope"] == pytest.approx(stats.linregress(truth, predicted).slope)
    assert found["rmse"] ** 2 == pytest.approx(found["bias"] ** 2 + found["sep"] ** 2, rel=1e-3)
    assert found["rpiq"] == pytest.approx(stats.iqr(truth) / found["rmse"])
    # With many samples, the limit is IUPAC's 3.3 deviations over the sensitivity.
    assert detection_limit(truth, predicted) == pytest.approx(3.3 * 0.3 / 0.9, rel=0.05)


def test_class_sets_hold_the_true_class_as_often_as_they_say():
    settings = {"target": "level", "models": "pls", "interval_level": 0.95}
    model, _ = fit(mixtures(400, noise=0.4), **settings)
    new = mixtures(2000, seed=1, noise=0.4)
    pairs = list(zip(model.predict(new), new.column("level").cells, strict=True))
    pairs = [(prediction, truth) for prediction, truth in pairs if prediction.value]
    assert np.mean([prediction.value == truth for prediction, truth in pairs]) < 0.9
    assert 0.92 < np.mean([truth in prediction.class_set for prediction, truth in pairs]) < 0.98


@pytest.mark.parametrize("rule", [consensus, greedy])
def test_an_average_takes_the_equals_and_leaves_out_the_poor(rule):
    random = np.random.default_rng(0)
    truth = random.normal(size=(100, 1))
    scores = truth + random.normal(size=(5, 100, 1)) * np.array([1, 1, 1, 6, 6])[:, None, None]
    weights = rule(scores, truth)
    assert (set(weights), sum(weights.values())) == ({0, 1, 2}, pytest.approx(1))
    assert len(best_alone(scores, truth)) == 1


@pytest.mark.slow
def test_a_mistyped_reference_and_an_odd_spectrum_are_named_and_kept():
    plain = mixtures(60)
    values, amounts = plain.values.copy(), np.array(plain.column("a").cells, dtype=float)
    amounts[7] += 0.5
    values[11] += 0.05 * band(1200)
    spectra = Spectra.from_arrays(values, WAVELENGTHS, ids=plain.ids, columns={"a": amounts})
    settings = {"models": "pls", "trials": 3, "set": {"split.method": "none"}, "progress": False}
    run = spectrail.train(spectra, target="a", **settings)
    assert "Training samples with a suspect spectrum, all kept: S11." in run.warnings
    assert "Training samples with a suspect value of a, all kept: S7." in run.warnings
    assert run.samples["train"] == 60


@pytest.mark.slow
@pytest.mark.parametrize(("ranges", "warned"), [([[320, 330]], False), ([[390, 400]], True)])
def test_a_model_that_knows_copper_only_by_its_company_is_called_out(ranges, warned):
    """Two kinds of sample differ in copper (324.8 nm) and in calcium (393.4 nm) alike."""
    kinds = [{"Al": 90, "Cu": 1, "Ca": 0.1}, {"Al": 90, "Cu": 4, "Ca": 0.4}]
    parts = [{"name": f"k{i}", "composition": c, "count": 12} for i, c in enumerate(kinds)]
    design = {"range": [300, 420], "points": 2000, "noise": 0.0005, "parts": parts}
    run = spectrail.train(
        spectrail.simulated(design),
        target="Cu",
        task="regression",
        kind="libs",
        crop=ranges,
        models="pls",
        preprocess="none",
        group="none",
        progress=False,
    )
    assert any("hardly uses lines of Cu" in warning for warning in run.warnings) == warned


def test_a_sample_that_loses_most_of_its_spectra_is_outside():
    model, _ = fit(mixtures(), models="pls")
    values = mixtures().values[[0] * 16] * np.isin(np.arange(16), [0, 1, 2, 8])[:, None]
    found = model.predict(Spectra.from_arrays(values, WAVELENGTHS, ids=["three"] * 8 + ["one"] * 8))
    assert [(p.status, p.reason[:9]) for p in found] == [
        ("ok", "5 spectra"),
        ("outside", "7 spectra"),
    ]
