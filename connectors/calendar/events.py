"""What is read from calendars and invitations, as plain values that a child process can hand back."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Literal, NamedTuple

from connectors.errors import SaysoError

MAX_BYTES = 50_000_000
SourceKind = Literal["caldav", "feed", "file"]


class BadCalendar(SaysoError):
    """It was reached, and cannot be read."""


class Source(NamedTuple):
    kind: SourceKind
    address: str
    user: str = ""
    password: str = ""


class Scope(NamedTuple):
    """Which time to read, and for whom."""

    since: datetime
    until: datetime
    zone: tzinfo
    """For whole days, and for times that name no zone."""
    own: Collection[str]
    """The person's addresses."""


class Event(NamedTuple):
    """One occurrence. Its times are in UTC."""

    start: datetime
    end: datetime
    title: str
    place: str
    all_day: bool
    blocks: bool
    """False for one that is marked as leaving the time free."""
    uid: str
    people: str
    """The addresses of its organiser and guests, with spaces between."""
    answer: str
    """The person's own PARTSTAT, if they are a guest."""


class Reading(NamedTuple):
    name: str
    events: list[Event]
    unreadable: list[str]
    """The titles of events that were left out."""


@dataclass(frozen=True)
class Message:
    """An invitation, or news of one, about a whole event or one occurrence of it (RFC 5546)."""

    method: str
    uid: str
    occurrence: str
    """Its original start, if the message concerns one occurrence alone."""
    sequence: int
    stamp: datetime | None
    organiser: str
    organiser_name: str
    guests: dict[str, str]
    """Names by address."""
    answers: dict[str, str]
    """Each guest's PARTSTAT."""
    title: str
    place: str
    repeats: bool
    events: list[Event]
    ics: str
    """The event alone, with its time zones."""


def too_large() -> BadCalendar:
    return BadCalendar(
        f"This calendar is larger than the {MAX_BYTES // 1_000_000} MB that Sayso reads.",
        "Use a calendar with fewer past events.",
    )
