"""The EEM simulator against physics, and against PARAFAC."""

import numpy as np
import pytest
from support import cli

import spectrail
from spectrail import InputError
from spectrail.preprocess.eem import Parafac, without_scatter
from spectrail.preprocess.eem.validation import congruence


def test_parafac_recovers_the_true_spectra_and_amounts():
    spectra = spectrail.simulated({"kind": "eem", "samples": 60, "wander": 0})
    truth, (ex, em) = spectra.truth, (axis.values for axis in spectra.axes)
    cut = without_scatter(spectra.values, ex, em, fill="missing")
    model, true = (
        Parafac(6, 3).fit(cut),
        (truth["excitation_loadings"].T, truth["emission_loadings"].T),
    )
    order, likeness = congruence(true, (model.excitation_, model.emission_))
    assert likeness.min() > 0.98
    assert np.diag(np.corrcoef(model.transform(cut).T[order], truth["amounts"].T), 6).min() > 0.99
    counts = np.array(spectra.column("components").cells, dtype=int)
    np.testing.assert_array_equal(counts, (truth["amounts"] > 0).sum(axis=1))
    assert np.bincount(counts)[3:].tolist() == [20, 20, 20]


def test_scatter_lies_where_physics_puts_it_and_the_mask_avoids_it():
    design = {"kind": "eem", "samples": 2, "noise": 0, "step": 1, "emission": [250, 700]}
    lit, clean = (spectrail.simulated(design | {"scatter": height}) for height in (4, 0))
    em, scan = lit.axes[1].values, (lit.values - clean.values)[0, 100]
    tops = em[1:-1][(scan[1:-1] > scan[:-2]) & (scan[1:-1] > scan[2:]) & (scan[1:-1] > 1e-3)]
    assert tops.tolist() == [300, 334, 600, 668]
    mask, light = lit.truth["signal"][0], clean.values[0]
    assert not mask[100, np.isin(em, tops)].any()
    assert light[mask].min() == pytest.approx(0.1 * light.max(), rel=0.01)


def test_only_a_leak_ties_the_scatter_to_the_class():
    for leak, expected in ((0, 0), (1, 1)):
        spectra = spectrail.simulated(
            {"kind": "eem", "samples": 600, "step": 25, "scatter_leak": leak}
        )
        counts = np.array(spectra.column("components").cells, dtype=int)
        tie = np.corrcoef(counts, spectra.truth["scatter_heights"])[0, 1]
        assert tie == pytest.approx(expected, abs=0.1)


def test_the_command_stores_matrices_with_their_truth(tmp_path):
    flags = ["--samples", 6, "--components", 2, "--step", 10, "--seed", 3]
    result, _ = cli("simulate", "eem", *flags, "--out", tmp_path / "eems")
    stored = spectrail.read(tmp_path / "eems")
    assert (result["shape"], stored.origin) == ([6, 26, 26], "synthetic")
    assert set(stored.column("components").cells) == {"2"}
    np.testing.assert_array_equal(stored.values, spectrail.simulated(stored.truth["design"]).values)
    _, message = cli("simulate", "eem", "--fwhm", 1, "--out", tmp_path / "other", status=2)
    assert 'unknown key "fwhm"' in message


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"components": 7}, "cannot hold 7 of 6"),
        ({"fluorophores": ["tryptofan"], "components": 1}, "tryptophan"),
        ({"shares": [1, 2]}, "one value for each"),
        ({"emission": [900, 1000]}, "No fluorophore emits"),
        ({"sample": 3}, 'unknown key "sample"'),
    ],
)
def test_bad_designs(design, message):
    with pytest.raises(InputError, match=message):
        spectrail.simulated({"kind": "eem", "samples": 5, **design})
