"""Compiled growing of an extremely randomised tree.

Spectra are short and wide, so the inner loops run along the channels of one spectrum, where they
vectorise, rather than down one channel at a time. Random numbers are hashes of the channel and of
a node's place in its tree: a tree cut short is then exactly the tree that stricter settings would
have grown. It is all in one file because numba's cache does not notice changes in others.
"""

from typing import Any, NamedTuple

import numpy as np

from spectrail.compiled import compiled, inner
from spectrail.spectra.arrays import Array

#: Channels scored at a time: a node's rows of one block stay in cache for the second pass.
_BLOCK = 512
#: Channels drawn at a time where the first few may well hold a cut that none can beat.
_HANDFUL = 16
#: With more rows, a random cut is seldom the ideal one.
_FEW_ROWS = 8
#: Stands for infinity, which fast arithmetic may not use.
_UNKNOWN = 1e30
_LOW, _HIGH, _CUT, _LEFT, _GAIN, _SUMS = range(6)
_Cut = tuple[Any, Any, Any]  # A channel, a cut and its gain.


class _Node(NamedTuple):
    """Each of the `rows` counts `weights` times, and adds `amounts` to the sum of its group.

    A group is a class, or for a number all rows. Group g runs from `bounds[g]` to `bounds[g + 1]`
    and has the mean `means[g]`. No cut gains more than `ideal`, which may be `_UNKNOWN`.
    """

    rows: Array
    weights: Array
    amounts: Array
    bounds: Array
    means: Array
    size: float
    ideal: float
    least_leaf: int
    key: int


class _Scratch(NamedTuple):
    """What one tree's nodes use in turn. `order` counts up from zero between uses."""

    work: Array
    gathered: Array
    places: Array
    order: Array
    swaps: Array


@inner
def _mix(key: int) -> np.uint32:
    """A 32-bit integer hash in which every input bit affects every output bit."""
    x = np.uint32(key)
    x = np.uint32(np.uint32(x ^ (x >> np.uint32(16))) * np.uint32(0x7FEB352D))
    x = np.uint32(np.uint32(x ^ (x >> np.uint32(15))) * np.uint32(0x846CA68B))
    return np.uint32(x ^ (x >> np.uint32(16)))


@inner
def _score_block(
    table: Array, rows: Array, start: int, channels: Array, node: _Node, work: Array
) -> _Cut:
    """The best of the `channels`, which are the table's columns from `start`: its place among
    them, its cut, and the fall in squared error that it brings, or -1 if none can split."""
    low, high, cut, left, gain = work[_LOW], work[_HIGH], work[_CUT], work[_LEFT], work[_GAIN]
    one, zero, width, last = np.float32(1), np.float32(0), len(channels), len(rows) - 1
    # Four rows at a time. Past the end the last comes again, without weight.
    for i in range(0, len(rows), 4):
        a, b = table[rows[i], start:], table[rows[min(i + 1, last)], start:]
        c, d = table[rows[min(i + 2, last)], start:], table[rows[min(i + 3, last)], start:]
        for j in range(width):
            least, most = min(a[j], b[j], c[j], d[j]), max(a[j], b[j], c[j], d[j])
            low[j], high[j] = (min(least, low[j]), max(most, high[j])) if i else (least, most)
    for j in range(width):
        bits = _mix(np.uint32(node.key) + channels[j])
        share = (np.float32(np.int32(bits >> np.uint32(10))) + np.float32(0.5)) * np.float32(2**-22)
        cut[j] = low[j] + share * (high[j] - low[j])
        # Small nodes have many equally good cuts; the first channel must not always win.
        low[j] = one + np.float32(np.int32(bits & np.uint32(1023))) * np.float32(2**-23)
        left[j] = gain[j] = zero
    for group in range(len(node.means)):
        sums, first, last = work[_SUMS + group], node.bounds[group], node.bounds[group + 1] - 1
        for j in range(width):
            sums[j] = zero
        for i in range(first, last + 1, 4):
            a, wa, ya = _row(table, rows, start, node, i, last)
            b, wb, yb = _row(table, rows, start, node, i + 1, last)
            c, wc, yc = _row(table, rows, start, node, i + 2, last)
            d, wd, yd = _row(table, rows, start, node, i + 3, last)
            for j in range(width):
                ia, ib = np.float32(a[j] <= cut[j]), np.float32(b[j] <= cut[j])
                ic, id_ = np.float32(c[j] <= cut[j]), np.float32(d[j] <= cut[j])
                left[j] += ia * wa + ib * wb + ic * wc + id_ * wd
                sums[j] += ia * ya + ib * yb + ic * yc + id_ * yd
    for group in range(len(node.means)):
        sums, mean = work[_SUMS + group], node.means[group]
        for j in range(width):
            excess = sums[j] - left[j] * mean
            gain[j] += excess * excess
    size, smallest = np.float32(node.size), np.float32(node.least_leaf)
    # Non-negative floats order like their bits, and an integer maximum vectorises.
    top = np.int32(-1)
    for j in range(width):
        sizes = max(left[j] * (size - left[j]), one)
        allowed = min(left[j], size - left[j]) >= smallest
        gain[j] = score = gain[j] * size / sizes * low[j] if allowed else -one
        top = max(top, np.float32(score).view(np.int32))
    best = 0
    while top >= 0 and np.float32(gain[best]).view(np.int32) != top:
        best += 1
    return best, cut[best], gain[best]


