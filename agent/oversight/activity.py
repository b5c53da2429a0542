"""The audit log as the Activity page shows it: searchable, with what can still be undone."""

import json
from dataclasses import dataclass
from pathlib import Path

from sqlmodel import col, or_, select

from agent.gate import audit
from agent.runs.journal import Journal
from agent.store.database import Database
from agent.store.jobs import JournalEntry
from agent.store.tables import AuditEntry
from connectors.errors import SaysoError
from connectors.progress import Progress

_SHOWN = 500
_MOST_WORDS = 10
_HOUSEKEEPING = ("renewed", "attempted")


@dataclass(frozen=True)
class Line:
    entry: AuditEntry
    undoable: int | None
    """The deed that Undo would take back."""


class Activity:
    def __init__(self, database: Database, journal: Journal) -> None:
        self._database = database
        self._journal = journal

    def search(self, words: str) -> list[Line]:
        """The newest entries that hold all the words."""
        query = select(AuditEntry).where(col(AuditEntry.event).not_in(_HOUSEKEEPING))
        for word in words.split()[:_MOST_WORDS]:
            places = (AuditEntry.text, AuditEntry.event, AuditEntry.actor)
            query = query.where(or_(*(col(place).contains(word[:200], autoescape=True) for place in places)))
        with self._database.read() as session:
            entries = list(session.exec(query.order_by(col(AuditEntry.id).desc()).limit(_SHOWN)))
            deeds = [audit.data_of(entry).get("deed") for entry in entries]
            standing = select(JournalEntry.id).where(
                col(JournalEntry.id).in_(deeds),
                col(JournalEntry.undone_at).is_(None),
                col(JournalEntry.kind).in_(self._journal.undoers),
            )
            undoable = set(session.exec(standing))
        return [
            Line(entry, deed if deed in undoable else None)
            for entry, deed in zip(entries, deeds, strict=True)
        ]

    def export(self, path: Path, progress: Progress) -> int:
        """One JSON object a line, oldest first, with the hashes. Returns how many."""
        count = 0
        try:
            with self._database.read() as session, path.open("w", encoding="utf-8") as file:
                for count, entry in enumerate(audit.oldest_first(session), 1):
                    file.write(json.dumps(audit.as_json(entry), ensure_ascii=False) + "\n")
                    if count % 1000 == 0:
                        progress.update(f"Exported {count} entries")
        except OSError as error:
            raise SaysoError(
                f"{path} could not be written: {error.strerror}.", "Choose another place."
            ) from error
        return count
