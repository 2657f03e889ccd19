"""The leading components of the spectra, within which a dense net learns its first layer."""

import numpy as np

from spectrail.spectra.arrays import Array
from spectrail.spectra.rows import Block, blocks_of, by_blocks

#: Subspace iteration, after Halko, Martinsson and Tropp, SIAM Rev. 53 (2011) 217.
_SPARE, _PASSES = 10, 3
#: Noise that was smoothed reaches so much higher than white noise of the same variance.
_COLOUR = 2.0


def half_whitened_components(spectra: Block, centre: Array, most: int) -> tuple[Array, Array]:
    """A basis (components, channels), and the centred spectra's products with it.

    It is scaled so that weak components are learnt sooner, and those of mere noise not at all.
    The spectra are read a few rows at a time, and never copied.
    """
    shape = spectra.shape
    axes = np.random.default_rng(0).normal(size=(shape[1], min(most + _SPARE, *shape)))
    for _ in range(_PASSES):
        turned, total = np.zeros(axes.T.shape), 0.0
        for _, block in blocks_of(spectra):
            centred = block - centre
            turned += (centred @ axes).T @ centred
            total += np.vdot(centred, centred)
        axes = np.linalg.qr(turned.T)[0]
    scores = by_blocks(lambda block: (block - centre) @ axes, spectra)
    _, sizes, turns = np.linalg.svd(scores, full_matrices=False)
    sizes, turns = sizes[:most], turns[:most]
    edge = _noise_edge(sizes, total, shape)
    sizes = np.maximum(sizes, edge)
    signal = 1 - (edge / sizes) ** 2
    signal[0] = signal[0] or 1.0
    components = turns @ axes.T
    # A component's sign is arbitrary, and a resumed trial must find the same one anywhere.
    signs = np.sign(components[np.arange(len(sizes)), np.abs(components).argmax(axis=1)])
    weights = (signs * signal / np.sqrt(sizes))[:, None]
    return components * weights, scores @ (turns * weights).T


def _noise_edge(sizes: Array, total: float, shape: tuple[int, ...]) -> float:
    """The singular value that neither noise (Marchenko and Pastur) nor rounding exceeds.

    Noise is what remains after the last component that stands clear of what remains after it.
    """
    taken = np.arange(1, len(sizes) + 1)
    freedom = np.maximum((shape[0] - taken) * (shape[1] - taken), 1)
    variances = (total - np.cumsum(sizes**2)).clip(0) / freedom
    edges = _COLOUR * np.sqrt(variances) * np.sqrt(shape).sum()
    last = np.flatnonzero(sizes > edges).max(initial=0)
    return float(max(edges[last], 1e-5 * sizes[0])) or 1.0
