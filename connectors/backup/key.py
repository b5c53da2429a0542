"""A recovery key, and sealing with it: Zstandard, then AES-256-GCM under a key derived by HKDF-SHA256."""

import base64
import os
import re
from dataclasses import dataclass, field
from hashlib import sha256

from connectors.errors import SaysoError

_SECRET_BYTES = 20
_NONCE_BYTES = 12
# Base32 has no 0, 1 or 8, so whoever copies a key from paper means the letters.
_MISREAD = str.maketrans("018", "OIB")


@dataclass(frozen=True)
class Key:
    secret: bytes = field(repr=False)

    @classmethod
    def new(cls) -> "Key":
        return cls(os.urandom(_SECRET_BYTES))

    @classmethod
    def parse(cls, typed: str) -> "Key":
        letters = re.sub(r"[\s-]", "", typed).upper().translate(_MISREAD)
        if re.fullmatch("[A-Z2-7]{36}", letters):
            key = cls(base64.b32decode(letters[:32]))
            if key.written.replace("-", "") == letters:
                return key
        raise SaysoError("That is not a recovery key.", "Look for a slip: it has nine groups of four.")

    @property
    def written(self) -> str:
        """The last group is a checksum."""
        letters = base64.b32encode(self.secret + sha256(self.secret).digest()).decode()[:36]
        return "-".join(re.findall("....", letters))

    @property
    def id(self) -> str:
        """Says which key a backup needs, and nothing about the key."""
        return self.derive(b"id")[:8].hex()

    def derive(self, purpose: bytes) -> bytes:
        from cryptography.hazmat.primitives.hashes import SHA256
        from cryptography.hazmat.primitives.kdf.hkdf import HKDF

        return HKDF(SHA256(), 32, None, b"Sayso backup " + purpose).derive(self.secret)


class Sealer:
    """For one thread at a time."""

    def __init__(self, key: Key) -> None:
        import zstandard
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        self._cipher = AESGCM(key.derive(b"content"))
        self._packer = zstandard.ZstdCompressor(level=1)
        self._unpacker = zstandard.ZstdDecompressor()

    def seal(self, data: bytes) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, self._packer.compress(data), None)

    def open(self, sealed: bytes, largest: int) -> bytes:
        """Raises ValueError if it was changed, sealed with another key, or is larger than that."""
        import zstandard
        from cryptography.exceptions import InvalidTag

        try:
            packed = self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None)
            if not 0 <= zstandard.frame_content_size(packed) <= largest:
                raise ValueError("too large")
            return self._unpacker.decompress(packed)
        except (InvalidTag, zstandard.ZstdError) as error:
            raise ValueError("cannot be opened") from error
