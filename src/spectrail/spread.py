"""Independent pieces of work, which run here one by one unless a cluster takes them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol


class Spread(Protocol):
    def __call__[Result](
        self,
        work: Callable[[Any, Any], Result],
        shared: Any,
        items: Sequence[Any],
        families: Sequence[str] = (),
    ) -> Iterator[Result]:
        """`work(shared, item)` for each item, in order. It uses these model `families`."""


def in_turn[Result](
    work: Callable[[Any, Any], Result],
    shared: Any,
    items: Sequence[Any],
    families: Sequence[str] = (),
) -> Iterator[Result]:
    return (work(shared, item) for item in items)
