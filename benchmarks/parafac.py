"""Masked non-negative PARAFAC beside tensorly's HALS with imputation, to the same fit.

tensorly's HALS takes no mask, so the missing cells are filled from its model between calls. It is
timed from its default start until its residual is within 0.1% of ours, with whichever number of
sweeps between fillings is quickest. Ours is timed with its defaults: eight starts, to convergence.
"""

import time
from collections.abc import Iterator

import numpy as np
import tensorly
from harness import Row, timed
from tensorly.decomposition import non_negative_parafac_hals

from spectrail.physics.scatter import scatter_mask
from spectrail.preprocess.eem import Parafac
from spectrail.spectra.arrays import Array

EXCITATION, EMISSION = np.arange(200, 451, 5.0), np.arange(250, 501, 5.0)
RANK, CLOSE_ENOUGH, PATIENCE = 5, 1.001, 100


def bands(axis: Array, centres: Array, widths: Array) -> Array:
    return np.exp(-0.5 * ((axis[:, None] - centres) / widths) ** 2)


def mixtures(samples: int, seed: int) -> Array:
    """Five overlapping fluorophores with 1% noise, and the scatter missing."""
    random = np.random.default_rng(seed)
    centres = np.linspace(250, 350, RANK) + random.normal(0, 8, RANK)
    ex = bands(EXCITATION, centres, random.uniform(15, 30, RANK))
    em = bands(EMISSION, centres + random.uniform(60, 110, RANK), random.uniform(20, 40, RANK))
    matrices = (random.gamma(2, 1, (samples, 1, RANK)) * ex) @ em.T
    matrices += random.normal(0, 0.01 * matrices.max(axis=(1, 2)).mean(), matrices.shape)
    return np.where(scatter_mask(EXCITATION, EMISSION), np.nan, matrices)


def peer_seconds(matrices: Array, goal: float, sweeps: int, limit: float) -> float:
    """Infinite if the goal is not reached within the limit. Checking the fit is not timed."""
    missing = np.isnan(matrices)
    filled, model, spent = np.nan_to_num(matrices), "svd", 0.0
    while spent < limit:
        start = time.process_time()
        model = non_negative_parafac_hals(filled, RANK, n_iter_max=sweeps, init=model, tol=0)
        np.copyto(filled, fitted := tensorly.cp_to_tensor(model), where=missing)
        spent += time.process_time() - start
        if np.nansum((matrices - fitted) ** 2) <= goal:
            return spent
    return np.inf


def compare(samples: int, seed: int) -> tuple[float, float]:
    matrices, model = mixtures(samples, seed), Parafac(RANK)
    ours, scores = timed(lambda: model.fit_transform(matrices))
    goal = CLOSE_ENOUGH * np.nansum((matrices - model.inverse_transform(scores)) ** 2)
    peer = limit = PATIENCE * ours
    for sweeps in (1, 5):
        peer = min(peer, peer_seconds(matrices, goal, sweeps, peer))
    assert peer < limit, "tensorly did not reach the same fit"
    return ours, peer


def rows() -> Iterator[Row]:
    Parafac(1).fit(np.ones((2, 2, 2)))  # Loads the compiled solver.
    yield Row(
        f"masked non-negative PARAFAC, {RANK} components, 200 × 51 × 51",
        "tensorly's HALS with imputation",
        10,
        *np.mean([compare(200, seed) for seed in range(2)], axis=0),
        "The mean of two simulated sets. Ours runs eight starts to convergence; the peer stops "
        "when its residual is within 0.1% of ours.",
    )
