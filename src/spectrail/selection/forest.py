"""Recursive elimination of channels by a forest's out-of-bag permutation importance."""

import math
from functools import partial

import numpy as np

from spectrail.preprocess.step import require
from spectrail.selection.selector import Selector
from spectrail.spectra.arrays import Array
from spectrail.threads import map_in_threads


class ForestElimination(Selector):
    """For `rounds`, grow `trees` and `drop` that share of the channels, the least important.

    The round with the least out-of-bag error is kept, and of equal ones the last. The trees are
    bagged and try the square root of the channels at each node, as in a random forest, but draw
    their cuts. After fitting, `sizes_` and `errors_` (misclassified share, or mean squared
    error) run along the rounds, and `importances_` along `channels_`.
    """

    def __init__(
        self, trees: int = 80, rounds: int = 60, drop: float = 0.05, random_state: int = 0
    ) -> None:
        self.trees = trees
        self.rounds = rounds
        self.drop = drop
        self.random_state = random_state

    def check(self) -> None:
        self._require_count("trees", 1)
        self._require_count("rounds", 1)
        require(0 < self.drop < 1, type(self).__name__, "drop must be between 0 and 1", self.drop)

    def choose(self, spectra: Array, targets: Array) -> Array:
        random = np.random.default_rng(self.random_state)
        # Centred, so that single precision is enough on top of any offset.
        table = (spectra - spectra.mean(axis=0)).astype(np.float32)
        channels, rounds = np.arange(table.shape[1]), list[tuple[float, Array, Array]]()
        while len(rounds) < self.rounds and len(channels):
            error, importances = self._judge(table.take(channels, axis=1), targets, random)
            rounds.append((error, channels, importances))
            # Many channels are never used, and so tie: their place on the axis must not decide.
            order = np.lexsort((random.random(len(channels)), importances))
            channels = channels[np.sort(order[math.ceil(self.drop * len(order)) :])]
        self.errors_ = np.array([error for error, _, _ in rounds])
        self.sizes_ = np.array([len(kept) for _, kept, _ in rounds])
        _, best, self.importances_ = min(reversed(rounds), key=lambda each: each[0])
        return best

    def _judge(
        self, table: Array, targets: Array, random: np.random.Generator
    ) -> tuple[float, Array]:
        from spectrail.selection.out_of_bag import bagged_tree

        targets = np.array(targets, dtype=float, order="C")
        table.flags.writeable = targets.flags.writeable = False
        seeds = random.integers(2**31 - 1, size=self.trees).tolist()
        sums, votes, importances = np.zeros(targets.shape), np.zeros(len(table)), np.zeros(1)
        for rows, scores, rises in map_in_threads(partial(bagged_tree, table, targets), seeds):
            sums[rows] += scores
            votes[rows] += 1
            importances = importances + rises / self.trees
        scores, truth = sums[votes > 0] / votes[votes > 0, None], targets[votes > 0]
        if targets.shape[1] == 1:
            return float(((scores - truth) ** 2).mean()), importances
        return float((scores.argmax(axis=1) != truth.argmax(axis=1)).mean()), importances

    def describe(self) -> str:
        return f"forest elimination ({self.trees} trees)"
