"""One contract for every model family."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator
from support import list_model_cases, mixtures

from spectrail.models import MODELS, PLSCV, ExtraTreesRegressor, KernelRidge
from spectrail.models.folds import Fold, Matrix

SPECTRA = mixtures(90)
X, Y = SPECTRA.values, np.array(SPECTRA.column("a").cells, dtype=float)
CLASSES = np.digitize(Y, [0.33, 0.67])
EVERY = list_model_cases()


def quick(name, task):
    model = MODELS[name][task]()
    wanted = {"epochs": 30, "random_state": 0}
    return model.set_params(**{k: v for k, v in wanted.items() if k in model.get_params()})


@pytest.mark.parametrize(("name", "task"), EVERY)
def test_learns_and_repeats(name, task):
    y = Y if task == "regression" else Y > 0.5
    model = quick(name, task).fit(X[:70], y[:70])
    assert model.score(X[70:], y[70:]) > 0.84
    np.testing.assert_array_equal(clone(model).fit(X[:70], y[:70]).predict(X), model.predict(X))


@pytest.mark.parametrize(("name", "task"), EVERY)
def test_every_point_of_a_path_equals_a_plain_fit_on_the_fold(name, task):
    """The shared matrices and paths are only a faster way to the same numbers."""
    targets = Y[:, None] if task == "regression" else np.eye(3)[CLASSES]
    model, rows, matrix = quick(name, task), np.arange(len(X)), Matrix(X)
    folds = [Fold(rows[rows % 3 != k], rows[rows % 3 == k], matrix) for k in range(2)]
    points = list(model.space.points)[:4]
    *_, scores = model.cross_validate(folds, targets, points)
    for fold, path in zip(folds, scores, strict=True):
        for point, expected in zip(points, path, strict=True):
            plain = clone(model).set_params(**{model.space.path: point} if model.space.path else {})
            plain.learn(X[fold.train], targets[fold.train])
            np.testing.assert_allclose(plain.scores(X[fold.held]), expected, atol=5e-3)


@pytest.mark.parametrize("model", [PLSCV(), ExtraTreesRegressor(10), KernelRidge()])
def test_scikit_learns_own_checks(model):
    results = check_estimator(model, on_fail=None, on_skip=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []
    assert sum(result["status"] == "passed" for result in results) > 40