@inner
def _row(
    table: Array, rows: Array, start: int, node: _Node, i: int, last: int
) -> tuple[Array, float, float]:
    counts, i = np.float32(i <= last), min(i, last)
    return table[rows[i], start:], node.weights[i] * counts, node.amounts[i] * counts


@inner
def _best_drawn(spectra: Array, node: _Node, tried: int, insist: bool, scratch: _Scratch) -> _Cut:
    """Among `tried` random channels, or if we `insist`, as many more as it takes to split."""
    work, gathered, places, order, swaps = scratch
    channels, drawn = spectra.shape[1], 0
    best: _Cut = (-1, np.float32(0), np.float32(-1))
    step = min(_HANDFUL, gathered.shape[1]) if node.ideal < _UNKNOWN else gathered.shape[1]
    draw_key, goal = _mix(np.uint32(node.key) ^ np.uint32(0x9E3779B9)), tried
    while drawn < goal and best[2] < node.ideal:
        picked = order[drawn : min(drawn + step, goal)]
        for j in range(drawn, drawn + len(picked)):
            swaps[j] = other = j + (np.int64(_mix(draw_key + np.uint32(j))) * (channels - j) >> 32)
            order[j], order[other] = order[other], order[j]
        for i, row in enumerate(node.rows):
            source, copy = spectra[row], gathered[i]
            for j in range(len(picked)):
                copy[j] = source[picked[j]]
        table = gathered if drawn >= 0 else spectra  # Typed as `spectra`, to compile only once.
        place, cut, gain = _score_block(
            table, places[: len(node.rows)], np.int64(0), picked, node, work
        )
        if gain > best[2]:
            best = (np.int64(picked[place]), cut, gain)
        drawn += len(picked)
        if insist and drawn == goal and best[0] < 0:
            goal = min(goal + tried, channels)
    # Undo the shuffle, so that a node's draw does not depend on the nodes before it.
    for j in range(drawn - 1, -1, -1):
        order[j], order[swaps[j]] = order[swaps[j]], order[j]
    return best


@inner
def _best_cut(spectra: Array, node: _Node, tried: int, scratch: _Scratch) -> _Cut:
    """The best of `tried` random channels, its cut and its gain; -1 if no channel can split.

    The first ideal cut in a random order is as random as any ideal one, so the search ends there.
    """
    channels = spectra.shape[1]
    sampled = tried < channels
    # Drawing a channel costs many times what passing it does.
    drawn = tried if sampled else channels // 32 * (node.ideal < _UNKNOWN)
    best = _best_drawn(spectra, node, drawn, sampled, scratch)
    if sampled or best[2] >= node.ideal:
        return best
    for start in range(0, channels, _BLOCK):
        block = scratch.order[start : start + _BLOCK]
        place, cut, gain = _score_block(spectra, node.rows, start, block, node, scratch.work)
        if gain > best[2]:
            best = (start + place, cut, gain)
    return best


@inner
def _ideal_gain(weights: Array, amounts: Array, means: Array, size: float) -> float:
    """The gain of the best of all ways to part a node's rows, less a margin for rounding."""
    best = 0.0
    if len(means) > 1:  # The largest class alone. Breiman, Mach. Learn. 24 (1996) 41.
        largest = squares = 0.0
        for share in means:
            largest, squares = max(largest, share), squares + share * share
        best = size * largest / (1 - largest) * (1 - 2 * largest + squares)
    else:  # The rows up to some target.
        for limit in range(len(weights)):
            left = total = 0.0
            for i in range(len(weights)):
                if amounts[i] * weights[limit] <= amounts[limit] * weights[i]:
                    left, total = left + weights[i], total + amounts[i]
            if 0 < left < size:
                best = max(best, (total - left * means[0]) ** 2 * size / (left * (size - left)))
    return best * (1 - 1e-5)


