"""The tables of unattended work."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel


class JournalEntry(SQLModel, table=True):
    """Something reversible that was done, with all that it takes to undo it."""

    __tablename__ = "deed"

    id: int = Field(default=None, primary_key=True)
    kind: str
    text: str
    data: dict[str, Any] = Field(sa_type=JSON)
    at: datetime
    undone_at: datetime | None = None


class JobState(SQLModel, table=True):
    """Where a recurring job stands. Its next run follows from this; its story is in the audit log."""

    name: str = Field(primary_key=True)
    ran_at: datetime | None = None
    """When it last ran to its end, or was cancelled by the person."""
    ran_for: date | None = None
    """The local day that this run served, for a job with a time of day."""
    failing_since: datetime | None = None
    failed_at: datetime | None = None
    failure: str = ""
    notified: bool = False
    skipped_because: str = ""
