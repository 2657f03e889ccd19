"""Class activation maps of any CNN, with their sign kept.

The usual final ReLU is left out: in a regression, what lowers the value matters as much.
"""

import numpy as np

from spectrail.explain.explainer import Question
from spectrail.models.nets import Net
from spectrail.spectra.arrays import Array


def has_convolutions(model: Net) -> bool:
    from spectrail.explain.activation_maps import flat_layers, stage_ends

    return bool(stage_ends(list(flat_layers(model.module))))


def layer_maps(
    model: Net, question: Question, pooled: bool = True, guided: bool = False
) -> list[Array]:
    """Each convolution's map as (spectra, channels), and after them guided Grad-CAM if asked."""
    from spectrail.explain.activation_maps import activation_maps

    inputs, directions = model.inputs(question.spectra), question.directions * model.spread_
    batches = []
    with model.running():
        for rows in model.batches(len(inputs)):
            batch, along = model.tensor(inputs[rows]), model.tensor(directions[rows])
            maps = activation_maps(model.placed, batch, along, pooled, guided)
            batches.append(maps.layers)
            if maps.guided is not None:
                batches[-1] += [maps.guided * evidence(maps.layers[-1], directions.shape[1])]
    return [np.concatenate(layer) for layer in zip(*batches, strict=True)]


def evidence(cam: Array, outputs: int) -> Array:
    """What counts of a signed map: the part in a class's favour, as published, or all of it."""
    return cam.clip(0) if outputs > 1 else np.abs(cam)


def grad_cam(model: Net, question: Question) -> Array:
    """The last convolution's maps, each weighted by its mean gradient."""
    return layer_maps(model, question)[-1]


def hires_cam(model: Net, question: Question) -> Array:
    """Each position weighted by its own gradient.

    A dense head treats each position differently, and Grad-CAM's mean can then flip a sign.
    """
    return layer_maps(model, question, pooled=False)[-1]


def guided_grad_cam(model: Net, question: Question) -> Array:
    """Guided gradients, which are as fine as the channels, where Grad-CAM finds evidence."""
    return layer_maps(model, question, guided=True)[-1]
