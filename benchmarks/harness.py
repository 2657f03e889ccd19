"""What a script of `make bench` reports, and how it takes times."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from spectrail.backends.offline import OFFLINE

os.environ.update(OFFLINE)  # Disables telemetry in the peers that import MLflow or Ray.


@dataclass(frozen=True)
class Row:
    """One line of the table. Check that both sides agree, by raising, before making one.

    `ours` and `theirs` are seconds, and the `goal` is the least ratio of theirs to ours.
    `method` says how both ran and what was found equal. If only part of the peer's work was
    timed, `extrapolated` says which. `blame` is what the profile blames if the goal is missed.
    `figure` replaces the ratio and times where they would say the wrong thing.
    """

    work: str
    peer: str
    goal: float | None
    ours: float
    theirs: float
    method: str
    extrapolated: str = ""
    blame: str = ""
    figure: str = ""

    def cells(self) -> list[str]:
        ratio, about = self.theirs / self.ours, "≈ " * bool(self.extrapolated)
        times = f"{duration(self.ours)} against {about}{duration(self.theirs)}"
        figure = self.figure or f"**{about}{rounded(ratio)}×**: {times}"
        if self.goal and ratio < self.goal:
            figure += f". **Missed.** {self.blame}".rstrip()
        method = self.method
        if self.extrapolated:
            method += f" Extrapolated from {self.extrapolated}."
        return [self.work, self.peer, f"{rounded(self.goal)}×" if self.goal else "", figure, method]


def rounded(number: float) -> str:
    return f"{number:,.0f}" if number >= 10 else f"{number:.2g}"


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{rounded(seconds / size)} {unit}"
    return f"{rounded(seconds * 1e6)} µs"


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The least CPU time of this process over the repeats, and the last result."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        result = work()
        times.append(time.process_time() - began)
    return min(times), result
