import numpy as np
import pytest
from support import ROOT, cli

import spectrail
from spectrail import InputError
from spectrail.preprocess import SNV

CLEAN = {"kind": "nir", "samples": 12, "scatter": 0, "wander": 0, "noise": 0}


def test_spectra_follow_beers_law_with_the_stated_widths():
    one_band = {"dye": {"amount": {"low": 1, "high": 2}, "bands": [[1000, 100, 0.5]]}}
    spectra = spectrail.simulated({**CLEAN, "constituents": one_band})
    amounts = np.array(spectra.column("dye").cells, dtype=float)
    at = {nm: spectra.values[:, spectra.axes[0].values == nm][:, 0] for nm in (1000, 1050, 2000)}
    np.testing.assert_allclose(at[1000] - at[2000], 0.5 * amounts)
    np.testing.assert_allclose(at[1050] - at[2000], 0.25 * amounts)


def test_replicates_differ_by_what_scatter_correction_removes():
    values = spectrail.simulated({**CLEAN, "samples": 1, "replicates": 20, "scatter": 0.1}).values
    corrected = SNV().fit_transform(values)
    assert corrected.std(axis=0).mean() < 0.25 * values.std(axis=0).mean() / values.std()


def test_a_constituent_cannot_follow_what_is_not_there():
    with pytest.raises(InputError, match="takes a libs design"):
        spectrail.simulated({**CLEAN, "constituents": {"a": {"amount": "K", "bands": [[1, 1, 1]]}}})


def test_the_command(tmp_path):
    result, _ = cli("simulate", "nir", "--samples", 7, "--out", tmp_path / "grain.csv")
    spectra = spectrail.read(tmp_path / "grain.csv")
    assert result["shape"] == list(spectra.values.shape) == [7, 1051]
    assert spectra.samples.find("protein")


@pytest.mark.slow
def test_the_fertiliser_study_gives_both_tables():
    small = {
        "data.simulate.points": 60,
        "data.simulate.libs.range": [740, 800],
        "data.simulate.libs.points": 300,
        "split.folds": 3,
        **{f"rivals.{name}.search.trials": 3 for name in ("svr-shap", "pls-shap", "trees-shap")},
        "rivals.svr.search.trials": 2,
    }
    study = ROOT / "pipelines" / "fertiliser-fusion.yaml"
    run = spectrail.train(study, set=small, target="K", trials=6, progress=False)
    assert run.samples == {"train": 96, "test": 24}
    assert [set(each["sensors"]) for each in run.rivals] == [{"libs", "nir"}] * 6
    assert run.test["r2"] > 0.8
