"""Grad-CAM of all five layers with their guided maps, beside captum's GuidedGradCam per layer.

Both give each layer's Grad-CAM and guided Grad-CAM at the input's size. captum is timed in two
ways: as documented, and with one guided pass shared by hand.
"""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from captum.attr import GuidedBackprop, GuidedGradCam, LayerAttribution, LayerGradCam
from harness import Row, rounded, timed
from torch import Tensor, nn

from spectrail.explain.activation_maps import activation_maps, stage_ends
from spectrail.models.matrix.layers import alexnet

#: The picture's side, the net's width and the batch.
SIZES = ((51, 0.0625, 32), (224, 1.0, 4))


def ours(net: nn.Sequential, pictures: Tensor) -> list[np.ndarray]:
    first_class = torch.eye(3)[torch.zeros(len(pictures), dtype=torch.long)]
    maps = activation_maps(net, pictures, first_class, guided=True)
    return [*maps.coarse, maps.guided, *(layer.clip(0) * maps.guided for layer in maps.layers)]


def captum(net: nn.Sequential, pictures: Tensor, shared: bool) -> list[Tensor]:
    layers, side = [net[end] for end in stage_ends(list(net))], pictures.shape[2:]
    coarse = [LayerGradCam(net, layer).attribute(pictures, 0) for layer in layers]
    cams = [LayerAttribution.interpolate(cam, side, "bilinear") for cam in coarse]
    if shared:
        guided = GuidedBackprop(net).attribute(pictures, 0)
        return [*coarse, guided, *(cam.relu() * guided for cam in cams)]
    return [*cams, *(GuidedGradCam(net, layer).attribute(pictures, 0) for layer in layers)]


def rows() -> Iterator[Row]:
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    for side, width, batch in SIZES:
        net = nn.Sequential(*alexnet((side, side), None, width, False, 0.0, 3))
        net.eval().requires_grad_(False)
        pictures = torch.rand(batch, side, side, 1).permute(0, 3, 1, 2).requires_grad_()
        own, maps = timed(partial(ours, net, pictures), 4)
        plain, _ = timed(partial(captum, net, pictures, False), 3)
        shared, expected = timed(partial(captum, net, pictures, True), 3)
        # Not the enlarged maps: ours centres each position on its receptive field.
        for found, truth in zip(maps[:6], expected[:6], strict=True):
            truth = truth.detach().numpy().reshape(found.shape)
            np.testing.assert_allclose(found, truth, atol=1e-4 * np.abs(truth).max())
        yield Row(
            f"Grad-CAM and guided Grad-CAM of five layers, {batch} × {side} × {side}",
            "captum, layer by layer",
            3,
            own,
            plain,
            f"AlexNet at {width:g} of its width. The five maps and the guided gradients agree. "
            f"With captum's guided pass shared by hand among the layers: {rounded(shared / own)}×.",
        )
