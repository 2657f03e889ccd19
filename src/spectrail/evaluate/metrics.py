"""Errors of samples, each with its 95% confidence interval.

`units` numbers the samples that are not independent of each other, such as those of one batch.
"""

from typing import Any

import numpy as np
from scipy.special import chdtri, stdtrit

from spectrail.spectra.arrays import Array


def regression_metrics(truth: Array, predicted: Array, units: Array) -> dict[str, Any]:
    errors = predicted - truth
    mse, variance, independent = _mean_and_variance(errors**2, units)
    # Chi-square limits, with fewer degrees of freedom where errors are heavy-tailed or grouped.
    freedom = max(1.0, min(independent, 2 * mse**2 / variance) if variance else independent)
    rmse, spread = mse**0.5, float(truth.std())
    quartiles = float(np.ptp(np.quantile(truth, [0.25, 0.75])))
    return {
        "rmse": rmse,
        "interval": [float(rmse * (freedom / chdtri(freedom, p)) ** 0.5) for p in (0.025, 0.975)],
        "bias": float(errors.mean()),
        "sep": float(errors.std(ddof=1)) if len(errors) > 1 else None,
        "slope": float((truth - truth.mean()) @ predicted / len(truth)) / spread**2
        if spread
        else None,
        "mae": float(np.abs(errors).mean()),
        "r2": 1 - mse / spread**2 if spread else None,
        "rpd": float(truth.std(ddof=1)) / rmse if spread and rmse else None,
        "rpiq": quartiles / rmse if spread and rmse else None,
        "samples": len(truth),
    }


def detection_limit(truth: Array, predicted: Array) -> float | None:
    """The pseudo-univariate limit of Allegrini and Olivieri, Anal. Chem. 86 (2014) 7858.

    It comes from the line through predicted against reference, and needs amounts, which are
    never negative.
    """
    if len(truth) < 3 or truth.min() < 0 or not truth.std():
        return None
    slope, intercept = np.polyfit(truth, predicted, 1)
    variance = ((predicted - intercept - slope * truth) ** 2).sum() / (len(truth) - 2)
    leverage = truth.mean() ** 2 / ((truth - truth.mean()) ** 2).sum()
    limit = 3.3 * np.sqrt((1 + leverage + 1 / len(truth)) * variance) / slope if slope > 0 else 0
    return float(limit) or None


def classification_metrics(truth: Array, predicted: Array, units: Array) -> dict[str, Any]:
    right = (truth == predicted).astype(float)
    accuracy, variance, independent = _mean_and_variance(right, units)
    # Wilson's interval, for the number of independent samples that the groups amount to.
    size = min(len(right), accuracy * (1 - accuracy) / variance) if variance else independent
    pull = 1.96**2 / size
    middle = (accuracy + pull / 2) / (1 + pull)
    half = (pull * accuracy * (1 - accuracy) + pull**2 / 4) ** 0.5 / (1 + pull)
    return {
        "accuracy": accuracy,
        "interval": [max(0.0, middle - half), min(1.0, middle + half)],
        "balanced_accuracy": float(np.mean([right[truth == c].mean() for c in np.unique(truth)])),
        "samples": len(truth),
    }


def clearly_lower(losses: Array, others: Array, units: Array) -> bool:
    """Whether the same samples' losses are lower, by a one-sided paired t-test at 5%."""
    gain, variance, independent = _mean_and_variance(others - losses, units)
    return independent > 1 and bool(gain > stdtrit(independent - 1, 0.95) * variance**0.5)


def _mean_and_variance(values: Array, units: Array) -> tuple[float, float, int]:
    """The mean, the variance of that mean allowing for units, and the number of units."""
    mean = float(values.mean())
    totals = np.bincount(np.unique(units, return_inverse=True)[1], values - mean)
    variance = (totals**2).sum() / len(values) ** 2 * len(totals) / max(len(totals) - 1, 1)
    return mean, float(variance) if len(totals) > 1 else 0.0, len(totals)
