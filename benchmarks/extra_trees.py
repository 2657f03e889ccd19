"""Fitting 100 extra trees with the default settings, beside scikit-learn's."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from harness import Row, timed
from libs_sets import calcium
from sklearn import ensemble

from spectrail.models import ExtraTreesRegressor

TREES, SEEDS, UNSEEN = 100, 5, 400
#: scikit-learn's trees are independent and cost alike, so some stand for all.
PEER_TREES = 20


def compare(count: int, channels: int) -> Row:
    spectra, target = calcium(count + UNSEEN, channels)
    ours, theirs, errors = [], [], []
    for seed in range(SEEDS):
        whole, part = (ExtraTreesRegressor(n, random_state=seed) for n in (TREES, PEER_TREES))
        peer = ensemble.ExtraTreesRegressor(PEER_TREES, random_state=seed)
        own, _, peers = (
            timed(partial(forest.fit, spectra[:count], target[:count]))[0]
            for forest in (whole, part, peer)
        )
        ours.append(own)
        theirs.append(peers * TREES / PEER_TREES)
        misses = (forest.predict(spectra[count:]) - target[count:] for forest in (part, peer))
        errors.append([np.sqrt((each**2).mean()) for each in misses])
    own, peers = np.mean(errors, axis=0)
    np.testing.assert_allclose(own, peers, rtol=0.05)
    return Row(
        f"fitting {TREES} extra trees, {count:,} × {channels:,}",
        "scikit-learn",
        30,
        np.median(ours),
        np.median(theirs),
        f"Every channel is tried, as by default. Over {SEEDS} seeds, {PEER_TREES} trees give an "
        f"RMSE of {own:.3f} against {peers:.3f} on {UNSEEN} unseen spectra.",
        extrapolated=f"{PEER_TREES} trees a seed",
    )


def rows() -> Iterator[Row]:
    yield compare(96, 22_015)
    yield compare(400, 6144)
