"""Extremely randomised trees. Geurts, Ernst and Wehenkel, Mach. Learn. 63 (2006) 3."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state

from spectrail.models.estimator import Classifier, Estimator, Regressor
from spectrail.models.folds import Fold
from spectrail.models.space import Space
from spectrail.spectra.arrays import Array
from spectrail.spectra.rows import by_blocks
from spectrail.threads import map_in_threads


class ExtraTrees(Estimator):
    """The arguments mean what they do in scikit-learn, but `n_jobs=None` uses every core.

    The nodes of all trees lie in flat arrays; `roots_` holds where each tree begins.
    """

    space = Space(
        ranges={"max_features": ("sqrt", 0.05, 1.0)},
        starts=({"max_features": "sqrt"},),
        path="min_samples_split",
        points=(16, 8, 4, 2),
    )

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_features: float | str | None = 1.0,
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        bootstrap: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.bootstrap = bootstrap
        self.n_jobs = n_jobs
        self.random_state = random_state

    def check(self) -> None:
        for name in ("n_estimators", "max_depth"):
            value = getattr(self, name)
            holds = _is_count(value) or (name == "max_depth" and value is None)
            self.require(holds, f"{name} must be a whole number above zero", value)
        for name in ("max_features", "min_samples_split", "min_samples_leaf"):
            value = getattr(self, name)
            holds = _is_count(value) or (isinstance(value, Real) and 0 < float(value) <= 1)
            holds |= name == "max_features" and value in ("sqrt", "log2", None)
            self.require(holds, f"{name} must be a count or a share", value)

    def _tried(self, channels: int) -> int:
        setting = self.max_features
        if isinstance(setting, str):
            return max(1, int(math.sqrt(channels) if setting == "sqrt" else math.log2(channels)))
        if setting is None or _is_count(setting):
            return min(int(setting or channels), channels)
        return max(1, int(setting * channels))

    def _grow(self, spectra: Array, rows: Array, targets: Array) -> None:
        from spectrail.compiled import kernel_input
        from spectrail.models.tree_kernels import grow_tree

        settings = (
            self._tried(spectra.shape[1]),
            _rows(self.min_samples_split, len(rows)),
            _rows(self.min_samples_leaf, len(rows)),
            int(self.max_depth or len(rows)),
        )
        spectra, targets = kernel_input(spectra), kernel_input(targets)

        def grow(seed: int) -> tuple[Array, ...]:
            drawn = np.random.default_rng(seed).choice(rows, len(rows)) if self.bootstrap else rows
            counts = np.bincount(drawn, minlength=len(spectra))
            return tuple(grow_tree(spectra, counts, targets, *settings, seed))

        seeds = check_random_state(self.random_state).randint(2**31 - 1, size=self.n_estimators)
        threads = self.n_jobs if self.n_jobs and self.n_jobs > 0 else None
        trees = map_in_threads(grow, seeds.tolist(), threads)
        self.roots_ = np.cumsum([0, *(len(tree[0]) for tree in trees[:-1])])
        parts = [np.concatenate(part) for part in zip(*trees, strict=True)]
        self.channel_, self.cut_, self.child_, self.size_, gains, self.value_ = parts
        splits = self.channel_ >= 0
        totals = np.bincount(self.channel_[splits], gains[splits], spectra.shape[1])
        self.feature_importances_ = totals / (totals.sum() or 1)

    def _walk(self, spectra: Array, least_split: int = 0) -> Array:
        from spectrail.compiled import kernel_input
        from spectrail.models.tree_walk import walk_forest

        parts = (self.roots_, self.channel_, self.cut_, self.child_, self.size_, self.value_)
        forest = [kernel_input(part) for part in parts]

        def walk(block: Array) -> Array:
            return walk_forest(
                kernel_input(block.astype(np.float32, copy=False)), *forest, least_split
            )

        return by_blocks(walk, spectra, 64, threaded=True)

    def learn(self, spectra: Array, targets: Array) -> None:
        self._grow(spectra.astype(np.float32, copy=False), np.arange(len(spectra)), targets)

    def scores(self, spectra: Array) -> Array:
        return self._walk(spectra)

    def held_out_scores(self, fold: Fold, targets: Array, points: Sequence[float]) -> Array:
        leasts = [_rows(point, len(fold.train)) for point in points]
        forest = clone(self).set_params(min_samples_split=min(leasts))
        spectra = fold.matrix().single
        forest._grow(spectra, fold.train, targets)
        held = spectra[fold.held]
        return np.array([forest._walk(held, least) for least in leasts])

    def describe(self) -> str:
        return f"extra trees ({self.n_estimators} trees)"


class ExtraTreesRegressor(Regressor, ExtraTrees):
    """Extremely randomised trees for one target."""


class ExtraTreesClassifier(Classifier, ExtraTrees):
    """Extremely randomised trees, splitting on Gini impurity. Like the regressor, and unlike
    scikit-learn's, it tries every channel unless given `max_features="sqrt"`."""

    def predict_proba(self, X: Any) -> Array:
        return self._checked_scores(X)


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and int(value) > 0


def _rows(setting: float, total: int) -> int:
    return int(setting) if _is_count(setting) else math.ceil(setting * total)
