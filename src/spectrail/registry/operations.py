"""Every operation by name. A workspace and a server both run them through `perform`."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

from spectrail.errors import BackendError
from spectrail.registry import audit, people, promotion, status
from spectrail.registry.books import Books
from spectrail.registry.mirror import mirror

_OF_MODELS: list[Callable[..., dict[str, Any]]] = [
    *(promotion.submit, promotion.approve, promotion.reject, promotion.waive),
    *(promotion.rollback, promotion.retire, promotion.withdraw_waiver, status.list_models),
]
_OTHERS: list[Callable[..., dict[str, Any]]] = [
    *(promotion.set_policy, status.describe),
    *(people.add_person, people.set_role, people.replace_key, people.revoke_key),
    *(people.list_people, audit.entries, audit.log, audit.verify),
]
OPERATIONS = {operation.__name__: operation for operation in _OF_MODELS + _OTHERS}


def is_signed(operation: str) -> bool:
    return "signer" in inspect.signature(OPERATIONS[operation]).parameters


def perform(
    books: Books, operation: str, who: str, passphrase: str, **arguments: Any
) -> dict[str, Any]:
    """The key is unlocked for this one signature, and then forgotten."""
    signers = [books.unlock(who, passphrase)] if is_signed(operation) else []
    result = OPERATIONS[operation](books, *signers, **arguments)
    if OPERATIONS[operation] in _OF_MODELS:
        try:
            mirror(books)
        except BackendError as error:  # The ledger has it, and the next command tries again.
            print(f"MLflow's copy of the registry is behind. {error}", file=sys.stderr)
    return result
