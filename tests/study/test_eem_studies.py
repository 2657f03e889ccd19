"""Training on EEMs as they come: with scatter, gaps and other grids."""

import numpy as np
import pytest
from fluorophores import as_spectra, mixed
from support import fit, shared

import spectrail
from spectrail.evidence.case import Case
from spectrail.evidence.probes import PROBES
from spectrail.study.model import Model

RAW, AMOUNTS = mixed(40, scatter=100)


def errors(model, spectra, amounts):
    return np.abs(np.array(model.predict(spectra).values, dtype=float) - amounts[:, 0])


@pytest.fixture(scope="module")
def trained():
    gapped = RAW.copy()
    gapped[gapped > 120] = np.nan
    gapped[3, 6:9, 12:15] = gapped[8, 20] = np.nan
    return fit(as_spectra(gapped, AMOUNTS), models="pls,kernel-ridge", search={"trials": 16})


def test_the_default_search_keeps_gapped_samples_and_looks_at_the_fluorophore(trained):
    _, (outcome,) = trained
    result = outcome.result
    assert result["cv"]["samples"] + result["test"]["samples"] == 40
    assert not any(trial["error"] for trial in result["trials"])
    assert any("PARAFAC" in trial["preprocessing"] for trial in result["trials"])
    assert result["test"]["rmse"] < 0.01
    assert result["features"][0]["assignment"] == "peak T (tryptophan-like)"


def test_predicts_through_gaps_and_on_another_grid(trained):
    ex, em = np.arange(237.0, 405, 6), np.arange(277.0, 565, 4)
    matrices, amounts = mixed(6, seed=1, scatter=100, ex=ex, em=em)
    matrices[0, 6, 17] = matrices[1, 12] = np.nan
    assert errors(trained[0], as_spectra(matrices, ex=ex, em=em), amounts).max() < 0.03
    matrices[2, ::2] = np.nan
    predictions = trained[0].predict(as_spectra(matrices, ex=ex, em=em))
    assert (predictions[2].status, predictions[2].reason) == ("invalid", "missing values")
    assert "Interpolated the missing or off-scale cells of 1, 2." in predictions.notes


@pytest.mark.parametrize(
    "chain",
    [
        [{"descatter": {"fill": "missing"}}],
        [{"descatter": {"fill": "missing"}}, {"parafac": {"components": 3, "scatter": False}}],
        ["descatter", {"smooth": {"derivative": "emission"}}],
    ],
)
def test_chains_survive_saving(chain, tmp_path):
    model, _ = fit(as_spectra(RAW, AMOUNTS), preprocess=chain, models="pls", split={"folds": 3})
    model.save(tmp_path / "model")
    matrices, amounts = mixed(6, seed=1, scatter=300)
    assert errors(Model.load(tmp_path / "model"), as_spectra(matrices), amounts).max() < 0.02


def test_classes_from_scores_and_their_evidence():
    spectra, chain = as_spectra(RAW, AMOUNTS), [{"parafac": {"components": 3}}, "autoscale"]
    _, (outcome,) = fit(spectra, target="level", preprocess=chain, models="svm", split={"folds": 3})
    assert outcome.result["cv"]["accuracy"] > 0.85
    for probe in ("fluorophores", "parafac"):
        heading, *rows = PROBES[probe].make(Case(None, spectra, outcome)).table
        assert sorted(row[1:3] for row in rows) == [[275, 345], [305, 405], [345, 450]]
        high, low = next(row[4:] for row in rows if row[1] == 275)
        assert heading[4] == "Mean score, high"
        assert high > 2 * low


@pytest.mark.slow
def test_smoke_sources_beat_unfolded_pls():
    spectra = spectrail.read(shared("data/eem/smoke-sources/eem.npz"))
    targets = ["cigarette_ug_mL", "diesel_ug_mL", "wood_smoke_ug_mL"]
    _, outcomes = fit(spectra, target=targets, split={"group": "sample_set"}, search={})
    for outcome in outcomes:
        assert outcome.result["cv"]["rmse"] < outcome.result["cv"]["baselines"]["pls"]["rmse"]
