"""Gate results under the current champion and policy, which the ledger may not have recorded."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spectrail.files import read_json, write_json
from spectrail.registry.books import Books
from spectrail.registry.frozen import load_frozen, read_findings
from spectrail.registry.state import Line, State, Version
from spectrail.version import __version__

if TYPE_CHECKING:
    from spectrail.registry.candidate import Candidate

Gates = list[dict[str, Any]]
_TERMINAL_STANDINGS = ("rejected", "rolled back", "retired")


def load_candidate(books: Books, version: Version) -> Candidate:
    from spectrail.backends.dvc_store import DatasetStore
    from spectrail.registry.candidate import Candidate

    return Candidate(books.frozen(version), DatasetStore(books.workspace))


def measure_submission(
    books: Books, candidate: Candidate, state: State, line: Line, submission: dict[str, Any]
) -> Gates:
    from spectrail.registry.gates import Champion, Hearing, measure_gates

    def load_champion() -> Champion:
        assert line.champion
        directory = books.frozen(line.champion)
        model = load_frozen(directory, line.champion)
        return Champion(str(line.champion), model, read_findings(directory)["seen"])

    return measure_gates(
        Hearing(
            candidate,
            line.policy,
            load_champion if line.champion else None,
            _count_test_uses(state, submission),
            _list_terminated_copies(line, submission),
        )
    )


def measure_version(books: Books, candidate: Candidate, state: State, version: Version) -> Gates:
    """Measure the gates and cache them, so that a refused signature also updates the queue."""
    line = state.line(version.name)
    gates = measure_submission(books, candidate, state, line, version.submission)
    with suppress(OSError):  # A read-only workspace has no cache.
        content = {"key": _build_cache_key(line, version), "gates": gates}
        write_json(_get_cache_path(books, version), content)
    return gates


def get_current_gates(books: Books, state: State, version: Version) -> Gates:
    """The cached or recorded gates of a pending version if still valid, or a new measurement.

    For display only. The cache is not signed, so a signature always calls `measure_version`.
    """
    line = state.line(version.name)
    gates = version.gates if version.gates_entry["footing"] == line.footing else None
    with suppress(OSError, ValueError, LookupError, TypeError):
        cached = read_json(_get_cache_path(books, version))
        if cached["key"] == _build_cache_key(line, version):
            gates = cached["gates"]
    if gates is not None and _are_gates_reusable(gates, state, version):
        return gates
    return measure_version(books, load_candidate(books, version), state, version)


def _are_gates_reusable(gates: Gates, state: State, version: Version) -> bool:
    """Check the inputs that can change while the champion and the policy do not."""
    line = state.line(version.name)
    failed = [gate for gate in gates if not gate["passed"]]
    # A missing dataset or a damaged champion can be restored without a ledger entry.
    if any(gate["name"] in ("dataset", "champion") and gate["limit"] is None for gate in failed):
        return False
    should_fail = {
        "history": bool(_list_terminated_copies(line, version.submission)),
        "test-uses": _count_test_uses(state, version.submission) > line.policy.most_test_uses,
    }
    failed_names = {gate["name"] for gate in failed}
    return all((name in failed_names) == expected for name, expected in should_fail.items())


def _count_test_uses(state: State, submission: dict[str, Any]) -> int:
    return len(state.tested_on(submission["test_set"]) | {submission["model_digest"]})


def _list_terminated_copies(line: Line, submission: dict[str, Any]) -> list[str]:
    return [
        f"{other} is {other.standing}"
        for other in line.versions
        if other.submission["model_digest"] == submission["model_digest"]
        and other.standing in _TERMINAL_STANDINGS
    ]


def _get_cache_path(books: Books, version: Version) -> Path:
    return books.workspace.registry / "gate-cache" / f"{version.name}-{version.number}.json"


def _build_cache_key(line: Line, version: Version) -> list[Any]:
    return [__version__, version.digest, version.gates_entry["number"], line.footing]
