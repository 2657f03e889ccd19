"""Grad-CAM against captum, and attention graphs against a rule whose answer is known."""

import numpy as np
import pytest
import torch
from captum.attr import GuidedBackprop, LayerGradCam
from torch import nn

from spectrail.explain.activation_maps import activation_maps, stage_ends
from spectrail.explain.attention_graph import attention_graph
from spectrail.models.matrix.layers import Picture, alexnet


def net_of(shape, size=None, cbam=False):
    torch.manual_seed(0)
    cells = np.arange(shape[0] * shape[1])
    return nn.Sequential(Picture(cells, shape), *alexnet(shape, size, 0.0625, cbam, 0.5, 3)).eval()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Setting backward hooks")
@pytest.mark.parametrize(
    ("shape", "size", "cbam", "last"),
    [
        ((51, 51), None, False, (13, 13)),
        ((51, 51), None, True, (13, 13)),
        ((51, 51), 224, False, (14, 14)),
        ((26, 48), None, False, (13, 12)),
        ((1, 200), None, False, (1, 13)),
    ],
)
def test_all_five_layers_and_the_guided_map_match_captum(shape, size, cbam, last):
    net, classes = net_of(shape, size, cbam), torch.tensor([2, 0])
    rows = torch.rand(2, shape[0] * shape[1], requires_grad=True)
    maps = activation_maps(net, rows, torch.eye(3)[classes], guided=True)
    assert (len(maps.coarse), maps.coarse[-1].shape[1:]) == (5, last)
    for end, ours in zip(stage_ends(list(net)), maps.coarse, strict=True):
        expected = LayerGradCam(net, net[end]).attribute(rows, classes)[:, 0].detach().numpy()
        np.testing.assert_allclose(ours, expected, atol=1e-5 * np.abs(expected).max())
    expected = GuidedBackprop(net).attribute(rows, classes).numpy()
    np.testing.assert_allclose(maps.guided, expected, atol=1e-5 * np.abs(expected).max())


def test_a_map_lands_on_the_cells_that_caused_it():
    net, picture = net_of((51, 40)), torch.zeros(1, 51, 40)
    for name, weights in net.named_parameters():
        nn.init.constant_(weights, 0.01 * name.endswith("weight"))
    picture[0, 22:27, 17:20] = 1
    layers = activation_maps(net, picture.flatten(1), torch.eye(3)[:1]).layers
    assert len(layers) == 5
    for layer in layers:
        weights = layer.reshape(51, 40) / layer.sum()
        middle = weights.sum(axis=1) @ np.arange(51), weights.sum(axis=0) @ np.arange(40)
        assert middle == pytest.approx((24, 18), abs=1)


def test_the_graph_finds_both_minimal_sets_and_what_each_patch_adds():
    def confidence(kept):
        return np.maximum(kept[:, [1, 5]] @ [0.7, 0.3], kept[:, [8, 9]] @ [0.55, 0.45])

    graph = attention_graph(confidence, 12)
    assert sorted(map(sorted, graph.levels[0])) == [[1, 5], [8, 9]]
    assert (frozenset({1, 5}), frozenset({5})) in graph.edges
    assert graph.confidence[frozenset({5})] == 0.3
