"""Whatever Sayso does without a yes is written here, so that Activity can undo it."""

import threading
from collections.abc import Callable
from typing import Any

from agent.base import clock
from agent.base.events import Events
from agent.gate import audit
from agent.store.database import Database
from agent.store.jobs import JournalEntry
from connectors.errors import SaysoError

Undo = Callable[[dict[str, Any]], None]
"""Gets the deed's data. Raises a SaysoError, and changes nothing, if the thing has changed since."""


class Journal:
    def __init__(self, database: Database, events: Events) -> None:
        self._database = database
        self._events = events
        self._undoing = threading.Lock()
        self.undoers: dict[str, Undo] = {}

    def record(self, kind: str, text: str, data: dict[str, Any], actor: str = audit.SAYSO) -> JournalEntry:
        with self._database.write() as session:
            session.add(deed := JournalEntry(kind=kind, text=text, data=data, at=clock.now()))
            session.flush()
            audit.record(session, kind, actor, text, deed=deed.id)
        self._events.changed.emit("activity")
        return deed

    def undo(self, deed_id: int) -> None:
        with self._undoing:
            with self._database.read() as session:
                deed = session.get_one(JournalEntry, deed_id)
            if deed.undone_at:
                raise SaysoError("This has already been undone.")
            self.undoers[deed.kind](deed.data)
            with self._database.write() as session:
                session.get_one(JournalEntry, deed_id).undone_at = clock.now()
                audit.record(session, "undone", audit.PERSON, deed.text, undoes=deed_id)
        self._events.changed.emit("activity")
