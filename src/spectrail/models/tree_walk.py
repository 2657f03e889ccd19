"""Compiled prediction by a forest."""

import numpy as np

from spectrail.compiled import compiled
from spectrail.spectra.arrays import Array

#: Spectra that step down a tree together, so that their waits on memory overlap.
_TOGETHER = 16


@compiled()
def walk_forest(
    spectra: Array,
    roots: Array,
    channel: Array,
    cuts: Array,
    child: Array,
    sizes: Array,
    values: Array,
    least_split: int,
) -> Array:
    """The trees' mean value, stopping at nodes with fewer than `least_split` rows."""
    result = np.zeros((len(spectra), values.shape[1]))
    nodes = np.zeros(_TOGETHER, np.int64)
    for root in roots:
        for first in range(0, len(spectra), _TOGETHER):
            rows, moving = min(_TOGETHER, len(spectra) - first), True
            for i in range(rows):
                nodes[i] = root
            while moving:
                moving = False
                for i in range(rows):
                    node = nodes[i]
                    goes_on = (channel[node] >= 0) & (sizes[node] >= least_split)
                    right = spectra[first + i, max(channel[node], 0)] > cuts[node]
                    nodes[i] += goes_on * (root + child[node] + right - node)
                    moving |= goes_on
            for i in range(rows):
                for output in range(values.shape[1]):
                    result[first + i, output] += values[nodes[i], output]
    return result / len(roots)
