"""Many small non-negative least-squares problems, compiled.

Block principal pivoting: Kim and Park, SIAM J. Sci. Comput. 33 (2011) 3261. It is exact, where
coordinate descent crawls on the nearly collinear spectra of real fluorophores.
"""

import numpy as np

from spectrail.compiled import compiled
from spectrail.spectra.arrays import Array

#: Keeps a singular system solvable, as a share of its diagonal.
_RIDGE = 1e-12
#: Exchanging all offending variables at once can cycle; after this many tries, one at a time.
_BOLD_TRIES, _MOST_TRIES = 5, 200


@compiled()
def solve_rows(grams: Array, which: Array, products: Array, guess: Array) -> Array:
    """For each row, the x ≥ 0 that minimises x·G·x − 2 x·product, with G = grams[which[row]].

    The zeros of `guess` are tried first.
    """
    rows, size = products.shape
    result = np.zeros((rows, size))
    free, index = np.zeros(size, np.bool_), np.empty(size, np.int64)
    lower, work = np.empty((size, size)), np.empty(size)
    count, factored = 0, -1
    for row in range(rows):
        g = which[row]
        for r in range(size):
            wanted = guess[row, r] > 0
            if wanted != free[r]:
                free[r], factored = wanted, -1
        for attempt in range(_MOST_TRIES):
            if factored != g:
                count, factored = 0, g
                for r in range(size):
                    if free[r]:
                        index[count] = r
                        count += 1
                for i in range(count):  # Cholesky, with the diagonal kept as its inverse.
                    for j in range(i + 1):
                        total = grams[g, index[i], index[j]]
                        floor = _RIDGE * total + 1e-200
                        for k in range(j):
                            total -= lower[i, k] * lower[j, k]
                        if i == j:
                            lower[i, i] = 1 / np.sqrt(max(total, floor))
                        else:
                            lower[i, j] = total * lower[j, j]
            for i in range(count):
                total = products[row, index[i]]
                for k in range(i):
                    total -= lower[i, k] * work[k]
                work[i] = total * lower[i, i]
            for r in range(size):
                result[row, r] = 0.0
            for i in range(count - 1, -1, -1):
                total = work[i]
                for k in range(i + 1, count):
                    total -= lower[k, i] * work[k]
                work[i] = result[row, index[i]] = total * lower[i, i]
            for r in range(size):
                if free[r]:
                    offends = result[row, r] < 0
                else:
                    pull = products[row, r]
                    for i in range(count):
                        pull -= grams[g, r, index[i]] * work[i]
                    offends = pull > 1e-10 * abs(products[row, r])
                if offends:
                    free[r], factored = not free[r], -1
                    if attempt >= _BOLD_TRIES:
                        break
            if factored == g:
                break
        for r in range(size):
            result[row, r] = max(result[row, r], 0.0)
    return result
