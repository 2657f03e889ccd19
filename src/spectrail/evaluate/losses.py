"""What the search minimises: squared error, or log loss of calibrated class probabilities."""

import numpy as np

from spectrail.spectra.arrays import Array


def probabilities(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def sample_losses(scores: Array, truth: Array) -> Array:
    """Each sample's loss. `scores` is (…, samples, outputs); for classes, they are logits."""
    samples, outputs = truth.shape
    if outputs == 1:
        return (scores[..., 0] - truth[:, 0]) ** 2
    # n samples without a mistake justify no more certainty than (n + 1) / (n + 2), after Platt.
    doubt = 1 / (samples + 2)
    softened = truth * (1 - doubt) + (1 - truth) * doubt / (outputs - 1)
    # Without a floor, classes that are ruled out by far would force doubt on the close calls too.
    return -(np.log(probabilities(scores) + doubt**2 / outputs) * softened).sum(axis=-1)


def calibration_scale(scores: Array, truth: Array) -> float:
    """The factor that turns class scores into the best logits (temperature scaling); else 1."""
    if truth.shape[1] == 1 or not (spread := float(scores.std(axis=1).mean())):
        return 1.0
    from scipy.optimize import minimize_scalar

    found = minimize_scalar(
        lambda exponent: sample_losses(scores * (np.exp(exponent) / spread), truth).mean(),
        bounds=(-5, 12),
        options={"xatol": 0.02},
    )
    return float(np.exp(found.x) / spread)
