"""Small EEMs whose truth is known."""

import numpy as np

from spectrail.spectra import Spectra

EX, EM = np.arange(240.0, 401, 5), np.arange(280.0, 561, 5)
#: Each fluorophore's excitation and emission maximum.
MAXIMA = np.array([(275, 345), (345, 450), (305, 405), (255, 440), (380, 500)])


def bell(x, width):
    return np.exp(-0.5 * (x / width) ** 2)


def loadings(count=3, ex=EX, em=EM):
    return bell(ex[:, None] - MAXIMA[:count, 0], 16), bell(em[:, None] - MAXIMA[:count, 1], 22)


def mixed(samples=30, count=3, seed=0, noise=0.003, scatter=0.0, ex=EX, em=EM):
    """(matrices, amounts). The scatter's height varies from sample to sample."""
    random = np.random.default_rng(seed)
    amounts, heights = random.uniform(0.1, 1, (samples, count)), random.uniform(0.5, 1.5, samples)
    b, c = loadings(count, ex, em)
    x = ex[:, None]
    ridges = bell(em - x, 3) + 0.2 * bell(em - 2 * x, 4)
    ridges += 0.01 * bell(em - 1 / (1 / x - 3.4e-4), 3)
    matrices = (amounts[:, None] * b) @ c.T + scatter * heights[:, None, None] * ridges
    return matrices + random.normal(0, noise, matrices.shape), amounts


def as_spectra(matrices, amounts=None, ex=EX, em=EM, ids=None, **columns):
    if amounts is not None:
        columns |= {"a": amounts[:, 0], "level": np.where(amounts[:, 0] > 0.55, "high", "low")}
    return Spectra.from_arrays(matrices, ex, em, ids=ids, columns=columns)
