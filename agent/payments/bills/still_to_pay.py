"""One question about all the bills that may have been paid without Sayso: which are still to pay?"""

import threading
import uuid
from datetime import timedelta
from textwrap import shorten

from sqlmodel import col

from agent.base.origin import PERSON
from agent.gate.audit import SAYSO
from agent.payments.bills import ledger
from agent.payments.bills.bills import Bills
from agent.policy.policy import Policy
from agent.runs.questions import Ask, Choice
from agent.runs.runner import Runner
from agent.runs.steps import Steps
from agent.store.bills import Standing, StoredBill
from agent.store.database import Database
from agent.text.dates import day
from agent.text.money import money

SKILL = "still to pay"
_TITLE = "Which of these bills are still to pay?"
_TEXT = (
    "You may have paid them without Sayso. Those that you tick wait for your say-so, and the others are "
    "marked as paid."
)
_LONGEST_NAME = 45
_STAYS = timedelta(days=365)


class StillToPay:
    def __init__(self, database: Database, runner: Runner, policy: Policy, bills: Bills) -> None:
        self._database = database
        self._runner = runner
        self._policy = policy
        self._bills = bills
        self._asking = threading.Lock()

    def ask(self) -> None:
        """Keeps the one question in step with the ledger."""
        with self._asking:
            self._ask()

    def _ask(self) -> None:
        runner, ids = self._runner, [entry.id for entry in self._in_doubt()]
        earlier = runner.unfinished(SKILL)
        for run in earlier:
            if run.input["bills"] == ids or runner.has_answer(run.id):
                return
            runner.stop(run.id, "The list of bills has changed.", SAYSO)
        if ids and self._policy.may_draft():
            values = {"bills": ids, "again": bool(earlier)}
            runner.advance(runner.start(SKILL, f"{SKILL}:{uuid.uuid4().hex}", _TITLE, values).id)

    def run(self, steps: Steps) -> str:
        given = steps.run.input
        entries = [entry for entry in self._in_doubt() if entry.id in given["bills"]]
        choices = tuple(Choice(_label(entry), str(entry.id)) for entry in entries)
        ask = Ask(_TITLE, _TEXT, "several", choices, _STAYS, same_as=steps.run.key, quiet=given["again"])
        answer = steps.ask("which", ask).value
        return steps.do("note", lambda: self._note(entries, answer), PERSON, str).value

    def _note(self, entries: list[ledger.Entry], answer: str | None) -> str:
        if answer is not None:
            for entry in reversed(entries):
                (self._bills.queue_as_open if str(entry.id) in answer.split() else self._bills.i_paid)(
                    entry.id
                )
        with self._database.write() as session:
            for entry in entries:
                ledger.require(session, entry.id).asked = True
        return (
            "They stay under Bills as possibly paid." if answer is None else "Noted which are still to pay."
        )

    def _in_doubt(self) -> list[ledger.Entry]:
        with self._database.read() as session:
            unasked = (StoredBill.standing == Standing.POSSIBLY_PAID, ~col(StoredBill.asked))
            return [entry for entry in ledger.entries(session, *unasked) if entry.status == "possibly_paid"]


def _label(entry: ledger.Entry) -> str:
    when = f"due on {day(entry.due)}" if entry.due else f"dated {day(entry.dated)}"
    who = shorten(entry.payee or entry.file_name or "", _LONGEST_NAME, placeholder="…")
    parts = (who, entry.number, money(entry.amount, entry.currency), when)
    return f"{', '.join(filter(None, parts))}. {entry.note}".strip()
