import numpy as np
import pytest
from support import WAVELENGTHS, band

from spectrail import InputError
from spectrail.spectra import Axis
from spectrail.spectra.align import align
from spectrail.spectra.signal import choose_conversion

MODEL = Axis(WAVELENGTHS)


def curve(nm):
    return np.exp(-0.5 * ((nm - 1150) / 8) ** 2)[None]


def converted(values, *rest):
    return choose_conversion(values, *rest)[1](values)


@pytest.mark.parametrize(
    "axis",
    [
        Axis(np.arange(1091, 1310, 1.3)),
        Axis(np.arange(7600.0, 9200, 8), "cm-1"),
        Axis(np.arange(1.0, 1.4, 0.0007), "um"),
    ],
)
def test_other_grids_and_units_give_the_same_curve(axis):
    values, notes = align(curve(axis.positions_in("nm")), axis, MODEL)
    np.testing.assert_allclose(values[0], band(1150), atol=2e-4)
    assert any("Interpolated" in note for note in notes)


def test_a_missing_value_outside_the_model_does_no_harm():
    axis = Axis(np.arange(1001.0, 1400, 2))
    values = curve(axis.values)
    values[0, 0] = np.nan
    assert np.isfinite(align(values, axis, MODEL)[0]).all()


@pytest.mark.parametrize(
    ("axis", "message"),
    [
        (Axis(np.r_[1099:1180:2, 1211:1302:2]), "1182–1208 nm is not covered"),
        (Axis(np.arange(1090.0, 1320, 20)), "too coarse"),
        (Axis(WAVELENGTHS, "keV"), "needs 1100–1298 nm"),
        (Axis(np.arange(7600.0, 9200, 8), "cm-1", "Raman shift"), None),
    ],
)
def test_what_cannot_be_aligned_is_refused(axis, message):
    with pytest.raises(InputError, match=message):
        align(np.ones((1, len(axis))), axis, MODEL)


def test_gaps_joins_and_cuts_divide_an_axis():
    assert Axis([1, 2, 3, 10, 11, 12]).segments() == [slice(0, 3), slice(3, 6)]
    assert len(Axis(1e7 / np.arange(9000.0, 4000, -8)).segments()) == 1
    assert len(MODEL.select(WAVELENGTHS != 1200).segments()) == 2


@pytest.mark.parametrize("trained", ["absorbance", "unknown"])
@pytest.mark.parametrize("full_scale", [1, 100])
def test_reflectance_becomes_absorbance(trained, full_scale):
    absorbance = 0.2 + 0.3 * band(1150)[None]
    values = converted(full_scale * 10**-absorbance, "reflectance", trained, absorbance[0])
    np.testing.assert_allclose(values, absorbance)


def test_absorbance_becomes_the_percent_reflectance_that_was_trained_on():
    absorbance = 0.2 + 0.3 * band(1150)[None]
    percent = 100 * 10**-absorbance
    np.testing.assert_allclose(
        converted(absorbance, "absorbance", "reflectance", percent[0]), percent
    )
    with pytest.raises(InputError, match="trained on absorbance"):
        converted(percent, "intensity", "absorbance", absorbance[0])