@compiled()
def grow_tree(
    spectra: Array,
    counts: Array,
    targets: Array,
    tried: int,
    least_split: int,
    least_leaf: int,
    most_depth: int,
    seed: int,
) -> tuple[Array, Array, Array, Array, Array, Array]:
    """Per node: channel (-1 for a leaf), cut, left child (the right follows), size, gain, value.

    `counts` says how often each spectrum is learnt from. `targets` has one column, or is one-hot,
    whose squared error is Gini's.
    """
    outputs, channels = targets.shape[1], spectra.shape[1]
    rows, labels, used = np.empty(len(counts), np.int64), np.zeros(len(counts), np.int64), 0
    lowest, highest = 1e300, -1e300
    for output in range(outputs):  # A class's rows lie together, and splits keep it so.
        for row in range(len(counts)):
            if counts[row] and (outputs == 1 or targets[row, output] > 0.5):
                rows[used], labels[row], used = row, output, used + 1
                lowest, highest = min(lowest, targets[row, 0]), max(highest, targets[row, 0])
    unit = 1 / max(highest - lowest, 1e-300)

    most = 2 * used
    channel, child = np.full(most, -1, np.int32), np.zeros(most, np.int32)
    cuts, gains = np.zeros(most, np.float32), np.zeros(most, np.float32)
    sizes, values = np.zeros(most, np.int32), np.zeros((most, outputs))
    starts, stops = np.zeros(most, np.int64), np.zeros(most, np.int64)
    depths, keys = np.zeros(most, np.int64), np.zeros(most, np.int64)
    weights, amounts = np.zeros(used, np.float32), np.zeros(used, np.float32)
    bounds, means = np.zeros(outputs + 1, np.int64), np.zeros(outputs, np.float32)
    rights = np.zeros(used, np.int64)
    scratch = _Scratch(
        np.empty((_SUMS + outputs, _BLOCK), np.float32),
        np.empty((used, min(tried, _BLOCK)), np.float32),
        np.arange(used),
        np.arange(channels, dtype=np.uint32),
        np.empty(channels, np.uint32),
    )

    stops[0], keys[0], at, nodes = used, _mix(seed), -1, 1
    while at + 1 < nodes:
        at += 1
        mine, size, pure = rows[starts[at] : stops[at]], 0, True
        for row in mine:
            size += counts[row]
            values[at, labels[row]] += counts[row] * targets[row, labels[row]]
            pure &= targets[row, labels[row]] == targets[mine[0], labels[row]]
        sizes[at] = size
        for output in range(outputs):
            values[at, output] /= size
        if pure or size < max(least_split, 2 * least_leaf) or depths[at] >= most_depth:
            continue
        groups = 0
        for i, row in enumerate(mine):
            if i == 0 or labels[row] != labels[mine[i - 1]]:
                bounds[groups], means[groups], groups = i, 0, groups + 1
            # A number is centred and scaled, so that single precision is enough.
            amount = (targets[row, 0] - values[at, 0]) * unit if outputs == 1 else 1.0
            weights[i], amounts[i] = counts[row], counts[row] * amount
            means[groups - 1] += amounts[i]
        bounds[groups] = number = len(mine)
        for group in range(groups):
            means[group] /= size
        ideal = _UNKNOWN
        if number <= _FEW_ROWS:
            ideal = _ideal_gain(weights[:number], amounts, means[:groups], float(size))
        node = _Node(
            mine, weights, amounts, bounds, means[:groups], size, ideal, least_leaf, keys[at]
        )
        best, cut, gain = _best_cut(spectra, node, tried, scratch)
        if best < 0:
            continue
        lefts = 0
        for i, row in enumerate(mine):
            mine[lefts] = rights[i - lefts] = row
            lefts += spectra[row, best] <= cut
        for i in range(lefts, number):
            mine[i] = rights[i - lefts]
        channel[at], cuts[at], gains[at], child[at] = best, cut, gain, nodes
        starts[nodes], stops[nodes + 1] = starts[at], stops[at]
        stops[nodes] = starts[nodes + 1] = starts[at] + lefts
        for side in range(2):
            depths[nodes], keys[nodes] = depths[at] + 1, _mix(_mix(keys[at]) + 1 + side)
            nodes += 1
    return (
        channel[:nodes],
        cuts[:nodes],
        child[:nodes],
        sizes[:nodes],
        gains[:nodes],
        values[:nodes],
    )
