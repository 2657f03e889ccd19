"""The staged schedule: the rate falls each time that validation accuracy passes a threshold."""

from dataclasses import dataclass

import numpy as np

from spectrail.spectra.arrays import Array

#: Each stage's share of the first rate, and the accuracy (for a quantity, R²) that ends it.
STAGES = ((1.0, 0.6), (0.5, 0.75), (0.1, 0.92), (0.05, 0.96))


@dataclass
class Stages:
    """A stage that misses its threshold ends when its share of the training is spent."""

    passed: int = 0

    @property
    def share_of_rate(self) -> float:
        return STAGES[self.passed][0]

    @property
    def finished(self) -> bool:
        return self.passed == len(STAGES)

    def advance(self, accuracy: float, progress: float) -> None:
        self.passed += (
            accuracy >= STAGES[self.passed][1] or progress * len(STAGES) >= self.passed + 1
        )


def watched_rows(targets: Array) -> Array:
    """A mask of the rows that steer the stages, and are not learnt from.

    They come from the training rows, so that the rows that judge a net never steer it. They are
    the middle fifth of each class: one stretch, since a sample's shots lie next to each other.
    """
    labels, watched = targets.argmax(axis=1), np.zeros(len(targets), dtype=bool)
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        fifth = len(rows) // 5
        watched[rows[2 * fifth : 3 * fifth]] = True
    return watched
