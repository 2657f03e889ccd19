"""The alloy and origin studies at a far smaller size, with all their evidence."""

import numpy as np
import pytest
from support import ROOT, fit, shared

import spectrail
from spectrail.api.studies import build_study
from spectrail.evidence.probes import check_probes
from spectrail.spectra import Spectra
from spectrail.study.recipe import build, build_steps, model_type

ALLOYS, ORIGINS = (ROOT / "pipelines" / f"{name}.yaml" for name in ("alloy-lines", "plant-origin"))


def small(study, folder, rivals, settings):
    kept = {name: build_study(study, {}, {}).rivals[name] for name in rivals}
    return spectrail.train(
        study, set={"rivals": kept, **settings}, workspace=folder, progress=False
    )


def table(run, name):
    return run.record["targets"][0]["evidence"][name]["table"][1:]


@pytest.fixture(scope="module")
def alloys(tmp_path_factory):
    settings = {
        "data.simulate.range": [200, 340],
        "data.simulate.points": 2150,
        "data.simulate.parts.0.count": 6,
        "data.simulate.parts.0.shots": 4,
        "split.folds": 3,
        "search.trials": 1,
    }
    return small(ALLOYS, tmp_path_factory.mktemp("alloys"), ["tallest"], settings)


@pytest.fixture(scope="module")
def origins(tmp_path_factory):
    settings = {
        "data.simulate.range": [275, 460],
        "data.simulate.points": 3000,
        "data.simulate.faintest": 0.005,
        "data.simulate.parts.0.shots": 3,
        "models.cnn.epochs": 40,
        "evidence.layers.perplexity": 5,
    }
    return small(ORIGINS, tmp_path_factory.mktemp("origins"), ["svm"], settings)


@pytest.mark.slow
def test_informative_lines_beat_the_tallest_and_are_named(alloys):
    (tallest,) = alloys.rivals
    assert alloys.test["single_spectrum"] > tallest["test"]["single_spectrum"] + 0.2
    assert alloys.evidence["selection"]["stability"] > 0.5
    assert "Zn" in {row[1].split()[0] for row in table(alloys, "selection") if row[3] == "yes"}
    assert alloys.evidence["line-sets"]["rank_correlation"] > 0.6
    assert [row[0] for row in table(alloys, "line-sets")] == list(range(1, 11))
    assert len(table(alloys, "peak-images")) == 3
    assert alloys.evidence["confusion"]["samples"] == pytest.approx(alloys.cv["accuracy"])


@pytest.mark.slow
def test_the_net_reaches_the_svm_and_looks_at_what_differs(origins):
    (svm,) = origins.rivals
    assert origins.test["single_spectrum"] > svm["test"]["single_spectrum"] - 0.03 > 0.6
    saliency = origins.evidence["saliency"]
    assert saliency["on_differing"] > saliency["differing_variance"] + 0.2
    assert saliency["forest_overlap"] > 5 * saliency["forest_chance"]
    named = [line for _, lines in table(origins, "saliency") for line in lines.split("; ")]
    assert {"Sr", "Al", "Mg"} <= {line.split()[0] for line in named}
    layers = origins.evidence["layers"]
    assert layers["last_silhouette"] > layers["first_silhouette"] + 0.2
    assert not [warning for warning in origins.warnings if "under three" in warning]


@pytest.mark.parametrize(
    ("study", "size"), [(ALLOYS, "full"), (ORIGINS, "medium"), (ORIGINS, "full")]
)
def test_every_rival_of_a_larger_size_is_valid(study, size):
    rivals = build_study(study, {}, {}, size).rivals
    assert rivals
    for rival in rivals:
        own = build_study(study, {}, {}, size, rival)
        check_probes(own.evidence)
        for chain in [] if own.preprocess == "auto" else own.preprocess:
            assert build_steps(chain, {})
        for name, settings in own.models.items():
            single = {key: value for key, value in settings.items() if not isinstance(value, list)}
            build(model_type(name, "classification"), name, single)


@pytest.mark.slow
def test_measured_spectra_need_only_another_data_entry(tmp_path):
    random, axis = np.random.default_rng(0), np.linspace(250, 450, 400)
    labels = np.arange(60) // 3 % 2
    lines = np.exp(-(((axis - np.array([[280], [324.8], [393.4], [422.7]])) / 0.8) ** 2))
    heights = random.lognormal(0, 0.05, (60, 4)) + np.outer(labels, [0, 1, 0, 0])
    values = heights @ lines + random.normal(0, 0.01, (60, 400))
    rows = [["id", "class", *axis.round(3)]]
    rows += [[f"T{row // 3}", "AB"[labels[row]], *values[row]] for row in range(60)]
    (tmp_path / "shots.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    data = {"spectra": str(tmp_path / "shots.csv"), "kind": "libs", "replicates": "each"}
    for study in (ALLOYS, ORIGINS):
        run = small(study, tmp_path / "workspace", [], {"data": data})
        assert (run.origin, run.test["accuracy"]) == ("measured", 1)
        assert not [warning for warning in run.warnings if "evidence" in warning]


@pytest.mark.slow
def test_the_first_default_trial_tells_measured_alloys_apart():
    data = np.load(shared("data/libs/chemicam/alloys_in_air.npz"))
    runs, shots = data["run"], data["shot"]
    early = ((runs == runs[:, None]) & (shots < shots[:, None])).sum(axis=1) < 100
    columns = {"a": data["group"], "split": np.where(early, "train", "test")}
    spectra = Spectra.from_arrays(data["X"], data["axis"], columns=columns)
    (outcome,) = fit(spectra, split={"group": "none", "folds": 2}, search={"trials": 1})[1]
    assert outcome.result["test"]["accuracy"] > 0.94
