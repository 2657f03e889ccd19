"""Reading and verifying the ledger."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time
from functools import partial
from typing import Any

from spectrail.backends.dvc_audit import check_datasets, repair_datasets
from spectrail.backends.dvc_store import DatasetStore
from spectrail.errors import InputError, IntegrityError
from spectrail.files import read_json
from spectrail.registry.books import Books, check_checkpoint
from spectrail.registry.frozen import SOURCES
from spectrail.registry.mirror import mirror
from spectrail.registry.rules import replay
from spectrail.registry.state import State, Version

Result = dict[str, Any]


def entries(books: Books, *, newest_only: bool = False) -> Result:
    return {"entries": [[entry.body, entry.signature] for entry in books.entries(newest_only)]}


def moment(text: str) -> str:
    """A time as the ledger writes it. A day means its end, and no zone means this machine's."""
    try:
        if len(text.strip()) <= len("2027-01-31"):
            parsed = datetime.combine(date.fromisoformat(text.strip()), time.max)
        else:
            parsed = datetime.fromisoformat(text.strip())
        return parsed.astimezone(UTC).isoformat(timespec="milliseconds")
    except OverflowError, ValueError:
        raise InputError(f'"{text}" is not a time like 2027-01-31 or 2027-01-31T14:00Z.') from None


def log(books: Books, *, name: str | None = None, at: str | None = None) -> Result:
    """The entries up to a time, and the champions then."""
    state = books.state()
    name, at = name and state.line(name).name, at and moment(at)
    if at:
        state = replay(entry for entry in state.entries if entry.facts["time"] <= at)
    lines = [line for line in state.lines.values() if name in (None, line.name)]
    return {
        "entries": state.describe_entries(name),
        "at": at,
        "champions": {line.name: line.footing["champion"] for line in lines},
    }


def verify(books: Books, *, checkpoint: Result | None = None, repair: bool = False) -> Result:
    """The chain, signatures, roles, frozen files, datasets and MLflow's aliases."""
    try:
        state = books.state()
    except IntegrityError as error:
        return {"ok": False, "problems": [str(error)], "entries": len(books.entries())}
    if not state.entries:
        raise InputError(f"{books.workspace.root} has no ledger.")
    problems = problems_of(
        state, state.versions, partial(books.check_kept, repair=repair), checkpoint
    )
    found = mirror(books, check=True)
    left = mirror(books, check=True, repair=True) if found and repair else found
    store = DatasetStore(books.workspace)
    required = _list_required_datasets(books, state)
    dataset_problems, cautions = check_datasets(store, required)
    found = found + dataset_problems
    if dataset_problems and repair:
        repair_datasets(store)
        dataset_problems, cautions = check_datasets(store, required)
    left = left + dataset_problems
    result = outcome(state, problems + left)
    result["cautions"] += cautions
    return {**result, "repaired": [f for f in found if f not in left]}


def _list_required_datasets(books: Books, state: State) -> dict[str, str]:
    """Map the hash of each training and test dataset in the ledger to a version that uses it."""
    required = {}
    for version in state.versions:
        required[version.submission["dataset"]] = str(version)
        # The check of the frozen files reports an unreadable one.
        with suppress(OSError, ValueError, LookupError, TypeError):
            if test_hash := read_json(books.folder(version.digest) / SOURCES)["test"]:
                required[str(test_hash)] = str(version)
    return required


def problems_of(
    state: State,
    versions: list[Version],
    check: Callable[[Version], object],
    checkpoint: Result | None,
) -> list[str]:
    checks: list[Callable[[], object]] = [partial(check, version) for version in versions]
    checks += (
        [partial(check_checkpoint, state, checkpoint, "your checkpoint")] if checkpoint else []
    )
    problems = []
    for run in checks:
        try:
            run()
        except IntegrityError as error:
            problems.append(str(error))
    return problems


def outcome(state: State, problems: list[str]) -> Result:
    return {
        "ok": not problems,
        "problems": problems,
        "entries": len(state.entries),
        "checkpoint": state.checkpoint,
        "founder": {key: state.entries[0].facts[key] for key in ("who", "key")},
        "cautions": [caution for version in state.versions for caution in version.cautions],
        "self_approved": [str(v) for v in state.versions if v.author in v.approvals],
    }
