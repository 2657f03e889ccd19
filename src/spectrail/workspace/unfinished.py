"""Studies that have begun and not ended: all that `train --resume` needs, in a folder each."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from spectrail.errors import InputError, listing
from spectrail.files import read_json, staged, write_json
from spectrail.storage import Storage
from spectrail.workspace.layout import Workspace
from spectrail.workspace.runs import RECORD

_PLAN = "plan.json"


@dataclass(frozen=True)
class Unfinished:
    """A study's rivals and the study itself are its legs. Each leg becomes a run."""

    folder: Path

    @classmethod
    def begin(cls, workspace: Workspace, plan: dict[str, Any]) -> Self:
        folder = _root(workspace) / uuid.uuid4().hex
        with staged(folder) as draft:
            write_json(draft / _PLAN, plan)
        return cls(folder)

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def plan(self) -> dict[str, Any]:
        return dict(read_json(self.folder / _PLAN))

    def update(self, **changes: Any) -> None:
        write_json(self.folder / _PLAN, self.plan | changes)

    @property
    def trials(self) -> Storage:
        return Storage(str(self.folder / "trials"))

    def id_file(self, leg: int) -> Path:
        """Where a leg's run id stands, once MLflow has given it one."""
        return self.folder / f"{leg}.id"

    def run_id(self, leg: int) -> str | None:
        path = self.id_file(leg)
        return path.read_text(encoding="utf-8") if path.exists() else None

    @property
    def names(self) -> list[str]:
        """All that `--resume` knows it by, the one to show first."""
        ids = map(self.run_id, reversed(range(len(self.plan["legs"]))))
        return [*filter(None, ids), self.name]

    def is_saved(self, workspace: Workspace) -> bool:
        """Whether each leg's run is in the workspace."""
        ids = map(self.run_id, range(len(self.plan["legs"])))
        return all(run_id and (workspace.runs / run_id / RECORD).exists() for run_id in ids)

    def summary(self) -> dict[str, Any]:
        plan = self.plan
        return {
            "run_id": self.names[0],
            "name": plan["legs"][-1]["study"]["name"],
            "begun": plan["begun"],
            "trials": len(self.trials.names()),
            "address": plan["address"],
            "job": plan.get("job"),
        }

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Ours alone for the block. The system frees the claim of a process that is killed."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.folder / "claim.lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"The run {self.names[0][:8]} is still going on.") from None
        try:
            yield
        finally:
            lock.release()

    def remove(self) -> None:
        (self.folder / _PLAN).unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)


def _root(workspace: Workspace) -> Path:
    return workspace.root / "unfinished"


def list_unfinished(workspace: Workspace) -> list[Unfinished]:
    """Oldest first."""
    found = [Unfinished(path.parent) for path in _root(workspace).glob(f"[!.]*/{_PLAN}")]
    return sorted(found, key=lambda each: each.plan["begun"])


def find_unfinished(workspace: Workspace, reference: str) -> Unfinished | None:
    """By a run's id or the beginning of it, or `last`."""
    everything = list_unfinished(workspace)
    if reference == "last":
        return everything[-1] if everything else None
    start = reference.lower()
    matches = [u for u in everything if start and any(name.startswith(start) for name in u.names)]
    if len(matches) > 1:
        names = listing(match.names[0] for match in matches)
        raise InputError(f'"{reference}" is the beginning of several runs: {names}. Give more.')
    return matches[0] if matches else None
