"""The one function that changes an action's state. Only the gate's own modules may import it."""

from typing import Any

from sqlmodel import Session

from agent.base import clock
from agent.gate import states
from agent.store.tables import LIVE, Action, Run, RunState, State

_NEXT = {
    State.WAITING: {State.APPROVED, State.DENIED, State.WITHDRAWN},
    State.APPROVED: {State.SENDING, State.WAITING, State.FAILED, State.WITHDRAWN, State.UNKNOWN},
    State.SENDING: {State.DONE, State.HANDED_OFF, State.FAILED, State.UNKNOWN, State.APPROVED},
    State.UNKNOWN: {State.DONE, State.HANDED_OFF, State.FAILED},
}
_NEED_A_YES = (State.APPROVED, State.SENDING, State.HANDED_OFF)


def move(
    session: Session, action: Action, state: State, event: str, actor: str, note: str = "", **data: Any
) -> None:
    """Call it after `states.expect`, in the same transaction, which also takes the audit entry."""
    if state not in _NEXT.get(action.state, ()) or (state in _NEED_A_YES and not action.has_yes):
        raise states.Changed()
    action.state, action.note, action.changed_at = state, note, clock.now()
    action.due_at, action.needs_attention = None, False
    if state == State.WAITING:
        forget_yes(action)
    if state not in (State.APPROVED, State.SENDING):
        action.tries = 0
    if state not in LIVE and action.run_id is not None:
        run = session.get_one(Run, action.run_id)
        if run.state == RunState.AT_GATE:
            run.state = RunState.READY
    states.log(session, action, event, actor, note, **data)


def forget_yes(action: Action) -> None:
    action.approved_digest, action.approved_at, action.approved_warnings = None, None, []
