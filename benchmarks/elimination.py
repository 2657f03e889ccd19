"""Sixty rounds of forest elimination, beside a loop over scikit-learn's random forest.

scikit-learn has no out-of-bag permutation importance, and its `permutation_importance` would take
days here. So the loop ranks by impurity, which costs it nothing.
"""

import math
from collections.abc import Iterator

import numpy as np
from harness import Row, timed
from libs_sets import calcium, grades
from sklearn.ensemble import RandomForestClassifier

from spectrail.selection import ForestElimination
from spectrail.spectra.arrays import Array

COUNT, UNSEEN, CHANNELS, CLASSES = 400, 800, 6144, 4
TREES, ROUNDS, DROP = 80, 60, 0.05


def by_scikit_learn(spectra: Array, labels: Array) -> Array:
    table, channels, best = np.asfortranarray(spectra, np.float32), np.arange(CHANNELS), (0, None)
    for seed in range(ROUNDS):
        forest = RandomForestClassifier(TREES, oob_score=True, random_state=seed)
        forest.fit(table[:, channels], labels)
        best = max((forest.oob_score_, channels), best, key=lambda each: each[0])
        dropped = math.ceil(DROP * len(channels))
        channels = channels[np.sort(np.argsort(forest.feature_importances_)[dropped:])]
    return best[1]


def rows() -> Iterator[Row]:
    spectra, contents = calcium(COUNT + UNSEEN, CHANNELS)
    labels, selector = grades(contents, CLASSES), ForestElimination(TREES, ROUNDS, DROP)
    seen = spectra[:COUNT], labels[:COUNT]
    ours, _ = timed(lambda: selector.fit(*seen), 2)
    theirs, chosen = timed(lambda: by_scikit_learn(*seen))

    def accuracy(channels: Array) -> float:
        judge = RandomForestClassifier(300, random_state=0).fit(seen[0][:, channels], seen[1])
        return judge.score(spectra[COUNT:, channels], labels[COUNT:])

    own, peers = accuracy(selector.channels_), accuracy(chosen)
    assert own > peers - 0.03, (own, peers)
    yield Row(
        f"forest elimination, {ROUNDS} rounds of {TREES} trees, {COUNT} × {CHANNELS:,}",
        "a loop over `RandomForestClassifier`",
        5,
        ours,
        theirs,
        "Ours ranks by out-of-bag permutation, the peer by impurity, which is cheaper. On the "
        f"channels chosen, one and the same forest gets {own:.1%} against {peers:.1%} of {UNSEEN} "
        "unseen spectra right.",
    )
