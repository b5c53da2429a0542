"""What the inbox is made of: sections of lines, each a conversation or something else that waits."""

import re
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal

from agent.store.cache import StoredMail
from agent.store.triage import Label

State = Literal[
    "", "attention", "draft", "answer", "drafting", "reply", "pay", "suspect", "review", "promise", "back",
    "sending", "replied", "paid", "waiting", "overdue", "follow_up", "snoozed", "unreadable",
]  # fmt: skip
_GREETING = re.compile(
    r"^(?:Hi|Hello|Hey|Dear|Hallo|Liebe[rs]?|Sehr geehrter?|Bonjour|Hola|Ciao)\b[^,!?]{0,30}[,!] "
)
AWAITED = ("waiting", "overdue", "follow_up")
PAYMENTS = ("pay", "suspect")


@dataclass(slots=True)
class Line:
    key: str
    """The key of its mail, or else the name of its item."""
    who: str
    subject: str
    detail: str
    """What is wanted, or else how the mail begins."""
    at: datetime
    state: State = ""
    mail: StoredMail | None = None
    in_inbox: list[str] = field(default_factory=list)
    """The keys of the conversation's mails that are in the inbox."""
    size: int = 1
    """How many mails the conversation has."""
    label: Label | None = None
    items: list[str] = field(default_factory=list)
    """The names of what waits for it in the queue."""
    imitates: str = ""
    """The known address that its sender's only looks like."""
    bill_id: int | None = None
    due: date | None = None
    remind_at: datetime | None = None
    """When its snooze ends, or the time that it promises."""

    @classmethod
    def of(cls, mail: StoredMail) -> "Line":
        inbox = [mail.key] if mail.in_inbox else []
        if mail.unreadable:
            return cls(mail.key, "Unreadable mail", "", mail.unreadable, mail.date, "unreadable", mail, inbox)
        state: State = "replied" if mail.answered else ""
        return cls(
            mail.key,
            who_wrote(mail),
            mail.subject,
            _GREETING.sub("", mail.preview),
            mail.date,
            state,
            mail,
            inbox,
        )


@dataclass(frozen=True)
class Sections:
    needs_you: list[Line]
    """The most pressing first."""
    awaited: list[Line]
    to_read: list[Line]
    rest: list[list[Line]]
    """By sender."""
    snoozed: list[Line]
    has_older: bool


def who_wrote(mail: StoredMail) -> str:
    return "You" if mail.in_sent else mail.sender_name or mail.sender or "Unknown sender"
