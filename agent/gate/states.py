"""Reads an action inside a transaction, and logs what happens to it."""

from typing import Any

from sqlmodel import Session

from agent.gate import audit
from agent.gate.kind import Content
from agent.store.tables import Action, State, Version
from connectors.errors import SaysoError


class Changed(SaysoError):
    """The action is no longer what the caller saw."""

    def __init__(self, headline: str = "This item has changed in the meantime.", advice: str = "") -> None:
        super().__init__(headline, advice or "Please look at it again.")


def expect(session: Session, action_id: int, *states: State, digest: str | None = None) -> Action:
    """The session holds the write lock, so what it finds stays true until the commit."""
    action = session.get(Action, action_id)
    if action is None or action.state not in states or digest not in (None, action.digest):
        raise Changed()
    return action


def log(session: Session, action: Action, event: str, actor: str, note: str = "", **data: Any) -> None:
    text = f"{action.summary}. {note}" if note else action.summary
    facts = {"kind": action.kind, "state": action.state, "version": action.version, "digest": action.digest}
    audit.record(session, event, actor, text, action_id=action.id, run_id=action.run_id, **facts, **data)


def content_of(session: Session, action: Action, number: int | None = None) -> Content:
    version = session.get_one(Version, (action.id, number or action.version))
    return Content(version.payload, version.destination)
