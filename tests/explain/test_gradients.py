import numpy as np
import pytest
from support import WAVELENGTHS, fit, mixtures

from spectrail import models
from spectrail.evidence.case import Case
from spectrail.evidence.probes import examine
from spectrail.explain.explainer import Question
from spectrail.explain.integrated import integrated_gradients
from spectrail.explain.prototypes import find_prototypes
from spectrail.explain.taylor import taylor_at_mean, taylor_at_prototype, taylor_at_zero
from spectrail.study.spec import Study

SPECTRA = mixtures(60)
X, Y = SPECTRA.values, np.array(SPECTRA.column("a").cells, dtype=float)
ASKED = Question(X[:5], np.ones((5, 1)), X[20:36])


@pytest.mark.parametrize("kind", [models.DenseNetRegressor, models.ConvNetRegressor])
def test_integrated_gradients_match_captum_and_sum_to_the_prediction(kind):
    import torch
    from captum.attr import IntegratedGradients

    net = kind(epochs=20).fit(X, Y)
    inputs, empty = (torch.from_numpy(net.inputs(x)) for x in (X[:5], 0 * X[:5]))
    peer = IntegratedGradients(net.module).attribute(inputs, empty, 0, n_steps=96)
    ours = integrated_gradients(net, ASKED)
    np.testing.assert_allclose(ours, peer.detach().numpy() * net.spread_, atol=1e-6)
    np.testing.assert_allclose(ours.sum(axis=1), net.predict(X[:5]) - net.predict(0 * X[:5]), 1e-5)


def test_for_a_linear_net_every_root_gives_the_exact_terms():
    net = models.DenseNetRegressor((), epochs=100).fit(X, Y)
    predicted = net.predict(X[:5])
    at_mean, at_zero = net.predict([ASKED.background.mean(axis=0), 0 * X[0]])
    for method, base in (
        (taylor_at_mean, at_mean),
        (taylor_at_zero, at_zero),
        (taylor_at_prototype, 0),
    ):
        np.testing.assert_allclose(method(net, ASKED).sum(axis=1), predicted - base, atol=1e-9)


def test_a_prototype_changes_the_analytes_band_and_little_else():
    net = models.DenseNetRegressor(epochs=100).fit(X, Y)
    low, high = find_prototypes(net, np.array([0.1, 0.9]), np.ones((2, 1)), X[:16])
    np.testing.assert_allclose(net.predict([low, high]), [0.1, 0.9], atol=1e-9)
    change = (high - low) ** 2
    assert change[np.abs(WAVELENGTHS - 1150) <= 20].sum() > 0.95 * change.sum()


@pytest.mark.slow
@pytest.mark.parametrize(("family", "target"), [("cnn", "level"), ("dense", "level"), ("pls", "a")])
def test_probes_serve_any_net_and_say_when_there_is_none(family, target):
    names = ["relevance", "taylor", "prototypes", "sensitivity", "knock-out", "pca"]
    fixed = {} if family == "pls" else {"epochs": 20}
    settings = {"models": {family: fixed}, "preprocess": "none", "split": {"folds": 1}, "seeds": 2}
    _, (outcome,) = fit(SPECTRA, target=target, search={"trials": 1}, **settings)
    case = Case(Study(data={}, target=target), SPECTRA, outcome)
    exhibits, warnings = examine(case, {name: {} for name in names})
    left_out = [warning for warning in warnings if warning.startswith("The evidence")]
    assert set(names[4:] if family == "pls" else names) <= set(exhibits)
    assert len(left_out) == 4 * (family == "pls")
    assert all("needs a net" in warning for warning in left_out)
