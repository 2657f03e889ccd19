"""Where things stand after some entries of the ledger."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

from spectrail.errors import InputError, listing, suggest
from spectrail.registry.entry import Entry
from spectrail.registry.policy import Policy

#: Each role may do all that those before it may.
ROLES = ("reader", "author", "approver", "admin")


@dataclass
class Person:
    """`key` is None once revoked."""

    name: str
    role: str
    key: str | None

    def is_at_least(self, role: str) -> bool:
        return self.key is not None and ROLES.index(self.role) >= ROLES.index(role)


@dataclass
class Version:
    """`waivers` and `approvals` name their signers.

    `gates_entry` is the last entry that recorded gates, and `gates` are those. `approval_footings`
    holds the `Line.footing` under which each approver last signed.
    """

    name: str
    number: int
    submission: dict[str, Any]
    gates: list[dict[str, Any]]
    gates_entry: dict[str, Any]
    standing: str = "pending"
    approvals: list[str] = field(default_factory=list)
    approval_footings: dict[str, dict[str, int | None]] = field(default_factory=dict)
    waivers: dict[str, str] = field(default_factory=dict)
    cautions: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.name}/{self.number}"

    @property
    def author(self) -> str:
        return str(self.submission["who"])

    @property
    def digest(self) -> str:
        return str(self.submission["digest"])

    @property
    def is_approved(self) -> bool:
        return self.standing in ("champion", "superseded")

    def blocking(self) -> list[str]:
        failed = (gate["name"] for gate in self.gates if gate["required"] and not gate["passed"])
        return [name for name in dict.fromkeys(failed) if name not in self.waivers]

    @property
    def state(self) -> str:
        return "blocked" if self.standing == "pending" and self.blocking() else self.standing

    def as_dict(self) -> dict[str, Any]:
        facts = ("digest", "model_digest", "run_id", "dataset")
        return {
            "name": self.name,
            "version": self.number,
            "model": str(self),
            "state": self.state,
            "author": self.author,
            "submitted": self.submission["time"],
            **{key: self.submission[key] for key in facts},
            "approvals": self.approvals,
            "self_approved": self.author in self.approvals,
            "cautions": self.cautions,
            "gates": [gate | {"waived_by": self.waivers.get(gate["name"])} for gate in self.gates],
            "blocking": self.blocking(),
        }


@dataclass
class Line:
    """One model name. `reigns` holds the champions that may be restored, the latest last."""

    name: str
    versions: list[Version] = field(default_factory=list)
    reigns: list[Version] = field(default_factory=list)
    policy: Policy = field(default_factory=Policy)
    policy_version: int = 0
    proposal: dict[str, Any] | None = None

    @property
    def champion(self) -> Version | None:
        return next((each for each in self.versions if each.standing == "champion"), None)

    @property
    def footing(self) -> dict[str, int | None]:
        """What gates are measured against. A signature holds only while that is unchanged."""
        return {
            "champion": self.champion.number if self.champion else None,
            "policy": self.policy_version,
        }

    @property
    def rollback_target(self) -> Version | None:
        """The latest earlier champion that may be restored."""
        return next((each for each in reversed(self.reigns) if each.standing == "superseded"), None)

    def list_current_approvers(self, version: Version) -> list[str]:
        """Those who approved `version` under the current champion and policy."""
        return [who for who in version.approvals if version.approval_footings[who] == self.footing]

    def compute_revision(self, version: Version | None = None) -> str:
        """A digest of the state that determines the effect of signing `version`, or the policy."""
        content: list[Any] = [self.name.casefold(), self.policy_version]
        if version:
            content += [self.footing, self.rollback_target and self.rollback_target.number]
            content += [version.number, version.digest, version.standing]
            content += [version.approvals, version.approval_footings, version.waivers]
        else:
            content.append(self.proposal)
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]

    def version(self, number: int) -> Version:
        if not 1 <= number <= len(self.versions):
            known = listing(self.versions[-5:]) or "none"
            raise InputError(f"There is no {self.name}/{number}. Its latest versions: {known}.")
        return self.versions[number - 1]

    def as_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "champion": self.footing["champion"],
            "policy": self.policy.model_dump(mode="json"),
            "policy_version": self.policy_version,
            "proposal": self.proposal,
            "versions": [version.as_dict() for version in self.versions],
        }


@dataclass
class State:
    """People and lines are keyed by their names in lower case, so no two look alike."""

    entries: list[Entry] = field(default_factory=list)
    people: dict[str, Person] = field(default_factory=dict)
    lines: dict[str, Line] = field(default_factory=dict)
    #: For a person, the admins who have replaced their key, and so could have signed as them.
    key_setters: dict[str, set[str]] = field(default_factory=dict)
    #: By entry number, the version of the champion that an approval or a rollback replaced.
    replaced_champions: dict[int, int] = field(default_factory=dict)

    @property
    def versions(self) -> list[Version]:
        return [version for line in self.lines.values() for version in line.versions]

    @property
    def checkpoint(self) -> dict[str, Any]:
        return {
            "entries": len(self.entries),
            "hash": self.entries[-1].hash if self.entries else None,
        }

    def person(self, name: str) -> Person:
        if name.casefold() not in self.people:
            names = [person.name for person in self.people.values()]
            raise InputError(f'There is no person "{name}". {suggest(name, names)}')
        return self.people[name.casefold()]

    def line(self, name: str, may_be_new: bool = False) -> Line:
        if name.casefold() not in self.lines and not may_be_new:
            names = [line.name for line in self.lines.values()]
            raise InputError(f'The registry has no model "{name}". {suggest(name, names)}')
        return self.lines.get(name.casefold()) or Line(name)

    def find(self, reference: str) -> Version:
        """`NAME/3` or `NAME@champion`."""
        name, slash, number = reference.rpartition("/")
        if slash and number.isdecimal():
            return self.line(name).version(int(number))
        name, _, alias = reference.rpartition("@")
        if alias != "champion":
            raise InputError(f'"{reference}" should be NAME/VERSION or NAME@champion.')
        if not (champion := self.line(name).champion):
            raise InputError(f"{name} has no champion. See: spectrail registry list {name}")
        return champion

    def can_approve(self, who: str, version: Version) -> bool:
        is_independent = who != version.author or self.line(version.name).policy.self_approval
        return is_independent and self.person(who).is_at_least("approver")

    def list_valid_approvers(self, version: Version) -> list[str]:
        """Those whose approval of a pending version would count in the next approval."""
        approvers = self.line(version.name).list_current_approvers(version)
        return [who for who in approvers if self.can_approve(who, version)]

    def describe_approvals(self, version: Version) -> dict[str, Any]:
        """`valid_approvals` and `required_approvals`, which are None unless it is pending."""
        if version.standing != "pending":
            return {"valid_approvals": None, "required_approvals": None}
        return {
            "valid_approvals": self.list_valid_approvers(version),
            "required_approvals": self.line(version.name).policy.approvals,
        }

    def describe_entries(self, name: str | None = None) -> list[dict[str, Any]]:
        """The entries of one model name, or all. One that replaced a champion has `replaced`."""
        entries = [each.as_dict() for each in self.entries if name in (None, each.facts["name"])]
        for entry in entries:
            if entry["number"] in self.replaced_champions:
                entry["replaced"] = self.replaced_champions[entry["number"]]
        return entries

    def tested_on(self, test_set: str) -> set[str]:
        """The different models that have been submitted on this test set."""
        own = (v.submission for v in self.versions if v.submission["test_set"] == test_set)
        return {submission["model_digest"] for submission in own}
