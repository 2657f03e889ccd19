"""Steps for each sensor, then fusion: from spectra to a model's input."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from spectrail.preprocess.step import Step, apply_steps
from spectrail.spectra.arrays import Array
from spectrail.spectra.rows import (
    Block,
    Rows,
    affordable,
    as_array,
    by_blocks,
    changed,
    for_models,
    moments,
    pick,
)

#: A model with many weights or support spectra reads them all for each block of rows.
_LEAST_ROWS = 256


@dataclass(frozen=True)
class Pipeline:
    """Fitted steps for the sensors in use, whose results are weighted and set side by side.

    `widths` counts each sensor's columns in the result.
    """

    steps: dict[str, list[Step]]
    weights: dict[str, float]
    widths: dict[str, int]

    @classmethod
    def fit(
        cls,
        steps: Mapping[str, list[Step]],
        blocks: Mapping[str, Block],
        targets: Array,
        train: Array | slice,
    ) -> tuple[Self, Block]:
        """Learn from the `train` rows only, and transform all rows."""
        results, weights = {}, {}
        for sensor in sorted(steps):
            results[sensor] = block = fit_steps(steps[sensor], blocks[sensor], targets, train)
            # Each sensor gets the same total variance, whatever its unit and number of channels.
            size = float(np.sqrt(moments(pick(block, train))[1].sum())) if len(steps) > 1 else 1.0
            weights[sensor] = 1 / (size or 1.0)
        pipeline = cls(dict(steps), weights, {s: block.shape[1] for s, block in results.items()})
        return pipeline, _joined(pipeline._fuse, results)

    def after(self, first: Mapping[str, list[Step]]) -> Self:
        """With fitted steps that keep the channels put before each sensor's own."""
        return replace(self, steps={s: [*first[s], *own] for s, own in self.steps.items()})

    def transform(self, blocks: Mapping[str, Array]) -> Array:
        return self._fuse({s: apply_steps(steps, blocks[s]) for s, steps in self.steps.items()})

    def then(self, work: Callable[[Array], Array], blocks: Mapping[str, Block]) -> Array:
        """`work` on the transformed rows, which for large blocks are never all in memory."""
        inputs = self.inputs(blocks)
        return by_blocks(work, inputs, _LEAST_ROWS) if isinstance(inputs, Rows) else work(inputs)

    def inputs(self, blocks: Mapping[str, Block]) -> Block:
        """As `transform`, for blocks that may be large."""
        return _joined(self.transform, {sensor: blocks[sensor] for sensor in self.steps})

    def _fuse(self, results: Mapping[str, Array]) -> Array:
        if len(results) == 1:
            return next(iter(results.values()))
        return np.hstack([results[sensor] * self.weights[sensor] for sensor in sorted(results)])

    def spread(self, attributions: Array) -> dict[str, Array]:
        """Attributions to the model's input, back on each sensor's channels."""
        sensors = sorted(self.steps)
        ends = np.cumsum([self.widths[sensor] for sensor in sensors])
        pieces = dict(zip(sensors, np.split(attributions, ends[:-1], axis=1), strict=True))
        for sensor in sensors:
            for step in reversed(self.steps[sensor]):
                pieces[sensor] = step.spread(pieces[sensor])
        return pieces


def describe_steps(steps: Mapping[str, Sequence[Step]], name_sensors: bool) -> str:
    chains = {
        sensor: " → ".join(step.describe() for step in chain) or "no preprocessing"
        for sensor, chain in sorted(steps.items())
    }
    if not name_sensors:
        return next(iter(chains.values()))
    return " + ".join(f"[{sensor}: {chain}]" for sensor, chain in chains.items())


def fit_steps(steps: Sequence[Step], block: Block, targets: Array, train: Array | slice) -> Block:
    """Of a large block, steps learn from typical rows, and are applied only when it is read."""
    for step in steps:
        rows = train if step.learns_from_values else slice(None)
        if isinstance(block, Rows):
            rows = np.arange(len(block))[rows]
            rows = rows[affordable(block, targets[rows])] if step.learns_from_values else rows[:2]
        step.learn_with(block[rows], targets[rows])
        block = changed(block, partial(apply_steps, [step]))
        if not step.keeps_channels:
            block = for_models(block)
    return block


def _joined(join: Callable[[Mapping[str, Array]], Array], blocks: Mapping[str, Block]) -> Block:
    """`join(blocks)`, which is `Rows` if any of them is."""
    large = [block for block in blocks.values() if isinstance(block, Rows)]
    if not large:
        return join({sensor: as_array(block) for sensor, block in blocks.items()})
    return Rows(
        lambda rows: join({sensor: block[rows] for sensor, block in blocks.items()}),
        len(large[0]),
        np.result_type(*(block.dtype for block in large)),
    )
