"""Large blocks of spectra, whose rows are picked and transformed only when they are asked for.

A study passes its spectra through many hands: sorted, cropped, split, preprocessed. With `Rows`,
none of them makes a copy, and the functions here treat arrays and `Rows` alike.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np
from numpy.typing import DTypeLike

from spectrail.spectra.arrays import Array, mean_by, spread_out
from spectrail.threads import map_in_threads

#: A block of more values than this is large. In double precision they are half a gigabyte.
LARGE = 2**26
#: So many values are worked on at once, which stay in a processor's cache.
_AT_ONCE = 2**20


class Rows:
    """`fetch` computes the rows with some numbers. Indexing gives a plain array, as fetched.

    `dtype` is that of the measured values, in which a whole copy loses nothing that they held.
    """

    #: What it holds itself.
    nbytes = 0

    def __init__(self, fetch: Callable[[Array], Array], length: int, dtype: DTypeLike) -> None:
        self.fetch, self.dtype = fetch, np.dtype(dtype)
        self.shape: tuple[int, ...] = (length, *fetch(np.arange(min(length, 1))).shape[1:])

    @classmethod
    def of(cls, values: Block) -> Rows:
        if isinstance(values, Rows):
            return values
        return cls(values.__getitem__, len(values), values.dtype)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Array | list[int] | slice) -> Array:
        return by_blocks(np.asarray, self.take(rows))

    def __iter__(self) -> Iterator[Array]:
        return (row for _, block in blocks_of(self) for row in block)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return self.astype(dtype or float)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets these rows alone, and none of those that they were picked from."""
        return _in_double, (self.astype(self.dtype),)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def astype(self, dtype: DTypeLike, copy: bool = True) -> Array:
        return by_blocks(lambda block: block.astype(dtype, copy=False), self, threaded=True)

    def take(self, rows: Array | list[int] | slice) -> Rows:
        chosen = np.arange(len(self))[rows]
        return Rows(lambda numbers: self.fetch(chosen[numbers]), len(chosen), self.dtype)

    def through(self, change: Callable[[Array], Array]) -> Rows:
        """`change` must treat each row on its own."""
        return Rows(lambda numbers: change(self.fetch(numbers)), len(self), self.dtype)

    def reshape(self, length: int, *shape: int) -> Rows:
        return self.through(lambda block: block.reshape(len(block), *shape))


type Block = Array | Rows


def _in_double(values: Block) -> Rows:
    return Rows.of(values).through(lambda block: block.astype(float, copy=False))


def is_large(values: Block) -> bool:
    return values.size > LARGE


def for_models(values: Block) -> Block:
    """In double precision: a plain array, unless that would be large."""
    return _in_double(values) if is_large(values) else values.astype(float, copy=False)


def pick(values: Block, rows: Array | list[int] | slice) -> Block:
    return values.take(rows) if isinstance(values, Rows) else values[rows]


def changed(values: Block, change: Callable[[Array], Array]) -> Block:
    return values.through(change) if isinstance(values, Rows) else change(values)


def spans_of(values: Block, at_least: int = 1, at_once: int | None = None) -> list[slice]:
    """Runs of rows that are few enough to work on at once. There is one even for no rows."""
    step = max(at_least, (at_once or _AT_ONCE) // max(1, math.prod(values.shape[1:])))
    return [slice(at, at + step) for at in range(0, max(1, len(values)), step)]


def blocks_of(values: Block, at_least: int = 1) -> Iterator[tuple[slice, Array]]:
    return ((span, _block(values, span)) for span in spans_of(values, at_least))


def _block(values: Block, span: slice) -> Array:
    if isinstance(values, Rows):
        return values.fetch(np.arange(*span.indices(len(values))))
    return values[span]


def by_blocks(
    work: Callable[[Array], Array], values: Block, at_least: int = 1, threaded: bool = False
) -> Array:
    """`work(values)` for work that treats each row on its own, without its large temporaries."""
    # Each thread's blocks and their temporaries should fit its own cache.
    at_once = _AT_ONCE // 4 if threaded else _AT_ONCE
    if isinstance(values, np.ndarray) and values.size <= at_once:
        return work(values)
    first, *others = spans_of(values, at_least, at_once)
    part = work(_block(values, first))
    if not others:
        return part
    whole = np.empty((len(values), *part.shape[1:]), part.dtype)
    whole[first] = part

    def fill(span: slice) -> None:
        whole[span] = work(_block(values, span))

    map_in_threads(fill, others, None if threaded else 1)
    return whole


def means_by(values: Block, labels: Array) -> Block:
    """As `mean_by`."""
    if not isinstance(values, Rows):
        return mean_by(values, labels)
    order = np.argsort(labels, kind="stable")
    groups = np.split(order, np.unique(labels[order], return_index=True)[1])[1:]
    if len(groups) == len(labels):
        return values.take(order)

    def fetch(numbers: Array) -> Array:
        means = [values.fetch(groups[number]).mean(axis=0, dtype=float) for number in numbers]
        return np.reshape(means, (len(numbers), *values.shape[1:]))

    return Rows(fetch, len(groups), values.dtype)


def moments(values: Block) -> tuple[Array, Array]:
    """Each channel's mean and variance."""
    origin, sums = np.asarray(values[:1][0], dtype=float), np.zeros((2, *values.shape[1:]))
    for _, block in blocks_of(values):
        apart = block - origin  # Or the squares of a high level would drown the variance.
        sums += apart.sum(axis=0), np.einsum("i...,i...->...", apart, apart)
    shift, square = sums / len(values)
    return origin + shift, (square - shift**2).clip(0)


def typical(targets: Array, most: int) -> Array:
    """Up to `most` rows from across the targets' range or classes, in their order."""
    return np.sort(np.lexsort(targets.T)[spread_out(len(targets), most)])


def as_array(values: Block) -> Array:
    """For the type checker alone: `Rows` offer what a sensor and a model's `learn` use of one."""
    return cast(Array, values)


def affordable(values: Block, targets: Array) -> Array:
    """The rows for what must see its spectra all at once: all, or typical ones of a large block."""
    return typical(targets, LARGE // 2 // values.shape[1] if is_large(values) else len(values))
