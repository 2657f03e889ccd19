"""The signed operations on a version and on its name's policy.

Each takes the `revision` that its signer was shown, and checks it against the state that the
entry is appended to.
"""

from collections.abc import Callable
from typing import Any

from spectrail.errors import InputError, RefusedError, suggest
from spectrail.registry import rules
from spectrail.registry.books import Books
from spectrail.registry.current_gates import load_candidate, measure_submission, measure_version
from spectrail.registry.keys import Signer
from spectrail.registry.policy import GATES, Policy
from spectrail.registry.state import Line, State, Version
from spectrail.registry.status import (
    POLICY_SUFFIX,
    describe_line,
    describe_version,
    find_rollback_target,
)
from spectrail.workspace.runs import MODEL, find_run

Result = dict[str, Any]
_MAX_REASON_LENGTH = 4000


def _check_reason(reason: str, required: bool = True) -> str:
    if required and not reason.strip():
        raise InputError("Give a reason, which the ledger keeps (--reason).")
    if len(reason) > _MAX_REASON_LENGTH:
        raise InputError(f"A reason may have {_MAX_REASON_LENGTH:,} characters.")
    return reason.strip()


def _check_gate_name(gate: str) -> None:
    if not gate:
        raise InputError("No gate is selected.")
    if gate not in GATES:
        raise InputError(f'There is no gate "{gate}". {suggest(gate, GATES)}')


def check_revision(line: Line, version: Version | None, revision: str | None) -> None:
    """Refuse a `revision` that is not the current one of `version`, or of the policy for None."""
    if revision is None or revision == line.compute_revision(version):
        return
    if version:
        subject = str(version)
        status = f"It is now {version.standing}, the champion is {line.champion or 'none'}"
    else:
        subject = f"the policy of {line.name}"
        proposal = f"entry {line.proposal['number']}" if line.proposal else "none"
        status = f"The open proposal is now {proposal}"
    raise RefusedError(
        f"Nothing was signed: the state of {subject} has changed since it was shown. {status}, "
        f"and the policy is at version {line.policy_version}. Review it again."
    )


def submit(
    books: Books,
    signer: Signer,
    *,
    name: str,
    run: str,
    transferred: str | None = None,
    test: str | None = None,
    reason: str = "",
) -> Result:
    """`run` is an id, `transferred` the name of a directory in `models`, and `test` a hash."""
    from spectrail.registry.freezing import freeze

    rules.check_model_name(name)
    rules.require_role(books.state().person(signer.name), "submitted")
    if not (run.isalnum() and (transferred or "a").isalnum()):
        raise InputError("A model is submitted by its id.")
    source_run = find_run(books.workspace, books.workspace.runs / run)
    reason = _check_reason(reason, required=False)
    model = books.workspace.models / transferred if transferred else source_run.folder / MODEL
    candidate, facts = freeze(books, source_run, model, test)

    def draft_entry(state: State) -> Result:
        line = state.line(name, may_be_new=True)
        return {
            "action": "submitted",
            "name": line.name,
            "version": len(line.versions) + 1,
            "reason": reason,
            **facts,
            "gates": measure_submission(books, candidate, state, line, facts),
            "footing": line.footing,
        }

    state = books.sign(signer, draft_entry)
    return describe_version(books, state, state.line(name).versions[-1])


def _sign_version(
    books: Books,
    signer: Signer,
    reference: str,
    revision: str | None,
    build_facts: Callable[[State, Version], Result] = lambda state, version: {},
    **facts: Any,
) -> Result:
    """Sign `facts`, and those that `build_facts` derives from the state at the time of signing."""
    facts["reason"] = _check_reason(facts["reason"])
    # An alias is resolved once, so a retry after a concurrent entry signs the same version.
    reference = str(books.state().find(reference))

    def draft_entry(state: State) -> Result:
        version = state.find(reference)
        line = state.line(version.name)
        rules.require_role(state.person(signer.name), facts["action"])
        check_revision(line, version, revision)
        return {
            "name": version.name,
            "version": version.number,
            "digest": version.digest,
            "footing": line.footing,
            **facts,
            **build_facts(state, version),
        }

    state = books.sign(signer, draft_entry)
    return describe_version(books, state, state.find(reference))


def _create_gate_measurer(books: Books) -> Callable[[State, Version], Result]:
    """Measure the gates at each attempt to sign, loading the model and its data only once."""
    candidates = {}

    def measure_gates(state: State, version: Version) -> Result:
        rules.require_standing(version, "pending")
        if version.digest not in candidates:
            candidates[version.digest] = load_candidate(books, version)
        return {"gates": measure_version(books, candidates[version.digest], state, version)}

    return measure_gates


