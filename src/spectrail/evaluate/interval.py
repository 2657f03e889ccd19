"""Prediction intervals and class sets, from the errors of samples that the model had not seen."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri, stdtrit

from spectrail.spectra.arrays import Array, mean_by


def _conformal(misfits: Array, level: float) -> float | None:
    """The misfit that a new sample stays within, with probability `level`; None if too few."""
    rank = (len(misfits) + 1) * level
    if rank > len(misfits):
        return None
    # Between two ranks, since rounding up would cover far more than asked in a small set.
    return float(np.interp(rank, np.arange(1, len(misfits) + 1), np.sort(misfits)))


def least_probability(probabilities: Array, truth: Array, level: float) -> float:
    """A class set takes every class this probable. Sadinle, Lei and Wasserman, JASA 114 (2019)."""
    misfit = _conformal(1 - (probabilities * truth).sum(axis=1), level)
    return 0.0 if misfit is None else 1 - misfit


@dataclass(frozen=True)
class Interval:
    """`half_width` holds for a sample with the training samples' number of `replicates`.

    With fewer, it widens by the scatter between single spectra, `replicate_deviation`.
    """

    level: float
    half_width: float
    replicates: float
    replicate_deviation: float

    @classmethod
    def calibrate(cls, predicted: Array, samples: Array, truth: Array, level: float) -> Self:
        """From out-of-fold predictions of spectra, whose `samples` index `truth`."""
        means, counts = mean_by(predicted, samples), np.bincount(samples)
        errors = np.sort(np.abs(means - truth))
        if (half_width := _conformal(errors, level)) is None:  # Too few: assume normal errors.
            normal = stdtrit(len(errors), (1 + level) / 2) * np.sqrt((errors**2).mean())
            half_width = max(errors[-1], normal)
        scatter = ((predicted - means[samples]) ** 2).sum() / max(len(samples) - len(counts), 1)
        return cls(level, float(half_width), float(1 / (1 / counts).mean()), math.sqrt(scatter))

    def half_widths(self, replicates: Array) -> Array:
        if not self.replicate_deviation:
            return np.full(len(replicates), self.half_width)
        extra = self.replicate_deviation**2 * np.maximum(1 / replicates - 1 / self.replicates, 0)
        return np.sqrt(self.half_width**2 + ndtri((1 + self.level) / 2) ** 2 * extra)
