"""The one training loop of every net."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from spectrail.models.feed import Feed
from spectrail.models.replay import Replayed
from spectrail.models.stages import Stages, watched_rows
from spectrail.models.torch_setup import (
    choose_device,
    has_bfloat16,
    is_switched_on,
    reusing_memory,
    seeded,
    threads_for,
)
from spectrail.models.training_forms import training_form
from spectrail.spectra.arrays import Array
from spectrail.spectra.rows import Block

#: An extra loss from the net and a batch of its inputs.
Penalty = Callable[[nn.Module, Tensor], Tensor]
#: SGD has no scale of its own, so one steep batch could throw the weights far off.
_LONGEST_GRADIENT = 2.0


@dataclass(frozen=True)
class Plan:
    """How a net is trained. `schedule` is `one-cycle` or `constant` by AdamW, or `staged` by SGD.

    `l1` and `l2` count the weights' summed magnitudes and squares into the loss. If `mixed`,
    convolutions run in bfloat16 on a device that has it.
    """

    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    l1: float
    l2: float
    schedule: str
    seed: int
    device: str
    mixed: bool = False

    def rate(self, progress: float) -> float:
        if self.schedule == "constant":
            return self.learning_rate
        warm_up = min(1.0, 0.04 + progress / 0.15)
        return self.learning_rate * warm_up * (1 + math.cos(math.pi * progress)) / 2


class Training:
    """A net in training, with its data on the device. Pausing does not change the result."""

    def __init__(
        self,
        net: nn.Module,
        inputs: Block,
        targets: Array,
        plan: Plan,
        penalty: Penalty | None = None,
        row_weights: Array | None = None,
    ) -> None:
        self.device = device = choose_device(plan.device)
        self.net, self.plan, self.penalty, self.epoch = net.to(device), plan, penalty, 0
        self.inputs = Feed(inputs, device)
        self.targets = torch.as_tensor(targets, dtype=torch.float32, device=device)
        self.row_weights = None
        if row_weights is not None:
            self.row_weights = torch.as_tensor(row_weights, dtype=torch.float32, device=device)
        self.stages = Stages() if plan.schedule == "staged" else None
        rows = torch.arange(len(inputs))
        self.learnt = self.watched = rows
        if self.stages and (watched := torch.from_numpy(watched_rows(targets))).any():
            self.learnt, self.watched = rows[~watched], rows[watched]
        self.weights: list[Tensor] = list(net.parameters())
        self.moments = [[torch.zeros_like(weight) for weight in self.weights] for _ in range(2)]
        self.steps = [torch.zeros((), device=device) for _ in self.weights]
        # On the device, where a replayed step can see it change.
        self.rate = torch.zeros((), device=device)
        mixed = plan.mixed and is_switched_on("SPECTRAIL_MIXED_PRECISION", True)
        self._form = training_form(self.net, device, mixed and has_bfloat16(device))

    def run_to(self, share: float) -> None:
        """Train until this share of the epochs is done."""
        step = Replayed(self._learn, self.device) if self._can_replay() else self._learn
        with threads_for(self.net), reusing_memory():
            while self.epoch < math.ceil(share * self.plan.epochs):
                if self.stages and self.stages.finished:
                    break
                with seeded(self.plan.seed * 100_003 + self.epoch, self.device):
                    self.net.train()
                    self._run_epoch(step)
                    self.net.eval()
                self.epoch += 1
                if self.stages:
                    self.stages.advance(self._watched_accuracy(), self.epoch / self.plan.epochs)

    def _can_replay(self) -> bool:
        fixed = self.device.type == "cuda" and self.inputs.resident and not self.penalty
        return fixed and is_switched_on("SPECTRAIL_CUDA_GRAPHS", False)

    def state(self) -> dict[str, Any]:
        """All that training has changed, as plain data. Each epoch seeds its own randomness."""
        arrays = [tensor.cpu().numpy().copy() for tensor in self._changing()]
        return {"epoch": self.epoch, "stages": self.stages and self.stages.passed, "arrays": arrays}

    def restore(self, state: dict[str, Any]) -> None:
        self.epoch = state["epoch"]
        if self.stages:
            self.stages.passed = state["stages"]
        for tensor, array in zip(self._changing(), state["arrays"], strict=True):
            tensor.copy_(torch.tensor(array))

    def _changing(self) -> list[Tensor]:
        optimiser = [] if self.stages else [*self.moments[0], *self.moments[1], *self.steps]
        return [*self.net.state_dict().values(), *optimiser]

    @torch.no_grad()
    def _watched_accuracy(self) -> float:
        watched = self.watched.to(self.device)
        outputs = torch.cat([self.net(self.inputs[b]) for b in watched.split(self.plan.batch_size)])
        targets = self.targets[watched]
        if outputs.shape[1] == 1:
            return float(1 - (outputs - targets).square().mean() / self.targets.var())
        return float((outputs.argmax(dim=1) == targets.argmax(dim=1)).float().mean())

    def _run_epoch(self, step: Callable[[Tensor], Tensor]) -> None:
        order = self.learnt[torch.randperm(len(self.learnt))].to(self.device)
        batches = order.tensor_split(math.ceil(len(order) / self.plan.batch_size))
        for number, batch in enumerate(batches):
            if self.stages:
                self.rate.fill_(self.plan.learning_rate * self.stages.share_of_rate)
            else:
                progress = (self.epoch + number / len(batches)) / self.plan.epochs
                self.rate.fill_(self.plan.rate(progress))
            loss = step(batch)
        if not torch.isfinite(loss):
            raise FloatingPointError(f"training diverged in epoch {self.epoch + 1}")

    def _learn(self, batch: Tensor) -> Tensor:
        inputs = self.inputs[batch]
        if self.penalty:  # It may hook into the net's own layers.
            loss = self._loss(self.net(inputs), batch) + self.penalty(self.net, inputs)
        else:
            loss = self._loss(self._form(inputs), batch)
        self._descend(list(torch.autograd.grad(loss, self.weights)))
        return loss.detach()

    def _loss(self, outputs: Tensor, batch: Tensor) -> Tensor:
        if outputs.shape[1] == 1:
            return nn.functional.mse_loss(outputs, self.targets[batch])
        losses = nn.functional.cross_entropy(
            outputs, self.targets[batch], reduction="none", label_smoothing=0.02
        )
        return (losses if self.row_weights is None else losses * self.row_weights[batch]).mean()

    @torch.no_grad()
    def _descend(self, gradients: list[Tensor]) -> None:
        plan, weights, (first, second) = self.plan, self.weights, self.moments
        gradients = [gradient.contiguous() for gradient in gradients]
        for weight, gradient in zip(weights, gradients, strict=True):
            if weight.ndim > 1 and (plan.l1 or plan.l2):
                # Straight into the gradient, a cache-full at a time: autograd is five times slower.
                rows = 16 if self.device.type == "cpu" else len(weight)
                for own, slope in zip(weight.split(rows), gradient.split(rows), strict=True):
                    slope.add_(own.sign(), alpha=plan.l1).add_(own, alpha=2 * plan.l2)
        if self.stages:
            length = (nn.utils.get_total_norm(gradients) / _LONGEST_GRADIENT).clamp(min=1)
            kept, stride = 1 - self.rate * plan.weight_decay, -self.rate / length
            for weight, gradient in zip(weights, gradients, strict=True):
                weight.mul_(kept).addcmul_(gradient, stride)
            return
        # The function, since the optimiser class spends two seconds importing torch's compiler.
        adamw(
            weights,
            gradients,
            first,
            second,
            [],
            self.steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=self.rate,
            weight_decay=plan.weight_decay,
            eps=1e-8,
            maximize=False,
        )
