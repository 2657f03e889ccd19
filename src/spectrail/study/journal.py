"""What a search has done so far, kept so that an interruption costs no finished work.

Entries are JSON and plain arrays, as models are: reading a shared store runs no code.
"""

import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spectrail.errors import InputError, IntegrityError
from spectrail.spectra.bundle import BundleFormat
from spectrail.storage import Storage
from spectrail.study.model_format import part_state, restore_part
from spectrail.study.objective import Candidate, Trial
from spectrail.study.problem import Problem
from spectrail.study.recipe import Recipe

_ENTRY = BundleFormat("entry", version=1)


@dataclass(frozen=True)
class Journal:
    """The ended trials of the search that is called `name`."""

    storage: Storage
    name: str

    def keep(self, trial: Trial, seconds_spent: float) -> None:
        content = {
            **vars(trial),
            "recipe": vars(trial.recipe),
            "candidates": [vars(candidate) for candidate in trial.candidates],
            "fitted": trial.fitted and part_state(trial.fitted),
        }
        entry = {"trial": content, "seconds_spent": seconds_spent}
        _put(self.storage / f"{self.name}-{trial.number}.zip", entry)

    def recall(self, problem: Problem) -> Iterator[tuple[Trial, float]]:
        """Each trial, with the seconds that the search had spent by its end."""
        for name in self.storage.names():
            if not name.startswith(f"{self.name}-") or not (entry := _get(self.storage / name)):
                continue
            content = entry["trial"]
            content["recipe"] = recipe = Recipe(**content["recipe"])
            content["candidates"] = [Candidate(**each) for each in content["candidates"]]
            if content["fitted"]:
                model = recipe.estimator(problem.target.task, problem.seed, problem.channels)
                content["fitted"] = restore_part(type(model), content["fitted"])
            yield Trial(**content), entry["seconds_spent"]


@dataclass(frozen=True)
class StoredCheckpoints:
    """Nets in mid-training. They only save time, so a store that fails does not fail the trial."""

    storage: Storage
    name: str

    def _place(self, number: int) -> Storage:
        return self.storage / f"{self.name}-{number}.zip"

    def save(self, number: int, recipe: Recipe, state: Any) -> None:
        with contextlib.suppress(OSError):
            _put(self._place(number), {"recipe": recipe.as_json(), "state": state})

    def load(self, number: int, recipe: Recipe) -> Any | None:
        with contextlib.suppress(OSError):
            if (entry := _get(self._place(number))) and entry["recipe"] == recipe.as_json():
                return entry["state"]
        return None

    def discard(self, number: int) -> None:
        self._place(number).remove()


def _put(place: Storage, content: dict[str, Any]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        _ENTRY.write(Path(scratch) / "entry", content)
        place.put_folder(Path(scratch) / "entry")


def _get(place: Storage) -> dict[str, Any] | None:
    """None for an entry that a power cut has damaged: its work is done again."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.suppress(InputError, IntegrityError):
        place.get_folder(Path(scratch) / "entry")
        return _ENTRY.read(Path(scratch) / "entry", mapped=False)
    return None
