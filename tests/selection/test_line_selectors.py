import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from spectrail import InputError
from spectrail.models import LDA
from spectrail.models.tree_kernels import grow_tree
from spectrail.selection import (
    SELECTORS,
    ForestElimination,
    InformativeLines,
    TallestPeaks,
    VarianceKnee,
)
from spectrail.selection.out_of_bag import _shuffled_walks
from spectrail.selection.peaks import separation
from spectrail.spectra import Axis

TOPS = np.arange(20, 600, 30)
LABELS = np.arange(240) % 8


def emission(seed=0):
    """Lines 0–2 are tall and tell nothing, 3–14 all tell one bit, 15 and 16 one more each."""
    random = np.random.default_rng(seed)
    heights = np.array([9, 8, 7, *[3] * 12, *[1] * 5]) * random.lognormal(0, 0.08, (240, 20))
    heights[:, 3:15] *= 1 + 0.9 * (LABELS[:, None] % 2)
    heights[:, 15:17] *= 1 + 0.5 * (LABELS[:, None] // [2, 4] % 2)
    shapes = np.exp(-0.5 * ((np.arange(620) - TOPS[:, None]) / 1.2) ** 2)
    return heights @ shapes + random.normal(0, 0.02, (240, 620))


X = emission()


@pytest.mark.parametrize("target", [LABELS, LABELS * 0.5])
@pytest.mark.parametrize("kind", SELECTORS.values())
def test_contract(kind, target):
    few = {k: v for k, v in {"trees": 10, "rounds": 5}.items() if k in kind().get_params()}
    frozen = X.copy()
    frozen.flags.writeable = False
    selector = kind(**few).fit(frozen, target)
    kept = selector.transform(frozen)
    assert kept.shape == (len(X), len(selector.get_feature_names_out()))
    np.testing.assert_array_equal(kind(**few).fit(X, target).transform(X[3:5]), kept[3:5])
    np.testing.assert_allclose(selector.spread(kept).sum(axis=1), kept.sum(axis=1))
    assert np.isfinite(kind(**few).fit(np.ones((20, 9)), target[:20]).transform(X[:, :9])).all()


@pytest.mark.parametrize("shortlist", [45, 6])
def test_three_lines_complement_each_other(shortlist):
    selector = InformativeLines(shortlist=shortlist).fit(X, LABELS)
    shared, *others = np.sort(selector.channels_)
    assert shared in TOPS[3:15]
    assert others == TOPS[15:17].tolist()
    assert 2.5 < selector.gains_[-1] < 3
    assert cross_val_score(make_pipeline(selector, LDA()), X, LABELS, cv=3).mean() > 0.95


def test_further_lines_are_added_to_the_best_triple():
    three, five = (InformativeLines(lines).fit(X, LABELS).channels_ for lines in (3, 5))
    assert five[:3].tolist() == three.tolist()
    assert len(set(five)) == 5


def test_weighted_averages_are_gaussian_filters_at_the_tallest_peaks():
    selector = TallestPeaks(3, neighbours=4, sigmas=[0.8, 2.0]).fit(X, LABELS)
    assert selector.channels_.tolist() == TOPS[:3].tolist()
    smooth = [gaussian_filter1d(X, sigma, radius=4)[:, TOPS[:3]] for sigma in (0.8, 2.0)]
    np.testing.assert_allclose(selector.transform(X), np.stack(smooth, 2).reshape(len(X), -1))


def test_an_image_stays_on_its_detector():
    selector = TallestPeaks(1, neighbours=4, axis=Axis(np.arange(620), joins=(23,))).fit(X, LABELS)
    assert selector.columns_.tolist() == [[16, 17, 18, 19, 20, 21, 22, 22, 22]]


def test_separation_by_hand():
    assert separation(np.array([[0.0], [2], [5], [9]]), np.array([0, 0, 1, 1])) == pytest.approx(
        36 / 5
    )


def test_the_knee_keeps_weak_lines_and_drops_noise():
    kept = VarianceKnee().fit(X).get_support()
    assert kept[TOPS].all()
    assert kept[np.abs(np.arange(620) - TOPS[:, None]).min(axis=0) > 4].mean() < 0.03


def test_the_forest_ends_on_the_lines_that_tell():
    selector = ForestElimination(trees=30, rounds=20, drop=0.2).fit(X, LABELS)
    lines = np.abs(selector.channels_[:, None] - TOPS).argmin(axis=1)
    assert {15, 16} <= set(lines)
    assert np.isin(lines, range(3, 17)).mean() > 0.9
    assert selector.errors_.min() < 0.1 < selector.errors_[0]
    assert selector.sizes_[:3].tolist() == [620, 496, 396]


def test_importance_equals_shuffling_every_channel_in_turn():
    table, targets = X[:, TOPS].astype(np.float32, order="C"), np.eye(8)[LABELS]
    table.flags.writeable = targets.flags.writeable = False
    channel, cuts, child, _, _, values = grow_tree(
        table, np.ones(160, int), targets, 4, 2, 1, 99, 0
    )
    out = np.arange(160, 240)
    donors = np.random.default_rng(0).permutation(out)

    def error(rows):
        nodes = np.zeros(len(rows), dtype=int)
        while (going := channel[nodes] >= 0).any():
            right = rows[np.arange(len(rows)), channel[nodes]] > cuts[nodes]
            nodes = np.where(going, child[nodes] + right, nodes)
        return ((values[nodes] - targets[out]) ** 2).sum()

    shuffled = [error(np.where(np.arange(20) == c, table[donors], table[out])) for c in range(20)]
    _, rises = _shuffled_walks(table, targets, out, donors, channel, cuts, child, values)
    np.testing.assert_allclose(rises, np.array(shuffled) - error(table[out]), atol=1e-9)
    assert rises.max() > 0


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (InformativeLines(0), "lines must be a whole number"),
        (InformativeLines(50), "shortlist must be a whole number, 50 or more"),
        (InformativeLines(sigmas=[0]), "sigmas must all be above zero"),
        (ForestElimination(drop=5), "drop must be between 0 and 1"),
    ],
)
def test_bad_settings_state_the_rule(selector, message):
    with pytest.raises(InputError, match=message):
        selector.fit(X, LABELS)
