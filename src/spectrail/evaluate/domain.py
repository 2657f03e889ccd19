"""The applicability domain: whether a spectrum is like those that a model learnt from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from spectrail.spectra.arrays import Array, spread_out
from spectrail.spectra.rows import Block, by_blocks, pick
from spectrail.threads import eigh

_MOST_ROWS, _MOST_COMPONENTS = 500, 12
#: The leading components that, with the mean, define the training spectra's general shape.
_SHAPE_COMPONENTS = 3
#: Limits lie this many robust deviations above the median, on a logarithmic scale.
_DEVIATIONS = 3.0
#: Sparse corners of a training set give neighbour distances a longer tail than that allows for.
_NEIGHBOUR_SLACK = 3.0
#: Of the limit on the squared distance: about a hundredth of the way to a usual neighbour.
_ROUNDED = 3e-6


@dataclass(frozen=True)
class Domain:
    """A PCA of the training spectra, with limits on the Q residual, on Hotelling's T², and on the
    distance to the nearest training spectrum, whose `scores` are kept.

    The limits come from spectra that were left out of the PCA, as new ones will be.
    """

    mean: Array
    components: Array
    variances: Array
    shapes: Array
    scores: Array
    limits: Sequence[float] = (1.0, 1.0, 1.0)
    least_likeness: float = 0.0
    #: Nine in ten unseen spectra of the training kind have a Q below this share of its limit.
    usual_q: float = 1.0

    @classmethod
    def fit(cls, everything: Block, all_folds: Array) -> tuple[Self, Array]:
        """The domain, and each spectrum's `excess` in a domain that was fitted without its fold."""
        rows = spread_out(len(everything), _MOST_ROWS)
        spectra, folds = np.asarray(everything[rows], dtype=float), all_folds[rows]
        count = max(1, min(_MOST_COMPONENTS, len(rows) // 4, spectra.shape[1] // 3))
        centred = spectra - spectra.mean(axis=0)
        gram = centred @ centred.T
        measured = np.empty((len(everything), 4))
        for fold in np.unique(all_folds):
            part = cls._pca(spectra, gram, folds != fold, count)
            held = all_folds == fold
            measured[held] = by_blocks(part._measures, pick(everything, held))
        *distances, likeness = measured.T
        # Noise-free training spectra must not make a file's rounding look foreign.
        rounding = 1e-8 * float(gram.diagonal().mean()) + 1e-30
        limits = np.array(list(map(_limit, distances))) * [1, 1, _NEIGHBOUR_SLACK]
        domain = replace(
            cls._pca(spectra, gram, np.ones(len(rows), dtype=bool), count),
            limits=np.maximum(limits, [rounding, 0, rounding]).tolist(),
            least_likeness=0.5 * float(np.quantile(likeness, 0.01)),
        )
        excess = measured[:, :3] / domain.limits
        return replace(domain, usual_q=float(np.quantile(excess[:, 0], 0.9))), excess

    @classmethod
    def _pca(cls, spectra: Array, gram: Array, rows: Array, count: int) -> Self:
        own, gram = spectra[rows], gram[rows][:, rows]
        gram = gram - gram.mean(axis=0)
        strengths, vectors = eigh(gram - gram.mean(axis=1, keepdims=True))
        kept = np.flatnonzero(strengths > 1e-10 * strengths[-1])[::-1][:count]
        mean = own.mean(axis=0)
        components = (vectors[:, kept] / np.sqrt(strengths[kept])).T @ (own - mean)
        shapes = np.vstack([mean, components[:_SHAPE_COMPONENTS]])
        shapes = np.linalg.qr((shapes - shapes.mean(axis=1, keepdims=True)).T)[0].T
        return cls(
            mean, components, strengths[kept] / len(own), shapes, (own - mean) @ components.T
        )

    def _measures(self, spectra: Array) -> Array:
        return np.column_stack([self.excess(spectra), self.likeness(spectra)])

    def residuals(self, spectra: Array) -> Array:
        """What the training spectra's components cannot reproduce."""
        centred = spectra - self.mean
        return centred - centred @ self.components.T @ self.components

    def extremes(self, spectra: Array) -> Array:
        """Each channel's part of T²."""
        centred = spectra - self.mean
        return centred * (centred @ self.components.T / self.variances @ self.components)

    def from_neighbour(self, spectra: Array) -> Array:
        """The difference from the nearest training spectrum, within the components."""
        apart = ((spectra - self.mean) @ self.components.T)[:, None] - self.scores
        return apart[np.arange(len(apart)), (apart**2).sum(axis=2).argmin(axis=1)] @ self.components

    def excess(self, spectra: Array) -> Array:
        """(spectra, 3): Q, T² and the squared distance to a neighbour, in units of their limits."""
        centred = spectra - self.mean
        scores = centred @ self.components.T
        lengths, result = np.vecdot(scores, scores), np.empty((len(spectra), 3))
        result[:, 0] = np.vecdot(centred, centred) - lengths
        result[:, 1] = np.vecdot(scores, scores / self.variances)
        beyond = np.vecdot(self.scores, self.scores) - 2 * scores @ self.scores.T
        result[:, 2] = lengths + beyond.min(axis=1)
        return np.maximum(result, 0) / self.limits

    def has_seen(self, spectra: Array) -> Array:
        """Whether each is a training spectrum, give or take a file's rounding."""
        return np.asarray(self.excess(spectra)[:, 2] < _ROUNDED)

    def likeness(self, spectra: Array) -> Array:
        """The share of a spectrum's shape, offset and scale aside, that the training ones have."""
        shapes = spectra - spectra.mean(axis=1, keepdims=True)
        sizes = np.einsum("ij,ij->i", shapes, shapes)
        return ((shapes @ self.shapes.T) ** 2).sum(axis=1) / np.maximum(sizes, 1e-300)


def _limit(distances: Array) -> float:
    logs = np.log(np.maximum(distances, 1e-300))
    middle, upper = np.quantile(logs, [0.5, 0.84])
    # Few samples leave the spread uncertain. One wild training spectrum must not set the limit.
    reach = _DEVIATIONS * (upper - middle) * (1 + 5 / len(logs))
    return float(np.exp(max(middle + min(reach, 7.0), np.quantile(logs, 0.99, method="lower"))))
