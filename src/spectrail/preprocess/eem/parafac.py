"""Non-negative PARAFAC with missing values. Bro, Chemom. Intell. Lab. Syst. 38 (1997) 149."""

import warnings
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from spectrail.errors import InputError
from spectrail.preprocess.eem.trilinear import Cube, Factors, decompose, sweep
from spectrail.preprocess.eem.validation import survey
from spectrail.preprocess.step import require
from spectrail.spectra.arrays import Array

#: Normalising lifts no sample further than one this much weaker than the median: a blank is noise.
_WEAKEST = 1 / 3


class Parafac(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Resolve (samples, excitation, emission) into fluorophores. NaN is missing.

    `transform` gives the scores: each component's height at its peak (Fmax), in the data's unit.
    The best of `n_starts` is refined until a step gains less than `tol` of the loss.
    `normalize` lets weak and strong samples count alike; scores stay on the data's scale.
    `n_components="auto"` takes the largest count up to `max_components` that validates.

    After fitting: `excitation_` and `emission_` (wavelengths, components), each peaking at 1, the
    strongest component first; `n_components_`; `explained_`, a share of the sum of squares; and
    with `auto` or `validate`, `validation_`, which holds the figures of each count tried.
    """

    def __init__(
        self,
        n_components: int | str = "auto",
        n_starts: int = 8,
        normalize: bool = False,
        validate: bool = False,
        max_components: int = 8,
        tol: float = 1e-7,
        max_iter: int = 3000,
        random_state: int | None = 0,
    ) -> None:
        self.n_components = n_components
        self.n_starts = n_starts
        self.normalize = normalize
        self.validate = validate
        self.max_components = max_components
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def check(self) -> None:
        fixed = (
            {} if self.n_components == "auto" else {"the number of components": self.n_components}
        )
        limits = {"the most components": self.max_components, "max_iter": self.max_iter}
        for name, value in (fixed | limits | {"the number of starts": self.n_starts}).items():
            holds = isinstance(value, Integral) and int(value) >= 1
            require(holds, "parafac", f"{name} must be a whole number above 0", value)

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Samples with the same one of `groups`, such as replicates, validate in the same half."""
        self.check()
        matrices = _matrices(X)
        self.seen_ = np.isfinite(matrices).any(axis=0)
        if not (matrices > 0).any():
            raise InputError("PARAFAC needs fluorescence, and no cell holds a value above zero.")
        if self.normalize:
            sizes = np.sqrt(np.nansum(matrices**2, axis=(1, 2), keepdims=True))
            matrices = matrices / np.maximum(sizes, _WEAKEST * np.median(sizes[sizes > 0]))
        if self.n_components == "auto" or self.validate:
            factors = self._validated(
                matrices, np.arange(len(matrices)) if groups is None else groups
            )
        else:
            cube = Cube.of(matrices)
            factors = self._decompose(cube, int(self.n_components))
            self.explained_ = 1 - factors.loss / cube.total
        if not factors.converged:
            message = f"PARAFAC still improved after {self.max_iter} steps. Try fewer components."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        sizes = np.prod([np.linalg.norm(factor, axis=0) for factor in factors[:3]], axis=0)
        order = np.argsort(-sizes, kind="stable")
        self.excitation_, self.emission_ = (
            (loadings / np.maximum(loadings.max(axis=0), 1e-300))[:, order]
            for loadings in (factors.excitation, factors.emission)
        )
        self.n_components_ = len(order)
        return self

    def _validated(self, matrices: Array, units: Any) -> Factors:
        most = min(self.max_components, *matrices.shape)
        counts = range(1, most + 1) if self.n_components == "auto" else [int(self.n_components)]
        tried = survey(matrices, np.asarray(units), counts, self._decompose)
        self.validation_ = [validation for validation, _ in tried]
        chosen, factors = ([each for each in tried if not each[0].objection] or tried[:1])[-1]
        self.explained_ = chosen.explained
        return factors

    def _decompose(
        self, cube: Cube, count: int, hints: Sequence[tuple[Array, Array]] = ()
    ) -> Factors:
        seed = self.random_state
        return decompose(cube, count, self.n_starts, seed, self.tol, self.max_iter, hints)

    def transform(self, X: Any) -> Array:
        """Scores from the cells that the fit also had; NaN for a sample that has none of them."""
        check_is_fitted(self)
        matrices = _matrices(X)
        if matrices.shape[1:] != self.seen_.shape:
            raise InputError(
                f"The model was fitted to matrices of {self.seen_.shape}, not {matrices.shape[1:]}."
            )
        cube = Cube.of(np.where(self.seen_, matrices, np.nan))
        guess = np.ones((len(matrices), self.n_components_))
        scores = sweep(cube, self.excitation_, self.emission_, guess)[0].scores
        scores[cube.masks.sum(axis=(1, 2))[cube.which] == 0] = np.nan
        return scores

    def inverse_transform(self, X: Any) -> Array:
        """The matrices that scores stand for."""
        return np.asarray((np.asarray(X)[:, None] * self.excitation_) @ self.emission_.T)

    @property
    def _n_features_out(self) -> int:
        return self.n_components_


def _matrices(X: Any) -> Array:
    matrices: Array = np.ma.filled(np.ma.asarray(X, dtype=float), np.nan)
    if matrices.ndim != 3 or not matrices.size:
        raise InputError(f"PARAFAC takes (samples, excitation, emission), not {matrices.shape}.")
    return np.where(np.isinf(matrices), np.nan, matrices) if np.isinf(matrices).any() else matrices
