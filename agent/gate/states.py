"""Each change of an action's state: a compare-and-set and its audit entry, in one transaction."""

from typing import Any

from sqlmodel import Session

from agent.base import clock
from agent.gate import audit
from agent.gate.kind import Content
from agent.store.tables import LIVE, Action, Run, RunState, State, Version
from connectors.errors import SaysoError

_NEXT = {
    State.WAITING: {State.APPROVED, State.DENIED, State.WITHDRAWN},
    State.APPROVED: {State.SENDING, State.WAITING, State.FAILED, State.WITHDRAWN},
    State.SENDING: {State.DONE, State.HANDED_OFF, State.FAILED, State.UNKNOWN, State.APPROVED},
    State.UNKNOWN: {State.DONE, State.HANDED_OFF, State.FAILED},
}


class Changed(SaysoError):
    """The action is no longer what the caller saw."""

    def __init__(self, headline: str = "This item has changed in the meantime.", advice: str = "") -> None:
        super().__init__(headline, advice or "Please look at it again.")


def expect(session: Session, action_id: int, *states: State, digest: str | None = None) -> Action:
    """The compare. The session holds the write lock, so what it finds stays true until the commit."""
    action = session.get(Action, action_id)
    if action is None or action.state not in states or digest not in (None, action.digest):
        raise Changed()
    return action


def move(
    session: Session, action: Action, state: State, event: str, actor: str, note: str = "", **data: Any
) -> None:
    """The set."""
    if state not in _NEXT.get(action.state, ()):
        raise Changed()
    action.state, action.note, action.changed_at = state, note, clock.now()
    action.due_at, action.needs_attention = None, False
    if state == State.WAITING:
        action.approved_digest, action.approved_at, action.approved_warnings = None, None, []
    if state not in (State.APPROVED, State.SENDING):
        action.tries = 0
    if state not in LIVE and action.run_id is not None:
        run = session.get_one(Run, action.run_id)
        if run.state == RunState.AT_GATE:
            run.state = RunState.READY
    log(session, action, event, actor, note, **data)


def log(session: Session, action: Action, event: str, actor: str, note: str = "", **data: Any) -> None:
    text = f"{action.summary}. {note}" if note else action.summary
    facts = {"kind": action.kind, "state": action.state, "version": action.version, "digest": action.digest}
    audit.record(session, event, actor, text, action_id=action.id, run_id=action.run_id, **facts, **data)


def content_of(session: Session, action: Action, number: int | None = None) -> Content:
    version = session.get_one(Version, (action.id, number or action.version))
    return Content(version.payload, version.destination)
