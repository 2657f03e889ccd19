"""One contract for every step, and each against a peer or against calculus."""

from functools import partial

import numpy as np
import pytest
from scipy.ndimage import median_filter
from scipy.signal import savgol_filter
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import WAVELENGTHS, band, mixtures

from spectrail import InputError
from spectrail.models import PLSCV
from spectrail.preprocess import (
    MSC,
    SNV,
    STEPS,
    AirPLS,
    Autoscale,
    Detrend,
    InternalStandard,
    MedianFilter,
    Offset,
    Realign,
    SavitzkyGolay,
    Splice,
    WaveletDenoise,
)
from spectrail.preprocess.eem import EEM_STEPS
from spectrail.spectra import Axis

X = mixtures(12).values
GAPPED = np.r_[0:50, 80:130].astype(float)


@pytest.mark.parametrize("kind", [STEPS[name] for name in STEPS if name not in EEM_STEPS])
def test_contract(kind):
    if kind is Splice:
        kind = partial(Splice, joins=[50])
    frozen = X.copy()
    frozen.flags.writeable = False
    step = kind().fit(frozen)
    result = step.transform(frozen)
    assert result.shape == X.shape
    np.testing.assert_allclose(step.transform(X[3:4]), result[3:4], atol=1e-12)
    assert np.isfinite(step.transform(np.array([0 * X[0], 0 * X[0] + 0.1]))).all()
    if not step.learns_from_values:
        np.testing.assert_array_equal(kind().fit(X[:2] + 5).transform(X), result)
    assert np.isfinite(make_pipeline(kind(), PLSCV(2, 3)).fit(X, X[:, 25]).predict(X)).all()


def test_against_peers():
    from chemotools.scatter import MultiplicativeScatterCorrection, StandardNormalVariate

    for ours, peer in [
        (SNV(), StandardNormalVariate()),
        (MSC(), MultiplicativeScatterCorrection()),
        (Autoscale(), StandardScaler()),
    ]:
        np.testing.assert_allclose(ours.fit_transform(X), peer.fit_transform(X), atol=1e-9)


@pytest.mark.parametrize(("window", "derivative", "degree"), [(5, 0, 2), (11, 1, 2), (15, 2, 3)])
def test_savitzky_golay_matches_scipy(window, derivative, degree):
    ours = SavitzkyGolay(window, derivative, degree, WAVELENGTHS).fit_transform(X)
    peer = savgol_filter(X, window, degree, derivative, delta=2)
    np.testing.assert_allclose(ours, peer, atol=1e-10)


@pytest.mark.parametrize("direction", [1, -1])
def test_derivatives_respect_spacing_and_direction(direction):
    nm = (1e7 / np.arange(9000.0, 8000, -8))[::direction]
    slopes = SavitzkyGolay(9, 1, axis=nm).fit_transform([nm**2])
    np.testing.assert_allclose(slopes[0], 2 * nm, rtol=1e-8)


@pytest.mark.parametrize("axis", [GAPPED, Axis(np.arange(100), joins=(50,))])
@pytest.mark.parametrize("kind", [SavitzkyGolay, MedianFilter, Offset, AirPLS])
def test_nothing_crosses_a_detector_gap(kind, axis):
    jumped = X + 7 * (np.arange(100) >= 50)
    step = kind(axis=axis).fit(X)
    np.testing.assert_allclose(step.transform(jumped)[:, :50], step.transform(X)[:, :50])


def test_backgrounds_go_and_peaks_stay():
    ramp = 3 + 0.01 * (WAVELENGTHS - 1100)
    np.testing.assert_allclose(Detrend(1).fit_transform([ramp]), 0, atol=1e-12)
    peak = band(1200, 3)
    np.testing.assert_allclose(AirPLS().fit_transform([ramp + peak])[0], peak, atol=0.02)


def test_realign_recovers_known_drift():
    drift = np.array([0, 0, 0, 0.4, -1.3, 2.6])
    spectra = np.array([band(1150 + 2 * d, 4) + 2 * band(1240 + 2 * d, 4) for d in drift])
    step = Realign().fit(spectra)
    found = step.shifts(spectra)[:, 0]
    np.testing.assert_allclose(found - found[0], drift, atol=0.05)
    assert step.transform(spectra).std(axis=0).max() < 0.05 * spectra.std(axis=0).max()


def test_bad_settings_state_the_rule():
    with pytest.raises(InputError, match="window must be odd"):
        SavitzkyGolay(window=8).fit(X)


@pytest.mark.parametrize("window", [1, 3, 9, 151])
def test_the_median_never_reaches_into_another_spectrum(window):
    expected = median_filter(X, (1, window), mode="nearest")
    np.testing.assert_array_equal(MedianFilter(window).fit_transform(X), expected)


def test_a_continuum_is_the_lines_through_each_stretchs_level():
    stretches = np.array_split(np.arange(100), 7)
    middles, channels = [each.mean() for each in stretches], np.arange(100)
    lines = [np.interp(channels, middles, [row[each].min() for each in stretches]) for row in X]
    np.testing.assert_allclose(Offset(0, 14).fit_transform(X), X - lines, atol=1e-12)


@pytest.mark.parametrize("step", [WaveletDenoise(4, 3), InternalStandard(25)])
def test_a_step_with_nothing_left_to_choose_runs_once_for_all_folds(step):
    assert not step.learns_from_values
    assert type(step)().learns_from_values
    np.testing.assert_array_equal(step.fit(-X[:2]).transform(X), step.fit_transform(X))
