"""A bagged tree's errors on the spectra that it never saw, with each channel shuffled in turn."""

import numpy as np

from spectrail.compiled import compiled
from spectrail.models.tree_kernels import grow_tree
from spectrail.spectra.arrays import Array


def bagged_tree(spectra: Array, targets: Array, seed: int) -> tuple[Array, Array, Array]:
    """The rows out of the bag, their scores, and each channel's rise in their squared error.

    `spectra` is in single precision; both arrays are contiguous and read-only.
    """
    random, (rows, channels) = np.random.default_rng(seed), spectra.shape
    bag = np.bincount(random.integers(rows, size=rows), minlength=rows)
    out = np.flatnonzero(bag == 0)
    tried = max(1, int(np.sqrt(channels)))
    channel, cuts, child, _, _, values = grow_tree(spectra, bag, targets, tried, 2, 1, rows, seed)
    scores, rises = _shuffled_walks(
        spectra, targets, out, random.permutation(out), channel, cuts, child, values
    )
    return out, scores, rises / max(len(out), 1)


@compiled(fastmath=False)
def _shuffled_walks(
    spectra: Array,
    targets: Array,
    rows: Array,
    donors: Array,
    channel: Array,
    cuts: Array,
    child: Array,
    values: Array,
) -> tuple[Array, Array]:
    """Only the channels on a row's own path can change its leaf, so only those are shuffled."""
    scores, rises = np.empty((len(rows), values.shape[1])), np.zeros(spectra.shape[1])
    last_row = np.full(spectra.shape[1], -1)
    for i, row in enumerate(rows):
        leaf = 0
        while channel[leaf] >= 0:
            leaf = child[leaf] + (spectra[row, channel[leaf]] > cuts[leaf])
        scores[i] = values[leaf]
        node = 0
        while node != leaf:
            shuffled, other = channel[node], node
            if last_row[shuffled] != row:
                last_row[shuffled] = row
                while channel[other] >= 0:
                    source = donors[i] if channel[other] == shuffled else row
                    other = child[other] + (spectra[source, channel[other]] > cuts[other])
                for output, truth in enumerate(targets[row]):
                    rises[shuffled] += (values[other, output] - truth) ** 2
                    rises[shuffled] -= (values[leaf, output] - truth) ** 2
            node = child[node] + (spectra[row, shuffled] > cuts[node])
    return scores, rises
