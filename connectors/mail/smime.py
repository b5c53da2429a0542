"""Opens mail that is signed opaquely (RFC 8551): its text and files lie inside `smime.p7m`.

The signature is not checked. An ASN.1 library would refuse the first 256 kB of a mail, which is all
that a sync fetches.
"""

import re
from collections.abc import Iterator

from connectors.mail.message import Attachment

_OID, _OCTETS, _CONSTRUCTED, _EXPLICIT = 0x06, 0x04, 0x20, 0xA0
_DATA, _SIGNED_DATA = bytes.fromhex("2a864886f70d010701"), bytes.fromhex("2a864886f70d010702")
_MOST_ELEMENTS = 500_000
_STARTS_LIKE_MIME = re.compile(rb"\r?\n|[\w-]+:")


def may_hold_mail(file: Attachment) -> bool:
    """A signed file such as `invoice.xml.p7m` has the same type."""
    return file.filename.lower() == "smime.p7m" or file.content_type.endswith("pkcs7-mime")


def signed_part(data: bytes) -> bytes | None:
    """The MIME part inside, as far as it is there. None for anything else, such as encrypted mail."""
    elements = _elements(data)
    names = (value for tag, value in elements if tag == _OID)
    if next(names, None) != _SIGNED_DATA or _DATA not in names or next(elements, (0,))[0] != _EXPLICIT:
        return None
    pieces = []
    for tag, value in elements:
        if tag & ~_CONSTRUCTED != _OCTETS:
            break
        pieces.append(value)
    content = b"".join(pieces)
    return content if _STARTS_LIKE_MIME.match(content) else None


def _elements(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each BER tag in order, with its value. One that holds others has none: those follow it."""
    at = 0
    for _ in range(_MOST_ELEMENTS):
        if at + 2 > len(data):
            return
        tag, length, at = data[at], data[at + 1], at + 2
        if length & 0x80:
            digits = length & 0x7F
            length, at = int.from_bytes(data[at : at + digits]), at + digits
        length = 0 if tag & _CONSTRUCTED else length
        yield tag, data[at : at + length]
        at += length
