"""PARAFAC against known mixtures, scipy, tensorly and published models."""

import numpy as np
import pytest
from fluorophores import EM, EX, loadings, mixed
from scipy.optimize import nnls
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from support import shared

from spectrail import InputError
from spectrail.preprocess.eem import Parafac, without_scatter
from spectrail.preprocess.eem.trilinear import Cube, Factors, project
from spectrail.preprocess.eem.validation import congruence, core_consistency, halves


def matched(model, truth):
    return congruence(truth, (model.excitation_, model.emission_))


def test_the_solver_matches_scipy():
    random = np.random.default_rng(0)
    design, targets = random.random((12, 7)), random.normal(size=(200, 12))
    expected = [nnls(design, target)[0] for target in targets]
    np.testing.assert_allclose(project(design.T @ design, targets @ design), expected, atol=1e-9)


@pytest.mark.parametrize("scale", [1e-9, 1e7])
@pytest.mark.parametrize("lost", [0, 0.5])
def test_recovers_spectra_and_heights_through_missing_cells(lost, scale):
    matrices, amounts = mixed(count=4, scatter=50)
    matrices = scale * without_scatter(matrices, EX, EM, fill="missing")
    matrices[np.random.default_rng(1).random(matrices.shape) < lost] = np.nan
    before = matrices.copy()
    model = Parafac(4).fit(matrices)
    order, likeness = matched(model, loadings(4))
    assert likeness.min() > 0.999
    np.testing.assert_allclose(model.transform(matrices)[:, order] / scale, amounts, atol=0.015)
    np.testing.assert_array_equal(matrices, before)


def test_fits_as_well_as_tensorly():
    import tensorly
    from tensorly.decomposition import non_negative_parafac_hals

    matrices = mixed(15, noise=0.05)[0]
    peer = tensorly.cp_to_tensor(non_negative_parafac_hals(matrices, 3, n_iter_max=60))
    model = Parafac(3).fit(matrices)
    ours = ((matrices - model.inverse_transform(model.transform(matrices))) ** 2).sum()
    assert ours <= (1 + 1e-6) * ((matrices - peer) ** 2).sum()
    assert model.explained_ == pytest.approx(1 - ours / (matrices**2).sum())


def test_each_sample_is_scored_alone_and_only_on_cells_that_the_fit_had():
    raw, amounts = mixed(scatter=50)
    cut = without_scatter(raw, EX, EM, fill="missing")
    model = Parafac(3).fit(cut)
    np.testing.assert_allclose(model.transform(raw[4:5]), model.transform(cut)[4:5], atol=1e-3)
    assert np.isnan(model.transform(np.nan * raw[:1])).all()
    pipeline = make_pipeline(Parafac(3, n_starts=2), LinearRegression())
    assert cross_val_score(pipeline, cut, amounts[:, 0], cv=3).min() > 0.999


@pytest.mark.parametrize(
    ("samples", "count", "noise"), [(30, 2, 0.03), (30, 3, 0), (40, 5, 0.02), (8, 3, 0.01)]
)
def test_finds_the_number_of_components(samples, count, noise):
    model = Parafac(n_starts=3).fit(mixed(samples, count, noise=noise)[0])
    assert model.n_components_ == count
    assert model.validation_[-1].objection == "adds only noise"


def test_a_component_of_one_sample_does_not_validate():
    matrices = mixed(24, 2)[0]
    b, c = loadings(5)
    matrices[3] += 2 * np.outer(b[:, 4], c[:, 4])
    model = Parafac(n_starts=2).fit(matrices)
    third = model.validation_[2]
    assert model.n_components_ < 3
    assert (third.objection, third.outliers) == ("the halves disagree", [3])


def test_replicates_stay_in_one_half():
    units = np.repeat(np.arange(12), 2)
    pairs = halves(units[:, None, None] + np.zeros((1, 2, 2)), units)
    assert len(pairs) == 3
    assert not any(set(first.values.flat) & set(second.values.flat) for first, second in pairs)


def test_core_consistency_measures_interactions():
    scores, (b, c) = np.random.default_rng(0).random((9, 2)), loadings(2)
    b, c = b / np.linalg.norm(b, axis=0), c / np.linalg.norm(c, axis=0)
    core = np.zeros((2, 2, 2))
    core[0, 0, 0], core[1, 1, 1], core[0, 1, 0] = 1, 1, 0.6
    cube = Cube.of(np.einsum("pqr,ip,jq,kr->ijk", core, scores, b, c))
    assert core_consistency(cube, Factors(scores, b, c, 0)) == pytest.approx(100 * (1 - 0.36 / 2))


@pytest.mark.parametrize(
    ("model", "matrices", "message"),
    [
        (Parafac(0), np.ones((3, 4, 4)), "whole number above 0"),
        (Parafac(2), np.ones((3, 16)), "samples, excitation, emission"),
        (Parafac(2), np.full((3, 4, 4), np.nan), "needs fluorescence"),
    ],
)
def test_bad_input(model, matrices, message):
    with pytest.raises(InputError, match=message):
        model.fit(matrices)


def test_amino_acids():
    data = np.load(shared("data/eem/amino/eem.npz"))
    cut = without_scatter(data["X"], data["ex"], data["em"], fill="missing")
    for scores in (Parafac(3).fit_transform(data["X"]), Parafac().fit_transform(cut)):
        assert scores.shape == (5, 3)
        assert np.corrcoef(scores.T, data["labels"].T)[:3, 3:].max(axis=0).min() >= 0.998


def test_the_published_model_of_the_port_survey():
    folder = shared("data/eem/portsurvey")
    data = np.load(folder / "eem.npz")
    published = [
        np.loadtxt(folder / f"parafac6_{mode}.csv", delimiter=",", skiprows=1)[:, 1:]
        for mode in ("excitation", "emission")
    ]
    model = Parafac(6).fit(without_scatter(data["X"], data["ex"], data["em"], fill="missing"))
    assert matched(model, published)[1].min() >= 0.95
