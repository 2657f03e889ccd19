"""The best sequence of states along an axis, when changing state has a cost.

`scores` are (…, windows, states), and `costs` are those on entering a window: (windows, to, from).
"""

import numpy as np

from spectrail.spectra.arrays import Array


def best_total(scores: Array, costs: Array) -> Array:
    return np.asarray(_totals(scores, costs)[-1].max(axis=0))


def best_path(scores: Array, costs: Array) -> Array:
    *earlier, last = _totals(scores, costs)
    path = [last.argmax()]
    for totals, entering in zip(earlier[::-1], costs[::-1], strict=False):
        # The nudge keeps a state through windows that say nothing.
        path.append((totals - 1.001 * entering[path[-1]]).argmax())
    return np.array(path[::-1])


def _totals(scores: Array, costs: Array) -> list[Array]:
    """For each window, the best sum that ends there in each state: (states, …)."""
    # States come first, since numpy is slow to reduce over a short last axis.
    steps = np.ascontiguousarray(np.moveaxis(scores, (-2, -1), (0, 1)))
    leaving = costs.swapaxes(1, 2).reshape(costs.shape + (1,) * (scores.ndim - 2))
    totals = [steps[0]]
    for own, cost in zip(steps[1:], leaving[1:], strict=True):
        totals.append(own + np.subtract(totals[-1][:, None], cost, order="C").max(axis=0))
    return totals
