"""Training a net's attention onto the fluorescence."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from spectrail.spectra.arrays import Array

#: Activity counts as log(1 + this × activation): nearly whether a unit responds at all.
_SHARPNESS = 20.0
#: So many last convolutions should have this share of their activity on the signal. Asking for
#: more, or of the first ones, costs accuracy.
_LAST, _ENOUGH = 2, 0.8
#: Grad-CAM's weight in the penalty, beside that of the activity.
_CAM_WEIGHT = 1 / 30
#: The most noise off the signal, in deviations of the training spectra.
_NOISE = 0.25
#: Every filter should respond this strongly somewhere in the first few matrices of a batch.
_LEAST_DRIVE, _WATCHED = 0.5, 4
_CELLS = (1, 2, 3)


class Focus:
    """Hooks into a net in training, and is then the penalty of each batch.

    Scatter is dealt at random among a batch's matrices and drowned in noise, as are the dark
    cells, so that neither tells anything. The penalty grows with the share of the last
    convolutions' activity, and of the last one's Grad-CAM, that lies off the fluorescence. That
    is what stands above `level` times a matrix's own peak, so no truth is needed.
    """

    outputs: Tensor

    def __init__(self, net: nn.Module, scatter: Array, weight: float, level: float) -> None:
        self.weight, self.level = weight, level
        self.scatter = torch.as_tensor(scatter, device=next(net.parameters()).device)
        self.maps: list[Tensor] = []
        self.drives: list[Tensor] = []
        next(net.children()).register_forward_hook(self._randomise)
        for before, layer in pairwise(net.children()):
            if isinstance(before, nn.Conv2d):
                layer.register_forward_hook(self._record)
        net.register_forward_hook(lambda _, __, output: setattr(self, "outputs", output))

    def _record(self, activation: nn.Module, inputs: tuple[Tensor], output: Tensor) -> None:
        self.drives.append(inputs[0][:_WATCHED].flatten(2).max(dim=2).values.max(dim=0).values)
        self.maps.append(output)

    def _randomise(self, layer: nn.Module, rows: object, pictures: Tensor) -> Tensor:
        light = pictures.abs() * ~self.scatter
        light = nn.functional.avg_pool2d(nn.functional.pad(light, (1, 1, 1, 1), "replicate"), 3, 1)
        bright = light > self.level * light.amax(_CELLS, keepdim=True)
        self.signal, self.maps, self.drives = (bright & ~self.scatter).float(), [], []
        # A batch is in random order, so its neighbour is a random donor.
        dealt = torch.where(self.scatter, pictures.roll(1, 0), pictures)
        noise = torch.randn_like(pictures) * torch.rand_like(pictures[:, :, :1, :1])
        return dealt + _NOISE * noise * (1 - self.signal)

    def _signal_on(self, maps: Tensor) -> Tensor:
        size = maps.shape[2:]
        return nn.functional.interpolate(self.signal, size, mode="bilinear", align_corners=True)

    def __call__(self, net: nn.Module, inputs: Tensor) -> Tensor:
        activities = [
            torch.log1p(_SHARPNESS * maps).sum(1, keepdim=True) for maps in self.maps[-_LAST:]
        ]
        # Counted from the signal's side, so that a silent net is the worst one, not the best.
        shares = [(a * self._signal_on(a)).sum(_CELLS) / (a.sum(_CELLS) + 1e-3) for a in activities]
        astray = (_ENOUGH - torch.stack(shares)).relu().mean() + _CAM_WEIGHT * self._cam_shortfall()
        # Silencing a filter in the dark can silence it everywhere, and a ReLU never recovers.
        return self.weight * (astray + (_LEAST_DRIVE - torch.cat(self.drives)).relu().mean())

    def _cam_shortfall(self) -> Tensor:
        """How far the evidence on the signal falls short of leading the rest by half the map."""
        outputs, maps, classes = self.outputs, self.maps[-1], self.outputs.shape[1]
        directions = torch.ones_like(outputs)
        if classes > 1:
            directions = nn.functional.one_hot(outputs.argmax(1), classes) - directions / classes
        (slopes,) = torch.autograd.grad(outputs, maps, directions, create_graph=True)
        cam = (slopes.mean((2, 3), keepdim=True) * maps).sum(1, keepdim=True)
        cam, signal = cam if classes > 1 else cam.abs(), self._signal_on(maps)
        lead = (cam * signal - cam.relu() * (1 - signal)).sum(_CELLS)
        return (0.5 - lead / (cam.abs().sum(_CELLS) + 1e-6)).relu().mean()
