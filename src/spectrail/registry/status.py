"""The current status of versions and policies: what a signer is shown."""

from dataclasses import replace
from typing import Any

from spectrail.errors import BackendError, InputError, IntegrityError, RefusedError
from spectrail.registry.books import Books
from spectrail.registry.current_gates import get_current_gates
from spectrail.registry.state import Line, State, Version

Result = dict[str, Any]
POLICY_SUFFIX = "/policy"


def describe_version(books: Books, state: State, version: Version) -> Result:
    """`Version.as_dict` with current gates, the approval count and the `revision` to sign."""
    line, description = state.line(version.name), version.as_dict()
    gate_error = None
    if version.standing == "pending":
        try:
            gates = get_current_gates(books, state, version)
            description = replace(version, gates=gates).as_dict()
        except (BackendError, InputError, IntegrityError) as error:
            gate_error = str(error)
            description["state"] = "blocked"
    return description | {
        "gate_error": gate_error,
        "waivers": version.waivers,
        **state.describe_approvals(version),
        "champion": line.footing["champion"],
        "rollback_target": line.rollback_target and line.rollback_target.number,
        "revision": line.compute_revision(version),
    }


def describe_line(books: Books, state: State, line: Line) -> Result:
    versions = [describe_version(books, state, version) for version in line.versions]
    return line.as_dict() | {"versions": versions, "revision": line.compute_revision()}


def find_rollback_target(state: State, reference: str) -> Version:
    """The version that `rollback` restores for `NAME`, `NAME@champion` or `NAME/VERSION`."""
    if "/" in reference:
        return state.find(reference)
    line = state.line(reference.removesuffix("@champion"))
    if not line.rollback_target:
        raise RefusedError(f"{line.name} has no earlier champion that may be restored.")
    return line.rollback_target


def describe(books: Books, *, reference: str) -> Result:
    """A version, the policy for `NAME/policy`, or the rollback target for `NAME`."""
    state = books.state()
    if reference.endswith(POLICY_SUFFIX):
        line = state.line(reference.removesuffix(POLICY_SUFFIX), may_be_new=True)
        return describe_line(books, state, line)
    version = state.find(reference) if "@" in reference else find_rollback_target(state, reference)
    return describe_version(books, state, version)


def list_models(books: Books, *, name: str | None = None, may_be_new: bool = False) -> Result:
    state = books.state()
    lines = [state.line(name, may_be_new)] if name else list(state.lines.values())
    models = [describe_line(books, state, line) for line in lines]
    return {
        "models": models,
        "versions": [version for model in models for version in model["versions"]],
    }
