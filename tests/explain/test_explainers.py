import numpy as np
import pytest
from support import WAVELENGTHS, list_model_cases, mixtures

from spectrail import models
from spectrail.explain import shapley
from spectrail.explain.explainer import Question
from spectrail.explain.gradcam import grad_cam, hires_cam
from spectrail.explain.relevance import relevance
from spectrail.explain.shapley import shap_values

SPECTRA = mixtures(60)
X, Y = SPECTRA.values, np.array(SPECTRA.column("a").cells, dtype=float)
ASKED = Question(X[:5], np.ones((5, 1)), X[20:28])


def fitted(name, task):
    model = models.MODELS[name][task]()
    wanted = {"epochs": 40, "random_state": 0}
    model.set_params(**{key: value for key, value in wanted.items() if key in model.get_params()})
    return model.fit(X, Y if task == "regression" else np.digitize(Y, [0.33, 0.67]))


@pytest.mark.parametrize(("name", "task"), list_model_cases())
def test_shap_adds_up_and_falls_on_the_analytes_band(name, task):
    model = fitted(name, task)
    directions = np.ones((5, 1)) if task == "regression" else np.tile([-1.0, 0, 1], (5, 1))
    values = shap_values(model, Question(X[:5], directions, X[20:28]))
    base = model.scores(X if name == "extra-trees" else X[20:28]).mean(axis=0)
    expected = ((model.scores(X[:5]) - base) * directions).sum(axis=1)
    np.testing.assert_allclose(values.sum(axis=1), expected, atol=2e-3 * np.abs(expected).max())
    assert abs(WAVELENGTHS[np.abs(values).mean(axis=0).argmax()] - 1150) <= 24  # Three deviations.


def test_linear_shap_matches_the_shap_library():
    import shap

    model = fitted("pls", "regression")
    peer = shap.LinearExplainer((model.coef_[0], model.intercept_[0]), ASKED.background)
    np.testing.assert_allclose(shap_values(model, ASKED), peer.shap_values(X[:5]), atol=1e-12)


def test_an_svm_of_four_classes_adds_up_over_many_blocks_of_spectra(monkeypatch):
    monkeypatch.setattr(shapley, "_CACHED_VALUES", 1)
    monkeypatch.setattr(shapley, "_BLOCK", 7)
    model, direction = models.SVC().fit(X, np.digitize(Y, [0.25, 0.5, 0.75])), [-1.0, 0, 0, 1]
    values = shap_values(model, Question(X, np.tile(direction, (len(X), 1)), X[20:28]))
    expected = (model.scores(X) - model.scores(X[20:28]).mean(axis=0)) @ direction
    np.testing.assert_allclose(values.sum(axis=1), expected, atol=1e-4 * np.abs(expected).max())


def in_shaps_form(forest):
    trees = []
    for own in np.split(np.arange(len(forest.channel_)), forest.roots_[1:]):
        left = np.where(forest.channel_[own] >= 0, forest.child_[own], -1)
        trees.append(
            {
                "children_left": left,
                "children_right": np.where(left >= 0, left + 1, -1),
                "children_default": left,
                "features": forest.channel_[own],
                "thresholds": forest.cut_[own].astype(float),
                "values": forest.value_[own] / len(forest.roots_),
                "node_sample_weight": forest.size_[own].astype(float),
            }
        )
    return {"trees": trees, "input_dtype": np.float32, "internal_dtype": np.float64}


@pytest.mark.parametrize("channels", [2, X.shape[1]], ids=["channels split again", "all"])
@pytest.mark.parametrize("classes", [0, 3])
def test_tree_shap_matches_the_shap_library(channels, classes):
    import shap

    spectra = X[:, :channels].astype(np.float32)
    kind = models.ExtraTreesClassifier if classes else models.ExtraTreesRegressor
    forest = kind(10, bootstrap=True, random_state=0)
    forest.fit(spectra, np.digitize(Y, [0.33, 0.67]) if classes else Y)
    directions = np.random.default_rng(0).normal(size=(len(X), classes or 1))
    peer = shap.TreeExplainer(in_shaps_form(forest)).shap_values(spectra, check_additivity=False)
    expected = np.einsum("ico,io->ic", peer.reshape(*spectra.shape, -1), directions)
    ours = shap_values(forest, Question(spectra, directions, spectra))
    np.testing.assert_allclose(ours, expected, atol=1e-7)


def test_trees_without_a_split_attribute_nothing():
    forest = models.ExtraTreesRegressor(3).fit(X, np.ones(len(X)))
    assert not shap_values(forest, ASKED).any()


def slopes(model, x, step=1e-5):
    nudges = step * np.eye(len(x))
    return (model.scores(x + nudges) - model.scores(x - nudges))[:, 0] / (2 * step)


@pytest.mark.parametrize("kernel", ["rbf", "matern"])
def test_kernel_shortcut_equals_integrating_numerical_gradients(kernel):
    model, x, start = models.KernelRidge(kernel, 1.0).fit(X[5:], Y[5:]), X[0], X[1]
    path = [slopes(model, start + t * (x - start)) for t in (np.arange(100) + 0.5) / 100]
    ours = shap_values(model, Question(x[None], np.ones((1, 1)), start[None]))[0]
    np.testing.assert_allclose(ours, (x - start) * np.mean(path, axis=0), atol=2e-5)


def test_shap_through_discriminant_scores_equals_integrating_numerical_gradients():
    model, x, start = fitted("lda-kernel", "classification"), X[0], X[1]
    path = [slopes(model, start + t * (x - start)) for t in (np.arange(100) + 0.5) / 100]
    ours = shap_values(model, Question(x[None], np.eye(3)[:1], start[None]))[0]
    expected = (x - start) * np.mean(path, axis=0)
    np.testing.assert_allclose(ours, expected, atol=0.03 * np.abs(expected).max())


def test_relevance_is_the_squared_gradient():
    model = fitted("dense", "regression")
    np.testing.assert_allclose(relevance(model, ASKED)[0], slopes(model, X[0]) ** 2, atol=1e-8)


def test_activation_maps_match_captum_and_keep_their_sign():
    import torch
    from captum.attr import LayerGradCam, LayerGradientXActivation

    model = fitted("cnn", "regression")
    inputs, layer = torch.from_numpy(model.inputs(X[:5])).requires_grad_(), model.module[4]
    for ours, peer in ((grad_cam, LayerGradCam), (hires_cam, LayerGradientXActivation)):
        expected = peer(model.module, layer).attribute(inputs, 0).sum(dim=1).detach().numpy()
        np.testing.assert_allclose(ours(model, ASKED), expected * model.spread_, atol=1e-12)
        assert expected.min() < 0 < expected.max()
