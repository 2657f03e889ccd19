"""Our fast paths against scikit-learn and published values."""

import numpy as np
import pytest
from sklearn import ensemble, svm
from sklearn.cross_decomposition import PLSRegression
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict
from support import shared

import spectrail
from spectrail import models
from spectrail.preprocess import SavitzkyGolay

MEAT = spectrail.read("example:tecator")
X, FAT = MEAT.values, np.array(MEAT.column("fat").cells, dtype=float)
SLOPES = SavitzkyGolay(11, 2).fit_transform(X)


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


def test_pls_gives_the_published_gasoline_errors():
    spectra = spectrail.read(shared("data/nir/gasoline/gasoline.csv"))
    x, y = spectra.values, np.array(spectra.column("octane").cells, dtype=float)
    ours = [rmse(models.PLS(a).fit(x[:50], y[:50]).predict(x[50:]), y[50:]) for a in range(1, 11)]
    published = [1.1696, 0.2445, 0.2341, 0.3287, 0.2780, 0.2703, 0.3301, 0.3571, 0.4090, 0.6116]
    np.testing.assert_allclose(ours, published, atol=6e-5)


@pytest.mark.parametrize("shape", [(215, 100), (215, 12), (30, 100)])
def test_plscv_matches_cross_validated_scikit_learn(shape):
    x, y = X[: shape[0], :: 100 // shape[1]], FAT[: shape[0]]
    ours = models.PLSCV(12, 4).fit(x, y)
    errors = [
        rmse(cross_val_predict(PLSRegression(a, scale=False), x, y, cv=KFold(4)), y)
        for a in range(1, 13)
    ]
    np.testing.assert_allclose(ours.rmse_path_, errors, rtol=1e-6)
    assert ours.n_components_ == np.argmin(errors) + 1
    peer = PLSRegression(ours.n_components_, scale=False).fit(x, y)
    np.testing.assert_allclose(ours.predict(x), peer.predict(x), atol=1e-5)


def test_plscv_takes_groups_and_survives_exhausted_rank():
    x = np.outer(FAT, np.arange(8.0))
    model = models.PLSCV(6, GroupKFold(3)).fit(x, FAT, groups=np.arange(215) % 7)
    np.testing.assert_allclose(model.predict(x), FAT, atol=1e-8)


def test_pls_da_and_vip_match_their_definitions():
    classes = np.digitize(FAT, [10, 25])
    peer = PLSRegression(5, scale=False, tol=1e-24, max_iter=5000).fit(X, np.eye(3)[classes])
    ours = models.PLSDA(5).fit(X, classes)
    np.testing.assert_allclose(ours.scores(X), peer.predict(X), atol=1e-6)
    explained = (peer.x_scores_**2).sum(axis=0) * (peer.y_loadings_**2).sum(axis=0)
    vip = np.sqrt(100 * peer.x_weights_**2 @ explained / explained.sum())
    np.testing.assert_allclose(ours.vip_, vip, atol=1e-6)


@pytest.mark.parametrize("kernel", ["rbf", "matern"])
def test_kernel_ridge_is_a_gaussian_process_with_a_free_mean(kernel):
    ours = models.KernelRidge(kernel, 1.5, 0.01).fit(SLOPES[:100], FAT[:100])
    length = ours.squared_width_**0.5
    shape = kernels.RBF(length) if kernel == "rbf" else kernels.Matern(length, nu=1.5)
    noise = 0.01 * (1 - shape(SLOPES[:100]).mean())
    peer = GaussianProcessRegressor(shape + 1e6, alpha=noise, optimizer=None)
    peer.fit(SLOPES[:100], FAT[:100])
    np.testing.assert_allclose(ours.predict(SLOPES[100:]), peer.predict(SLOPES[100:]), atol=1e-3)


@pytest.mark.parametrize("edges", [[20], [8, 15, 30]])
def test_svc_has_the_margins_of_scikit_learn(edges):
    classes = np.digitize(FAT, edges)
    ours = models.SVC(width=1, cost=3).fit(SLOPES, classes)
    gamma = 0.5 / ours.squared_width_
    variance = 1 - kernels.RBF(ours.squared_width_**0.5)(SLOPES).mean()
    peer = svm.SVC(C=3 / variance, gamma=gamma, decision_function_shape="ovo").fit(SLOPES, classes)
    margins = ours.sums(ours.squared_distances(SLOPES))
    expected = peer.decision_function(SLOPES).reshape(margins.shape) * (1 if edges[1:] else -1)
    np.testing.assert_allclose(margins, expected, atol=0.02)
    assert (
        ours.predict(SLOPES) == peer.predict(SLOPES)
    ).mean() > 0.97  # It votes; we weigh margins.


@pytest.mark.parametrize("settings", [{}, {"max_features": "sqrt"}, {"min_samples_leaf": 5}])
def test_extra_trees_are_as_accurate_as_scikit_learns(settings):
    def error(kind, seed):
        forest = kind(60, random_state=seed, **settings).fit(SLOPES[:150], FAT[:150])
        return rmse(forest.predict(SLOPES[150:]), FAT[150:])

    ours, peer = (
        np.mean([error(kind, seed) for seed in range(5)])
        for kind in (models.ExtraTreesRegressor, ensemble.ExtraTreesRegressor)
    )
    assert ours == pytest.approx(peer, rel=0.08)


def test_extra_trees_share_importance_fairly_between_equal_channels():
    x = np.tile(FAT[:, None], 600)
    importance = models.ExtraTreesRegressor(300, random_state=0).fit(x, FAT).feature_importances_
    assert importance.reshape(3, 200).sum(axis=1) == pytest.approx([1 / 3] * 3, abs=0.08)


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("tried", [1.0, 0.5])
def test_a_small_node_stops_searching_only_at_the_best_of_all_splits(classes, tried):
    random = np.random.default_rng(0)
    sides = (np.arange(1, 127)[:, None] >> np.arange(7) & 1).astype(bool)
    for seed in range(20):
        y = random.permutation(7) % classes if classes else random.normal(size=7)
        targets = np.eye(classes)[y] if classes else y[:, None]
        left = [sum(targets[m].var(axis=0).sum() * m.sum() for m in (s, ~s)) for s in sides]
        x, forest = random.normal(size=(7, 6000)), models.ExtraTreesRegressor(1)
        forest.set_params(max_features=tried, max_depth=1, random_state=seed).learn(x, targets)
        assert ((forest.scores(x) - targets) ** 2).sum() == pytest.approx(min(left), rel=1e-3)


def test_extra_trees_keep_their_limits():
    forest = models.ExtraTreesRegressor(5, max_depth=3, min_samples_leaf=9).fit(X, FAT)
    assert forest.size_.min() >= 9
    assert np.diff(forest.roots_).max() <= 15


@pytest.mark.slow
def test_training_step_equals_torchs_adamw_on_a_penalised_loss():
    import copy

    import torch

    from spectrail.models.architectures import dense_net
    from spectrail.models.training import Plan, Training

    net = dense_net(100, [40], 1, "silu", 0.0)
    peer, x, y = copy.deepcopy(net), torch.tensor(X).float(), torch.tensor(FAT[:, None]).float()
    Training(net, X, FAT[:, None], Plan(5, 999, 0.01, 0.1, 0.3, 0.2, "constant", 0, "cpu")).run_to(
        1
    )
    optimiser = torch.optim.AdamW(peer.parameters(), 0.01, weight_decay=0.1)
    for _ in range(5):
        weights = [w for w in peer.parameters() if w.ndim > 1]
        penalty = sum(0.3 * w.abs().sum() + 0.2 * w.square().sum() for w in weights)
        optimiser.zero_grad()
        (((peer(x) - y) ** 2).mean() + penalty).backward()
        optimiser.step()
    torch.testing.assert_close(net(x), peer(x), atol=1e-3, rtol=1e-3)


def test_the_gaussian_process_is_scikit_learns_before_any_reweighting():
    from sklearn.gaussian_process import GaussianProcessRegressor as Peer
    from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

    from spectrail.models import GaussianProcessRegressor

    random = np.random.default_rng(0)
    x = random.normal(size=(160, 3))
    y = np.sin(x[:, 0]) + x[:, 1] + random.normal(0, 0.1, 160)
    ours = GaussianProcessRegressor("rbf", width=1.0, rounds=0).fit(x[:120], y[:120])
    shape = ConstantKernel() * RBF(ours.squared_width_**0.5, "fixed")
    peer = Peer(shape + WhiteKernel() + ConstantKernel(100, "fixed")).fit(x[:120], y[:120])
    # Our noise levels lie on a grid. The difference stays well under the noise itself.
    assert np.std(ours.predict(x[120:]) - peer.predict(x[120:])) < 0.02


def test_reweighting_finds_the_few_channels_that_matter():
    from spectrail.models import GaussianProcessRegressor

    x = np.random.default_rng(0).normal(size=(400, 40))
    y = x[:, 7] ** 2 + x[:, 7]
    before, after = (
        GaussianProcessRegressor(width=1.0, rounds=rounds, blur=0).fit(x[:200], y[:200])
        for rounds in (0, 5)
    )
    assert before.score(x[200:], y[200:]) < 0.6 < 0.9 < after.score(x[200:], y[200:])
    assert after.channels_[after.focus_.argmax()] == 7
