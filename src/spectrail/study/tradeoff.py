"""Searches with several objectives: what each trial costs, the Pareto front, and the choice."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from spectrail.evaluate.losses import sample_losses
from spectrail.spectra.arrays import Array, mean_by
from spectrail.study.objective import Candidate, Trial

#: Beside the error. Each is to be minimised.
_COSTS: dict[str, Callable[[Trial, Candidate], float]] = {
    "inputs": lambda trial, candidate: trial.inputs,
    "attention": lambda trial, candidate: -(candidate.attention or 0.0),
    "seconds": lambda trial, candidate: trial.cpu_seconds,
}


def costs(trial: Trial, candidate: Candidate, objectives: Sequence[str]) -> tuple[float, ...]:
    return tuple(_COSTS[name](trial, candidate) for name in objectives if name != "error")


def cheapest_of_the_best(
    scores: Array, truth: Array, units: Array, prices: Sequence[tuple[float, ...]]
) -> int:
    """Of the candidates within one standard error of the lowest loss, the one that costs least.

    The rule is that of Breiman et al., Classification and Regression Trees, 1984.
    """
    losses = sample_losses(scores, truth)
    means = losses.mean(axis=1)
    by_unit = mean_by(losses[means.argmin()][:, None], np.unique(units, return_inverse=True)[1])
    near = np.flatnonzero(means <= means.min() + by_unit.std() / max(len(by_unit) - 1, 1) ** 0.5)
    return int(min(near.tolist(), key=lambda index: (prices[index], means[index])))


def pareto_front(trials: Sequence[Trial], objectives: Sequence[str]) -> list[int]:
    """The numbers of the trials that no other matches in every objective and beats in one."""
    finished = sorted((t for t in trials if t.candidates), key=lambda trial: trial.loss or 0.0)
    values: Any = np.array([(t.loss, *costs(t, t.candidates[0], objectives)) for t in finished])
    return [
        trial.number
        for trial, own in zip(finished, values, strict=True)
        if not ((values <= own).all(axis=1) & (values < own).any(axis=1)).any()
    ]


def pareto_table(front: Sequence[dict[str, Any]]) -> list[list[Any]]:
    """Described trials, under a heading row."""
    metrics = list(front[0]["metrics"])
    rows = [["trial", *(f"CV {name}" for name in metrics), "inputs", "CPU seconds", "recipe"]]
    for trial in front:
        scores = [trial["metrics"][name] for name in metrics]
        recipe = f"{trial['preprocessing']} → {trial['model']}"
        rows.append(
            [trial["number"], *scores, trial["inputs"], round(trial["cpu_seconds"], 2), recipe]
        )
    return rows
