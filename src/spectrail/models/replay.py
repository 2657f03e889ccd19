"""Training steps replayed from CUDA graphs, which spare a small net its many kernel launches."""

from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor

#: Libraries set themselves up during the first steps, which cannot be recorded.
_WARM_UP = 3


class Replayed:
    """`step` takes a batch's row numbers and gives its loss. It must never wait for the device.

    Each call makes exactly one step, and each size of batch has a graph of its own.
    """

    def __init__(self, step: Callable[[Tensor], Tensor], device: torch.device) -> None:
        self._step, self._calls, self._side = step, Counter[int](), torch.cuda.Stream(device)
        self._graphs: dict[int, tuple[torch.cuda.CUDAGraph, Tensor, Tensor]] = {}

    def __call__(self, batch: Tensor) -> Tensor:
        self._calls[size := len(batch)] += 1
        if self._calls[size] <= _WARM_UP:
            self._side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._side):
                loss = self._step(batch)
            torch.cuda.current_stream().wait_stream(self._side)
            return loss
        if size not in self._graphs:
            graph, rows = torch.cuda.CUDAGraph(), batch.clone()
            with torch.cuda.graph(graph, stream=self._side):  # This records, and runs nothing.
                self._graphs[size] = graph, rows, self._step(rows)
        graph, rows, loss = self._graphs[size]
        rows.copy_(batch)
        graph.replay()
        return loss
