"""Puts right what was done while the clock ran ahead. It shows in times that have not come yet."""

from datetime import timedelta

from sqlmodel import col, select, update

from agent.base import clock
from agent.payments.bills.bills import Bills
from agent.runs.runner import Runner
from agent.store.bills import StoredBill
from agent.store.database import Database
from agent.store.mail_accounts import Account
from agent.store.oversight import StoredRule
from agent.store.tables import Action, Question

# Ordinary corrections are smaller than this.
_JITTER = timedelta(minutes=1)
_TIMES_OF_THE_PAST = (
    Account.added_at,
    StoredRule.since,
    StoredBill.reopened_at,
    Action.created_at,
    Action.changed_at,
    Question.created_at,
)


def mend_after_wrong_clock(database: Database, runner: Runner, bills: Bills) -> None:
    """It only reads, unless there is something to mend."""
    runner.reopen_early_lapses()
    bills.mend_after_wrong_clock()
    now = clock.now()
    with database.read() as session:
        ahead = [
            column
            for column in map(col, _TIMES_OF_THE_PAST)
            if session.exec(select(column).where(column > now + _JITTER).limit(1)).first()
        ]
    for column in ahead:
        with database.write() as session:
            session.exec(update(column.class_).where(column > now).values({column: now}))  # type: ignore[attr-defined]
