"""How gates and ledger entries are put in words, on a page and in a terminal alike."""

from typing import Any


def gate_result(gate: dict[str, Any]) -> str:
    if gate["passed"]:
        return "passed"
    result = "failed" if gate["passed"] is False else "not measured"
    result = "inconclusive" if gate["detail"].startswith("Inconclusive") else result
    if gate.get("waived_by"):
        return f"{result}, waived by {gate['waived_by']}"
    return f"{result}, blocks" if gate["required"] else f"{result}, does not block"


def format_approvals(version: dict[str, Any]) -> str:
    """`1 of 2 (anna)` while a version is pending, and otherwise its approvers."""
    if (approvers := version["valid_approvals"]) is None:
        return ", ".join(version["approvals"])
    text = f"{len(approvers)} of {version['required_approvals']}"
    if approvers:
        text += f" ({', '.join(approvers)})"
    if lapsed := [who for who in version["approvals"] if who not in approvers]:
        text += f"; lapsed: {', '.join(lapsed)}"
    return text


def entry_subject(entry: dict[str, Any]) -> str:
    if "person" in entry:
        return f"{entry['person']} ({entry['role']})" if "role" in entry else str(entry["person"])
    subject = f"{entry['name']}/{entry['version'] or 'policy'}"
    if "replaced" in entry:
        replaced = f"{entry['name']}/{entry['replaced']}"
        if entry["action"] == "rolled-back":
            return f"{replaced}, restoring {subject}"
        return f"{subject}, superseding {replaced}"
    return f"{subject}, gate {entry['gate']}" if "gate" in entry else subject
