"""The leakage gate finds leaks itself, whatever the study's settings were."""

import numpy as np
import pytest
from artifacts import make_batches, make_dated, make_repacks
from lab import SOUND
from support import mixtures

import spectrail
from spectrail.registry import candidate
from spectrail.study import holdout
from spectrail.study.scores.score import DEFINITIONS

pytestmark = [pytest.mark.usefixtures("unmirrored"), pytest.mark.slow]
BATCH_INDICES = np.repeat(np.arange(12), 8)


def get_gate(version, name="leakage"):
    return next(gate for gate in version["gates"] if gate["name"] == name)


@pytest.mark.parametrize(
    ("spectra", "expected"),
    [
        (make_batches(BATCH_INDICES, tray=BATCH_INDICES), 'share their "tray"'),
        (make_repacks(np.repeat(np.arange(30), 3)), "related to it"),
    ],
    ids=["batches", "repacks"],
)
def test_leak_is_blocked_with_grouping_switched_off(lab, spectra, expected):
    gate = get_gate(lab.author.submit(spectrail.train(spectra, group="none", **SOUND), "a"))
    assert gate["passed"] is False
    assert expected in gate["detail"]
    assert get_gate(lab.author.submit(spectrail.train(spectra, **SOUND), "b"))["passed"]


def test_recorded_split_that_trains_on_the_future_is_blocked(lab, monkeypatch):
    hold_out = holdout.hold_out
    sides = {f"S{index}": 20 <= index < 30 for index in range(40)}
    with monkeypatch.context() as patch:
        patch.setattr(
            "spectrail.study.cohort.hold_out",
            lambda *arguments: hold_out(*arguments[:-1], holdout.RecordedSplit(sides)),
        )
        run = spectrail.train(make_dated(40), set={"split.date": "day"}, **SOUND)
    gate = get_gate(lab.author.submit(run, "a"))
    assert (gate["passed"], gate["value"]) == (False, 10)
    assert "no later than the last training day" in gate["detail"]


def test_separate_test_set_of_repacks_is_blocked(lab):
    run = spectrail.train(make_repacks(np.arange(60)), **SOUND)
    test = make_repacks(np.arange(60), seed=9, ids=[f"N{index}" for index in range(60)])
    gate = get_gate(lab.author.submit(run, "a", test=test))
    assert (gate["passed"], gate["value"]) == (False, 45)


def test_gates_count_contradicted_bounds(lab):
    cells = list(mixtures(60).column("a").cells)
    cells[::5] = ["<-1"] * 12
    run = spectrail.train(mixtures(60, a=cells, lot=np.arange(60) // 5), group="lot", **SOUND)
    version = lab.author.submit(run, "a")
    assert get_gate(version, "baseline")["value"] == pytest.approx(run.test["rmse"])
    assert run.test["rmse"] > 0.4
    assert get_gate(version)["passed"]


def test_score_gates_do_not_pass_a_model_of_random_labels(lab):
    spectra = mixtures(40, a=np.random.default_rng(1).normal(size=40))
    version = lab.author.submit(spectrail.train(spectra, **SOUND), "a")
    gates = [get_gate(version, name) for name in DEFINITIONS]
    assert not any(gate["passed"] for gate in gates)
    assert any("not usable" in gate["detail"] for gate in gates)


@pytest.mark.parametrize(("kind", "expected"), [(None, "sharp peaks"), ("libs", "emission lines")])
def test_guessed_kind_does_not_imply_a_unit(lab, monkeypatch, tmp_path, kind, expected):
    rng = np.random.default_rng(0)
    values = np.kron(rng.uniform(1, 2, (40, 5)), np.eye(120)[60]) + rng.uniform(0, 0.01, (40, 600))
    path = tmp_path / "lines.csv"
    header = ",".join(["a", *(f"{position:.2f}" for position in np.linspace(300, 400, 600))])
    np.savetxt(path, np.c_[values[:, 60], values], delimiter=",", header=header, comments="")
    run = spectrail.train(path, **SOUND, **({"set": {"data.kind": kind}} if kind else {}))
    bases = []
    score_model = candidate.score_model

    def record_basis(*arguments):
        scores = score_model(*arguments)
        bases.append(scores["a"]["attention"].basis)
        return scores

    monkeypatch.setattr(candidate, "score_model", record_basis)
    lab.author.submit(run, "a")
    assert expected in bases[0]
