"""What every selector is."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from spectrail.preprocess.step import Step, require
from spectrail.spectra.arrays import Array


class Selector(Step):
    """Keeps the `channels_` that `choose` returns, out of `width_`.

    In `fit`, floating-point labels are a quantity, and any others are classes.
    """

    learns_from_values = True
    keeps_channels = False

    def choose(self, spectra: Array, targets: Array) -> Array:
        """Indices of channels. `targets` is (spectra, outputs): a number, or one-hot classes."""
        raise NotImplementedError

    def _require_count(self, setting: str, least: int) -> None:
        value, rule = getattr(self, setting), f"{setting} must be a whole number, {least} or more"
        holds = isinstance(value, Integral) and int(value) >= least
        require(holds, type(self).__name__, rule, value)

    def fit(self, X: Any, y: Any = None) -> Self:
        self.check()
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        if y.dtype.kind == "f":
            self.learn_with(X, y[:, None])
        else:
            classes, indices = np.unique(y, return_inverse=True)
            self.learn_with(X, np.eye(len(classes))[indices])
        return self

    def learn_with(self, spectra: Array, targets: Array) -> None:
        self.width_ = spectra.shape[1]
        self.channels_ = np.asarray(self.choose(spectra, targets), dtype=np.int64)

    def apply(self, spectra: Array) -> Array:
        return spectra.take(self.channels_, axis=1)

    def spread(self, attributions: Array) -> Array:
        full = np.zeros((len(attributions), self.width_))
        full[:, self.channels_] = attributions
        return full

    def get_support(self, indices: bool = False) -> Array:
        """The chosen channels, as a mask or as indices in the order of the output."""
        check_is_fitted(self)
        return self.channels_ if indices else np.isin(np.arange(self.width_), self.channels_)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return super().get_feature_names_out(input_features)[self.channels_]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def class_labels(targets: Array) -> Array:
    """Each spectrum's class, or the range of about equally many spectra that its value is in."""
    if targets.shape[1] > 1:
        return np.asarray(targets.argmax(axis=1))
    ranges = int(np.clip(len(targets) // 10, 2, 8))
    return np.searchsorted(np.quantile(targets, np.arange(1, ranges) / ranges), targets[:, 0])
