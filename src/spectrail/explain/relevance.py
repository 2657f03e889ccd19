"""Relevance spectra: the squared gradient of a net's output at each channel."""

import numpy as np

from spectrail.explain.explainer import Question
from spectrail.models.nets import Net
from spectrail.spectra.arrays import Array


def gradients(model: Net, spectra: Array, directions: Array) -> Array:
    """The change of `directions · scores` with each channel, in the spectra's own unit."""
    import torch

    inputs, slopes = model.inputs(spectra), np.empty(spectra.shape)
    with model.running():
        for rows in model.batches(len(spectra)):
            batch, along = model.tensor(inputs[rows]), model.tensor(directions[rows])
            (found,) = torch.autograd.grad(model.placed(batch.requires_grad_()), batch, along)
            slopes[rows] = found.numpy(force=True)
    return slopes * (model.spread_ / model.scale_)


def relevance(model: Net, question: Question) -> Array:
    return gradients(model, question.spectra, question.directions) ** 2
