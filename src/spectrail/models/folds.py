"""Cross-validation folds over a matrix whose costly products are computed once."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spectrail.spectra.arrays import Array
from spectrail.spectra.rows import Block, Rows, blocks_of, is_large

#: With more rows, no model forms a matrix of all their pairs: here it takes 290 MB.
MOST_PAIRED_ROWS = 6000
#: With fewer values, loading compiled products takes longer than they save.
_WORTH_COMPILING = 2**23


class Matrix:
    """Preprocessed spectra, one a row, with their Gram and distance matrices on demand.

    The rows are centred for precision only: each model centres again on its fold's training
    rows, or uses differences, so this centre cancels and nothing leaks through it.

    `values` may be in single precision, and is the one copy that a study makes of large data.
    What may get those leaves `centred`, `gram` and `narrowed` alone.
    """

    def __init__(self, values: Block) -> None:
        self.values: Array = np.ascontiguousarray(values.astype(values.dtype, copy=False))
        self.centre = self.values.mean(axis=0, dtype=float)
        self._gram: Array | None = None
        self._lock = threading.Lock()

    def rows(self, rows: Array) -> Rows:
        """Not centred, in double precision."""
        return (
            Rows.of(self.values).take(rows).through(lambda block: block.astype(float, copy=False))
        )

    @cached_property
    def centred(self) -> Array:
        return self.values - self.centre

    @cached_property
    def sum_of_squares(self) -> float:
        """Of the centred values."""
        parts = (block - self.centre for _, block in blocks_of(self.values))
        return sum(float(np.vdot(part, part)) for part in parts)

    def combine(self, vectors: Array) -> Array:
        """`vectors @ centred`, for a few vectors."""
        if self.values.size < _WORTH_COMPILING:
            return vectors @ self.values - np.outer(vectors.sum(axis=1), self.centre)
        from spectrail.models.thin_products import combine_rows

        return combine_rows(self.values, self.centre, vectors)

    def project(self, vectors: Array) -> Array:
        """`vectors @ centred.T`, for a few vectors."""
        if self.values.size < _WORTH_COMPILING:
            return vectors @ self.centred.T
        from spectrail.models.thin_products import project_rows

        return project_rows(self.values, self.centre, vectors)

    @property
    def gram(self) -> Array:
        with self._lock:
            if self._gram is None:
                rows, channels = self.values.shape
                self._gram, width = np.zeros((rows, rows)), max(rows, 512)
                for start in range(0, channels, width):  # Centred while they are in cache.
                    part = self.values[:, start : start + width] - self.centre[start:][:width]
                    self._gram += part @ part.T
            return self._gram

    def squared_distances(self, rows: Array, columns: Array) -> Array:
        lengths = self.gram.diagonal()
        products = self.gram.take(rows, axis=0).take(columns, axis=1)
        return distances_from(products, lengths[rows], lengths[columns])

    @cached_property
    def single(self) -> Array:
        """The values in single precision, for trees."""
        return np.ascontiguousarray(self.values, dtype=np.float32)

    @cached_property
    def narrowed(self) -> Array:
        """The centred rows, turned so that they need no more columns than there are rows."""
        rows, channels = self.values.shape
        if channels <= rows:
            return self.centred
        return np.linalg.cholesky(self.gram + (1e-13 * self.gram.trace() or 1e-300) * np.eye(rows))

    @property
    def nbytes(self) -> int:
        """About the most that it can grow to."""
        rows, channels = self.values.shape
        if rows > MOST_PAIRED_ROWS:
            return int(self.values.nbytes)
        return rows * (20 * channels + 8 * rows * (1 + (channels > rows)))


def against_many(work: Callable[[Array], Array], spectra: Block, others: int) -> Array:
    """`work(spectra)`, where it pairs each row with so many others, for a few rows at a time."""
    step = max(256, 2**21 // max(others, 1))
    return np.vstack([work(spectra[at : at + step]) for at in range(0, len(spectra) or 1, step)])


def distances_from(products: Array, row_lengths: Array, column_lengths: Array) -> Array:
    """Squared distances from inner products (overwritten) and squared lengths."""
    products *= -2
    products += row_lengths[:, None]
    products += column_lengths
    return np.maximum(products, 0, out=products)


@dataclass(frozen=True)
class Fold:
    """Rows to learn from and rows to predict.

    `source` is the matrix that all folds share or, where a step learns from the data, a function
    that builds this fold's own. Large data have `unbuilt` instead of room for one a fold.
    """

    train: Array
    held: Array
    source: Matrix | Callable[[], Matrix]
    unbuilt: Rows | None = None

    @property
    def is_large(self) -> bool:
        """Whether models must keep to `rows`."""
        return self.unbuilt is not None or is_large(self.matrix().values)

    def rows(self, rows: Array) -> Rows:
        """For a model that reads a few at a time."""
        return self.matrix().rows(rows) if self.unbuilt is None else self.unbuilt.take(rows)

    def matrix(self) -> Matrix:
        return self.source if isinstance(self.source, Matrix) else self.source()

    @classmethod
    def whole(cls, values: Array) -> Fold:
        """All rows to learn from, so that a final fit takes the same path as a fold's."""
        return cls(np.arange(len(values)), np.arange(0), Matrix(values))
