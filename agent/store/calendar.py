"""The tables of calendars and invitations. Passwords and feed addresses are in the keyring, not here."""

from datetime import datetime

from sqlalchemy import JSON, String
from sqlmodel import Field, SQLModel

from agent.store.cache import CacheModel
from connectors.calendar.events import SourceKind


class Calendar(SQLModel, table=True):
    key: str = Field(primary_key=True)
    kind: SourceKind = Field(sa_type=String)
    name: str
    address: str
    """Of a feed, only its host."""
    user: str
    account_id: int | None
    """The mail account whose password it uses."""


class Invitation(SQLModel, table=True):
    """The latest that its organiser has said of an event, or of one occurrence of it."""

    organiser: str = Field(primary_key=True)
    uid: str = Field(primary_key=True)
    occurrence: str = Field(primary_key=True)
    sequence: int
    stamp: datetime
    mail_key: str
    sender: str
    organiser_name: str
    invited_as: str
    guests: list[str] = Field(sa_type=JSON)
    title: str
    place: str
    repeats: bool
    all_day: bool
    blocks: bool
    cancelled: bool
    answer: str
    """The PARTSTAT that the person sent, or nothing."""
    ends: datetime = Field(index=True)
    """When the last of `times` is over."""
    times: list[list[str]] = Field(sa_type=JSON)
    ics: str


class CalendarCopy(CacheModel, table=True):
    """How far a calendar's cached events can be trusted."""

    key: str = Field(primary_key=True)
    read_at: datetime | None = None
    trouble: str = ""
    """Why the last try failed."""
    unreadable: list[str] = Field(default_factory=list, sa_type=JSON)


class CalendarEvent(CacheModel, table=True):
    id: int = Field(default=None, primary_key=True)
    calendar: str = Field(index=True)
    start: datetime
    end: datetime = Field(index=True)
    title: str
    place: str
    all_day: bool
    blocks: bool
    uid: str
    people: str
    answer: str


class SeenMail(CacheModel, table=True):
    """A mail that has been looked through for an invitation."""

    key: str = Field(primary_key=True)
