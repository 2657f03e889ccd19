import copy
import pickle

import numpy as np
import pytest
import torch
from sklearn.base import clone

from spectrail import InputError, models
from spectrail.explain.explainer import Question
from spectrail.explain.relevance import relevance
from spectrail.models import training
from spectrail.models.feed import Feed
from spectrail.models.folds import Fold, Matrix
from spectrail.models.matrix import FocusedNetClassifier
from spectrail.models.training_forms import training_form
from spectrail.spectra import rows

NETS = [
    models.DenseNetRegressor(epochs=9, dropout=0.2, device="cpu"),
    models.ConvNetClassifier(epochs=9, class_weight="balanced", device="cpu"),
    models.DeepNetClassifier("1d-cnn1", scale=0.02, epochs=9, device="cpu"),
    FocusedNetClassifier(0.01, epochs=4, device="cpu"),
]


def problem(net, rows=30, channels=32):
    spectra = np.random.default_rng(0).normal(size=(rows, channels)).cumsum(axis=1)
    level = spectra[:, channels // 2]
    if isinstance(net, models.estimator.Regressor):
        return spectra, level[:, None]
    return spectra, np.eye(2)[(level > np.median(level)).astype(int)]


@pytest.mark.parametrize("net", NETS, ids=lambda net: type(net).__name__)
def test_a_resumed_trial_ends_exactly_as_an_unbroken_one(net):
    spectra, targets = problem(net)
    even, odd, matrix = np.arange(0, 30, 2), np.arange(1, 30, 2), Matrix(spectra)
    folds = [Fold(even, odd, matrix), Fold(odd, even, matrix)]
    unbroken, scores, saved = clone(net), [], []
    for held_out in unbroken.cross_validate(folds, targets, [None]):
        scores.append(held_out)
        saved.append(pickle.dumps(unbroken.checkpoint()))
    assert b"torch" not in saved[0]
    assert unbroken.checkpoint() is None
    assert not np.array_equal(scores[0], scores[-1])
    for rung, ahead in ((0, 1), (2, 2)):
        resumed = clone(net)
        assert resumed.resume_from(pickle.loads(saved[rung])) == net.rungs[ahead:]
        rest = list(resumed.cross_validate(folds, targets, [None]))
        np.testing.assert_array_equal(rest, scores[ahead:])


def test_resuming_takes_the_checkpoint_and_does_not_train_again():
    spectra, targets = problem(NETS[0])
    folds = [Fold(np.arange(20), np.arange(20, 30), Matrix(spectra))]
    first, other_seed = clone(NETS[0]), clone(NETS[0]).set_params(random_state=1)
    for scores in first.cross_validate(folds, targets, [None]):
        last = scores, first.checkpoint()
    other_seed.resume_from(last[1])
    np.testing.assert_array_equal(next(other_seed.cross_validate(folds, targets, [None])), last[0])


def gradients(forward, net, inputs):
    outputs = forward(inputs)
    return [outputs, *torch.autograd.grad(outputs.square().sum(), list(net.parameters()))]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("net", "channels"),
    [
        *(
            (models.ConvNetRegressor(3, kernel_size=k), c)
            for k, c in ((9, 3), (1, 40), (15, 701), (4, 2400))
        ),
        (models.ConvNetRegressor(), 6143),
        (models.DeepNetRegressor("1d-cnn1", scale=0.02, dropout=0), 77),
        (models.DeepNetRegressor("1d-cnn2", scale=0.05, dropout=0), 301),
    ],
)
def test_the_training_form_has_the_gradients_of_torchs_own_layers(net, channels):
    torch.manual_seed(0)
    layers, inputs = net.layers(channels, 2), 3 * torch.randn(5, channels)
    twin = copy.deepcopy(layers)
    found = gradients(training_form(layers, torch.device("cpu"), False), layers, inputs)
    expected = gradients(twin, twin, inputs)
    largest = max(each.abs().max().item() for each in expected)
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-5 * largest)
    torch.testing.assert_close(layers.state_dict(), twin.state_dict())


def trained(net, **settings):
    spectra, targets = problem(net, rows=70)
    (net := clone(net).set_params(**settings)).learn(spectra, targets)
    return net, spectra


@pytest.mark.parametrize("net", NETS[1:3], ids=lambda net: type(net).__name__)
def test_streamed_inputs_train_the_same_net_as_resident_ones(net, monkeypatch):
    resident, _ = trained(net, epochs=2, device="cpu")
    monkeypatch.setattr(rows, "LARGE", 100)
    assert not Feed(problem(net)[0], torch.device("cpu")).resident
    np.testing.assert_equal(trained(net, epochs=2, device="cpu")[0].weights_, resident.weights_)


@pytest.mark.parametrize("kind", [models.DeepNetClassifier, models.DeepNetRegressor])
def test_only_classes_are_learnt_in_mixed_precision_and_it_can_be_switched_off(kind, monkeypatch):
    monkeypatch.setattr(training, "has_bfloat16", lambda device: True)
    net = kind(
        "2d-cnn", scale=0.05, epochs=2, schedule="constant", learning_rate=1e-3, device="cpu"
    )
    mixed, spectra = trained(net)
    monkeypatch.setenv("SPECTRAIL_MIXED_PRECISION", "0")
    found, expected = mixed.scores(spectra), trained(net)[0].scores(spectra)
    assert np.array_equal(found, expected) == (kind is models.DeepNetRegressor)
    assert np.corrcoef(found[:, 0], expected[:, 0])[0, 1] > 0.98
    assert {weight.dtype.name for weight in mixed.weights_.values()} == {"float32", "int64"}


@pytest.mark.parametrize(("device", "message"), [("gpu", "device must be"), ("cuda:99", "no GPU")])
def test_a_wrong_device_is_named(device, message):
    with pytest.raises(InputError, match=message):
        models.DenseNetRegressor(device=device).fit(np.eye(4), np.arange(4))


def test_a_net_from_a_gpu_travels_without_torch_and_is_explained_wherever_it_lands():
    net, spectra = trained(NETS[0], epochs=1)
    expected = relevance(net, question := Question(spectra, np.ones((70, 1)), spectra[:2]))
    sent = pickle.dumps(net.set_params(device="cuda:7"))
    assert b"torch" not in sent
    np.testing.assert_allclose(relevance(pickle.loads(sent), question), expected)
