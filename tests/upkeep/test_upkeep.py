"""Validating, monitoring and transferring a model of Beer's-law mixtures."""

from dataclasses import replace

import numpy as np
import pytest
from support import WAVELENGTHS, band, cli, fit, mixtures

import spectrail
from spectrail import InputError
from spectrail.evaluate.control import broken_rules
from spectrail.spectra import Spectra
from spectrail.spectra.wide_csv import write_wide_csv


@pytest.fixture(scope="module")
def model():
    return fit(mixtures(80), models="pls")[0]


def amounts(spectra):
    return np.array(spectra.column("a").cells, dtype=float)


def with_values(spectra, values):
    return replace(spectra, sensors={"main": replace(spectra.sensor, values=values)})


def relabelled(spectra, values, **columns):
    columns = {"a": values, **columns}
    return Spectra.from_arrays(spectra.values, WAVELENGTHS, ids=spectra.ids, columns=columns)


def on_second_instrument(spectra):
    """Its axis is off by 1 nm, its gain by 10%, and it adds a slope."""
    shifted = np.array([np.interp(WAVELENGTHS + 1, WAVELENGTHS, row) for row in spectra.values])
    return with_values(spectra, 1.1 * shifted + np.linspace(0, 0.1, len(WAVELENGTHS)))


def rmse(model, spectra):
    """Of the spectra that get a value."""
    values = np.array(model.predict(spectra).values, dtype=float)
    return np.sqrt(np.nanmean((values - amounts(spectra)) ** 2))


def test_a_sound_model_nearly_always_holds(model):
    results = [spectrail.validate(model, mixtures(25, seed=seed)) for seed in range(1, 21)]
    assert sum(result["passed"] for result in results) >= 19


def test_a_bias_fails_and_the_chart_says_from_when(model):
    new = mixtures(40, seed=1)
    days = [str(np.datetime64("2026-03-01") + np.timedelta64(day, "D")) for day in range(40)][::-1]
    biased = relabelled(new, amounts(new) + 0.02 * (np.arange(40) < 15), day=days)
    result = spectrail.validate(model, biased, date="day")
    assert not result["passed"]
    assert result["out_of_control"]["beyond the action limit"] == list(new.ids[14::-1])


def test_training_samples_do_not_validate_whatever_they_are_called(model):
    trained = mixtures(80)
    renamed = Spectra.from_arrays(
        trained.values, WAVELENGTHS, ids=list(map(str, range(80))), columns={"a": amounts(trained)}
    )
    result = spectrail.validate(model, renamed)
    assert result["metrics"]["samples"] == 20
    assert "the model learnt from them" in result["warnings"][0]


def test_control_rules():
    errors = np.array([0.1, 3.5, -0.2, -2.1, 0.3, -2.4, *[0.5] * 9])
    assert {rule: at.tolist() for rule, at in broken_rules(errors).items()} == {
        "beyond the action limit": [1],
        "two of three beyond a warning limit": [5],
        "nine in a row on one side": [14],
    }


def test_monitor_finds_when_a_new_band_appears(model):
    new = mixtures(100, seed=2)
    values = new.values + 0.02 * np.outer(np.arange(100) >= 60, band(1200))
    result = spectrail.monitor(model, with_values(new, values))
    assert [period["drift"] for period in result["periods"]] == [False] * 3 + [True] * 2
    assert result["drift"]


def test_monitor_sees_predictions_move_among_sound_spectra(model):
    new = mixtures(150, seed=3)
    rich = new.select([new.ids[row] for row in np.argsort(amounts(new))[-20:]])
    assert "predictions of a have moved by +" in spectrail.monitor(model, rich)["verdict"]


@pytest.mark.slow
@pytest.mark.parametrize("method", ["auto", "ds", "pds"])
def test_transfer_brings_the_error_and_the_domain_back(model, method):
    standards, new = mixtures(20, seed=4), mixtures(200, seed=5)
    result = spectrail.transfer(
        model, on_second_instrument(standards), master=standards, method=method
    )
    moved, foreign = spectrail.load(result["model"]), on_second_instrument(new)
    assert rmse(model, foreign) > 10 * rmse(model, new)
    assert rmse(moved, foreign) < 1.5 * rmse(model, new)
    assert "ok" not in {p.status for p in model.predict(foreign)}
    after = moved.predict(foreign)
    assert np.mean([p.status == "ok" for p in after]) > 0.9
    assert (
        np.mean([p.lower <= a <= p.upper for p, a in zip(after, amounts(new), strict=True)]) > 0.8
    )
    (step,) = moved.parts.lineage
    assert step["parent"] == model.digest != moved.digest
    assert len(spectrail.read(step["master"]).samples) == 20


@pytest.mark.slow
def test_reference_values_alone_correct_slope_and_bias(model):
    standards, new = (on_second_instrument(mixtures(20, seed=seed)) for seed in (4, 5))
    result = spectrail.transfer(model, standards)
    assert result["methods"] == ["slope and bias"]
    assert rmse(spectrail.load(result["model"]), new) < 0.2 * rmse(model, new)
    with pytest.raises(InputError, match="--master"):
        spectrail.transfer(model, standards, method="pds")


@pytest.mark.slow
def test_the_commands(model, tmp_path):
    model.save(tmp_path / "model")
    new = mixtures(20, seed=6)
    write_wide_csv(new, tmp_path / "old.csv")
    write_wide_csv(on_second_instrument(new), tmp_path / "new.csv")
    assert not cli("validate", "model", "new.csv", cwd=tmp_path, status=1)[0]["passed"]
    assert cli("monitor", "model", "new.csv", cwd=tmp_path)[0]["drift"]
    moved, said = cli("transfer", "model", "new.csv", "--master", "old.csv", cwd=tmp_path)
    assert "MLflow failed" not in said
    assert not cli("monitor", moved["model"], "new.csv", cwd=tmp_path)[0]["drift"]


def test_monitor_sees_predictions_huddle_one_deviation_away(model):
    new = mixtures(400, seed=4)
    poor = new.select([new.ids[row] for row in np.argsort(abs(amounts(new) - 0.22))[:20]])
    assert "predictions of a have moved by -" in spectrail.monitor(model, poor)["verdict"]


def test_monitor_raises_no_false_alarm_and_no_period_is_short(model):
    periods = spectrail.monitor(model, mixtures(2002, seed=5))["periods"]
    assert [period["samples"] for period in periods] == [22] + [20] * 99
    assert not any(period["drift"] for period in periods)


@pytest.mark.parametrize(("flat", "holds"), [(2, True), (20, False)])
def test_a_model_that_refuses_most_spectra_does_not_hold(model, flat, holds):
    new = mixtures(25, seed=1)
    result = spectrail.validate(
        model, with_values(new, new.values * (np.arange(25) >= flat)[:, None])
    )
    assert [check["name"] for check in result["checks"] if not check["passed"]] == ["usable"] * (
        not holds
    )
    assert result["passed"] == holds
