"""The exact bytes of an outgoing mail's headers and parts.

The standard library's writer changes what it is given: it decodes "=?" in a subject, turns long ids into
encoded words and adds a last line end. An approved mail must go as it was shown.
"""

import base64
import re
from collections.abc import Iterator
from urllib.parse import quote

from connectors.mail.addresses import quote_name
from connectors.mail.message import Address, Attachment

_PLAIN = re.compile(r"(?!.*=\?)[!-~]{1,500}(?: [!-~]{1,500})*")
_ESCAPED = re.compile(rb"[^\t -<>-~]|[ \t]\Z|\AF(?=rom )")
_SOFT_LINE = re.compile(rb".{1,75}(?<!=)(?<!=.)")


def header(name: str, words: list[str]) -> bytes:
    """One header, folded between words. Without words there is none: some servers refuse empty ones."""
    if not words:
        return b""
    lines = [f"{name}: {words[0]}"]
    for word in words[1:]:
        if len(lines[-1]) + len(word) < 76:
            lines[-1] += " " + word
        else:
            lines.append(" " + word)
    return "\r\n".join([*lines, ""]).encode("ascii")


def text_words(text: str) -> list[str]:
    return text.split(" ") if _PLAIN.fullmatch(text) else _encoded_words(text, 39)


def address_words(addresses: list[Address]) -> list[str]:
    words = []
    for name, address in addresses:
        if name:
            plain = len(name) < 200 and _PLAIN.fullmatch(name)
            words += [quote_name(name)] if plain else _encoded_words(name, 45)
        words.append(f"<{address}>," if name else f"{address},")
    return [*words[:-1], words[-1].removesuffix(",")] if words else []


def text_part(text: str, kind: str = "text/plain") -> bytes:
    lines = (_ESCAPED.sub(lambda byte: b"=%02X" % byte[0][0], line) for line in text.encode().split(b"\n"))
    body = b"\r\n".join(b"=\r\n".join(_SOFT_LINE.findall(line)) for line in lines)
    if body and not body.endswith(b"\r\n"):
        body += b"=\r\n"  # SMTP needs a last line end; a soft one adds nothing to the text.
    head = f"Content-Type: {kind}; charset=utf-8\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n"
    return head.encode() + body


def attachment_part(attachment: Attachment) -> bytes:
    name = attachment.filename
    if _PLAIN.fullmatch(name):
        parameters = [f"filename={quote_name(name)}"]
    else:
        pieces = [quote(piece, safe="") for piece in _chunks(name, 18)]
        pieces[0] = "utf-8''" + pieces[0]
        parameters = [f"filename*{number}*={piece};" for number, piece in enumerate(pieces)]
        parameters[-1] = parameters[-1].removesuffix(";")
    return (
        header("Content-Type", [attachment.content_type])
        + header("Content-Disposition", ["attachment;", *parameters])
        + b"Content-Transfer-Encoding: base64\r\n\r\n"
        + base64.encodebytes(attachment.data).replace(b"\n", b"\r\n")
    )


def multipart(parts: list[bytes], kind: bytes = b"mixed") -> bytes:
    boundary = b"=_part"  # Neither quoted-printable nor base64 can hold "=_".
    body = b"".join(b"--%s\r\n%s\r\n" % (boundary, part) for part in parts)
    head = b'Content-Type: multipart/%s; boundary="%s"\r\n\r\n' % (kind, boundary)
    return b"%s%s--%s--\r\n" % (head, body, boundary)


def _encoded_words(text: str, size: int) -> list[str]:
    return [f"=?utf-8?b?{base64.b64encode(chunk).decode()}?=" for chunk in _chunks(text, size)]


def _chunks(text: str, size: int) -> Iterator[bytes]:
    """UTF-8 in pieces of at most `size` bytes that split no character."""
    start = 0
    while piece := text[start : start + size].encode()[:size].decode(errors="ignore"):
        yield piece.encode()
        start += len(piece)
