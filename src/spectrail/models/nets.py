"""What every neural net is as an estimator. torch is imported only when one is trained or run."""

import copy
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from sklearn.base import clone

from spectrail.models.estimator import Estimator
from spectrail.models.folds import Fold
from spectrail.spectra.arrays import Array
from spectrail.spectra.rows import Block, by_blocks, changed, moments

if TYPE_CHECKING:
    from torch import Tensor, nn

    from spectrail.models.training import Penalty, Training

#: With `epochs=None`, a net trains for about this many steps, and at least `_LEAST_EPOCHS`.
_STEPS, _LEAST_EPOCHS = 800, 30
_BUILT = ("module", "placed")


class Net(Estimator):
    """A net that sees `(spectra - centre_) / scale_`, and whose outputs are scaled back.

    It trains on the best device at hand, and its `weights_` are plain arrays that run on a CPU.
    """

    rungs = (1 / 9, 1 / 3, 1.0)
    gpu_share: ClassVar[float] = 0.25
    epochs: int | None
    batch_size: int
    learning_rate: float
    weight_decay: float
    dropout: float
    device: str
    random_state: int
    schedule = "one-cycle"
    standardize = True
    l1 = l2 = 0.0
    #: How `module` runs. In double precision, a batch's size changes no result.
    double_precision, rows_at_once = True, 256
    #: The passes that integrated gradients may spend on each spectrum.
    path_steps = 96

    def layers(self, channels: int, outputs: int) -> nn.Sequential:
        raise NotImplementedError

    def penalty(self) -> Penalty | None:
        """An extra loss for a subclass to train on."""
        return None

    def check(self) -> None:
        super().check()
        self._require_count("batch_size", self.batch_size)
        self._require_count("epochs", 1 if self.epochs is None else self.epochs)
        self.require(self.learning_rate > 0, "learning_rate must be above 0", self.learning_rate)
        self.require(self.weight_decay >= 0, "weight_decay must be 0 or more", self.weight_decay)
        self.require(0 <= self.dropout < 1, "dropout must be from 0 to below 1", self.dropout)
        named = re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", str(self.device))
        self.require(bool(named), "device must be auto, cpu, cuda, cuda:N or mps", self.device)
        self._require_among("schedule", ("one-cycle", "constant", "staged"))

    def _require_among(self, name: str, known: Sequence[str]) -> None:
        value = getattr(self, name)
        self.require(value in known, f"{name} must be {' or '.join(known)}", value)

    def _require_count(self, name: str, value: Any) -> None:
        holds = isinstance(value, Integral) and int(value) > 0
        self.require(holds, f"{name} must be a whole number above zero", value)

    def _start(self, spectra: Block, targets: Array) -> Training:
        from spectrail.models.torch_setup import seeded
        from spectrail.models.training import Plan, Training

        (rows, channels), outputs = spectra.shape, targets.shape[1]
        self.centre_, self.scale_ = np.zeros(channels), 1.0
        self.level_, self.spread_ = np.zeros(outputs), 1.0
        if self.standardize:
            # One scale for all channels, so that empty ones do not become loud.
            self.centre_, variances = moments(spectra)
            self.scale_ = float(np.sqrt(variances.mean())) or 1.0
            if outputs == 1:
                self.level_, self.spread_ = targets.mean(axis=0), float(targets.std()) or 1.0
        epochs = self.epochs or max(_LEAST_EPOCHS, _STEPS // math.ceil(rows / self.batch_size))
        plan = Plan(
            epochs,
            self.batch_size,
            self.learning_rate,
            self.weight_decay,
            self.l1,
            self.l2,
            self.schedule,
            self.random_state,
            self.device,
            # Its three digits do for telling classes apart, and not for every quantity.
            mixed=not self.double_precision and outputs > 1,
        )
        with seeded(self.random_state):
            net = self.layers(channels, outputs)
        scaled = (targets - self.level_) / self.spread_
        row_weights = self.row_weights(targets) if self.class_weight else None
        inputs = changed(spectra, self.inputs)
        return Training(net, inputs, scaled, plan, self.penalty(), row_weights)

    def _keep(self, training: Training) -> None:
        state = training.net.state_dict()
        self.weights_ = {name: value.cpu().numpy().copy() for name, value in state.items()}
        for name in _BUILT:
            self.__dict__.pop(name, None)

    def __getstate__(self) -> dict[str, Any]:
        """Without torch's objects, which may lie on a GPU that the receiver lacks."""
        return {k: v for k, v in super().__getstate__().items() if k not in _BUILT}

    def learn(self, spectra: Block, targets: Array) -> None:
        training = self._start(spectra, targets)
        training.run_to(1.0)
        self._keep(training)

    def cross_validate(
        self, folds: Sequence[Fold], targets: Array, points: Sequence[Any]
    ) -> Iterator[list[Array]]:
        """All folds train in step, so that a poor trial can be stopped at any rung."""
        start, running = self.__dict__.pop("_resumed", None), []
        for fold in folds:
            net = self if len(folds) == 1 else clone(self)
            training = net._start(fold.rows(fold.train), targets[fold.train])
            running.append((net, training, fold.rows(fold.held)))
        trainings = [training for _, training, _ in running]
        if start:
            for training, state in zip(trainings, start["folds"], strict=True):
                training.restore(state)
        try:
            for share in self._rungs_after(start):
                for net, training, _ in running:
                    training.run_to(share)
                    net._keep(training)
                self._paused = share, trainings
                yield [by_blocks(net._placed_scores, held)[None] for net, _, held in running]
        finally:
            # A fitted net travels between processes, and its training data must stay behind.
            self.__dict__.pop("_paused", None)

    def checkpoint(self) -> dict[str, Any] | None:
        if not hasattr(self, "_paused"):
            return None
        share, trainings = self._paused
        return {"share": share, "folds": [training.state() for training in trainings]}

    def resume_from(self, checkpoint: dict[str, Any] | None) -> tuple[float, ...]:
        self._resumed = checkpoint
        return self._rungs_after(checkpoint)

    def _rungs_after(self, checkpoint: dict[str, Any] | None) -> tuple[float, ...]:
        done = checkpoint["share"] if checkpoint else 0.0
        return tuple(share for share in self.rungs if share > done) or self.rungs[-1:]

    @cached_property
    def module(self) -> nn.Sequential:
        """The trained layers. They take inputs in double precision."""
        import torch

        with torch.device("meta"):
            net = self.layers(len(self.centre_), len(self.level_))
        state = {name: torch.tensor(value) for name, value in self.weights_.items()}
        net.load_state_dict(state, assign=True)
        return (net.double() if self.double_precision else net).eval().requires_grad_(False)

    @cached_property
    def placed(self) -> nn.Sequential:
        """`module` on a GPU if there is one, for explanations. Predictions stay on the CPU."""
        from spectrail.models.torch_setup import explaining_device

        device = explaining_device(self.device)
        return self.module if device.type == "cpu" else copy.deepcopy(self.module).to(device)

    def tensor(self, values: Array) -> Tensor:
        """A copy beside `placed`."""
        import torch

        return torch.tensor(values, device=next(self.placed.parameters()).device)

    @contextmanager
    def running(self) -> Iterator[None]:
        """The block in which to run `module` or `placed`."""
        from spectrail.models.torch_setup import full_precision, threads_for

        with threads_for(self.module), full_precision():
            yield

    def inputs(self, spectra: Array) -> Array:
        return (spectra - self.centre_) / self.scale_

    def batches(self, rows: int) -> list[slice]:
        """Rows that are few enough to run at once."""
        return [slice(at, at + self.rows_at_once) for at in range(0, rows, self.rows_at_once)]

    def scores(self, spectra: Array) -> Array:
        import torch

        return self._run(self.module, torch.from_numpy(self.inputs(spectra)))

    def _placed_scores(self, spectra: Array) -> Array:
        return self._run(self.placed, self.tensor(self.inputs(spectra)))

    def _run(self, module: nn.Sequential, inputs: Tensor) -> Array:
        import torch

        with self.running():
            outputs = torch.cat([module(batch) for batch in inputs.split(self.rows_at_once)])
        return outputs.numpy(force=True) * self.spread_ + self.level_
