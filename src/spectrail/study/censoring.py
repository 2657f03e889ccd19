"""Predictions against censored reference values, such as `<0.5`.

The distance from a prediction to its bound is the least that its error can be. Counting every
such distance would dilute the RMSE with zeros, and counting none would hide gross errors. So a
distance counts only where it exceeds the RMSE of the quantified samples.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import bdtrc

from spectrail.errors import count, listing
from spectrail.spectra.labels import Bound
from spectrail.study.prediction import Prediction

#: The probability that a model with valid intervals fails the check.
_ALPHA = 0.01


@dataclass(frozen=True)
class CensoredPrediction:
    prediction: Prediction
    bound: Bound

    @property
    def value(self) -> float:
        return float(self.prediction.value or 0.0)

    @property
    def reference(self) -> float:
        """The reference value within the bound that is most favourable to the prediction."""
        return self.bound.clip(self.value)

    @property
    def is_contradicted(self) -> bool:
        """Whether the whole prediction interval lies outside the bound."""
        lower = self.prediction.lower
        upper = self.prediction.upper
        return lower is None or upper is None or not lower <= self.reference <= upper

    def as_row(self) -> dict[str, Any]:
        return {**vars(self.prediction), "reference": self.reference, "censored": self.bound.text}


def pair_with_bounds(
    predictions: Iterable[Prediction], bounds: Mapping[str, Bound]
) -> list[CensoredPrediction]:
    """Pair one target's predictions with their bounds, skipping those that lack either."""
    return [
        CensoredPrediction(prediction, bounds[prediction.id])
        for prediction in predictions
        if prediction.id in bounds and prediction.value is not None
    ]


def select_counted(pairs: list[CensoredPrediction], errors: Any) -> list[CensoredPrediction]:
    """Return the pairs whose minimum error exceeds the RMSE of the quantified `errors`."""
    rmse = math.sqrt(np.mean(np.square(errors))) if len(errors) else 0.0
    return [pair for pair in pairs if abs(pair.value - pair.reference) > rmse]


def check_bounds(pairs: list[CensoredPrediction], level: float) -> dict[str, Any]:
    """Run a binomial test of how many `level` intervals lie outside their bounds."""
    contradicted = [pair.prediction.id for pair in pairs if pair.is_contradicted]
    tail_probabilities = bdtrc(np.arange(len(pairs) + 1), len(pairs), 1 - level)
    max_count = int((tail_probabilities >= _ALPHA).sum())
    return {
        "samples": len(pairs),
        "contradicted": contradicted,
        "limit": max_count,
        "passed": len(contradicted) <= max_count,
    }


def describe_contradictions(check: Mapping[str, Any]) -> str:
    """Return a sentence for a result of `check_bounds` that has contradicted samples."""
    return (
        f"The prediction interval lies outside the bound for {len(check['contradicted'])} of "
        f"{count(check['samples'], 'censored reference')}: {listing(check['contradicted'])}."
    )
