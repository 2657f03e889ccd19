"""Products of a large matrix, centred on the way, with a few vectors.

BLAS would first repack the matrix, which takes longer than the product, and would need a centred
copy in double precision. Here eight rows meet three vectors in the processor's registers.
"""

from itertools import pairwise

import numpy as np

from spectrail.compiled import compiled, kernel_input
from spectrail.spectra.arrays import Array
from spectrail.threads import available_threads, map_in_threads

Four = tuple[float, float, float, float]
FourRows = tuple[Array, Array, Array, Array]
#: Channels at a time: so many of all the vectors stay in cache while the rows stream past.
_STRETCH = 3072


def combine_rows(values: Array, centre: Array, vectors: Array) -> Array:
    """`vectors @ (values - centre)`"""
    inputs = [kernel_input(each) for each in (values, centre, _padded(vectors.shape, vectors))]
    result = _padded((len(vectors), len(centre)))
    map_in_threads(lambda ends: _combine(*inputs, result, *ends), _shares(len(centre)))
    return result[: len(vectors), : len(centre)]


def project_rows(values: Array, centre: Array, vectors: Array) -> Array:
    """`vectors @ (values - centre).T`"""
    inputs = [kernel_input(each) for each in (values, centre, _padded(vectors.shape, vectors))]
    result = _padded((len(vectors), len(values)))
    map_in_threads(lambda ends: _project(*inputs, result, *ends), _shares(len(values)))
    return result[: len(vectors), : len(values)]


def _padded(shape: tuple[int, ...], content: Array | float = 0.0) -> Array:
    """Filled up with zeros to threes by eights, each row starting a cache line."""
    rows, columns = shape
    height, width = rows + -rows % 3, columns + -columns % 8
    memory = np.zeros(height * width + 8)
    padded = memory[-memory.ctypes.data % 64 // 8 :][: height * width].reshape(height, width)
    padded[:rows, :columns] = content
    return padded


def _shares(size: int) -> list[tuple[int, int]]:
    """Each thread's part of the result."""
    step = -(-size // (64 * available_threads())) * 64
    return list(pairwise([*range(0, size, step), size]))


@compiled(inline="always")
def _four_rows(table: Array, row: int, part: slice) -> FourRows:
    """Past the end, the last row again: it has no weight, or its result is dropped."""
    last = len(table) - 1
    return (
        table[min(row, last)][part],
        table[min(row + 1, last)][part],
        table[min(row + 2, last)][part],
        table[min(row + 3, last)][part],
    )


@compiled(inline="always")
def _column(rows: FourRows, j: int, less: float) -> Four:
    return rows[0][j] - less, rows[1][j] - less, rows[2][j] - less, rows[3][j] - less


@compiled(inline="always")
def _four_from(vector: Array, i: int) -> Four:
    return vector[i], vector[i + 1], vector[i + 2], vector[i + 3]


@compiled(inline="always")
def _dot(a: Four, b: Four) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]


@compiled(inline="always")
def _added(sums: Four, a: Four, b: float) -> Four:
    return sums[0] + a[0] * b, sums[1] + a[1] * b, sums[2] + a[2] * b, sums[3] + a[3] * b


@compiled()
def _combine(
    values: Array, centre: Array, weights: Array, result: Array, first: int, last: int
) -> None:
    for start in range(first, last, _STRETCH):
        part = slice(start, min(start + _STRETCH, last))
        middle = centre[part]
        for i in range(0, len(values), 8):
            upper, lower = _four_rows(values, i, part), _four_rows(values, i + 4, part)
            for k in range(0, len(weights), 3):
                a, b, c = result[k][part], result[k + 1][part], result[k + 2][part]
                ax, ay = _four_from(weights[k], i), _four_from(weights[k], i + 4)
                bx, by = _four_from(weights[k + 1], i), _four_from(weights[k + 1], i + 4)
                cx, cy = _four_from(weights[k + 2], i), _four_from(weights[k + 2], i + 4)
                for j in range(len(middle)):
                    x, y = _column(upper, j, middle[j]), _column(lower, j, middle[j])
                    a[j] += _dot(ax, x) + _dot(ay, y)
                    b[j] += _dot(bx, x) + _dot(by, y)
                    c[j] += _dot(cx, x) + _dot(cy, y)


@compiled()
def _project(
    values: Array, centre: Array, weights: Array, result: Array, first: int, last: int
) -> None:
    for start in range(0, len(centre), _STRETCH):
        part = slice(start, min(start + _STRETCH, len(centre)))
        middle = centre[part]
        for i in range(first, last, 8):
            upper, lower = _four_rows(values, i, part), _four_rows(values, i + 4, part)
            for k in range(0, len(weights), 3):
                a, b, c = weights[k][part], weights[k + 1][part], weights[k + 2][part]
                ax = ay = bx = by = cx = cy = (0.0, 0.0, 0.0, 0.0)
                for j in range(len(middle)):
                    x, y = _column(upper, j, middle[j]), _column(lower, j, middle[j])
                    ax, bx, cx = _added(ax, x, a[j]), _added(bx, x, b[j]), _added(cx, x, c[j])
                    ay, by, cy = _added(ay, y, a[j]), _added(by, y, b[j]), _added(cy, y, c[j])
                for index, total in enumerate(ax + ay + bx + by + cx + cy):
                    result[k + index // 8, i + index % 8] += total
