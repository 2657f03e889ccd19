from dataclasses import replace

import numpy as np
import pytest
from support import WAVELENGTHS, band, cohort_of, fit, list_model_cases, mixtures

from spectrail import InputError, IntegrityError, read
from spectrail.spectra import Column, Spectra, Table
from spectrail.study.model import Model

SIDES = ["train", "train", "train", "test"] * 10
TECATOR = read("example:tecator")


def test_nothing_learns_from_the_test_set():
    spectra = mixtures(40, split=SIDES)
    tested = np.array(SIDES) == "test"
    values = np.where(tested[:, None], 5 * spectra.values[::-1] + 1, spectra.values)
    labels = np.where(tested, 99, np.array(spectra.column("a").cells, dtype=float))
    other = Spectra.from_arrays(
        values, WAVELENGTHS, ids=spectra.ids, columns={"a": labels, "split": SIDES}
    )
    settings = {"search": {"trials": 12}, "preprocess": [["msc", "autoscale"], []]}
    (one, (first,)), (two, (second,)) = fit(spectra, **settings), fit(other, **settings)
    assert one.digest == two.digest
    assert first.result["cv"] == second.result["cv"]
    assert second.result["test"]["rmse"] > 50
    assert "far worse than cross-validation" in " ".join(second.result["warnings"])


def test_fitted_steps_are_fitted_inside_the_fold():
    from sklearn.cross_decomposition import PLSRegression
    from sklearn.model_selection import PredefinedSplit, cross_val_predict

    _, (outcome,) = fit(mixtures(), preprocess="autoscale", models={"pls": {"components": 3}})
    problem = outcome.problem
    peer = cross_val_predict(
        PLSRegression(3), problem.blocks["main"], problem.truth, cv=PredefinedSplit(problem.folds)
    )
    np.testing.assert_allclose(outcome.trials[0].candidates[0].scores, peer, atol=1e-9)


@pytest.mark.slow
def test_on_random_labels_the_reported_error_allows_for_selection():
    best, reported = [], []
    for seed in range(6):
        spectra = mixtures(32, y=np.random.default_rng(100 + seed).normal(size=32), noise=0.05)
        _, (outcome,) = fit(spectra, target="y", models="pls,kernel-ridge", search={"trials": 24})
        guess = outcome.result["cv"]["baselines"]["mean"]["rmse"]
        best.append(min(trial.loss for trial in outcome.trials) ** 0.5 / guess)
        reported.append(outcome.result["cv"]["rmse"] / guess)
        assert "no better than the mean" in outcome.result["verdict"]
    assert np.mean(best) < 0.97 < 1 < np.mean(reported)


@pytest.mark.slow
def test_the_seed_decides_the_model():
    digests = [fit(mixtures(), seed=seed, search={"trials": 34})[0].digest for seed in (3, 3, 4)]
    assert digests[0] == digests[1] != digests[2]


@pytest.mark.parametrize(("family", "task"), list_model_cases())
def test_every_family_trains_saves_and_explains(family, task, tmp_path):
    target = "a" if task == "regression" else "level"
    fixed = {"epochs": 60} if family in ("dense", "cnn") else {}
    fixed = {"epochs": 15} if family.startswith("alexnet") else fixed
    model, (outcome,) = fit(
        mixtures(60, 2),
        target=target,
        models={family: fixed},
        preprocess=[{"savgol": {"window": 5}}, "offset"],
        split={"folds": 3},
        search={"trials": 1},
    )
    test = outcome.result["test"]
    assert test["rmse"] < 0.1 if target == "a" else test["accuracy"] > 0.8
    assert abs(outcome.result["features"][0]["position"] - 1150) <= 12
    model.save(tmp_path / "model")
    assert {path.suffix for path in (tmp_path / "model").iterdir()} == {".json", ".npy"}
    loaded, new = Model.load(tmp_path / "model"), mixtures(5, seed=9)
    assert loaded.digest == model.digest
    assert loaded.predict(new).values == pytest.approx(model.predict(new).values)


def test_an_altered_model_is_refused(tmp_path):
    fit(mixtures(), models="pls")[0].save(tmp_path / "model")
    array = max((tmp_path / "model").glob("*.npy"), key=lambda path: path.stat().st_size)
    array.write_bytes(array.read_bytes()[:-1] + b"\x01")
    with pytest.raises(IntegrityError, match="changed or damaged"):
        Model.load(tmp_path / "model")


