"""Comparing predictions with those that a release stored."""

import pytest


def assert_same_predictions(predictions, expected):
    for actual, stored in zip(predictions, expected, strict=True):
        assert actual.status == stored["status"]
        for key in ("value", "lower", "upper", "probabilities"):
            assert getattr(actual, key) == pytest.approx(stored[key], abs=1e-5)
