"""The audit log: hash-chained, and written in the transaction of the change it records.

Entries are only added. The one exception, erasing an entry's text, is itself an entry.
"""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

from sqlmodel import Session, col, select

from agent.base import clock
from agent.store.database import Database
from agent.store.tables import AuditEntry, Setting
from connectors.errors import SaysoError
from connectors.visible import valid

PERSON = "you"
SAYSO = "Sayso"
ERASED = "(erased)"
_ERASURE = "erased"
# The chain cannot show that its own end was cut off, so the end is noted apart from it.
_HEAD = "audit_head"


def record(
    session: Session,
    event: str,
    actor: str,
    text: str,
    *,
    action_id: int | None = None,
    run_id: int | None = None,
    **data: Any,
) -> None:
    head = session.get(Setting, _HEAD) or Setting(name=_HEAD, value=[0, ""])
    last_id, last_hash = head.value
    entry = AuditEntry(
        id=last_id + 1,
        at=clock.now().isoformat(timespec="milliseconds"),
        event=event,
        actor=valid(actor),
        action_id=action_id,
        run_id=run_id,
        text=valid(text),
        data=json.dumps(data, sort_keys=True),
        hash="",
    )
    entry.hash = _hash(entry, last_hash)
    head.value = [entry.id, entry.hash]
    session.add_all([entry, head])


def erase(session: Session, chosen: Callable[[AuditEntry], bool], reason: str) -> None:
    """The chosen entries keep their place in the chain, and a new one vouches for what is left of them."""
    entries, previous = [], ""
    for entry in oldest_first(session):
        # One that was tampered with must stay so, or the new entry would vouch for it.
        if chosen(entry) and entry.text != ERASED and entry.hash == _hash(entry, previous):
            entries.append((entry, previous))
        previous = entry.hash
    if entries:
        with unlocked(session, "auditentry"):
            for entry, _ in entries:
                entry.text = ERASED
        left = {str(entry.id): _hash(entry, previous) for entry, previous in entries}
        record(session, _ERASURE, PERSON, reason, entries=left)


@contextmanager
def unlocked(session: Session, table: str) -> Iterator[None]:
    """Lets this transaction alone change the rows of an append-only table."""
    run, name = session.connection().exec_driver_sql, f"{table}_no_update"
    trigger = run("SELECT sql FROM sqlite_master WHERE name = ?", (name,)).scalar_one()
    run(f"DROP TRIGGER {name}")
    yield
    session.flush()
    run(trigger)


def latest(
    database: Database, limit: int | None = None, action_id: int | None = None, events: Collection[str] = ()
) -> list[AuditEntry]:
    """Newest first."""
    query = select(AuditEntry).order_by(col(AuditEntry.id).desc()).limit(limit)
    if action_id is not None:
        query = query.where(AuditEntry.action_id == action_id)
    if events:
        query = query.where(col(AuditEntry.event).in_(events))
    with database.read() as session:
        return list(session.exec(query))


def oldest_first(session: Session) -> Iterator[AuditEntry]:
    yield from session.exec(select(AuditEntry).order_by(col(AuditEntry.id)).execution_options(yield_per=2000))


def data_of(entry: AuditEntry) -> dict[str, Any]:
    data: dict[str, Any] = json.loads(entry.data)
    return data


def as_json(entry: AuditEntry) -> dict[str, Any]:
    return entry.model_dump() | {"data": data_of(entry)}


def verify(database: Database) -> int:
    """Returns the number of entries, or raises an error naming the first that was changed or removed."""
    with database.read() as session:
        count, last_hash, erased = 0, "", dict[str, str]()
        for erasure in session.exec(select(AuditEntry).where(AuditEntry.event == _ERASURE)):
            try:
                erased |= data_of(erasure)["entries"]
            except (ValueError, KeyError, TypeError):
                raise _tampered(erasure.id, "changed") from None
        for entry in oldest_first(session):
            count += 1
            if entry.id != count:
                raise _tampered(count, "removed")
            expected = erased.get(str(entry.id)) if entry.text == ERASED else None
            if (expected or entry.hash) != _hash(entry, last_hash):
                raise _tampered(count, "changed")
            last_hash = entry.hash
        head = session.get(Setting, _HEAD)
    noted_count, noted_hash = head.value if head else (0, "")
    if noted_count > count:
        raise _tampered(count + 1, "removed")
    if noted_hash != last_hash:
        raise _tampered(count, "changed")
    return count


def _hash(entry: AuditEntry, previous: str) -> str:
    fields = [entry.id, entry.at, entry.event, entry.actor, entry.action_id, entry.run_id, entry.text]
    return hashlib.sha256(json.dumps([previous, *fields, entry.data]).encode()).hexdigest()


def _tampered(number: int, how: str) -> SaysoError:
    return SaysoError(f"Entry {number} of the log was {how}.", "Compare the log with a backup.")
