"""Personal Ed25519 keys, kept only under their owner's passphrase."""

import os
import unicodedata
from dataclasses import dataclass
from typing import Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from spectrail.errors import InputError, RefusedError

#: scrypt's cost, as a power of two: 64 MiB and a tenth of a second a guess. It is stored too.
_COST = 16
WRONG_PASSPHRASE = "The name or the passphrase is wrong."


@dataclass(frozen=True)
class Signer:
    name: str
    key: Ed25519PrivateKey

    @property
    def public(self) -> str:
        return self.key.public_key().public_bytes_raw().hex()

    @classmethod
    def new(cls, name: str) -> Self:
        return cls(name, Ed25519PrivateKey.generate())

    def locked(self, passphrase: str) -> str:
        if not passphrase.strip():
            raise InputError("The new passphrase is empty. Choose several words.")
        salt, nonce = os.urandom(16), os.urandom(12)
        secret = _cipher(passphrase, salt, _COST).encrypt(nonce, self.key.private_bytes_raw(), None)
        return ":".join(["scrypt-aesgcm", str(_COST), salt.hex(), nonce.hex(), secret.hex()])

    @classmethod
    def unlock(cls, name: str, locked: str, passphrase: str) -> Self:
        _, cost, *parts = locked.split(":")
        salt, nonce, secret = map(bytes.fromhex, parts)
        try:
            raw = _cipher(passphrase, salt, int(cost)).decrypt(nonce, secret, None)
        except InvalidTag:
            raise RefusedError(WRONG_PASSPHRASE) from None
        return cls(name, Ed25519PrivateKey.from_private_bytes(raw))


def _cipher(passphrase: str, salt: bytes, cost: int) -> AESGCM:
    # Keyboards spell "é" in more than one way.
    typed = unicodedata.normalize("NFKC", passphrase).encode(errors="replace")
    return AESGCM(Scrypt(salt, 32, 2**cost, 8, 1).derive(typed))
