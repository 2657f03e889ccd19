"""Scatter, smoothing, gaps and grids, against EEMs made without them."""

import numpy as np
import pytest
from fluorophores import EM, EX, mixed
from scipy.ndimage import gaussian_filter

from spectrail import InputError
from spectrail.physics.scatter import raman_emission, scatter_mask
from spectrail.preprocess.eem import EEM_STEPS, Descatter, ParafacScores, Smooth, without_scatter
from spectrail.preprocess.eem.gaps import fill_gaps
from spectrail.preprocess.eem.regrid import regrid
from spectrail.spectra import Axis
from spectrail.spectra.plane import Plane

PLANE = Plane.whole(EX, EM)
CLEAN, RAW = (mixed(14, noise=0, scatter=height)[0] for height in (0, 100))
RIDGES = scatter_mask(EX, EM)


@pytest.mark.parametrize("kind", EEM_STEPS.values())
def test_contract(kind):
    cells = np.delete(PLANE.cells, np.s_[700:710])
    rows = RAW.reshape(14, -1)[:, cells]
    rows.flags.writeable = False
    step = kind(plane=Plane(EX, EM, cells)).fit(rows)
    result = step.transform(rows)
    np.testing.assert_allclose(step.transform(rows[3:4]), result[3:4], atol=1e-10)
    assert np.isfinite(step.transform(0 * rows)).all()
    assert step.spread(result).shape == rows.shape
    np.testing.assert_allclose(step.spread(result).sum(axis=1), result.sum(axis=1))
    with pytest.raises(InputError, match="needs excitation–emission matrices"):
        kind().fit(rows)


def test_where_the_ridges_lie():
    assert raman_emission(350) == pytest.approx(397, abs=0.5)
    em = np.arange(280.0, 700)
    covered = em[scatter_mask([300], em, (2, 5), 0, 1, 1)[0]]
    assert covered.tolist() == [*range(298, 306), 599, 600, 601, 668, 669]
    with pytest.raises(InputError, match="rayleigh2 must be nm on each side"):
        Descatter(rayleigh2=[1, 2, 3]).check()


def test_each_fill():
    for ours, scan, ridge in zip(
        without_scatter(RAW, EX, EM, zero_below=False)[0], RAW[0], RIDGES, strict=True
    ):
        flanked = EM[~ridge][0] <= EM
        np.testing.assert_allclose(ours[flanked], np.interp(EM[flanked], EM[~ridge], scan[~ridge]))
    for fill, value in (("zero", 0), ("missing", np.nan)):
        cut = without_scatter(RAW, EX, EM, fill=fill)
        np.testing.assert_array_equal(cut[:, RIDGES], value)
        np.testing.assert_allclose(cut[:, ~RIDGES], CLEAN[:, ~RIDGES], atol=0.005)


def test_no_attribution_stays_on_bridged_scatter():
    step = Descatter(plane=PLANE).fit(RAW.reshape(14, -1))
    assert not step.spread(step.transform(RAW.reshape(14, -1)))[:, RIDGES.ravel()].any()


def test_smoothing_and_slopes():
    def smoothed(matrices, **settings):
        rows = matrices.reshape(len(matrices), -1)
        step = Smooth(5, plane=PLANE, **{"zero_below": False, **settings})
        return step.fit_transform(rows).reshape(matrices.shape)

    inner = np.s_[:, 7:-7, 7:-7]
    peer = gaussian_filter(RAW, (0, 1, 1), truncate=5)
    np.testing.assert_allclose(smoothed(RAW)[inner], peer[inner], atol=1e-9)
    assert not smoothed(RAW, zero_below=True)[:, EX[:, None] - 15 > EM].any()
    ramp = (2 * EX[:, None] + 3 * EM)[None]
    np.testing.assert_allclose(smoothed(ramp, derivative="excitation")[inner], 2)
    np.testing.assert_allclose(smoothed(ramp, derivative="emission")[inner], 3)


def test_scores_on_a_fine_grid_are_the_amounts():
    ex, em = np.arange(240.0, 401, 2), np.arange(280.0, 561, 2)
    matrices, amounts = mixed(12, scatter=100, ex=ex, em=em)
    scores = ParafacScores(3, plane=Plane.whole(ex, em)).fit_transform(matrices.reshape(12, -1))
    assert np.corrcoef(scores.T, amounts.T)[:3, 3:].max(axis=0).min() > 0.9999


def test_a_clipped_peak_gets_its_top_back():
    rows = RAW.reshape(14, -1)[:2].copy()
    clipped = (CLEAN[0] > 0.75 * CLEAN[0].max()).ravel() & ~RIDGES.ravel()
    rows[0, clipped | (rows[0] > 20)] = np.nan
    rows[1, ::2] = np.nan
    filled = fill_gaps(rows, PLANE)
    assert np.isfinite(filled[0]).all()
    np.testing.assert_allclose(filled[0, clipped], CLEAN[0].ravel()[clipped], rtol=0.1)
    assert np.isnan(filled[1, ::2]).all()


def test_scatter_does_not_ring_onto_another_grid():
    ex, em = np.arange(237.0, 405, 6), np.arange(277.0, 565, 6)
    other = mixed(14, noise=0, scatter=100, ex=ex, em=em)[0]
    moved, _ = regrid(other, (Axis(ex), Axis(em)), (Axis(EX), Axis(EM)))
    np.testing.assert_allclose(moved[:, ~RIDGES], CLEAN[:, ~RIDGES], atol=0.04)
