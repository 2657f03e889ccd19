"""Array types, loading them, and the one way rows are averaged into samples."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def load_arrays(path: Path) -> dict[str, Array]:
    with np.load(path) as arrays:
        return dict(arrays)


def mean_by(values: Array, labels: Array) -> Array:
    """The mean of the rows that share each label, in order of the sorted labels."""
    if len(labels) == 1:  # A server's usual request, where sorting would be most of the time.
        return values.copy()
    order = np.argsort(labels, kind="stable")
    _, starts, counts = np.unique(labels[order], return_index=True, return_counts=True)
    if len(counts) == len(labels):
        return values[order]
    sums = np.add.reduceat(values[order], starts, axis=0, dtype=np.float64)
    return sums / counts.reshape(-1, *[1] * (values.ndim - 1))


def spread_out(total: int, most: int) -> Array:
    """Up to `most` evenly spaced indices below `total`."""
    return np.linspace(0, total - 1, min(total, most)).round().astype(np.intp)
