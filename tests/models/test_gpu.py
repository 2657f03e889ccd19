"""Training and explaining on a GPU, each against the CPU. Without one, all of it is skipped."""

import pickle

import numpy as np
import pytest
import torch
from sklearn.base import clone

from spectrail import models
from spectrail.explain.explainer import Question
from spectrail.explain.methods import EXPLAINERS
from spectrail.models import feed
from spectrail.models.folds import Fold, Matrix
from spectrail.models.matrix import AlexNetClassifier, FocusedNetClassifier

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

NETS = [
    models.DenseNetRegressor(epochs=30, l1=1e-5),
    models.ConvNetRegressor(epochs=30),
    models.DeepNetClassifier("1d-cnn1", scale=0.05, epochs=20, dropout=0),
    AlexNetClassifier(0.03, epochs=20),
    FocusedNetClassifier(0.03, epochs=20, focus=0.1),
]
each_net = pytest.mark.parametrize("net", NETS, ids=lambda net: type(net).__name__)
LEVELS = np.random.default_rng(0).uniform(size=(270, 2))
SPECTRA = LEVELS @ np.exp(-(((np.arange(64) - [[20], [45]]) / 4) ** 2))
FOLDS = [Fold(np.arange(170), np.arange(170, 270), Matrix(SPECTRA))]


def targets_of(net):
    quantity = isinstance(net, models.estimator.Regressor)
    return LEVELS[:, :1] if quantity else np.eye(2)[(LEVELS[:, 0] > 0.5).astype(int)]


def trained(net, device="cuda"):
    (net := clone(net).set_params(device=device)).learn(SPECTRA[:170], targets_of(net)[:170])
    return net


def error(net, scores):
    truth = targets_of(net)[170:]
    if truth.shape[1] == 1:
        return np.sqrt(np.mean((scores - truth) ** 2)) / truth.std()
    return np.mean(scores.argmax(axis=1) != truth.argmax(axis=1))


@each_net
@pytest.mark.parametrize("way", ["resident", "streamed", "replayed"])
def test_a_net_learns_as_well_as_on_the_cpu_and_predicts_there(net, way, monkeypatch):
    monkeypatch.setattr(feed, "_SHARE_OF_GPU", 0 if way == "streamed" else 0.25)
    monkeypatch.setenv("SPECTRAIL_CUDA_GRAPHS", str(int(way == "replayed")))
    on_gpu, on_cpu = pickle.loads(pickle.dumps(trained(net))), trained(net, "cpu")
    found, expected = (error(net, each.scores(SPECTRA[170:])) for each in (on_gpu, on_cpu))
    assert found < expected + 0.06
    assert not next(on_gpu.module.parameters()).is_cuda


def test_replayed_steps_are_the_plain_ones(monkeypatch):
    plain = trained(NETS[0])
    monkeypatch.setenv("SPECTRAIL_CUDA_GRAPHS", "1")
    np.testing.assert_allclose(trained(NETS[0]).scores(SPECTRA), plain.scores(SPECTRA), atol=1e-4)


def test_a_checkpoint_from_the_gpu_goes_on_on_the_cpu():
    net, targets = clone(NETS[0]).set_params(device="cuda"), targets_of(NETS[0])
    rungs = net.cross_validate(FOLDS, targets, [None])
    next(rungs)
    (elsewhere := clone(net).set_params(device="cpu")).resume_from(net.checkpoint())
    *_, found = elsewhere.cross_validate(FOLDS, targets, [None])
    np.testing.assert_allclose(found, list(rungs)[-1], atol=0.02)


@each_net
def test_explanations_on_the_gpu_are_those_of_the_cpu(net):
    on_gpu = trained(net)
    on_cpu = pickle.loads(pickle.dumps(on_gpu)).set_params(device="cpu")
    question = Question(SPECTRA[:5], np.eye(len(on_gpu.level_))[[0] * 5], SPECTRA[5:9])
    for explainer in EXPLAINERS.values():
        if explainer.applies(on_gpu):
            found, expected = (explainer.attribute(each, question) for each in (on_gpu, on_cpu))
            assert np.linalg.norm(found - expected) <= 0.02 * np.linalg.norm(expected)
    assert next(on_gpu.placed.parameters()).is_cuda
