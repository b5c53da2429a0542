"""Repairs headers that mail programs get wrong and the MIME library takes at their word."""

import base64
import binascii
import re
from itertools import groupby

from fast_mail_parser import parse_email

from connectors.mail.message import Mail

_REST_OF_FIELD = rb"[^\n]*+\n(?:[ \t][^\n]*+\n)*+"
_SHOWN_FIELD = re.compile(
    rb"^(?:subject|from|to|cc|reply-to|content-type|content-disposition):" + _REST_OF_FIELD, re.I | re.M
)
_WORD = re.compile(rb"=\?([\w-]{1,40})\?([BQ])\?([!->@-~]{0,1000}+)\?=", re.I)
_WORDS = re.compile(rb"%b(?:\s*+%b)++" % (_WORD.pattern, _WORD.pattern), re.I)
_TYPE_FIELD = re.compile(rb"^content-type:" + _REST_OF_FIELD, re.I | re.M)
_FROM_TYPE_TO_BODY = re.compile(rb"^content-type:(?:[^\r\n][^\n]*+\n)++", re.I | re.M)
_BOUNDARY = re.compile(rb'multipart/.{0,1000}?boundary\s*=\s*(?:"([^"]+)"|([^\s;]+))', re.I | re.S)
_DELIMITER = re.compile(rb"^--([^\r\n]+)", re.M)


def looks_misread(mail: Mail) -> bool:
    """Cheap, so that the many sound mails are not searched."""
    people = (mail.sender, *mail.to, *mail.cc, *mail.reply_to)
    names = [mail.subject, *(one.name for one in people), *(file.filename for file in mail.attachments)]
    has_two_types = len(mail.headers.get("content-type", ())) > 1
    return _is_garbled(" ".join(names)) or has_two_types or not mail.text or "\nContent-" in mail.text


def mend_headers(raw: bytes) -> bytes:
    raw = _SHOWN_FIELD.sub(lambda field: _WORDS.sub(_joined, field[0]), raw)
    in_use = {line.rstrip() for line in _DELIMITER.findall(raw)}
    return _FROM_TYPE_TO_BODY.sub(lambda headers: _with_one_type(headers[0], in_use), raw)


def _is_garbled(text: str) -> bool:
    return "\ufffd" in text or "=?" in text or "=_" in text  # a file's name has "_" for "?"


def _joined(run: re.Match[bytes]) -> bytes:
    """RFC 2047 wants each word whole, but some programs split one within a letter, or within its base64."""
    # Sound words stay apart: joined, two in ISO-2022-JP would be an error.
    if not _is_garbled(parse_email(b"Subject: %b\n\n" % run[0]).subject):
        return run[0]
    joined = []
    try:
        for charset, words in groupby(_WORD.findall(run[0]), key=lambda word: word[0].lower()):
            pieces, left = [], b""
            for _, encoding, text in words:
                if encoding.upper() == b"Q":
                    pieces.append(binascii.a2b_qp(text, header=True))
                else:
                    text = left + text
                    whole = len(text) - len(text) % 4
                    pieces.append(base64.b64decode(text[:whole]))
                    left = text[whole:]
            data = b"".join(pieces) + base64.b64decode(left + b"==")
            joined.append(b"=?%b?B?%b?=" % (charset, base64.b64encode(data)))
    except binascii.Error:
        return run[0]
    return b" ".join(joined)


def _with_one_type(headers: bytes, boundaries_in_use: set[bytes]) -> bytes:
    """The library takes the first. A multipart whose boundary comes is better, and one without is worse."""

    def fit(field: bytes) -> int:
        if not (boundary := _BOUNDARY.search(field)):
            return 0
        return 1 if (boundary[1] or boundary[2]) in boundaries_in_use else -1

    fields: list[bytes] = _TYPE_FIELD.findall(headers)
    if len(fields) < 2 or (best := max(fields, key=fit)) == fields[0]:
        return headers
    return best + _TYPE_FIELD.sub(b"", headers)
