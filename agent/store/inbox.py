"""The tables of what must not slip: snoozed mail, questions that the person asked, and their promises."""

from datetime import datetime

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel


class Snooze(SQLModel, table=True):
    key: str = Field(primary_key=True)
    """A mail's key, or the name of a queued item that came from no mail."""
    title: str
    items: list[str] = Field(sa_type=JSON)
    """The names of the queued items that it hides."""
    known: list[str] = Field(sa_type=JSON)
    """The keys of the mails that were there already, and so do not end it."""
    at: datetime
    until: datetime
    ended: bool = False


class Awaited(SQLModel, table=True):
    """A sent mail that has been read for questions. It is open while one of them has no answer."""

    key: str = Field(primary_key=True)
    asked: list[str] = Field(sa_type=JSON)
    who: str
    question: str
    sent_at: datetime
    open: bool = Field(index=True)


class Promised(SQLModel, table=True):
    """What a sent mail promises for a day. It is open while the reminder is on offer."""

    key: str = Field(primary_key=True)
    who: str
    sentence: str
    due: datetime
    open: bool
