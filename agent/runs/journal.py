"""Whatever Sayso does without a yes is written here, so that Activity can undo it."""

import threading
from collections.abc import Callable
from typing import Any

from sqlmodel import Session

from agent.base import clock
from agent.base.events import Events
from agent.gate import audit
from agent.store.database import Database
from agent.store.jobs import JournalEntry
from connectors.errors import SaysoError
from connectors.visible import valid

Undo = Callable[[dict[str, Any]], None]
"""Gets the entry's data. Raises a SaysoError, and changes nothing, if the thing has changed since."""


class Journal:
    def __init__(self, database: Database, events: Events) -> None:
        self._database = database
        self._events = events
        self._undoing = threading.Lock()
        self.undoers: dict[str, Undo] = {}

    def record(self, kind: str, text: str, data: dict[str, Any], actor: str = audit.SAYSO) -> JournalEntry:
        """Call it before acting, so that a crash in between cannot take the Undo away."""
        with self._database.write() as session:
            entry = self.add(session, kind, text, data, actor)
        self._events.changed.emit("activity")
        return entry

    def add(self, session: Session, kind: str, text: str, data: dict[str, Any], actor: str) -> JournalEntry:
        """In the transaction of the change itself."""
        session.add(entry := JournalEntry(kind=kind, text=valid(text), data=data, at=clock.now()))
        session.flush()
        audit.record(session, kind, actor, text, deed=entry.id)
        return entry

    def cancel(self, entry: JournalEntry, reason: str) -> None:
        """What was announced did not happen, so there is nothing to undo."""
        with self._database.write() as session:
            session.get_one(JournalEntry, entry.id).undone_at = clock.now()
            audit.record(
                session, "not_done", audit.SAYSO, f"Not done: {entry.text} {reason}", undoes=entry.id
            )
        self._events.changed.emit("activity")

    def revise(self, entry: JournalEntry, text: str, data: dict[str, Any]) -> JournalEntry:
        """Another text says that only a part of what was announced happened."""
        with self._database.write() as session:
            entry = session.get_one(JournalEntry, entry.id)
            if entry.text != valid(text):
                audit.record(
                    session, "partly_done", audit.SAYSO, f"Only this was done: {text}", deed=entry.id
                )
            entry.text, entry.data = valid(text), data
        self._events.changed.emit("activity")
        return entry

    def undo(self, entry_id: int) -> None:
        with self._undoing:
            with self._database.read() as session:
                entry = session.get_one(JournalEntry, entry_id)
            if entry.undone_at:
                raise SaysoError("This has already been undone.")
            self.undoers[entry.kind](entry.data)
            with self._database.write() as session:
                session.get_one(JournalEntry, entry_id).undone_at = clock.now()
                audit.record(session, "undone", audit.PERSON, entry.text, undoes=entry_id)
        self._events.changed.emit("activity")
