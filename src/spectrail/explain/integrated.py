"""Integrated gradients. Sundararajan, Taly and Yan, ICML 2017."""

import numpy as np

from spectrail.explain.explainer import Question
from spectrail.models.nets import Net
from spectrail.spectra.arrays import Array


def path_nodes(count: int) -> list[tuple[float, float]]:
    """Gauss–Legendre positions from 0 to 1, each with its weight."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return list(zip(((nodes + 1) / 2).tolist(), (weights / 2).tolist(), strict=True))


def integrate_from(model: Net, question: Question, starts: Array, nodes: int) -> Array:
    """Attributions along the straight path from `starts` (one, or one a spectrum)."""
    import torch

    # A linear first layer keeps the path straight, so its many weights are needed only twice.
    linear = isinstance(model.placed[0], torch.nn.Linear)
    head, tail = model.placed[: int(linear)], model.placed[int(linear) :]
    inputs = model.tensor(model.inputs(question.spectra)).requires_grad_()
    origins, directions = model.tensor(model.inputs(starts)), model.tensor(question.directions)
    with model.running():
        first, last = head(origins), head(inputs)
        mean_slope = torch.zeros_like(last)
        for position, weight in path_nodes(nodes):
            between = (first + position * (last - first)).detach().requires_grad_()
            mean_slope += weight * torch.autograd.grad(tail(between), between, directions)[0]
        (slopes,) = torch.autograd.grad(last, inputs, mean_slope)
    return ((inputs.detach() - origins) * slopes).numpy(force=True) * model.spread_


def integrated_gradients(model: Net, question: Question) -> Array:
    """From an empty spectrum, so each row sums to its score less that of an empty spectrum."""
    spectra, empty = question.spectra, np.zeros((1, question.spectra.shape[1]))
    parts = (
        Question(spectra[r], question.directions[r], empty) for r in model.batches(len(spectra))
    )
    return np.vstack([integrate_from(model, part, empty, model.path_steps) for part in parts])
