"""How a model family declares what the search may try."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class LogRange:
    low: float
    high: float


@dataclass(frozen=True)
class Space:
    """`ranges` are searched from trial to trial, beginning at `starts`.

    Within one trial, the setting `path` takes all its `points` at almost the cost of one.
    """

    ranges: Mapping[str, LogRange | Sequence[Any]] = field(default_factory=dict)
    starts: Sequence[Mapping[str, Any]] = ({},)
    path: str | None = None
    points: Sequence[Any] = (None,)
