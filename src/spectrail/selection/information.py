"""Mutual information between sets of lines and the class, from Gaussian kernel densities.

Srivastava et al., "Weighted-averaging-based classification of laser-induced breakdown
spectroscopy measurements using most informative spectral lines".
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from spectrail.spectra.arrays import Array, mean_by
from spectrail.threads import map_in_threads

#: A spectrum with no neighbours falls back on the classes' shares, with this weight of a neighbour.
PRIOR_WEIGHT = 0.05
#: Kernels end here, so that a product of three never becomes a slow, denormal number.
_LEAST_EXPONENT = -28.0
#: Kernel values worked on at once: about what the processor's cache holds.
_BLOCK = 160_000


class Information:
    """I(lines; class) in bits, for `values` (spectra, lines) and whole-number `labels`.

    It is the mean of log p(class | lines) / p(class) over the spectra. Each is left out of its
    own densities, so lines that tell nothing score zero or a little less, however many they are.
    The kernel is a product with Scott's bandwidth, from each line's deviation within classes.
    Taking the mean over every `stride`th spectrum only is that many times faster.
    """

    def __init__(self, values: Array, labels: Array, stride: int = 1) -> None:
        _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        within = values - mean_by(values, labels)[labels]
        # A line that is constant within classes must not be divided by its rounding errors.
        deviations = np.maximum(within.std(axis=0), 1e-4 * values.std(axis=0))
        scaled = (values - values.mean(axis=0)) / np.where(deviations > 0, deviations, 1)
        self._lines = scaled[np.argsort(labels, kind="stable")].T
        self._classes = [slice(*ends) for ends in pairwise([0, *np.cumsum(sizes).tolist()])]
        self._stride = stride

    def of(self, sets: Array) -> Array:
        """The information of each row of `sets`, which holds indices of lines."""
        used, places = np.unique(sets, return_inverse=True)

        def sums(kernels: Array, own: slice) -> tuple[Array, Array]:
            joint = kernels[:, places.reshape(sets.shape)].prod(axis=2)
            return joint[..., own].sum(axis=2), joint.sum(axis=2)

        return self._mean_bits(used, sets.shape[1], sums)

    def added_to(self, chosen: Sequence[int], others: Array) -> Array:
        """The information of the `chosen` lines together with each of the `others`."""

        def sums(kernels: Array, own: slice) -> tuple[Array, Array]:
            shared = kernels[:, : len(chosen)].prod(axis=1, dtype=float)
            shared = np.maximum(shared, np.exp(2 * _LEAST_EXPONENT)).astype(np.float32)[..., None]
            added = kernels[:, len(chosen) :]
            return (added[..., own] @ shared[:, own])[..., 0], (added @ shared)[..., 0]

        return self._mean_bits(np.array([*chosen, *others]), len(chosen) + 1, sums)

    def triples(self) -> tuple[Array, Array]:
        """Every set of three lines, and its information."""
        count = len(self._lines)
        middles = range(1, count - 1)
        sets = [(a, b, c) for b in middles for a in range(b) for c in range(b + 1, count)]

        def sums(kernels: Array, own: slice) -> tuple[Array, Array]:
            # For one spectrum and middle line, the sums over all other spectra, for all lines
            # before and after, are one matrix product.
            mine, everyone = [], []
            for middle in middles:
                before, after = kernels[:, :middle], kernels[:, middle + 1 :]
                if 2 * middle < count:
                    before = before * kernels[:, middle, None]
                else:
                    after = after * kernels[:, middle, None]
                mine.append((before[..., own] @ after[..., own].mT).reshape(len(kernels), -1))
                everyone.append((before @ after.mT).reshape(len(kernels), -1))
            return np.hstack(mine), np.hstack(everyone)

        return np.array(sets), self._mean_bits(np.arange(count), 3, sums)

    def _mean_bits(
        self, used: Array, size: int, sums: Callable[[Array, slice], tuple[Array, Array]]
    ) -> Array:
        """`sums` turns kernels into each set's density within the own class, and within all."""
        spectra = self._lines.shape[1]
        bandwidth = (spectra / len(self._classes)) ** (-1 / (size + 4))
        lines = np.ascontiguousarray(self._lines[used] / (bandwidth * np.sqrt(2)), np.float32)
        asked = np.arange(0, spectra, self._stride)

        def class_bits(own: slice) -> Array:
            share, total = (own.stop - own.start) / spectra, np.zeros(1)
            for kernels in _kernels(lines, asked[(asked >= own.start) & (asked < own.stop)]):
                mine, everyone = sums(kernels, own)
                gain = (mine / share + PRIOR_WEIGHT) / (everyone + PRIOR_WEIGHT)
                total = total + np.log2(gain).sum(axis=0)
            return total

        return np.asarray(sum(map_in_threads(class_bits, self._classes))) / len(asked)


def _kernels(lines: Array, rows: Array) -> Iterator[Array]:
    """(some of the rows, lines, spectra), with zero from a spectrum to itself."""
    step = max(1, _BLOCK // lines.size)
    for start in range(0, len(rows), step):
        block = rows[start : start + step]
        kernels = lines - lines.T[block, :, None]
        np.negative(np.square(kernels, out=kernels), out=kernels)
        np.exp(np.maximum(kernels, _LEAST_EXPONENT, out=kernels), out=kernels)
        kernels[np.arange(len(block)), :, block] = 0
        yield kernels
