"""Mutual information against a direct computation, and against known values."""

from itertools import combinations

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm

from spectrail.selection.information import PRIOR_WEIGHT, Information

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.choice(3, 90, p=[0.5, 0.3, 0.2])
VALUES = (RANDOM.normal(size=(3, 6))[LABELS] + RANDOM.normal(size=(90, 6))) * [1, 9, 1, 0.1, 1, 1]


def directly(values):
    """Spectrum by spectrum, in double precision."""
    within = values - np.array([values[label == LABELS].mean(axis=0) for label in LABELS])
    widths = within.std(axis=0) * (len(values) / 3) ** (-1 / (values.shape[1] + 4))
    bits = []
    for row, label in enumerate(LABELS):
        kernels = (norm.pdf(values, values[row], widths) / norm.pdf(0, 0, widths)).prod(axis=1)
        kernels[row], share = 0, np.mean(label == LABELS)
        own = kernels[label == LABELS].sum() + PRIOR_WEIGHT * share
        bits.append(np.log2(own / (kernels.sum() + PRIOR_WEIGHT) / share))
    return np.mean(bits)


def test_every_route_matches_a_direct_computation():
    information = Information(VALUES, LABELS)
    sets, bits = information.triples()
    assert sorted(map(tuple, sets)) == list(combinations(range(6), 3))
    expected = [directly(VALUES[:, lines]) for lines in sets]
    np.testing.assert_allclose(bits, expected, atol=1e-5)
    np.testing.assert_allclose(information.of(sets), expected, atol=1e-5)
    for chosen in ([], [4], [0, 2, 4]):
        expected = [directly(VALUES[:, [*chosen, line]]) for line in (1, 3, 5)]
        np.testing.assert_allclose(information.added_to(chosen, [1, 3, 5]), expected, atol=1e-5)


@pytest.mark.parametrize("apart", [0.0, 2.0, 12.0])
def test_two_normal_classes_give_the_integral(apart):
    labels = np.arange(3000) % 2
    values = np.random.default_rng(1).normal(apart * labels)[:, None]
    exact = quad(lambda x: norm.pdf(x) * np.log2(2 / (1 + np.exp(apart * (x - apart / 2)))), -8, 8)
    assert Information(values, labels).of(np.array([[0]]))[0] == pytest.approx(exact[0], abs=0.03)


def test_lines_that_tell_nothing_alone_can_tell_all_together():
    random = np.random.default_rng(2)
    signs = random.choice([-1, 1], (400, 2))
    information = Information(signs + random.normal(0, 0.1, signs.shape), signs.prod(axis=1))
    assert information.added_to([], [0, 1]).max() < 0.02
    assert information.of(np.array([[0, 1]]))[0] > 0.95
