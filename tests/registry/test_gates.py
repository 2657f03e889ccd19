"""Each gate stops what it is there to stop."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from lab import SOUND
from support import WAVELENGTHS, band, mixtures, shared

import spectrail
from spectrail import InputError, Spectra
from spectrail.simulate import with_baseline_leak
from spectrail.study.model import Model

pytestmark = pytest.mark.usefixtures("unmirrored")


def results(version):
    return {gate["name"]: gate["passed"] for gate in version["gates"]}


@pytest.mark.slow
def test_gates_ignore_what_the_run_logged(lab):
    noise = np.random.default_rng(1).normal(size=40)
    run = spectrail.train(mixtures(40, a=noise), **SOUND)
    record = json.loads((run.folder / "run.json").read_text())
    sound = json.loads((lab.root / "runs" / lab.runs["good"] / "run.json").read_text())
    (run.folder / "run.json").write_text(json.dumps({**record, "targets": sound["targets"]}))
    assert "baseline" in lab.author.submit(run.run_id, "a")["blocking"]


def test_a_split_that_was_edited_afterwards_is_caught(lab):
    path = lab.root / "runs" / lab.runs["good"] / "split.json"
    split = json.loads(path.read_text())
    path.write_text(
        json.dumps({"train": split["test"] + split["train"][20:], "test": split["train"][:20]})
    )
    assert "leakage" in lab.author.submit(lab.runs["good"], "a")["blocking"]


def test_stated_test_spectra_must_be_new(lab):
    fresh = mixtures(120, seed=5).select([f"S{i}" for i in range(80, 120)])
    assert lab.author.submit(lab.runs["good"], "a", test=fresh)["blocking"] == []
    assert results(lab.author.submit(lab.runs["good"], "a", test=mixtures(80)))["leakage"] is False


@pytest.mark.slow
def test_stated_test_spectra_must_not_share_a_group_with_training(lab):
    grouped = mixtures(120, batch=np.arange(120) % 20)
    ids = grouped.samples.ids
    run = spectrail.train(grouped.select(ids[:80]), group="batch", **SOUND)
    assert lab.author.submit(run, "a", test=grouped.select(ids[80:]))["blocking"] == ["leakage"]


def test_a_few_wild_errors_and_a_group_with_no_prediction_do_not_slip_past(lab):
    new = mixtures(60, seed=8)
    values, lots = new.values.copy(), np.arange(60) // 20
    values[:2] += 3 * band(1150)
    values[lots == 2] = 0
    columns = {"a": new.column("a").cells, "lot": lots}
    test = Spectra.from_arrays(
        values, WAVELENGTHS, ids=[f"N{i}" for i in range(60)], columns=columns
    )
    lab.author.set_policy("a", {"most_rmse": 10, "group": "lot"}, "Loose limits.")
    assert {"baseline", "groups"} <= set(
        lab.author.submit(lab.runs["good"], "a", test=test)["blocking"]
    )


@pytest.mark.slow
def test_a_simulation_stays_one_through_a_csv_file(lab, tmp_path):
    spectrail.datasets.export(
        spectrail.simulated({"kind": "nir", "samples": 40, "points": 100}), out=tmp_path / "s.csv"
    )
    run = spectrail.train(tmp_path / "s.csv", **SOUND | {"target": "protein"})
    assert "measured" in lab.author.submit(run, "a")["blocking"]


def test_a_rejected_model_does_not_return_unnoticed(lab):
    lab.author.submit(lab.runs["good"], "a")
    lab.approver.reject("a/1", "Wrong instrument.")
    assert lab.author.submit("a/1", "a")["blocking"] == ["history"]


def test_intervals_that_are_too_narrow(lab):
    folder = lab.root / "runs" / lab.runs["good"] / "model"
    parts = Model.load(folder).parts
    (own,) = parts.predictors
    narrow = replace(own, interval=replace(own.interval, half_width=own.interval.half_width / 5))
    folder.rename(folder.parents[2] / "old")
    Model(replace(parts, predictors=[narrow])).save(folder)
    assert lab.author.submit(lab.runs["good"], "a")["blocking"] == ["coverage"]


@pytest.mark.slow
def test_limits_hold_in_each_group_and_name_real_targets(lab):
    rmse = next(
        g for g in lab.author.submit(lab.runs["good"], "a")["gates"] if g["name"] == "baseline"
    )["value"]
    lab.author.set_policy("b", {"most_rmse": 1.001 * rmse, "group": "lot"}, "Limits.")
    version = lab.author.submit(lab.runs["good"], "b")
    assert (results(version)["limits"], version["blocking"]) == (True, ["groups"])
    lab.author.set_policy("c", {"most_rmse": {"A": 1}}, "A slip.")
    assert lab.author.submit(lab.runs["good"], "c")["blocking"] == ["limits"]


def test_a_lost_dataset_blocks_approval(lab):
    lab.author.submit(lab.runs["good"], "a")
    (lab.root / "datasets").rename(lab.root / "elsewhere")
    with pytest.raises(spectrail.RefusedError, match=r"dataset: The dataset .* is not in"):
        lab.approver.approve("a/1", "Sound.")


@pytest.mark.slow
def test_the_champion_is_met_only_on_samples_new_to_both(lab):
    lab.promote()
    other_split = spectrail.train(mixtures(80), seed=1, set={"split.test_fraction": 0.15}, **SOUND)
    (gate,) = (g for g in lab.author.submit(other_split, "a")["gates"] if g["name"] == "champion")
    assert (gate["passed"], gate["required"]) == (None, True)
    assert gate["detail"].startswith("Inconclusive")


def test_the_ledger_counts_the_models_tried_on_a_test_set(lab):
    versions = [
        lab.author.submit(lab.runs[run], name)
        for run, name in (("good", "a"), ("good", "b"), ("poor", "c"))
    ]
    assert [g["value"] for v in versions for g in v["gates"] if g["name"] == "test-uses"] == [
        1,
        1,
        2,
    ]


@pytest.mark.slow
def test_the_accurate_shortcut_is_refused_and_the_honest_model_promoted(lab):
    alloy = {"Fe": {"low": 60, "high": 90}, "Cu": {"low": 1, "high": 6}}
    part = {"composition": alloy, "count": 80, "temperature": {"low": 9000, "high": 11000}}
    design = {"parts": [part], "range": [300, 420], "points": 1500, "fwhm": 0.15}
    leaking = with_baseline_leak(
        spectrail.simulated({**design, "baseline": 0.02, "noise": 0.003}), "Cu", 0.3
    )
    shortcut, honest = (
        spectrail.train(leaking, **SOUND | {"target": "Cu", "preprocess": steps})
        for steps in ("none", {"offset": {"window": 50}})
    )
    assert lab.author.submit(honest, "cu")["blocking"] == ["measured"]
    lab.author.set_policy("cu", {"gates": {"measured": "advisory"}}, "A simulation study.")
    lab.approver.approve("cu/policy", "Agreed.")
    refused = lab.author.submit(shortcut, "cu")
    assert shortcut.test["r2"] > 0.95
    assert "intervention" in refused["blocking"]
    mislabelled = spectrail.train(leaking, **SOUND | {"target": "Cu", "kind": "nir"})
    assert "intervention" in lab.author.submit(mislabelled, "cu")["blocking"]
    assert "baselines: it should stay on the line" in Path(refused["report"]).read_text()
    assert lab.approver.approve("cu/1", "It reads the lines.")["state"] == "champion"


@pytest.mark.slow
def test_a_transferred_model_is_tested_on_its_own_instrument(lab):
    def elsewhere(spectra):
        return replace(
            spectra, sensors={"main": replace(spectra.sensor, values=spectra.values + 0.05)}
        )

    standards, new = (
        mixtures(20, seed=2),
        mixtures(120, seed=3).select([f"S{i}" for i in range(80, 120)]),
    )
    moved = spectrail.transfer(lab.runs["good"], elsewhere(standards), master=standards)["model"]
    with pytest.raises(InputError, match="--test"):
        lab.author.submit(moved, "b")
    assert lab.author.submit(moved, "b", test=elsewhere(new))["blocking"] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "target"), [("gasoline/gasoline.csv", "octane"), ("corn/m5.csv", "starch")]
)
def test_the_default_policy_passes_a_sound_model_of_a_small_real_set(lab, file, target):
    run = spectrail.train(shared(f"data/nir/{file}"), target=target, trials=20, progress=False)
    assert lab.author.submit(run, target)["blocking"] == []


def test_an_overstated_error_does_not_soften_the_intervention_gate(lab):
    def intervention():
        gates = lab.author.submit(lab.runs["good"], "a")["gates"]
        return next(gate["value"] for gate in gates if gate["name"] == "intervention")

    honest, folder = intervention(), lab.root / "runs" / lab.runs["good"] / "model"
    (own,) = (parts := Model.load(folder).parts).predictors
    population = replace(own.population, deviation=100 * own.population.deviation)
    shutil.rmtree(folder)
    Model(replace(parts, predictors=[replace(own, error=9.0, population=population)])).save(folder)
    assert honest > 0
    assert intervention() == pytest.approx(honest)
