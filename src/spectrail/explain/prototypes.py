"""Prototype spectra: the plainest input for which a net gives a wanted value."""

import numpy as np

from spectrail.explain.relevance import gradients
from spectrail.models.nets import Net
from spectrail.spectra.arrays import Array

_STEPS, _CORRECTIONS = 150, 12
#: The weights of a prototype's summed magnitudes, squares and steps, each relative to those of
#: the typical spectrum. The error counts relative to the spread of the typical spectra's outputs.
_PLAINNESS = 0.1


def outputs_of(model: Net, spectra: Array, directions: Array) -> Array:
    return (model.scores(spectra) * directions).sum(axis=1)


def find_prototypes(model: Net, wanted: Array, directions: Array, typical: Array) -> Array:
    """For each `wanted` value of `directions · scores`, descend from the net's zero input.

    That is the mean spectrum for a net that centres its input, and else an empty spectrum. The
    loss is the squared error plus the sums of |x|, x² and |Δx|, with x counted from there.
    """
    apart = typical - model.centre_
    sizes = [np.abs(apart).sum(), (apart**2).sum(), np.abs(np.diff(apart)).sum()]
    l1, l2, rough = (_PLAINNESS * len(typical) / (size or 1.0) for size in sizes)
    spread = float(model.scores(typical).std()) or 1.0
    prototypes = np.zeros((len(wanted), typical.shape[1]))
    for step in range(_STEPS + _CORRECTIONS):
        errors = (outputs_of(model, model.centre_ + prototypes, directions) - wanted)[
            :, None
        ] / spread
        slopes = gradients(model, model.centre_ + prototypes, directions) / spread
        steepness = np.maximum((slopes**2).sum(axis=1, keepdims=True), 1e-300)
        if step >= _STEPS:
            # The penalties leave the value a little short. Newton's steps make it up.
            prototypes -= errors.clip(-1, 1) * slopes / steepness
            continue
        # A step that would halve the error, then the penalties' pull over the same step.
        rate = 1 / (4 * steepness + 2 * l2)
        jumps = np.diff(np.sign(np.diff(prototypes)), prepend=0, append=0)
        moved = prototypes - rate * (
            2 * errors.clip(-1, 1) * slopes + 2 * l2 * prototypes - rough * jumps
        )
        prototypes = np.sign(moved) * (np.abs(moved) - rate * l1).clip(0)
    return model.centre_ + prototypes
