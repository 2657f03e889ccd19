"""Net training beside a plain torch loop: the same layers, inputs, loss, schedule and epochs.

`make bench ONLY=nets` runs it on the CPU, and `python benchmarks/nets.py cuda` on a GPU.
"""

import sys
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from harness import Row
from libs_sets import calcium, grades
from sklearn.base import clone
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from spectrail import models
from spectrail.models.matrix import AlexNetClassifier
from spectrail.models.nets import Net
from spectrail.models.training import Plan
from spectrail.simulate import EemDesign, simulate_eem
from spectrail.spectra.arrays import Array
from spectrail.spectra.labels import read_labels
from spectrail.spectra.plane import Plane

SEEDS = 3
#: Our mean validation error may exceed the peer's by this share, and by twice its standard error.
SLACK = 0.05


class Contiguous(nn.Module):
    """Torch's usual layout, in place of the channels-last pictures that our layers make."""

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        return pictures.flatten().view(pictures.shape)


def plain_loop(fitted: Net, spectra: Array, targets: Array, held: Array, device: str) -> Array:
    """As the torch tutorials train a net. `fitted` lends only its layers and its scaling."""
    torch.manual_seed(fitted.random_state)
    net = fitted.layers(spectra.shape[1], targets.shape[1])
    if isinstance(fitted, AlexNetClassifier):
        net.insert(1, Contiguous())
    scaled = (targets - fitted.level_) / fitted.spread_
    data = TensorDataset(*(torch.tensor(a).float() for a in (fitted.inputs(spectra), scaled)))
    loader = DataLoader(data, fitted.batch_size, shuffle=True, pin_memory=device != "cpu")
    net.to(device)
    rate, steps = fitted.learning_rate, fitted.epochs * len(loader)
    optimiser = torch.optim.AdamW(net.parameters(), rate, weight_decay=fitted.weight_decay)
    cycle = Plan(1, 1, 1.0, 0, 0, 0, "one-cycle", 0, device)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: cycle.rate(step / steps))
    loss = nn.MSELoss() if targets.shape[1] == 1 else nn.CrossEntropyLoss(label_smoothing=0.02)
    for _ in range(fitted.epochs):
        for inputs, wanted in loader:
            optimiser.zero_grad()
            loss(net(inputs.to(device)), wanted.to(device)).backward()
            optimiser.step()
            schedule.step()
    with torch.no_grad():
        outputs = net.eval()(torch.tensor(fitted.inputs(held)).float().to(device))
    return outputs.numpy(force=True) * fitted.spread_ + fitted.level_


def error(scores: Array, targets: Array) -> float:
    if targets.shape[1] > 1:
        return float((scores.argmax(axis=1) != targets.argmax(axis=1)).mean())
    return float(np.sqrt(((scores - targets) ** 2).mean()) / targets.std())


def compare(title: str, net: Net, spectra: Array, targets: Array, device: str) -> Row:
    clock = time.process_time if device == "cpu" else time.perf_counter
    tested = np.arange(len(spectra)) % 4 == 0
    train, held, seconds, errors = (spectra[~tested], targets[~tested]), spectra[tested], [], []
    (warm := clone(net).set_params(epochs=1, device=device)).learn(*train)
    plain_loop(warm, *train, held, device)
    for seed in range(SEEDS):
        ours, began = clone(net).set_params(random_state=seed, device=device), clock()
        ours.learn(*train)
        scores, between = ours.scores(held), clock()
        theirs = plain_loop(ours, *train, held, device)
        seconds.append((between - began, clock() - between))
        errors.append([error(each, targets[tested]) for each in (scores, theirs)])
    (mine, peer), doubt = np.mean(errors, axis=0), np.sqrt(np.var(errors, 0, ddof=1).sum() / SEEDS)
    assert mine <= peer * (1 + SLACK) + 2 * doubt, (title, errors)
    measure = "share of mistakes" if targets.shape[1] > 1 else "RMSE over the deviation"
    method = (
        f"{net.epochs} epochs each, mean of {SEEDS} seeds. "
        f"Validation {measure}: {mine:.3f} against {peer:.3f}."
    )
    work = f"net training, {title}, {len(train[0]):,} × {spectra.shape[1]:,}"
    blame = "The convolutions take most of our step, and few filters leave the processor idle."
    goal = 2 if device == "cpu" else 3
    return Row(work, "plain torch loop", goal, *np.mean(seconds, axis=0), method, blame=blame)


def rows(device: str = "cpu") -> Iterator[Row]:
    spectra, content = calcium(600, 6144, seed=1)
    spectra = np.sqrt(np.abs(spectra) / spectra.sum(axis=1, keepdims=True))
    dense = models.DenseNetRegressor(epochs=40, learning_rate=1e-3)
    row = compare("dense", dense, spectra, content[:, None], device)
    how = " Ours learns its first layer within 32 principal components, as it does by default."
    yield replace(row, method=row.method + how)
    dense.set_params(components=None)
    row = compare("dense, `components: null`", dense, spectra, content[:, None], device)
    yield replace(row, goal=None)
    yield compare("1D CNN", models.ConvNetRegressor(epochs=40), spectra, content[:, None], device)

    lines = np.sort(np.argsort(spectra.var(axis=0))[-500:])
    deep = models.DeepNetClassifier("1d-cnn1", scale=0.25, epochs=8)
    deep.set_params(schedule="one-cycle", learning_rate=2e-3)
    yield compare("1D-CNN1", deep, spectra[:, lines], np.eye(3)[grades(content, 3)], device)

    waters = simulate_eem(EemDesign(samples=400, components=[3, 4, 5], seed=1))
    plane = Plane.whole(*(axis.values for axis in waters.axes))
    pictures = np.arcsinh(waters.sensor.flat / (0.4 * np.abs(waters.sensor.flat).mean()))
    counts = read_labels(waters, "components", "classification").values.astype(int)
    alexnet = AlexNetClassifier(epochs=20, class_weight=None, plane=plane)
    yield compare("EEM CNN", alexnet, pictures.astype(float), np.eye(3)[counts], device)


if __name__ == "__main__":
    for row in rows(*sys.argv[1:]):
        print(" | ".join(row.cells()), flush=True)
