import numpy as np
import pytest

from spectrail import InputError
from spectrail.preprocess import FoldToMatrix, InternalStandard, Normalize, WaveletDenoise

AXIS = np.linspace(300, 400, 2001)
RANDOM = np.random.default_rng(0)
SHAPES = 1 / (1 + ((AXIS - np.array([[320], [351], [380]])) / 0.3) ** 2)
CLEAN = RANDOM.uniform(0.5, 2, (8, 3)) @ SHAPES
NOISY = CLEAN + RANDOM.normal(0, 0.02, CLEAN.shape)


@pytest.mark.parametrize(
    ("step", "size"),
    [
        (Normalize("rms"), lambda x: np.sqrt((x**2).mean(axis=1))),
        (Normalize("area"), lambda x: x.sum(axis=1)),
        (Normalize("maximum"), lambda x: x.max(axis=1)),
        (InternalStandard(351.06, axis=AXIS), lambda x: x[:, 1020]),
    ],
)
def test_normalisation_removes_the_shots_energy(step, size):
    scaled = step.fit_transform(CLEAN)
    np.testing.assert_allclose(size(scaled), 1)
    np.testing.assert_allclose(step.transform(CLEAN * np.arange(1, 9)[:, None]), scaled)


def test_a_standard_off_the_axis_is_refused():
    with pytest.raises(InputError, match=r"no channel lies at 259\.94"):
        InternalStandard(259.94, axis=AXIS).fit(CLEAN)


def test_wavelets_chosen_blind_are_nearly_the_best_and_keep_heights():
    def error(**settings):
        return np.std(WaveletDenoise(**settings).fit_transform(NOISY) - CLEAN)

    errors = [error(order=order, level=level) for order in range(3, 11) for level in range(3, 11)]
    assert error() < 1.1 * min(errors) < 0.9 * max(errors)
    assert error() < 0.4 * 0.02
    tops = WaveletDenoise().fit_transform(NOISY).max(axis=1)
    np.testing.assert_allclose(tops, CLEAN.max(axis=1), rtol=0.04)


@pytest.mark.parametrize(("length", "rows"), [(110, 201), (150, 147), (200, 111), (None, 148)])
def test_folding_keeps_the_tail_and_inverts_exactly(length, rows):
    spectra = RANDOM.normal(size=(2, 22_015))
    step = FoldToMatrix(length).fit(spectra)
    matrices = step.matrices(spectra)
    assert matrices.shape == (2, rows, length or 149)
    assert matrices[1, 2, 3] == spectra[1, 2 * matrices.shape[2] + 3]
    np.testing.assert_array_equal(step.inverse_transform(matrices), spectra)
