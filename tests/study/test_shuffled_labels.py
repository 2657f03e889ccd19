"""With labels that mean nothing, every selector and model must score at chance."""

import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, cross_val_score
from support import fit

from spectrail.models import LDA, MODELS
from spectrail.selection import SELECTORS, ForestElimination
from spectrail.spectra import Spectra

pytestmark = pytest.mark.slow

SAMPLES, SHOTS, LINES = 96, 2, 200
RANDOM = np.random.default_rng(0)
OWNERS = np.arange(SAMPLES).repeat(SHOTS)
SHUFFLES = [RANDOM.permutation(np.arange(SAMPLES) % 3)[OWNERS] for _ in range(3)]
# Each sample is easy to know again by its shots, and among so many lines some fit by chance.
VALUES = np.kron(RANDOM.uniform(1, 2, (SAMPLES, LINES))[OWNERS], [0.1, 1, 0.1])
VALUES += RANDOM.normal(0, 0.01, VALUES.shape)
#: Three deviations of one shuffle's accuracy, and of the mean of three.
CHANCE, CHANCE_ON_AVERAGE = pytest.approx(1 / 3, abs=0.14), pytest.approx(1 / 3, abs=0.08)
FOREST = {"trees": 60, "rounds": 14, "drop": 0.25}
SETTINGS = {"forest-elimination": FOREST, "shap": {"trees": 20}, "informative-lines": {"lines": 8}}
ARGUMENTS = {name: kinds["classification"]().get_params() for name, kinds in MODELS.items()}


def accuracy(labels, **study):
    """Over cross-validated and test samples together."""
    spectra = Spectra.from_arrays(
        VALUES,
        np.linspace(300, 400, 3 * LINES),
        ids=[f"S{owner}" for owner in OWNERS],
        columns={"a": np.array(list("xyz"))[labels]},
    )
    (outcome,) = fit(spectra, data={"kind": "other"}, split={"folds": 3}, **study)[1]
    rows = outcome.result["cv_samples"] + outcome.result["test_samples"]
    assert len(rows) == SAMPLES
    return np.mean([row["reference"] == row["value"] for row in rows])


@pytest.mark.parametrize("name", SELECTORS)
def test_selectors(name):
    study = {"preprocess": [{name: SETTINGS.get(name, {})}], "models": "lda"}
    assert np.mean([accuracy(labels, **study) for labels in SHUFFLES]) == CHANCE_ON_AVERAGE


@pytest.mark.parametrize("name", [name for name in MODELS if "plane" not in ARGUMENTS[name]])
def test_models(name):
    small = {k: v for k, v in {"epochs": 8, "scale": 0.06}.items() if k in ARGUMENTS[name]}
    study = {"preprocess": "none", "models": {name: small}, "search": {"trials": 1}}
    assert accuracy(SHUFFLES[0], **study) == CHANCE


def test_either_kind_of_leak_would_show():
    def scored(values, labels, groups):
        return cross_val_score(LDA(), values, labels, groups=groups, cv=GroupKFold(2)).mean()

    on_all = [
        scored(ForestElimination(**FOREST).fit_transform(VALUES, y), y, OWNERS) for y in SHUFFLES
    ]
    assert np.mean(on_all) != CHANCE_ON_AVERAGE
    assert scored(VALUES, SHUFFLES[0], np.arange(len(VALUES)) % SHOTS) > 0.9
