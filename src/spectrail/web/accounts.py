"""One account a person: the ledger's name, and the passphrase of their key."""

import base64
import hmac
import secrets
import threading
import time
from typing import NamedTuple

from limits import parse
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from starlette.requests import HTTPConnection

from spectrail.errors import RefusedError
from spectrail.registry.books import Books
from spectrail.registry.state import Person

#: Wrong tries from one address: at one name, and at any.
_AT_A_NAME, _AT_ANY = parse("5 per 5 minutes"), parse("30 per 5 minutes")
SESSION_SECONDS = 8 * 3600


class _Session(NamedTuple):
    name: str
    key: str | None
    expiry: float


class ThrottledError(RefusedError):
    """Too many wrong passphrases."""


class Accounts:
    def __init__(self, books: Books) -> None:
        self._books, self._limiter = books, MovingWindowRateLimiter(MemoryStorage())
        self._secret, self._lock = secrets.token_bytes(32), threading.Lock()
        # MLflow's client signs in with every request, and unlocking a key is slow on purpose.
        self._proven: dict[bytes, str] = {}
        # A cookie holds only an id. The table is in memory, so a restart cannot revive a session.
        self._sessions: dict[str, _Session] = {}

    def start_session(self, connection: HTTPConnection, person: Person) -> None:
        self.end_session(connection)
        now = time.time()
        for session_id, session in self._sessions.copy().items():
            if session.expiry <= now:
                self._sessions.pop(session_id, None)
        connection.session["id"] = session_id = secrets.token_urlsafe(32)
        self._sessions[session_id] = _Session(person.name, person.key, now + SESSION_SECONDS)

    def end_session(self, connection: HTTPConnection) -> None:
        """Invalidate every copy of the connection's cookie."""
        self._sessions.pop(connection.session.get("id", ""), None)
        connection.session.clear()

    def holder(self, name: str, key: str | None) -> Person | None:
        """The person, if that is still their key. So revoking a key ends its logins."""
        person = self._books.state().people.get(name.casefold())
        return person if person and key and person.key == key else None

    def check(self, connection: HTTPConnection, name: str, passphrase: str) -> Person:
        address = connection.client.host if connection.client else ""
        limits = [(_AT_A_NAME, f"{address} {name.casefold()}"), (_AT_ANY, address)]
        proof = hmac.digest(self._secret, repr((name, passphrase)).encode(), "sha256")
        with self._lock:
            if not all(self._limiter.test(*limit) for limit in limits):
                raise ThrottledError("Too many wrong passphrases. Try again in five minutes.")
            if not (person := self.holder(name, self._proven.get(proof))):
                try:
                    self._proven[proof] = self._books.unlock(name, passphrase).public
                except RefusedError:
                    for limit in limits:
                        self._limiter.hit(*limit)
                    raise
        return person or self._books.state().person(name)

    def of(self, connection: HTTPConnection) -> Person | None:
        """Whoever signed in, by Basic authentication or with the site's cookie."""
        if basic := basic_credentials(connection):
            return self.check(connection, *basic)
        session = self._sessions.get(connection.session.get("id", ""))
        if session is None or session.expiry <= time.time():
            return None
        return self.holder(session.name, session.key)


def basic_credentials(connection: HTTPConnection) -> tuple[str, str] | None:
    scheme, _, encoded = connection.headers.get("authorization", "").partition(" ")
    try:
        name, _, passphrase = base64.b64decode(encoded).decode().partition(":")
    except ValueError:
        return None
    return (name, passphrase) if scheme.lower() == "basic" else None
