"""What becomes of unfinished actions in a database from a backup, which knows nothing of later events."""

from datetime import date

from sqlmodel import Session, col, select

from agent.base import clock
from agent.gate import audit, transitions
from agent.gate.kind import Caution, Kind
from agent.store.tables import LIVE, Action, State
from agent.text.dates import day

_RESTORED = "restored"
"""In an action's context: the day of the backup in which it was waiting."""


def doubt_unfinished(session: Session, made: date) -> None:
    """What waited waits on, with a warning. What had a yes may have gone out, and loses that yes."""
    note = f"This comes from the backup of {day(made)}, and may have been done since."
    for action in session.exec(select(Action).where(col(Action.state).in_(LIVE))).all():
        if action.state == State.WAITING:
            action.context = action.context | {_RESTORED: day(made)}
        else:
            transitions.move(session, action, State.UNKNOWN, "unknown", audit.SAYSO, note)
            transitions.forget_yes(action)
            action.needs_attention = True
        action.due_at = clock.now()  # the executor looks for proof
    audit.record(session, "restored", audit.SAYSO, f"Opened the backup of {day(made)}, and paused.")


def was_restored(action: Action) -> bool:
    return _RESTORED in action.context


def cautions(action: Action, kind: Kind) -> list[Caution]:
    if not was_restored(action):
        return []
    text = (
        f"This was waiting in the backup of {action.context[_RESTORED]}, and may have been {kind.past} since."
    )
    # Deleting something a second time does no harm.
    tick = "" if kind.category == "delete" else f"I have checked that it has not been {kind.past}"
    return [Caution("restored", text, tick=tick)]
