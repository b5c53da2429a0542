"""Outgoing mail: a letter, its final bytes, and the letter read back from those bytes."""

import re
import secrets
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from email import message_from_bytes
from email.header import decode_header, make_header
from email.message import Message
from email.utils import format_datetime
from typing import Any, NamedTuple

from connectors.errors import SaysoError
from connectors.mail import wire
from connectors.mail.addresses import format_addresses, one_line, parse_addresses, wire_address
from connectors.mail.filenames import safe_filename
from connectors.mail.message import Address, Attachment, Mail

__all__ = [
    "Frozen",
    "Letter",
    "bare_subject",
    "format_addresses",
    "forward",
    "freeze",
    "normalise",
    "parse_addresses",
    "reply_to",
    "thaw",
]

MAX_BYTES = 25_000_000
MAX_REFERENCES = 20
_GAP = "\n\n"
_ID = re.compile(r"<[!-;=?-~]{1,900}>")
_MEDIA_TYPE = re.compile(r"(?!multipart/|message/)[a-z0-9.+_-]{1,127}/[a-z0-9.+_-]{1,127}")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_REPLY = "re|aw|antw|antwort|sv|ynt|odp|res|rif|r|rép|ответ|回复|回覆|答复|返信"
_FORWARD = "fwd?|wg|tr|rv|enc|doorst|i|转发|転送"
_REPLY_PREFIX, _FORWARD_PREFIX, _ANY_PREFIX = (
    re.compile(rf"\A(?:(?:{words})(?:\[\d+\]|\(\d+\))?\s?[:：]\s*)+", re.IGNORECASE)
    for words in (_REPLY, _FORWARD, f"{_REPLY}|{_FORWARD}")
)
_PART_HEADERS = {"content-type", "content-transfer-encoding", "content-disposition"}
_HEADERS = {"date", "from", "to", "cc", "subject", "message-id", "in-reply-to", "references", "mime-version"}


@dataclass(frozen=True)
class Letter:
    """`body` includes the signature. `quoted` is the original that is answered or forwarded."""

    sender: Address
    to: list[Address] = field(default_factory=list)
    cc: list[Address] = field(default_factory=list)
    bcc: list[Address] = field(default_factory=list)
    subject: str = ""
    body: str = ""
    quoted: str = ""
    attachments: list[Attachment] = field(default_factory=list)
    in_reply_to: str | None = None
    references: list[str] = field(default_factory=list)
    message_id: str | None = None
    calendar: str = ""
    """The answer to an invitation, for the organiser's calendar (RFC 6047). It goes without attachments."""


class Frozen(NamedTuple):
    """`envelope` has `sender` and `recipients` for SMTP, `bcc` as [name, address], and `body_length`."""

    data: bytes
    envelope: dict[str, Any]


def normalise(letter: Letter) -> Letter:
    """The letter as `thaw` will give it back, except that `freeze` adds a missing Message-ID.

    Line ends become "\\n"; subject and names become one line; domains become lower-case ASCII; attachment
    names become safe; a Bcc address that gets the mail anyway is dropped.
    """
    to, cc = [_sendable(a) for a in letter.to], [_sendable(a) for a in letter.cc]
    return replace(
        letter,
        sender=_sendable(letter.sender),
        to=to,
        cc=cc,
        bcc=_distinct(map(_sendable, letter.bcc), [a.address for a in to + cc]),
        subject=one_line(_clean(letter.subject)),
        body=_clean(letter.body),
        quoted=_clean(letter.quoted),
        calendar=_clean(letter.calendar),
        attachments=[
            Attachment(safe_filename(a.filename, a.content_type), _media_type(a.content_type), a.data)
            for a in letter.attachments
        ],
    )


