"""Opens a database that comes from a backup: paused, and in doubt about all that was unfinished."""

from datetime import datetime

from agent.gate.gate import Gate
from agent.payments.bills.bills import Bills
from agent.policy.policy import Policy
from agent.store.settings import Option, Settings
from connectors.backup import home

FROM_BACKUP = Option(home.FROM_BACKUP, "")
"""When the backup was made. Backups write it into their copy, so it is there however that gets opened."""


def distrust_if_restored(settings: Settings, gate: Gate, policy: Policy, bills: Bills) -> None:
    """Safe to repeat: the mark is only cleared at the end."""
    if not (made := settings.get(FROM_BACKUP)):
        return
    policy.pause(True)
    gate.doubt_unfinished(datetime.fromisoformat(made).astimezone().date())
    bills.mark_possibly_paid()
    settings.set(FROM_BACKUP, "")
