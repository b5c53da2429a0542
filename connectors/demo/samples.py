"""Builds the mails of resources/demo into real messages. The format is described in its owner.toml."""

import mimetypes
import re
import tomllib
from dataclasses import dataclass
from datetime import datetime, timedelta
from email import policy
from email.message import EmailMessage
from email.parser import BytesParser
from email.utils import format_datetime, formataddr, parseaddr
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from connectors.demo.letterhead import as_pdf

SAMPLES = files("resources") / "demo"
# Python's own table, because the system's differs from one computer to the next.
FILE_TYPES = mimetypes.MimeTypes()

Entry = dict[str, Any]


class Owner(NamedTuple):
    name: str
    address: str
    signature: str


@dataclass(frozen=True)
class Sample:
    folder: str
    flags: list[str]
    date: datetime
    data: bytes


def owner() -> Owner:
    return Owner(**tomllib.loads((SAMPLES / "owner.toml").read_text("utf-8")))


def write_documents(folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    for name, page in tomllib.loads((SAMPLES / "documents.toml").read_text("utf-8")).items():
        (folder / f"{name}.pdf").write_bytes(as_pdf(page))
    return folder


def sample_mails(now: datetime) -> list[Sample]:
    """Oldest first, dated in the zone of `now` and never after it."""
    entries: dict[str, Entry] = {}
    for file in (SAMPLES / "mail").iterdir():
        if file.name.endswith(".toml"):
            entries |= tomllib.loads(file.read_text("utf-8"))
    dates = _dates(entries, now)
    me = owner()
    answered = {entry.get("answers") for entry in entries.values() if "from" not in entry}
    messages: dict[str, EmailMessage] = {}
    texts: dict[str, str] = {}
    samples = []
    for key in sorted(entries, key=dates.__getitem__):
        entry = _with_dates(entries[key], dates[key])
        mine = "from" not in entry
        message = messages[key] = _headers(key, entry, dates[key], me)
        texts[key] = entry.get("text", "") + (f"\n-- \n{me.signature}\n" if mine else "")
        if parent := entry.get("answers"):
            _thread(message, messages[parent])
            if entry.get("quote", True):
                texts[key] += _quotation(messages[parent], texts[parent])
        _fill(message, texts[key], entry)
        if returned := entry.get("bounces"):
            _make_bounce(message, messages[returned])
        flags = ["\\Seen"] if mine or key in answered or entry.get("seen") else []
        flags += ["\\Answered"] if key in answered else []
        folder = entry.get("folder", "Sent" if mine else "INBOX")
        samples.append(Sample(folder, flags, dates[key], message.as_bytes()))
    return samples


def _dates(entries: dict[str, Entry], now: datetime) -> dict[str, datetime]:
    dates = {
        key: datetime.combine(now.date() - timedelta(entry["days_ago"]), entry["at"], now.tzinfo)
        for key, entry in entries.items()
    }
    # Early in the morning, "today's" mails would lie in the future.
    shift = timedelta(days=1 if max(dates.values()) > now else 0)
    return {key: date - shift for key, date in dates.items()}


def _with_dates(entry: Entry, written: datetime) -> Entry:
    def fill(text: str) -> str:
        return re.sub(r"\{([+-]\d+)\}", lambda days: f"{written + timedelta(int(days[1])):%d.%m.%Y}", text)

    pages = {name: fill(text) for name, text in entry.get("pdf", {}).items()}
    return entry | {"text": fill(entry.get("text", "")), "pdf": pages}


def _headers(key: str, entry: Entry, date: datetime, me: Owner) -> EmailMessage:
    myself = formataddr((me.name, me.address))
    message = EmailMessage(policy.SMTP.clone(cte_type="7bit"))
    message["From"] = entry.get("from", myself)
    message["To"] = entry.get("to", myself)
    if "subject" in entry:
        message["Subject"] = entry["subject"]
    message["Date"] = format_datetime(date)
    message["Message-ID"] = f"<{key}@{parseaddr(message['From'])[1].partition('@')[2]}>"
    for name, value in entry.get("headers", {}).items():
        message[name] = value
    return message


def _thread(message: EmailMessage, parent: EmailMessage) -> None:
    message["In-Reply-To"] = parent["Message-ID"]
    message["References"] = f"{parent.get('References', '')} {parent['Message-ID']}".strip()
    if "Subject" not in message:
        message["Subject"] = "Re: " + parent["Subject"].removeprefix("Re: ")


def _quotation(parent: EmailMessage, text: str) -> str:
    quoted = "".join(f"> {line}".rstrip() + "\n" for line in text.splitlines())
    return f"\nOn {parent['Date'].datetime:%a, %d %b %Y at %H:%M}, {parent['From']} wrote:\n{quoted}"


def _fill(message: EmailMessage, text: str, entry: Entry) -> None:
    if text:
        message.set_content(text)
    if html := entry.get("html"):
        (message.add_alternative if text else message.set_content)(html, subtype="html")
    for name in entry.get("attachments", []):
        kind, _, subtype = (FILE_TYPES.guess_type(name)[0] or "application/octet-stream").partition("/")
        message.add_attachment((SAMPLES / "files" / name).read_bytes(), kind, subtype, filename=name)
    for name, page in entry["pdf"].items():
        message.add_attachment(as_pdf(page), "application", "pdf", filename=f"{name}.pdf")


def _make_bounce(message: EmailMessage, returned: EmailMessage) -> None:
    """Turns the message into a delivery report, as in RFC 3464."""
    status = (
        "Content-Type: message/delivery-status\n\n"
        f"Reporting-MTA: dns; {parseaddr(message['From'])[1].partition('@')[2]}\n\n"
        f"Final-Recipient: rfc822; {parseaddr(returned['To'])[1]}\nAction: failed\nStatus: 5.1.1\n"
    )
    original = EmailMessage(message.policy)
    original.set_content(returned)
    message.make_mixed()
    message.attach(BytesParser(policy=message.policy).parsebytes(status.encode()))
    message.attach(original)
    message.replace_header("Content-Type", "multipart/report; report-type=delivery-status")
