"""The EEM attention study at a far smaller size, and its evidence for other kinds of model."""

import json

import numpy as np
import pytest
from support import ROOT, fit, mixtures

import spectrail
from spectrail.api.studies import build_study
from spectrail.evidence.case import Case
from spectrail.evidence.probes import examine
from spectrail.evidence.trust.tables import attention_tables
from spectrail.models import MODELS
from spectrail.report.pictures import draw_picture
from spectrail.spectra.plane import Plane

pytestmark = pytest.mark.slow

STUDY = ROOT / "pipelines" / "eem-attention.yaml"
SMALL = {
    "data.simulate.samples": 300,
    "seeds": 2,
    "models.alexnet-focused.epochs": 20,
    "evidence.attention-graph": {"patches": 16, "spectra": 1},
    "evidence.attention.methods": ["gradcam", "hirescam"],
    **{f"rivals.{name}.evidence": ["attention"] for name in ("raw", "cut", "cbam")},
    "rivals.raw.models.alexnet.epochs": 2,
    "rivals.cut.models.alexnet.epochs": 20,
    "rivals.cbam.models.alexnet-cbam.epochs": 1,
    **{f"rivals.{name}.seeds": 1 for name in ("raw", "cut", "cbam")},
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("eem")
    return spectrail.train(STUDY, set=SMALL, workspace=workspace, progress=False)


def test_the_focused_net_looks_at_the_fluorescence_and_the_controls_do_not(run):
    ours, cut = run.evidence["attention"], run.rivals[1]["evidence"]["attention"]
    assert ours["correct_attention"] > 0.7 > cut["correct_attention"]
    assert ours["hirescam"] > 0.5 > ours["hirescam_untrained"]
    assert max(ours["uniform"], ours["gradcam_untrained"]) < 0.2
    assert ours["accuracy"] == pytest.approx(np.mean(run.seeds))
    assert ours["accuracy"] > 0.7
    assert ours["correct_accuracy"] + ours["misleading_accuracy"] == pytest.approx(ours["accuracy"])
    assert all(own["passed"] for own in run.score_details.values())
    assert run.score_details["stability"]["basis"] == "1 other seed"


def test_both_tables_and_the_pictures_are_in_the_report(run):
    losses, cases = attention_tables([*run.summaries(), *run.rivals])
    assert [row[0] for row in losses[1:]] == ["Focused net", "Raw", "Cut", "Cut + CBAM"]
    assert [row[1] for row in cases[1:]] == ["3", "4", "5", "all"] * 4
    assert cases[4][-1] in (run.folder / "report.html").read_text()
    assert {"gradcam.png", "attention-graph.png"} <= {p.name for p in run.folder.rglob("*.png")}
    json.dumps(run.as_dict(), allow_nan=False)


def test_the_full_size_has_the_published_net():
    (settings,) = build_study(STUDY, {}, {}, "full", "cbam").models.values()
    spectra = spectrail.simulated({"kind": "eem", "samples": 6})
    plane = Plane.whole(*(axis.values for axis in spectra.axes))
    net = MODELS["alexnet-cbam"]["classification"](plane=plane, **settings)
    net.set_params(width=0.05, epochs=1).fit(spectra.sensor.flat, [0, 1] * 3)
    assert (settings["width"], settings["size"], settings["learning_rate"]) == (1, 224, 1e-4)
    assert net.module[2].kernel_size == (11, 11)


def test_the_same_evidence_for_a_regression_on_one_axis(tmp_path):
    picture = tmp_path / "one-axis.png"
    spectra, models = mixtures(80), {"cnn": {"epochs": 40}}
    study = {"data": {"bands": [1126, 1174]}, "models": models, "preprocess": "none"}
    _, (outcome,) = fit(spectra, **study, split={"folds": 1}, search={"trials": 1})
    asked = {"attention": {"methods": "shap"}, "gradcam": {}, "attention-graph": {"patches": 10}}
    exhibits, warnings = examine(Case(None, spectra, outcome), asked)
    assert not [warning for warning in warnings if "The evidence" in warning]
    metrics = exhibits["attention"].metrics
    assert metrics["accuracy"] == outcome.result["test"]["coverage"]
    assert metrics["correct_attention"] > 0.8 > metrics["shap_untrained"]
    assert len(exhibits["gradcam"].figures[0].marks) == 4 * 4
    assert len(exhibits["attention-graph"].figures) == 2
    draw_picture([*exhibits["gradcam"].figures, *exhibits["attention-graph"].figures], picture)
    assert picture.stat().st_size > 10_000
