"""Exact SHAP values of a forest, in time linear in the trees' depth.

The values are those of Lundberg et al., Nat. Mach. Intell. 2 (2020) 56, with the trees' own rows
as background. Shapley's weights are integrals of tᵏ(1 − t)ⁿ⁻ᵏ⁻¹, so a leaf gives each channel on
its path

    value × ∫ (p − z) / F(t) × Π F(t) dt,    F(t) = z + (p − z) t,

where the product runs over those channels, z is the share of training rows that a channel's splits
let through, and p is 1 if they let the spectrum through. Gauss–Legendre nodes integrate this
polynomial exactly. Products are handed down the tree and their sums back up, for many spectra at
once; a channel's second split replaces the factor of its first.
"""

import numpy as np

from spectrail.compiled import compiled, kernel_input
from spectrail.explain.integrated import path_nodes
from spectrail.models.extra_trees import ExtraTrees
from spectrail.spectra.arrays import Array
from spectrail.threads import map_in_threads

#: Spectra that go down a tree together, few enough for their products to stay in the cache.
_TOGETHER = 48


def tree_shap(forest: ExtraTrees, spectra: Array, directions: Array) -> Array:
    """(spectra, channels), for each spectrum's `directions · scores`."""
    shape = [kernel_input(part) for part in (forest.roots_, forest.channel_, forest.child_)]
    splits = [kernel_input(part) for part in (forest.cut_, forest.size_, forest.value_)]
    depth = _depth(*shape)
    nodes = kernel_input(np.array(path_nodes(depth // 2 + 1)))

    def explain(first: int) -> Array:
        rows = slice(first, first + _TOGETHER)
        asked = spectra[rows].T.astype(np.float32), directions[rows].T.astype(float)
        return np.asarray(_forest_shap(*map(kernel_input, asked), *shape, *splits, nodes, depth).T)

    return np.vstack(map_in_threads(explain, range(0, len(spectra), _TOGETHER)))


@compiled()
def _depth(roots: Array, channel: Array, child: Array) -> int:
    """Children lie after their parents."""
    depths, tree = np.zeros(len(channel), np.int64), 0
    for node in range(len(channel)):
        if tree + 1 < len(roots) and node == roots[tree + 1]:
            tree += 1
        if channel[node] >= 0:
            left = roots[tree] + child[node]
            depths[left] = depths[left + 1] = depths[node] + 1
    return int(depths.max())


@compiled()
def _forest_shap(
    spectra: Array,
    directions: Array,
    roots: Array,
    channel: Array,
    child: Array,
    cuts: Array,
    sizes: Array,
    values: Array,
    nodes: Array,
    depth: int,
) -> Array:
    """Spectra run along the last axis of every array, so that the inner loops vectorise."""
    levels, points, count = depth + 1, len(nodes), spectra.shape[1]
    result, leaf = np.zeros(spectra.shape), np.empty(count)
    products, sums = np.ones((levels, points, count)), np.empty((levels, points, count))
    # For each level of the current path: its node, its children done, and p and z of the channel
    # that led to it. `earlier` is the level that this channel last led to, or the root.
    path, done, earlier = np.zeros((3, levels), np.int64)
    p, z = np.ones((levels, count)), np.ones(levels)
    for root in roots:
        level, path[0], done[0] = 0, root, 0
        while channel[root] >= 0 and (level or done[0] < 2):
            node = path[level]
            split = channel[node]
            if split >= 0 and done[level] < 2:
                side, below, before = done[level], level + 1, level
                while before and channel[path[before - 1]] != split:
                    before -= 1
                path[below], done[below], earlier[below] = root + child[node] + side, 0, before
                z[below] = z[before] * sizes[path[below]] / sizes[node]
                cut, now, then, readings = cuts[node], p[below], p[before], spectra[split]
                for row in range(count):
                    now[row] = then[row] * ((readings[row] > cut) == side)
                for point in range(points):
                    t = nodes[point, 0]
                    new, old = z[below] * (1 - t), z[before] * (1 - t)
                    passed, stopped, lost = (new + t) / (old + t), new / (old + t), new / old
                    for row in range(count):
                        factor = lost + then[row] * (stopped - lost) + now[row] * (passed - stopped)
                        products[below, point, row] = products[level, point, row] * factor
                done[level] += 1
                level = below
                continue
            if split < 0:
                leaf[:] = 0
                for output in range(len(directions)):
                    for row in range(count):
                        leaf[row] += values[node, output] * directions[output, row]
                for point in range(points):
                    for row in range(count):
                        sums[level, point, row] = products[level, point, row] * leaf[row]
            above, before = level - 1, earlier[level]
            now, then, credits = p[level], p[before], result[channel[path[above]]]
            for point in range(points):
                t, weight = nodes[point, 0], nodes[point, 1] / len(roots)
                new = weight * ((1 - z[level]) / (z[level] * (1 - t) + t) + 1 / (1 - t))
                old = weight * ((1 - z[before]) / (z[before] * (1 - t) + t) + 1 / (1 - t))
                for row in range(count):
                    credits[row] += sums[level, point, row] * (now[row] * new - then[row] * old)
                if done[above] == 1:
                    for row in range(count):
                        sums[above, point, row] = sums[level, point, row]
                else:
                    for row in range(count):
                        sums[above, point, row] += sums[level, point, row]
            level = above
    return result
