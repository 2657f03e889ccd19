"""Who may sign what. Writing an entry and auditing it go through the same `apply`."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from spectrail.errors import InputError, IntegrityError, RefusedError, listing, suggest
from spectrail.registry.entry import LEDGER_FORMAT, Entry, is_signed_by
from spectrail.registry.policy import Policy
from spectrail.registry.state import ROLES, Line, Person, State, Version

Facts = dict[str, Any]

_PERSON = re.compile(r"\w([\w.@' -]{0,62}[\w.])?")
_MODEL = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")


class NewerLedgerError(InputError):
    """An entry is in a format that this release does not know."""


def replay(entries: Iterable[Entry]) -> State:
    state = State()
    for number, entry in enumerate(entries, start=1):
        try:
            apply(state, entry)
        except NewerLedgerError:
            raise
        except (RefusedError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise IntegrityError(f"Entry {number} of the ledger is invalid: {error}") from error
    return state


def apply(state: State, entry: Entry) -> None:
    facts = entry.facts
    follows = (len(state.entries) + 1, state.checkpoint["hash"])
    _require((facts["number"], facts["previous"]) == follows, "It does not follow the one before.")
    founding = not state.entries and facts["action"] == "person-added"
    signer = (
        Person(facts["person"], "admin", facts["key"]) if founding else state.person(facts["who"])
    )
    _require(signer.key is not None, f"The key of {signer.name} has been revoked.")
    signed = signer.name == facts["who"] and is_signed_by(entry, str(signer.key))
    _require(signed, f"Its signature is not that of {signer.name}.")
    if facts["format"] > LEDGER_FORMAT:
        raise NewerLedgerError("The ledger was written by a newer release. Upgrade Spectrail.")
    require_role(signer, facts["action"])
    _RULES[facts["action"]][1](state, facts)
    admins = (person.is_at_least("admin") for person in state.people.values())
    _require(any(admins), "That would leave no admin. Make someone else one first.")
    state.entries.append(entry)


def require_role(person: Person, action: str) -> None:
    role = _RULES[action][0]
    _require(
        person.is_at_least(role),
        f'That takes the role "{role}", and {person.name} has "{person.role}".',
    )


def require_standing(version: Version, *standings: str) -> None:
    _require(version.standing in standings, f"{version} is {version.standing}, not {standings[0]}.")


def require_second_person(line: Line, version: Version, who: str) -> None:
    _require(
        who != version.author or line.policy.self_approval,
        f"{who} is the author of {version}, so someone else must approve it. "
        "Working alone, set self_approval in its policy.",
    )


def _require(holds: bool, refusal: str) -> None:
    if not holds:
        raise RefusedError(refusal)


def _role(facts: Facts) -> str:
    if facts["role"] not in ROLES:
        raise InputError(f'There is no role "{facts["role"]}". {suggest(facts["role"], ROLES)}')
    return str(facts["role"])


def _add_person(state: State, facts: Facts) -> None:
    if not _PERSON.fullmatch(name := facts["person"]):
        raise InputError(f'"{name}" is not a name: use up to 64 letters, digits, spaces or . @ -')
    if name.casefold() in state.people:
        raise InputError(f'"{name}" is taken. A name is never given to a second person.')
    state.people[name.casefold()] = Person(name, _role(facts), facts["key"])


def _change_role(state: State, facts: Facts) -> None:
    (person := state.person(facts["person"])).role = _role(facts)
    _lapse_waivers(state, person)


def _lapse_waivers(state: State, person: Person) -> None:
    for version in state.versions if not person.is_at_least("approver") else ():
        if version.standing == "pending":
            version.waivers = {g: who for g, who in version.waivers.items() if who != person.name}


def _change_key(state: State, facts: Facts) -> None:
    person, signer = state.person(facts["person"]), state.person(facts["who"])
    _require(person is signer or signer.role == "admin", "Only an admin may change another's key.")
    person.key = facts.get("key")
    if person.key and person is not signer:
        state.key_setters.setdefault(person.name, set()).add(signer.name)
    _lapse_waivers(state, person)


def _line(state: State, facts: Facts) -> Line:
    check_model_name(facts["name"])
    return state.lines.setdefault(facts["name"].casefold(), Line(facts["name"]))


def check_model_name(name: str) -> None:
    if not _MODEL.fullmatch(name):
        raise InputError(f'"{name}" is not a model name: use up to 64 of A-Z, 0-9 and _ . -')


def may_loosen_unasked(state: State) -> bool:
    """Only someone who has always worked alone: revoking colleagues must not be a way in."""
    return sum(person.role != "reader" for person in state.people.values()) == 1 and all(
        entry.facts["action"] != "role-changed" for entry in state.entries
    )


def _adopt(line: Line, policy: Facts) -> None:
    line.policy, line.proposal = Policy.model_validate(policy), None
    line.policy_version += 1
    for version in line.versions:
        if version.standing == "pending":  # They were waived against other limits.
            version.waivers.clear()


def _set_policy(state: State, facts: Facts) -> None:
    line = _line(state, facts)
    looser = line.policy.loosened_by(Policy.model_validate(facts["policy"]))
    _require(
        not looser or may_loosen_unasked(state), f"Loosening {listing(looser)} needs approval."
    )
    _adopt(line, facts["policy"])


def _propose_policy(state: State, facts: Facts) -> None:
    line = _line(state, facts)
    looser = line.policy.loosened_by(Policy.model_validate(facts["policy"]))
    line.proposal = {key: facts[key] for key in ("number", "who", "reason", "policy")}
    line.proposal["loosens"] = looser


def _decide_policy(state: State, facts: Facts) -> None:
    line = _line(state, facts)
    if not line.proposal or line.proposal["number"] != facts["proposal"]:
        raise InputError(f"That policy is not awaiting approval for {line.name}. Look again.")
    if facts["action"] == "policy-approved":
        _require(line.proposal["who"] != facts["who"], "Someone else must approve your proposal.")
        _adopt(line, line.proposal["policy"])
    line.proposal = None


def _submit(state: State, facts: Facts) -> None:
    line = _line(state, facts)
    _require(facts["version"] == len(line.versions) + 1, "Its version is not the next one.")
    _require(facts["footing"] == line.footing, "Its gates are out of date.")
    line.versions.append(Version(line.name, facts["version"], facts, facts["gates"], facts))


def _subject(state: State, facts: Facts, *standings: str) -> tuple[Line, Version]:
    line = state.line(facts["name"])
    version = line.version(facts["version"])
    _require(facts["digest"] == version.digest, f"Its digest is not that of {version}.")
    require_standing(version, *standings)
    if "gates" in facts or "footing" in facts:
        _require(facts["footing"] == line.footing, "It names another champion or policy.")
    if "gates" in facts:
        version.gates = facts["gates"]
        version.gates_entry = facts
    return line, version


def _waive(state: State, facts: Facts) -> None:
    _, version = _subject(state, facts, "pending")
    _require(facts["who"] != version.author, f"The author of {version} cannot waive its gates.")
    if facts["gate"] not in version.blocking():
        blocking = listing(version.blocking()) or "nothing"
        raise InputError(f'"{facts["gate"]}" does not block {version}. What does: {blocking}.')
    version.waivers[facts["gate"]] = facts["who"]


def _withdraw_waiver(state: State, facts: Facts) -> None:
    _, version = _subject(state, facts, "pending")
    if facts["gate"] not in version.waivers:
        waived = listing(version.waivers) or "none"
        raise InputError(f'{version} has no waiver of "{facts["gate"]}". Waived gates: {waived}.')
    del version.waivers[facts["gate"]]


def _approve(state: State, facts: Facts) -> None:
    line, version = _subject(state, facts, "pending")
    require_second_person(line, version, facts["who"])
    _require("gates" in facts, "It records no gates.")
    if blocking := version.blocking():
        why = dict.fromkeys(
            f"{g['name']}: {g['detail']}"
            for g in version.gates
            if g["name"] in blocking and not g["passed"]
        )
        raise RefusedError("\n  ".join([f"{version} is blocked by:", *why]))
    if facts["format"] >= 2:
        version.approvals = line.list_current_approvers(version)
    if facts["who"] not in version.approvals:
        version.approvals.append(facts["who"])
    version.approval_footings[facts["who"]] = line.footing
    if version.author in state.key_setters.get(facts["who"], ()):
        version.cautions.append(
            f"{version} was approved by {facts['who']}, whose key its author had replaced."
        )
    # An approval lapses with its signer's key or role, and with the policy that allowed it.
    if sum(state.can_approve(who, version) for who in version.approvals) >= line.policy.approvals:
        _set_champion(state, version, "superseded")
        line.reigns.append(version)


def _set_champion(state: State, version: Version, predecessor_standing: str) -> None:
    line = state.line(version.name)
    if predecessor := line.champion:
        predecessor.standing = predecessor_standing
        state.replaced_champions[len(state.entries) + 1] = predecessor.number
    version.standing = "champion"
    for other in line.versions:
        if other.standing == "pending":  # It was waived against another champion.
            other.waivers.pop("champion", None)


def _reject(state: State, facts: Facts) -> None:
    _subject(state, facts, "pending")[1].standing = "rejected"


def _roll_back(state: State, facts: Facts) -> None:
    _, version = _subject(state, facts, "superseded")
    _set_champion(state, version, "rolled back")


def _retire(state: State, facts: Facts) -> None:
    _subject(state, facts, "pending", "champion", "superseded")[1].standing = "retired"


#: For each action, the least role that may sign it, and what it does.
_RULES: dict[str, tuple[str, Callable[[State, Facts], None]]] = {
    "person-added": ("admin", _add_person),
    "role-changed": ("admin", _change_role),
    "key-replaced": ("reader", _change_key),
    "key-revoked": ("reader", _change_key),
    "policy-set": ("author", _set_policy),
    "policy-proposed": ("author", _propose_policy),
    "policy-approved": ("approver", _decide_policy),
    "policy-rejected": ("approver", _decide_policy),
    "submitted": ("author", _submit),
    "waived": ("approver", _waive),
    "waiver-withdrawn": ("approver", _withdraw_waiver),
    "approved": ("approver", _approve),
    "rejected": ("approver", _reject),
    "rolled-back": ("approver", _roll_back),
    "retired": ("approver", _retire),
}
