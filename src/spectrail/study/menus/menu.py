"""What a menu of preprocessing is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from spectrail.study.spec import Chain


@dataclass(frozen=True)
class Menu:
    """`options` for each decision, the first being its default; `chain` turns decisions into steps.

    `starts` are tried first, in order, and name only the decisions that differ from the default.
    """

    options: Mapping[str, Sequence[Any]]
    starts: Sequence[Mapping[str, Any]]
    chain: Callable[[Mapping[str, Any]], Chain]
    #: The model families that the search tries unless the study names some.
    models: Sequence[str] = ("pls", "kernel-ridge", "svm", "extra-trees")


def staged_menu(
    stages: Mapping[str, Mapping[str, Chain]], starts: Sequence[Mapping[str, str]]
) -> Menu:
    """One choice of steps at each stage, in order."""
    return Menu(
        {stage: tuple(choices) for stage, choices in stages.items()},
        starts,
        lambda picks: [step for stage, pick in picks.items() for step in stages[stage][pick]],
    )


def listed_menu(chains: Sequence[Chain]) -> Menu:
    """The chains that a study lists."""
    numbers = tuple(range(len(chains)))
    return Menu({"chain": numbers}, [{"chain": n} for n in numbers], lambda p: chains[p["chain"]])
