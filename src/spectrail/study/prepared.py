"""A problem's folds under any preprocessing, with each step computed once for all trials."""

import json
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from spectrail.models.folds import Fold, Matrix
from spectrail.spectra.arrays import Array
from spectrail.spectra.rows import Block, Rows
from spectrail.study.pipeline import Pipeline, fit_steps
from spectrail.study.problem import Problem
from spectrail.study.recipe import build_steps
from spectrail.study.spec import Chain

_CACHE_BYTES = 2 << 30


class PreparedFolds:
    """Steps up to the first that learns from values run once; the rest run in each fold."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._cache: dict[str, tuple[Any, int]] = {}
        self._lock = threading.Lock()
        self._large = any(isinstance(block, Rows) for block in problem.blocks.values())
        self._room = _CACHE_BYTES // 8 if self._large else _CACHE_BYTES

    def folds(self, preprocess: dict[str, Chain]) -> list[Fold]:
        chains = {
            sensor: [{name: settings} for step in chain for name, settings in step.items()]
            for sensor, chain in preprocess.items()
        }
        # Folds run in threads, which must find the shared part done.
        shared = {sensor: self._shared_part(sensor, chain) for sensor, chain in chains.items()}
        for sensor, chain in shared.items():
            self._block(sensor, chain, None)
        if len(chains) == 1 and shared == chains:
            matrix = self._matrix(chains, None)
            return [Fold(train, held, matrix) for train, held in self.problem.fold_rows]
        return [self._own_fold(chains, fold) for fold in range(len(self.problem.fold_rows))]

    def _own_fold(self, chains: dict[str, Chain], fold: int) -> Fold:
        train, held = self.problem.fold_rows[fold]
        if self._large and isinstance(inputs := self._fused(chains, fold), Rows):
            return Fold(train, held, partial(Matrix, inputs), inputs)
        return Fold(train, held, partial(self._matrix, chains, fold))

    def _shared_part(self, sensor: str, chain: Chain) -> Chain:
        steps = build_steps(chain, self.problem.channels[sensor].context)
        return chain[: [*(step.learns_from_values for step in steps), True].index(True)]

    def _train_rows(self, fold: int | None) -> Array | slice:
        return slice(None) if fold is None else self.problem.fold_rows[fold][0]

    def _matrix(self, chains: dict[str, Chain], fold: int | None) -> Matrix:
        def build() -> Matrix:
            return Matrix(self._fused(chains, fold))

        # With large data there is room for one matrix, so none may outlive its trial.
        return build() if self._large else self._cached(["matrix", chains, fold], build)

    def _fused(self, chains: dict[str, Chain], fold: int | None) -> Block:
        blocks = {sensor: self._block(sensor, chain, fold) for sensor, chain in chains.items()}
        truth, rows = self.problem.row_truth, self._train_rows(fold)
        return Pipeline.fit({sensor: [] for sensor in blocks}, blocks, truth, rows)[1]

    def _block(self, sensor: str, chain: Chain, fold: int | None) -> Block:
        if not chain:
            return self.problem.blocks[sensor]
        fold = None if self._shared_part(sensor, chain) == chain else fold

        def apply_last_step() -> Block:
            last = build_steps(chain, self.problem.channels[sensor].context)[-1:]
            before = self._block(sensor, chain[:-1], fold)
            return fit_steps(last, before, self.problem.row_truth, self._train_rows(fold))

        return self._cached(["block", sensor, chain, fold], apply_last_step)

    def _cached[Kept: Matrix | Block](self, what: Any, compute: Callable[[], Kept]) -> Kept:
        """When the cache is full, what was used longest ago goes first."""
        key = json.dumps(what)
        value: Kept = known[0] if (known := self._cache.get(key)) else compute()
        with self._lock:
            self._cache.pop(key, None)
            self._cache[key] = value, value.nbytes
            while len(self._cache) > 1 and sum(s for _, s in self._cache.values()) > self._room:
                del self._cache[next(iter(self._cache))]
        return value
