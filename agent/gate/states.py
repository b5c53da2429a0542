"""Reads an action inside a transaction, and logs what happens to it."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy.exc import NoResultFound
from sqlmodel import Session, bindparam, col, select

from agent.gate import audit
from agent.gate.kind import Content
from agent.store.tables import MAYBE_HAPPENED, Action, State, Version
from connectors.errors import SaysoError

_WITH_CONTENTS = (
    select(Action, Version.payload, Version.destination)
    .join(Version, (col(Version.action_id) == Action.id) & (col(Version.number) == Action.version))
    .where(col(Action.id).in_(bindparam("ids")))
)
_MAY_HAVE_HAPPENED = (
    select(Action)
    .where(col(Action.intent).in_(bindparam("intents")), col(Action.state).in_(MAYBE_HAPPENED))
    .order_by(col(Action.id))
)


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


def with_contents(session: Session, ids: Sequence[int]) -> list[tuple[Action, Content]]:
    """In the order given."""
    rows = session.exec(_WITH_CONTENTS, params={"ids": ids})
    found = {action.id: (action, Content(payload, dict(where))) for action, payload, where in rows}
    if found.keys() != set(ids):
        raise NoResultFound("No row was found for one of these actions")
    return [found[one] for one in ids]


def last_that_may_have_happened(session: Session, intents: Sequence[str]) -> dict[str, Action]:
    return {one.intent: one for one in session.exec(_MAY_HAVE_HAPPENED, params={"intents": intents})}
