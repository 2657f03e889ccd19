"""Ray as the rest of the code sees it: a cluster at an address, or an embedded one."""

import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from spectrail.backends.child import Child, ChildError
from spectrail.backends.environment import get_cluster_variables
from spectrail.backends.offline import (
    WITHOUT_SECRETS,
    embedded_ray_environment,
    network_environment,
)
from spectrail.errors import BackendError, InputError
from spectrail.spread import in_turn
from spectrail.storage import Storage
from spectrail.study.spec import Resources, SearchSpec
from spectrail.threads import available_threads

if TYPE_CHECKING:
    from spectrail.study.objective import Objective, Trial
    from spectrail.study.search import Search

_DEFAULT_PORT, _JOB_PORT = 6379, "8265"


@dataclass(frozen=True)
class Demand:
    """What a study states for one family, and the part of a GPU that the family can use."""

    stated: Resources = field(default_factory=Resources)
    gpu_share: float = 0.0


def head_address(address: str) -> str:
    """`HOST:PORT`, or `auto` for the cluster of which a node runs on this machine."""
    match = re.fullmatch(r"([\w.-]+)(?::(\d{1,5}))?", address.strip())
    if not match or match[2] == _JOB_PORT:
        raise InputError(
            f'"{address}" is not the address of a Ray head. Give HOST:{_DEFAULT_PORT}, or to send '
            f"a study as a job, http://HOST:{_JOB_PORT}."
        )
    return "auto" if match[0] == "auto" else f"{match[1]}:{match[2] or _DEFAULT_PORT}"


class Cluster(ExitStack):
    """Without an `address`, an embedded Ray starts when it is first needed.

    A cluster is joined at once, and every node must give the same `versions_of()` as we do.
    """

    def __init__(
        self, address: str | None = None, versions_of: Callable[[], dict[str, str]] | None = None
    ) -> None:
        super().__init__()
        self.address, self._versions_of = address and head_address(address), versions_of
        self.settings = SearchSpec()
        self._driver: Child | None = None
        self._unanswered = 0
        self._shared: Any = None

    def __enter__(self) -> Self:
        if self.address:
            self._start()
        return self

    def _start(self) -> Child:
        # In the system's temporary folder, since Ray's socket paths must stay under 108 bytes.
        folder = tempfile.TemporaryDirectory(prefix="st-", ignore_cleanup_errors=True)
        scratch = self.enter_context(folder)
        if self.address:
            host = self.address.rpartition(":")[0]
            environment = get_cluster_variables() | network_environment(host)
            first: tuple[Any, ...] = ("connect", scratch, self.address, self._versions_of)
        else:
            environment = embedded_ray_environment(Path(scratch) / "home")
            first = ("embed", scratch, available_threads())
        environment |= {"SPECTRAIL_RAY_SCRATCH": scratch, **WITHOUT_SECRETS}
        self._driver = self.enter_context(Child("spectrail.backends.ray_driver", environment))
        self.callback(self._forget)
        self._send(*first)
        return self._driver

    def _forget(self) -> None:
        self._driver, self._shared, self._unanswered = None, None, 0

    def _send(self, *request: Any) -> None:
        (self._driver or self._start()).send(request)
        self._unanswered += 1

    def _ask(self, *request: Any) -> Iterator[Any]:
        self._send(*request)
        assert self._driver
        try:
            while self._unanswered:
                kind, content = self._driver.receive()
                if kind == "error":
                    raise content
                if kind == "done":
                    self._unanswered -= 1
                elif self._unanswered == 1:
                    yield content
        except ChildError as error:
            remedy = f" at {self.address}" if self.address else "; --engine local avoids it"
            raise BackendError(f"Ray failed{remedy}.\n{error}") from None

    def _share(self, value: Any) -> None:
        if value is not self._shared:
            self._send("share", value)
            self._shared = value

    def _demands(self, families: Sequence[str]) -> dict[str, Demand]:
        from spectrail.models import MODELS

        return {
            family: Demand(
                self.settings.resources.get(family, Resources()),
                max(kind.gpu_share for kind in MODELS[family].values()),
            )
            for family in families
        } or {"this work": Demand()}

    def check(self, families: Sequence[str], storage: Storage | None) -> dict[str, Any]:
        """Refuse what no node could run, and say what the cluster has and lacks."""
        (found,) = self._ask("check", self._demands(families), self.settings.parallel, storage)
        return dict(found)

    def search(self, search: Search, objective: Objective) -> Iterator[Trial]:
        """Each trial as it ends."""
        self._share(objective.problem)
        demands, grows = self._demands(list(search.space.models)), bool(self.address)
        details = (search, objective.checkpoints, demands, self.settings.wait, grows)
        return map(search.tell, self._ask("search", *details))

    def spread[Result](
        self,
        work: Callable[[Any, Any], Result],
        shared: Any,
        items: Sequence[Any],
        families: Sequence[str] = (),
    ) -> Iterator[Result]:
        """A `Spread`, over the cluster if there is one. A lost node's work is done again."""
        if not self.address:
            return in_turn(work, shared, items)
        self._share(shared)
        return self._ask("spread", work, items, self._demands(families), self.settings.wait)
