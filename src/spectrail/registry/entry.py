"""One signed line of the ledger."""

import functools
import hashlib
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from spectrail.files import parse_json
from spectrail.registry.keys import Signer

#: The latest entry format. An entry has the earliest format that can express it, so that an earlier
#: release reads a ledger for as long as it would replay it correctly. Format 2 adds
#: `waiver-withdrawn`, and an `approved` that discards approvals of another champion or policy.
LEDGER_FORMAT = 2
#: Each action, and what a signature on it means.
MEANINGS = {
    "person-added": "I vouch for this person, their role and their key.",
    "role-changed": "I give this person this role.",
    "key-replaced": "This key replaces the person's earlier one.",
    "key-revoked": "This person may sign nothing more.",
    "policy-set": "This policy holds from now on.",
    "policy-proposed": "I ask for this looser policy.",
    "policy-approved": "I approve the looser policy.",
    "policy-rejected": "I reject the looser policy.",
    "submitted": "I am the author of this model, and submit it for review.",
    "waived": "I accept this model although it does not pass this gate.",
    "waiver-withdrawn": "I withdraw the waiver of this gate.",
    "approved": "I have reviewed the evidence, and approve this model for use.",
    "rejected": "I have reviewed the evidence, and reject this model.",
    "rolled-back": "I withdraw the champion, and restore this approved model.",
    "retired": "This model is to be used no more.",
}


@dataclass(frozen=True)
class Entry:
    """`body` is the JSON text that was signed. It names the hash of the entry before."""

    body: str
    signature: str

    @classmethod
    def signed(cls, signer: Signer, before: list[Self], action: str, **facts: Any) -> Self:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        content = {
            "format": 1,
            "number": len(before) + 1,
            "previous": before[-1].hash if before else None,
            # Machines' clocks differ a little, and history must not run backwards.
            "time": max(now, before[-1].facts["time"]) if before else now,
            "who": signer.name,
            "action": action,
            "meaning": MEANINGS[action],
            **{"reason": "", "name": None, "version": None, "digest": None, **facts},
        }
        body = json.dumps(content, sort_keys=True, allow_nan=False)
        return cls(body, signer.key.sign(body.encode()).hex())

    @functools.cached_property
    def facts(self) -> dict[str, Any]:
        return dict(parse_json(self.body, "The entry"))

    @functools.cached_property
    def hash(self) -> str:
        return hashlib.sha256(f"{self.body}\n{self.signature}".encode()).hexdigest()

    def as_dict(self) -> dict[str, Any]:
        return {**self.facts, "signature": self.signature, "hash": self.hash}


@functools.lru_cache(maxsize=50_000)
def is_signed_by(entry: Entry, public: str) -> bool:
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public))
        key.verify(signature := bytes.fromhex(entry.signature), entry.body.encode())
    except InvalidSignature, ValueError:
        return False
    return signature.hex() == entry.signature
