import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from support import fit, mixtures

from spectrail import InputError
from spectrail.evaluate.losses import calibration_scale, probabilities
from spectrail.models import (
    LDA,
    MODELS,
    DeepNetClassifier,
    KernelRidgeClassifier,
    LDAKernel,
    NeighboursClassifier,
)
from spectrail.models.stages import Stages, watched_rows
from spectrail.spectra import Spectra


def clouds(channels, sizes=(30, 20, 10), apart=1.0, seed=0):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    means = np.random.default_rng(9).normal(0, apart, (len(sizes), channels))
    return means[labels] + np.random.default_rng(seed).normal(5, 1, (len(labels), channels)), labels


@pytest.mark.parametrize("channels", [8, 200])
def test_lda_matches_scikit_learn(channels):
    class Shrunk:
        def fit(self, own):
            self.covariance_ = np.cov(own.T, bias=True) + 0.3 * variance * np.eye(channels)

    x, y = clouds(channels)
    variance = np.mean([x[y == label].var(axis=0).mean() for label in y])
    peer = LinearDiscriminantAnalysis("lsqr", covariance_estimator=Shrunk()).fit(x, y)
    new = clouds(channels, seed=1)[0]
    ours, theirs = (m.decision_function(new) for m in (LDA(0.3).fit(x, y), peer))
    np.testing.assert_allclose(np.diff(ours), np.diff(theirs), atol=1e-7)


def test_the_kernel_works_on_scikit_learns_discriminant_scores():
    (x, y), new = clouds(8), clouds(8, seed=1)[0]
    peer = make_pipeline(LinearDiscriminantAnalysis(), KernelRidgeClassifier("matern", 10, 1e-3))
    ours, theirs = (model.fit(x, y).decision_function(new) for model in (LDAKernel(1e-9), peer))
    np.testing.assert_allclose(ours, theirs, atol=1e-6)


def test_knn_matches_scikit_learn():
    (x, y), new = clouds(8, apart=0.4), clouds(8, seed=1)[0]
    peer = KNeighborsClassifier(7).fit(x, y).predict_proba(new)
    np.testing.assert_allclose(NeighboursClassifier(7).fit(x, y).decision_function(new), peer)


@pytest.mark.parametrize("kind", [LDA, LDAKernel])
def test_classes_without_any_spread(kind):
    x, y = np.eye(3, 40).repeat(4, axis=0) + 0.1, np.arange(3).repeat(4)
    assert kind().fit(x, y).score(x, y) == 1
    assert np.isfinite(kind().fit(0 * x, y).decision_function(x)).all()


@pytest.mark.parametrize(
    ("name", "settings"),
    {
        "lda": {},
        "lda-kernel": {"alpha": 1.0},
        "knn": {"neighbours": 25},
        "pls": {},
        "svm": {"cost": 1.0},
        "kernel-ridge": {"alpha": 1.0},
        "dense": {"epochs": 8},
        "cnn": {"epochs": 8},
    }.items(),
)
def test_class_weights_rescue_a_rare_class(name, settings):
    (x, y), (new, truth) = clouds(4, (360, 30), 0.5), clouds(4, (300, 300), 0.5, seed=1)
    plain, weighed = (
        MODELS[name]["classification"](**settings, class_weight=weight).fit(x, y).score(new, truth)
        for weight in (None, "balanced")
    )
    assert weighed > plain + 0.04


def test_probabilities_are_calibrated_and_shots_vote():
    x, y = clouds(12, (200,) * 3, apart=0.35)
    shots = x.repeat(4, axis=0) + np.random.default_rng(3).normal(0, 1.5, (2400, 12))
    ids, names = [f"S{row // 4}" for row in range(2400)], np.array(list("xyz"))[y].repeat(4)
    spectra = Spectra.from_arrays(shots, np.arange(400.0, 412), ids=ids, columns={"a": names})
    result = fit(spectra, preprocess="none", models="lda")[1][0].result
    rows = result["cv_samples"] + result["test_samples"]
    stated, right = np.array([(r["probability"], r["value"] == r["reference"]) for r in rows]).T
    for half in (stated < np.median(stated), stated >= np.median(stated)):
        assert right[half].mean() == pytest.approx(stated[half].mean(), abs=0.06)
    assert result["test"]["accuracy"] > result["test"]["single_spectrum"] + 0.04


def test_a_far_class_does_not_make_close_calls_doubtful():
    x, y = clouds(4, (300,) * 3)
    x[y == 2] += 100
    scores = LDA(1e-6).fit(x, y).decision_function(x)
    stated = probabilities(scores * calibration_scale(scores, np.eye(3)[y])).max(axis=1)
    assert stated.mean() == pytest.approx((scores.argmax(axis=1) == y).mean(), abs=0.02)


def test_a_classifier_refuses_a_quantity():
    with pytest.raises(InputError, match='"lda" does no regression'):
        fit(mixtures(), models="lda")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("architecture", "kernels", "dense"),
    [
        ("1d-cnn1", [512, 128, 64, 16], [256, 64, 32, 12]),
        ("1d-cnn2", [64] * 5 + [128] * 5 + [256] * 5, [128, 12]),
        ("2d-cnn", [64, 16], [256, 64, 12]),
    ],
)
def test_published_nets_have_the_published_layers_and_learn(architecture, kernels, dense):
    layers = list(DeepNetClassifier(architecture).layers(325, 12).modules())
    assert [each.out_channels for each in layers if hasattr(each, "out_channels")] == kernels
    assert [each.out_features for each in layers if hasattr(each, "out_features")] == dense
    net = DeepNetClassifier(architecture, scale=0.1, epochs=16).fit(*clouds(50, (60,) * 3))
    assert net.score(*clouds(50, seed=1)) > 0.8


def test_the_2d_net_sees_the_spectrums_tail():
    x, y = clouds(43, (60, 60), apart=0)
    x[:, -1] += 12 * y
    net = DeepNetClassifier(scale=0.1, row_length=10, epochs=16).fit(x[::2], y[::2])
    assert net.score(x[1::2], y[1::2]) > 0.9


def test_the_rate_falls_as_accuracy_passes_each_threshold():
    stages, rates = Stages(), []
    for accuracy in (0.3, 0.61, 0.7, 0.8, 0.93, 0.95, 0.97):
        rates.append(0.1 * stages.share_of_rate)
        stages.advance(accuracy, progress=0.1)
    assert rates == pytest.approx([0.1, 0.1, 0.05, 0.05, 0.01, 0.005, 0.005])
    assert stages.finished
    targets = np.eye(2)[np.repeat([0, 1], [10, 20])]
    assert targets[watched_rows(targets)].sum(axis=0).tolist() == [2, 4]
