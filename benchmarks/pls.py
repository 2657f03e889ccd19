"""PLS over 10 folds and 50 components, beside ikpls's fast cross-validation."""

import io
from collections.abc import Iterator
from contextlib import redirect_stdout

import numpy as np
from harness import Row, timed
from ikpls.fast_cross_validation.numpy import PLS
from libs_sets import calcium
from sklearn.model_selection import PredefinedSplit

from spectrail.models import PLSCV
from spectrail.spectra.arrays import Array

FOLDS, COMPONENTS = 10, 50


def by_ikpls(spectra: Array, target: Array, folds: Array) -> Array:
    """The pooled RMSE with each number of components."""

    def squares(truth: Array, predicted: Array) -> Array:
        return ((predicted - truth) ** 2).sum(axis=(1, 2))

    # Algorithm 2 works on a channels × channels matrix, and takes longer at both shapes.
    model = PLS(algorithm=1, scale_X=False, scale_Y=False, copy=False)
    with redirect_stdout(io.StringIO()):
        sums = model.cross_validate(spectra, target, COMPONENTS, folds, squares, None, 1, 0)
    return np.sqrt(sum(sums.values()) / len(target))


def compare(count: int, channels: int, goal: float, repeats: int) -> Row:
    (spectra, target), folds = calcium(count, channels), np.arange(count) % FOLDS
    model = PLSCV(COMPONENTS, PredefinedSplit(folds))
    ours, _ = timed(lambda: model.fit(spectra, target), 1 + repeats)
    theirs, errors = timed(lambda: by_ikpls(spectra, target, folds), repeats)
    np.testing.assert_allclose(model.rmse_path_, errors, rtol=1e-3)
    return Row(
        f"PLS, {FOLDS} folds × {COMPONENTS} components, {count:,} × {channels:,}",
        "ikpls",
        goal,
        ours,
        theirs,
        "`PLSCV.fit`, with its final fit, against fast cross-validation by algorithm 1, "
        "the quicker for this shape. All 50 RMSEs agree within 0.1%.",
        blame="Most of the time goes to products with the spectra.",
    )


def rows() -> Iterator[Row]:
    yield compare(400, 6144, 20, repeats=5)
    yield compare(5775, 8600, 4, repeats=1)
