"""Listing a search space that is small enough to try whole."""

from collections.abc import Sequence
from typing import Any, cast

from spectrail.study.space import SearchSpace


class _Walk:
    """Stands in for an Optuna trial: it takes the given turns, and after them the first option."""

    def __init__(self, turns: list[int]) -> None:
        self.turns, self.widths, self.finite = turns, list[int](), True
        self.choices: dict[str, Any] = {}

    def suggest_categorical(self, name: str, options: Sequence[Any]) -> Any:
        if len(self.widths) == len(self.turns):
            self.turns.append(0)
        self.choices[name] = options[self.turns[len(self.widths)]]
        self.widths.append(len(options))
        return self.choices[name]

    def suggest_float(self, name: str, low: float, high: float, log: bool) -> float:
        self.finite = False
        return low


def every_choice(space: SearchSpace, most: int) -> list[dict[str, Any]] | None:
    """The parameters of each recipe, or None if there are more than `most`."""
    found: dict[str, dict[str, Any]] = {}
    turns: list[int] = []
    while True:
        walk = _Walk(turns)
        found.setdefault(space.suggest(cast(Any, walk)).as_json(), walk.choices)
        if not walk.finite or len(found) > most:
            return None
        while turns and turns[-1] == walk.widths[len(turns) - 1] - 1:
            turns.pop()
        if not turns:
            return list(found.values())
        turns[-1] += 1
