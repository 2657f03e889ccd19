"""Intervals are checked by how often they hold the truth."""

import numpy as np
import pytest
from scipy.stats import binomtest

from spectrail.evaluate.interval import Interval
from spectrail.evaluate.losses import calibration_scale, probabilities
from spectrail.evaluate.metrics import classification_metrics, clearly_lower, regression_metrics


@pytest.mark.parametrize(("groups", "size"), [(4, 1), (30, 1), (8, 10)])
def test_rmse_interval_covers_the_true_error(groups, size):
    random, units = np.random.default_rng(0), np.repeat(np.arange(groups), size)
    held = 0
    for _ in range(500):
        errors = 2 * random.normal(size=groups)[units]
        low, high = regression_metrics(0 * errors, errors, units)["interval"]
        held += low <= 2 <= high
    assert 0.93 <= held / 500 <= 0.995


def test_accuracy_interval_is_wilsons_and_widens_for_groups():
    truth, predicted = np.zeros(200), (np.arange(200) < 40).astype(float)
    wilson = binomtest(160, 200).proportion_ci(method="wilson")
    alone = classification_metrics(truth, predicted, np.arange(200))["interval"]
    assert alone == pytest.approx(list(wilson), abs=1e-3)
    grouped = classification_metrics(truth, predicted, np.arange(200) // 20)["interval"]
    assert np.ptp(grouped) > 3 * np.ptp(alone)


def test_equal_models_are_rarely_told_apart():
    random = np.random.default_rng(0)
    wins = [clearly_lower(*random.random((2, 20)), np.arange(20)) for _ in range(1000)]
    assert 0.03 < np.mean(wins) < 0.07


@pytest.mark.parametrize("samples", [5, 40])
@pytest.mark.parametrize("shots", [9, 1])
def test_prediction_intervals_cover_with_fewer_replicates_too(samples, shots):
    random, owners, held = np.random.default_rng(0), np.repeat(np.arange(samples), 9), []
    for _ in range(400):
        errors = random.normal(size=samples)[owners] + 3 * random.normal(size=len(owners))
        interval = Interval.calibrate(errors, owners, np.zeros(samples), 0.9)
        new = random.normal(size=20) + 3 * random.normal(size=20) / shots**0.5
        held.append(np.abs(new) <= interval.half_widths(np.array([shots])))
    assert 0.88 <= np.mean(held) <= 0.94


def test_calibration_finds_the_true_temperature():
    random = np.random.default_rng(0)
    logits = 2 * random.normal(size=(5000, 3))
    truth = random.multinomial(1, probabilities(logits))
    assert calibration_scale(logits / 10, truth) == pytest.approx(10, rel=0.05)