def freeze(letter: Letter, date: datetime) -> Frozen:
    """The bytes that go to the server, and to whom. The same letter, id and date give the same bytes."""
    _check_size(len(letter.body) + len(letter.quoted) + sum(len(a.data) for a in letter.attachments))
    letter = normalise(letter)
    recipients = _distinct(letter.to + letter.cc + letter.bcc)
    if not recipients:
        raise SaysoError("This mail has no recipient.", "Add an address under To.")
    message_id = letter.message_id or f"<{secrets.token_hex(16)}@{letter.sender.address.partition('@')[2]}>"
    parent = [letter.in_reply_to] if letter.in_reply_to else []
    for identifier in (message_id, *parent, *letter.references):
        if not _ID.fullmatch(identifier):
            raise SaysoError(
                f"“{one_line(identifier)[:200]}” is not a message id.", "Write a new mail instead."
            )
    head = {
        "Date": [format_datetime(date)],
        "From": wire.address_words([letter.sender]),
        "To": wire.address_words(letter.to),
        "Cc": wire.address_words(letter.cc),
        "Subject": wire.text_words(letter.subject),
        "Message-ID": [message_id],
        "In-Reply-To": parent,
        "References": letter.references,
        "MIME-Version": ["1.0"],
    }
    content = wire.text_part(letter.body + _GAP + letter.quoted if letter.quoted else letter.body)
    if letter.calendar:
        _require(not letter.attachments)
        answer = wire.text_part(letter.calendar, "text/calendar; method=REPLY")
        content = wire.multipart([content, answer], b"alternative")
    elif letter.attachments:
        content = wire.multipart([content, *map(wire.attachment_part, letter.attachments)])
    data = b"".join(wire.header(name, words) for name, words in head.items()) + content
    _check_size(len(data))
    envelope = {
        "sender": letter.sender.address,
        "recipients": [recipient.address for recipient in recipients],
        "bcc": [list(address) for address in letter.bcc],
        "body_length": len(letter.body),
    }
    return Frozen(data, envelope)


def thaw(data: bytes, envelope: dict[str, Any]) -> Letter:
    """Reads the letter from the bytes. Refuses bytes that hold anything a letter would not show."""
    message = message_from_bytes(data)
    _require(data.isascii() and not (message.preamble or message.epilogue))
    _require_only(message, _HEADERS | _PART_HEADERS)
    first, *files = [message]
    calendar = ""
    if message.is_multipart():
        first, *files = list(message.walk())[1:]
        for part in (first, *files):
            _require_only(part, _PART_HEADERS)
        if message.get_content_type() != "multipart/mixed":
            kinds = [part.get_content_type() for part in (message, *files)]
            _require(kinds == ["multipart/alternative", "text/calendar"])
            calendar = _payload(files.pop()).decode(errors="replace").replace("\r\n", "\n")
    _require(first.get_content_type() == "text/plain" and first.get_content_charset("utf-8") == "utf-8")
    text = _payload(first).decode(errors="replace").replace("\r\n", "\n")
    body, quoted = text[: envelope["body_length"]], text[envelope["body_length"] :]
    if not quoted.startswith(_GAP):
        body, quoted = text, ""

    senders, to, cc = (_addresses(message, name) for name in ("From", "To", "Cc"))
    shown = [a.address for a in to + cc]
    _require([a.address for a in senders] == [envelope["sender"]])
    _require({a.lower() for a in shown} <= {a.lower() for a in envelope["recipients"]})
    names = {address: name for name, address in envelope["bcc"]}
    return Letter(
        sender=senders[0],
        to=to,
        cc=cc,
        bcc=_distinct((Address(names.get(a, ""), a) for a in envelope["recipients"]), shown),
        subject=_decoded(_unfolded(message, "Subject")),
        body=body,
        quoted=quoted.removeprefix(_GAP),
        attachments=[Attachment(p.get_filename(""), p.get_content_type(), _payload(p)) for p in files],
        in_reply_to=_unfolded(message, "In-Reply-To") or None,
        references=_unfolded(message, "References").split(),
        message_id=_unfolded(message, "Message-ID") or None,
        calendar=calendar,
    )