def test_an_ensembles_shap_values_add_up_to_its_predictions():
    model, _ = fit(TECATOR, target="fat", models="pls,kernel-ridge", search={"trials": 16})
    assert len(model.parts.predictors[0].members) > 1
    new = TECATOR.select(TECATOR.ids[:6])
    bases = model.predict(new).values - model.explain(new).values["main"].sum(axis=1)
    assert np.ptp(bases) < 0.02


def test_excluded_ranges_are_neither_used_nor_needed():
    model, _ = fit(mixtures(), data={"crop": [1120, 1280], "exclude": [[1190, 1210]]})
    new = mixtures(3, seed=2)
    spoilt = np.where((WAVELENGTHS < 1120) | (WAVELENGTHS == 1200), np.nan, new.values)
    again = model.predict(Spectra.from_arrays(spoilt, WAVELENGTHS, ids=new.ids))
    assert again == model.predict(new)
    with pytest.raises(InputError, match="outside the axis"):
        cohort_of(new, data={"crop": [400, 700]})


def test_several_targets_each_use_the_samples_they_have():
    spectra = mixtures()
    partial = ["" if row % 5 == 0 else c for row, c in enumerate(spectra.column("level").cells)]
    columns = {"a": replace(spectra.column("a"), unit="g/l"), "level": Column.of(partial)}
    model, outcomes = fit(
        replace(spectra, samples=Table(spectra.ids, columns)), target=["a", "level"]
    )
    counts = [o.result["cv"]["samples"] + o.result["test"]["samples"] for o in outcomes]
    assert counts == [40, 32]
    value, label = model.predict(mixtures(1, seed=3))
    assert (value.unit, value.lower < value.value < value.upper) == ("g/l", True)
    assert sum(label.probabilities.values()) == pytest.approx(1)


def test_sensors_are_fused_by_id_whatever_their_order():
    random = np.random.default_rng(0)
    (p, q), ids = random.random((2, 40)), [f"S{i}" for i in range(40)]

    def sensor(amounts, order, scale):
        values = scale * (np.outer(amounts, band(1200)) + random.normal(0, 1e-3, (40, 100)))
        return Spectra.from_arrays(values, WAVELENGTHS, ids=ids).sensor.take(order)

    both = Spectra.from_sensors(
        {"p": sensor(p, range(40), 1), "q": sensor(q, range(39, -1, -1), 1e4)}
    )
    both = replace(both, samples=Table(both.samples.ids, {"a": Column.of(p + q)}))
    model, (outcome,) = fit(both, models="pls", preprocess="none")
    assert outcome.result["test"]["rmse"] < 0.01
    assert {feature["sensor"] for feature in outcome.result["features"][:2]} == {"p", "q"}
    lacking = Spectra.from_sensors(
        {"p": both.sensors["p"].take([0, 1]), "q": both.sensors["q"].take([39])}
    )
    assert [(x.status, x.reason) for x in model.predict(lacking)][1] == (
        "invalid",
        "q: not measured",
    )


def test_matrices_are_explained_at_excitation_and_emission():
    random, ex, em = np.random.default_rng(0), np.arange(250.0, 350, 5), np.arange(300.0, 450, 5)
    peak = np.exp(-(((ex[:, None] - 280) / 12) ** 2) - ((em - 380) / 15) ** 2)
    amounts = random.random(30)
    values = amounts[:, None, None] * peak + random.normal(0, 0.01, (30, *peak.shape))
    values[:, ex[:, None] > em] = np.nan
    spectra = Spectra.from_arrays(values, ex, em, columns={"a": amounts})
    model, (outcome,) = fit(spectra, models="pls", preprocess="none")
    assert outcome.result["features"][0]["position"] == [280, 380]
    np.testing.assert_allclose(model.predict(spectra).values, amounts, atol=0.02)


def test_a_wild_replicate_flags_its_sample_and_an_empty_one_is_left_out():
    model, _ = fit(mixtures(40, 3), models="pls", preprocess="none")
    new = mixtures(2, 3, seed=1)
    values = new.values.copy()
    values[0] += 0.2 * band(1200)
    values[3] = 0
    wild, gappy = model.predict(Spectra.from_arrays(values, WAVELENGTHS, ids=new.ids))
    assert (wild.status, gappy.status) == ("outside", "ok")
    assert gappy.reason == "1 spectrum left out: flat"
    assert gappy.value == pytest.approx(float(new.column("a").cells[1]), abs=0.01)
