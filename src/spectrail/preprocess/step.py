"""What every preprocessing step is."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from spectrail.errors import InputError
from spectrail.spectra import Axis
from spectrail.spectra.arrays import Array
from spectrail.spectra.rows import by_blocks


class Step(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Maps (spectra, channels) to the same shape, unless it says how to `spread` back.

    Subclasses write `apply`, and `learn` if they need anything beforehand. The two skip
    scikit-learn's input checks, which cost more than a whole prediction.
    """

    #: Whether `learn` looks at the values. Such a step is fitted again inside every fold.
    learns_from_values: bool = False
    #: Whether each output is still the channel at the same wavelength.
    keeps_channels: ClassVar[bool] = True

    def fit(self, X: Any, y: Any = None) -> Self:
        self.check()
        self.learn(validate_data(self, X, dtype=np.float64))
        return self

    def transform(self, X: Any) -> Array:
        return apply_steps([self], checked_input(self, X))

    def check(self) -> None:
        """Refuse settings that make no sense."""

    def learn(self, spectra: Array) -> None:
        """Set the attributes, each ending in an underscore, that `apply` needs."""

    def learn_with(self, spectra: Array, targets: Array) -> None:
        """What a study calls. `targets` is (spectra, outputs): a number, or one-hot classes."""
        self.learn(spectra)

    def spread(self, attributions: Array) -> Array:
        """Attributions to the outputs, shared out among the input channels with the same sum."""
        return attributions

    def apply(self, spectra: Array) -> Array:
        """A new array; `spectra` stays untouched."""
        raise NotImplementedError

    def describe(self) -> str:
        """The step in a chemist's words."""
        raise NotImplementedError


def checked_input(fitted: BaseEstimator, X: Any) -> Array:
    """scikit-learn's checks take longer than a prediction, so a plainly sound array skips them."""
    if (
        type(X) is np.ndarray
        and X.dtype.kind == "f"
        and X.shape[1:] == (getattr(fitted, "n_features_in_", None),)
        and not hasattr(fitted, "feature_names_in_")
        and X.size
        and math.isfinite(np.vdot(X, X))
    ):
        return X.astype(float, copy=False)
    check_is_fitted(fitted)
    return validate_data(fitted, X, dtype=np.float64, reset=False)


def apply_steps(steps: Sequence[Step], spectra: Array) -> Array:
    """Fitted steps in turn, on blocks of rows and on all cores. No step looks across rows."""

    def through(block: Array) -> Array:
        for step in steps:
            block = step.apply(block)
        return block

    return by_blocks(through, spectra, threaded=True) if steps else spectra


def layout(axis: Axis | Array | None, channels: int) -> tuple[Array, list[slice]]:
    """Channel positions and detector segments, for an axis that may descend or be left out."""
    if axis is None:
        return np.arange(channels, dtype=float), [slice(0, channels)]
    if len(axis) != channels:
        raise InputError(
            f"The axis has {len(axis)} positions, but the spectra {channels} channels."
        )
    if isinstance(axis, Axis):
        return axis.values, axis.segments()
    positions = np.asarray(axis, dtype=float)
    return positions, Axis(positions if positions[0] <= positions[-1] else -positions).segments()


def segment_bounds(axis: Axis | Array | None, channels: int) -> Array:
    """(start, stop) of each detector segment."""
    return np.array([(part.start, part.stop) for part in layout(axis, channels)[1]])


def divide_or_zero(values: Array, scale: Array) -> Array:
    """`values / scale`, with zeros where a flat spectrum or dead channel has no scale."""
    return values * np.divide(1.0, scale, out=np.zeros(scale.shape), where=scale != 0)


def require(holds: bool, step: str, rule: str, value: object) -> None:
    if not holds:
        raise InputError(f"{step}: {rule}, not {value!r}.")
