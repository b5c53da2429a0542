"""A mail as Sayso sees it."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from connectors.errors import SaysoError

Nature = Literal["personal", "bulk", "automatic", "bounce"]
_HAS_METHOD = re.compile(rb"(?im)^METHOD[^:\n]*:\s*(?:REQUEST|CANCEL|REPLY)")


class UnreadableMail(SaysoError):
    """The headline is the reason."""

    def __init__(self, headline: str, advice: str = "Open it in your usual mail program.") -> None:
        super().__init__(headline, advice)


class Address(NamedTuple):
    name: str
    address: str

    def __str__(self) -> str:
        return f"{self.name} <{self.address}>" if self.name else self.address


class Attachment(NamedTuple):
    filename: str
    content_type: str
    data: bytes


@dataclass(slots=True)
class Mail:
    """Message ids keep their angle brackets. `new_text` is `text` without quotes and signature."""

    message_id: str | None
    subject: str
    sender: Address
    to: list[Address]
    cc: list[Address]
    reply_to: list[Address]
    date: datetime | None
    in_reply_to: str | None
    references: list[str]
    text: str
    new_text: str
    attachments: list[Attachment]
    nature: Nature
    headers: dict[str, list[str]]
    """Decoded, under lower-case names."""
    bounced_id: str | None = None
    """For a bounce, the id of the mail that came back."""
    bounce_reason: str | None = None
    """For a bounce, what the server said, in one line."""
    delayed: bool = False
    """For a bounce, that it is only a warning: the server is still trying."""
    attachments_loaded: bool = True
    """False when the attachments are listed without their data."""
    damaged: tuple[str, ...] = ()
    """Names of attachments whose encoding is broken. Their data is what could be saved."""

    def calendar_messages(self) -> list[bytes]:
        """Invitations, cancellations and answers to them. Google sends each twice, and it is listed once."""
        files = {
            file.data.replace(b"\r", b"").strip(): None
            for file in self.attachments
            if file.content_type == "text/calendar" or file.filename.lower().endswith(".ics")
        }
        return list(filter(_HAS_METHOD.search, files))
