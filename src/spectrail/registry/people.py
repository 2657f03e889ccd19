"""Adding people, and changing their roles and keys."""

from dataclasses import asdict
from typing import Any

from spectrail.errors import InputError
from spectrail.registry.books import Books
from spectrail.registry.keys import Signer
from spectrail.registry.state import State

Result = dict[str, Any]
LEAST_PASSPHRASE = 12


def _locked(books: Books, key: Signer, passphrase: str) -> dict[str, str]:
    if books.bucket and len(passphrase) < LEAST_PASSPHRASE:
        raise InputError(
            f"A passphrase on this server has at least {LEAST_PASSPHRASE} characters. "
            "Choose several words."
        )
    return {key.public: key.locked(passphrase)}


def found_registry(books: Books, *, name: str, new_passphrase: str) -> Result:
    """The first person is an admin, and vouches for themselves."""
    founder = Signer.new(name)

    def draft(state: State) -> Result:
        if state.entries:
            raise InputError("The registry has people, so an admin must sign this (--as NAME).")
        return {"action": "person-added", "person": name, "role": "admin", "key": founder.public}

    keys = _locked(books, founder, new_passphrase)
    return asdict(books.sign(founder, draft, keys).person(name))


def _change(
    books: Books, signer: Signer, name: str, new_passphrase: str | None, **facts: Any
) -> Result:
    keys = {}
    if new_passphrase is not None:
        facts["key"] = (new := Signer.new(name)).public
        keys = _locked(books, new, new_passphrase)
    return asdict(books.sign(signer, lambda _: {"person": name, **facts}, keys).person(name))


def add_person(
    books: Books, signer: Signer, *, name: str, role: str, new_passphrase: str
) -> Result:
    return _change(books, signer, name, new_passphrase, action="person-added", role=role)


def set_role(books: Books, signer: Signer, *, name: str, role: str, reason: str = "") -> Result:
    return _change(books, signer, name, None, action="role-changed", role=role, reason=reason)


def replace_key(
    books: Books, signer: Signer, *, name: str, new_passphrase: str, reason: str = ""
) -> Result:
    return _change(books, signer, name, new_passphrase, action="key-replaced", reason=reason)


def revoke_key(books: Books, signer: Signer, *, name: str, reason: str = "") -> Result:
    return _change(books, signer, name, None, action="key-revoked", reason=reason)


def list_people(books: Books) -> Result:
    return {"people": [asdict(person) for person in books.state().people.values()]}