def reply_to(
    mail: Mail, sender: Address, body: str, *, everyone: bool = False, own: Collection[str] = ()
) -> Letter:
    """A reply to `mail`. `own` are the user's other addresses, which get no copy."""
    mine = {address.lower() for address in (sender.address, *own)}
    if mail.sender.address in mine and not _distinct(mail.reply_to, mine):
        to = _distinct(mail.to, mine) or _distinct(mail.cc, mine) or _distinct(mail.to)
    else:
        # A contact form writes from the user's own address and names the visitor in Reply-To.
        to = _distinct(mail.reply_to, mine) or _distinct([mail.sender])
    others = _distinct(mail.to + mail.cc, [*mine, *(a.address for a in to)]) if everyone else []
    who = str(mail.sender) or "somebody"
    attribution = f"On {_when(mail.date)}, {who} wrote:" if mail.date else f"{who} wrote:"
    lines = [f">{line}" if line[:1] in ("", ">") else f"> {line}" for line in mail.text.splitlines()]
    return Letter(
        sender=sender,
        to=to,
        cc=others,
        subject=f"Re: {_REPLY_PREFIX.sub('', mail.subject)}".strip(),
        body=body,
        quoted="\n".join([attribution, *lines]) if lines else "",
        in_reply_to=mail.message_id if _ID.fullmatch(mail.message_id or "") else None,
        references=_thread(mail),
    )


def forward(mail: Mail, sender: Address, to: list[Address], body: str) -> Letter:
    """`mail` passed on, with its attachments."""
    if not mail.attachments_loaded:
        raise SaysoError(
            "The attachments of this mail have not been fetched.", "Open the mail and try again."
        )
    if mail.damaged:
        raise SaysoError(f"The attachment “{mail.damaged[0]}” is damaged.", "Ask the sender for it again.")
    head = {
        "From": str(mail.sender),
        "Date": _when(mail.date) if mail.date else "",
        "Subject": mail.subject,
        "To": format_addresses(mail.to),
        "Cc": format_addresses(mail.cc),
    }
    lines = [f"{name}: {value}" for name, value in head.items() if value]
    return Letter(
        sender=sender,
        to=list(to),
        subject=f"Fwd: {_FORWARD_PREFIX.sub('', mail.subject)}".strip(),
        body=body,
        quoted="\n".join(["---------- Forwarded message ----------", *lines, "", mail.text]),
        attachments=list(mail.attachments),
    )


def bare_subject(subject: str) -> str:
    """The subject without "Re:", "Fwd:" and their translations."""
    return _ANY_PREFIX.sub("", subject.strip())


def _thread(mail: Mail) -> list[str]:
    chain = [*(mail.references or [mail.in_reply_to or ""]), mail.message_id or ""]
    ids = list(dict.fromkeys(filter(_ID.fullmatch, chain)))
    return ids[:1] + ids[1:][1 - MAX_REFERENCES :]


def _when(date: datetime) -> str:
    local = date.astimezone()
    return f"{format_datetime(local).rsplit(' ', 2)[0]} at {local:%H:%M}"


def _distinct(addresses: Iterable[Address], without: Iterable[str] = ()) -> list[Address]:
    seen = {"", *(address.lower() for address in without)}
    kept = []
    for entry in addresses:
        if entry.address.lower() not in seen:
            seen.add(entry.address.lower())
            kept.append(entry)
    return kept


def _clean(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text).replace("\r\n", "\n").replace("\r", "\n")


def _sendable(entry: Address) -> Address:
    return Address(" ".join(one_line(_clean(entry.name)).split()), wire_address(entry.address))


def _media_type(content_type: str) -> str:
    # MIME forbids base64 for message/* and multipart/*, and nothing else keeps their bytes.
    content_type = content_type.partition(";")[0].strip().lower()
    return content_type if _MEDIA_TYPE.fullmatch(content_type) else "application/octet-stream"


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise SaysoError(
            "This mail is larger than the 25 MB that mail servers take.",
            "Attachments grow by a third on the way, so about 18 MB fit. Remove one, or send a link to it.",
        )


def _require(condition: bool) -> None:
    if not condition:
        raise SaysoError("This stored mail cannot be shown in full.", "Deny it and write it again.")


def _require_only(part: Message, allowed: set[str]) -> None:
    names = [name.lower() for name in part]
    _require(len(names) == len(allowed.intersection(names)))


def _payload(part: Message) -> bytes:
    payload = part.get_payload(decode=True)
    _require(isinstance(payload, bytes) and not part.defects)
    assert isinstance(payload, bytes)
    return payload


def _unfolded(message: Message, name: str) -> str:
    return str(message.get(name, "")).replace("\r\n", "")


def _decoded(text: str) -> str:
    return str(make_header(decode_header(text))) if "=?" in text else text


def _addresses(message: Message, name: str) -> list[Address]:
    return [Address(_decoded(a.name), a.address) for a in parse_addresses(_unfolded(message, name))]
