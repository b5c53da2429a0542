"""Turns a fetched mail into what the cache keeps of it."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from agent.base import clock
from agent.store.search import fold, stored_time
from connectors.errors import SaysoError
from connectors.mail.imap import Fetched
from connectors.mail.message import Address, Mail

ANSWERED, DELETED, WITHHELD = 1, 2, 4
# Seven days, and a margin because servers compare dates without time or zone.
RECENT = timedelta(days=9)
_KEEP_OLD_MAIL_BYTES = 64 * 1024
_PREVIEW_LENGTH = 200
_PREFIXES = re.compile(r"^(?:\s*(?:\w{1,4}(?:\[\d+\])?\s?[:：]|\[[^\]]*\]))*")


@dataclass(frozen=True)
class Owner:
    """The account that the mail belongs to."""

    id: int
    address: str
    addresses: set[str]


@dataclass(slots=True)
class Entry:
    uid: int
    marks: int
    date: datetime
    row: dict[str, Any]
    words: tuple[str, str, str, str]
    recipients: list[Address]
    raw: bytes | None


def read(owner: Owner, fetched: Fetched) -> Entry:
    # Imported late: a sync with nothing new needs no parser.
    from connectors.mail.parse import parse

    raw = fetched.raw if fetched.whole else fetched.raw[: fetched.raw.rfind(b"\n") + 1] or fetched.raw
    try:
        return _entry(owner, fetched, parse(raw, attachment_data=False))
    except SaysoError as error:
        return unreadable(owner, fetched, error.headline)
    except Exception as error:  # one mail must never stop the rest
        return unreadable(owner, fetched, f"Reading it failed ({type(error).__name__}).")


def unreadable(owner: Owner, fetched: Fetched, reason: str) -> Entry:
    blank = Mail(None, "", Address("", ""), [], [], [], None, None, [], "", "", [], "automatic", {})
    entry = _entry(owner, fetched, blank)
    entry.row["unreadable"] = reason
    return entry


def withheld(owner: Owner, folder: str, uid: int) -> Entry:
    """Stands in for a mail until the server hands it over."""
    stand_in = Fetched(uid, f"{folder} {uid}".encode(), False, None, False, False)
    entry = unreadable(
        owner, stand_in, f"The server did not hand over a mail in {folder}. Sayso will ask again."
    )
    entry.marks = WITHHELD
    return entry


def marks_of(fetched: Fetched) -> int:
    return ANSWERED * fetched.answered | DELETED * fetched.deleted


def _entry(owner: Owner, fetched: Fetched, mail: Mail) -> Entry:
    now = clock.now()
    arrived = fetched.arrived or now
    date = arrived
    if mail.date and mail.date.year >= 1970:
        with suppress(OverflowError):
            date = min(mail.date, arrived)
    sender = mail.sender.address.lower()
    recipients = mail.to + mail.cc
    filenames = " ".join(attachment.filename for attachment in mail.attachments)
    if mail.message_id:
        # Not the bytes, which some servers rewrite. Not the id alone, which senders reuse.
        key = _digest(
            owner.address, mail.message_id, sender, mail.subject, mail.date, mail.text[:2000], filenames
        )
    else:
        key = _digest(owner.address, hashlib.sha256(fetched.raw).hexdigest())
    # References count only under the same subject. The index then joins threads by In-Reply-To.
    root = next(iter(mail.references), None) or mail.in_reply_to or mail.message_id or key
    topic = _PREFIXES.sub("", mail.subject[:300]).lower().split()
    row = {
        "key": key,
        "account_id": owner.id,
        "message_id": mail.message_id,
        "original_id": mail.headers.get("x-microsoft-original-message-id", [""])[0].strip() or None,
        "in_reply_to": mail.in_reply_to,
        "thread": _digest(owner.address, root, topic)[:16],
        "subject": mail.subject,
        "sender_name": mail.sender.name,
        "sender": sender,
        "date": stored_time(date),
        "arrived": stored_time(arrived),
        "nature": mail.nature,
        "has_attachment": bool(mail.attachments),
        "preview": " ".join((mail.new_text or mail.text)[: 2 * _PREVIEW_LENGTH].split())[:_PREVIEW_LENGTH],
        "unreadable": None,
        "bounced_id": None if mail.delayed else mail.bounced_id,
        "from_me": sender in owner.addresses,
    }
    words = (
        fold(mail.subject),
        fold(str(mail.sender)),
        fold(" ".join(map(str, recipients))),
        fold(f"{mail.text}\n{filenames}"),
    )
    keep = fetched.whole and (len(fetched.raw) <= _KEEP_OLD_MAIL_BYTES or now - arrived < RECENT)
    return Entry(fetched.uid, marks_of(fetched), date, row, words, recipients, fetched.raw if keep else None)


def _digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:32]
