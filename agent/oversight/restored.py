"""A database from a backup knows nothing of what happened after it was made."""

from datetime import datetime

from sqlmodel import col, select

from agent.base import clock
from agent.gate import audit, states
from agent.gate.gate import Gate
from agent.payments.bills.bills import Bills
from agent.policy.policy import Policy
from agent.store.settings import Option, Settings
from agent.store.tables import LIVE, Action, State
from connectors.backup import home

FROM_BACKUP = Option(home.FROM_BACKUP, "")
"""When the backup was made. Backups write it into their copy, so it is there however that gets opened."""


def distrust_if_restored(settings: Settings, gate: Gate, policy: Policy, bills: Bills) -> None:
    """Safe to repeat: the mark is only cleared at the end."""
    if not (made := settings.get(FROM_BACKUP)):
        return
    policy.pause(True)
    day = datetime.fromisoformat(made).astimezone().date()
    note = f"This comes from the backup of {day}, and may have been done since."
    with gate.change() as session:
        for action in session.exec(select(Action).where(col(Action.state).in_(LIVE))).all():
            action.approved_digest, action.approved_at, action.approved_warnings = None, None, []
            # For all that this copy knows, each of them went on to be attempted.
            action.state = State.SENDING
            states.move(session, action, State.UNKNOWN, "unknown", audit.SAYSO, note)
            action.needs_attention, action.due_at = True, clock.now()
        audit.record(session, "restored", audit.SAYSO, f"Opened the backup of {day}, and paused.")
    bills.mark_possibly_paid()
    settings.set(FROM_BACKUP, "")