def approve(
    books: Books,
    signer: Signer,
    *,
    reference: str,
    reason: str,
    digest: str | None = None,
    revision: str | None = None,
) -> Result:
    """`digest` is that of the version, or the number of the proposal, that was reviewed."""
    if reference.endswith(POLICY_SUFFIX):
        return _decide_policy(books, signer, reference, "policy-approved", reason, revision, digest)
    measure_gates = _create_gate_measurer(books)

    def build_facts(state: State, version: Version) -> Result:
        line = state.line(version.name)
        rules.require_standing(version, "pending")
        rules.require_second_person(line, version, signer.name)
        if digest and not version.digest.startswith(digest):
            raise RefusedError(
                f"{version} has the digest {version.digest[:16]}, not {digest[:16]}."
            )
        # Not a rule of replay, since the ledgers of earlier releases hold repeated approvals.
        approvers = state.list_valid_approvers(version)
        if signer.name in approvers and len(approvers) < line.policy.approvals:
            raise RefusedError(
                f"{signer.name} has already approved {version}. It has {len(approvers)} of "
                f"{line.policy.approvals} approvals, and the next must come from another approver."
            )
        has_stale_approvals = line.list_current_approvers(version) != version.approvals
        return {**measure_gates(state, version), "format": 2 if has_stale_approvals else 1}

    return _sign_version(
        books, signer, reference, revision, build_facts, action="approved", reason=reason
    )


def waive(
    books: Books,
    signer: Signer,
    *,
    reference: str,
    gate: str,
    reason: str,
    revision: str | None = None,
) -> Result:
    _check_gate_name(gate)
    facts = {"action": "waived", "gate": gate, "reason": reason}
    return _sign_version(books, signer, reference, revision, _create_gate_measurer(books), **facts)


def withdraw_waiver(
    books: Books,
    signer: Signer,
    *,
    reference: str,
    gate: str,
    reason: str,
    revision: str | None = None,
) -> Result:
    _check_gate_name(gate)
    facts: Result = {"action": "waiver-withdrawn", "format": 2, "gate": gate, "reason": reason}
    return _sign_version(books, signer, reference, revision, **facts)


def reject(
    books: Books, signer: Signer, *, reference: str, reason: str, revision: str | None = None
) -> Result:
    if reference.endswith(POLICY_SUFFIX):
        return _decide_policy(books, signer, reference, "policy-rejected", reason, revision)
    return _sign_version(books, signer, reference, revision, action="rejected", reason=reason)


def retire(
    books: Books, signer: Signer, *, reference: str, reason: str, revision: str | None = None
) -> Result:
    return _sign_version(books, signer, reference, revision, action="retired", reason=reason)


def rollback(
    books: Books, signer: Signer, *, reference: str, reason: str, revision: str | None = None
) -> Result:
    """`NAME` restores the champion before this one, and `NAME/VERSION` that version.

    `revision` is that of the restored version, or of the champion that is withdrawn.
    """
    state = books.state()
    target = find_rollback_target(state, reference)
    line = state.line(target.name)
    # Without a revision too, a champion that is promoted during this call is not withdrawn.
    if revision is None or (line.champion and revision == line.compute_revision(line.champion)):
        revision = line.compute_revision(target)
    books.frozen(target)
    return _sign_version(books, signer, str(target), revision, action="rolled-back", reason=reason)


def set_policy(
    books: Books,
    signer: Signer,
    *,
    name: str,
    policy: dict[str, Any],
    reason: str,
    revision: str | None = None,
) -> Result:
    """A looser policy is only proposed."""
    from spectrail.study.settings_file import validate

    new_policy = validate(Policy, policy, "The policy")
    facts = {"policy": new_policy.model_dump(mode="json"), "reason": _check_reason(reason)}

    def draft_entry(state: State) -> Result:
        line = state.line(name, may_be_new=True)
        check_revision(line, None, revision)
        needs_approval = line.policy.loosened_by(new_policy) and not rules.may_loosen_unasked(state)
        action = "policy-proposed" if needs_approval else "policy-set"
        return {"action": action, "name": line.name, **facts}

    state = books.sign(signer, draft_entry)
    return describe_line(books, state, state.line(name))


def _decide_policy(
    books: Books,
    signer: Signer,
    reference: str,
    action: str,
    reason: str,
    revision: str | None,
    proposal_number: str | None = None,
) -> Result:
    line = books.state().line(reference.removesuffix(POLICY_SUFFIX))
    check_revision(line, None, revision)
    if not line.proposal:
        raise InputError(f"No policy is awaiting approval for {line.name}.")
    if proposal_number and proposal_number != str(line.proposal["number"]):
        raise RefusedError(f"The proposal for {line.name} has changed. Look again.")
    # The rules refuse this proposal's number after any concurrent change of the policy.
    facts = {"action": action, "name": line.name, "proposal": line.proposal["number"]}
    state = books.sign(signer, lambda _: {**facts, "reason": _check_reason(reason)})
    return describe_line(books, state, state.line(line.name))
