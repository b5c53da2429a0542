"""The person's bank accounts and statements."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from sqlmodel import col, delete, select

from agent.base import clock
from agent.base.events import Events
from agent.gate.kind import Attempt, Outcome
from agent.payments.banks import lines
from agent.payments.banks.asking import Asker, NeedsPerson
from agent.payments.banks.matching import Matcher
from agent.payments.banks.statements.model import Answers, Preview, Statement
from agent.payments.bills.payment import Payment
from agent.payments.payers import PayerAccounts
from agent.runs.questions import Questions
from agent.store.banks import StatementLine
from agent.store.database import Database
from agent.store.settings import Option, Settings
from agent.store.tables import Action, State
from agent.text.sizes import counted
from connectors.banks.fints_login import Login
from connectors.child import ParserChild
from connectors.errors import Cancelled, SaysoError, Unavailable
from connectors.progress import Progress

ANSWERS: Option[Answers] = Option("statement layouts", {})
# Banks want a TAN for anything older than 90 days.
_FETCHED_PERIOD = timedelta(days=85)
_READER = "agent.payments.banks.statements.read"
_MOST_NOTES = 5


class Banks:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        events: Events,
        questions: Questions,
        payers: PayerAccounts,
        matcher: Matcher,
    ) -> None:
        self._database = database
        self._settings = settings
        self._events = events
        self._questions = questions
        self._payers = payers
        self._matcher = matcher
        self._in_dialog: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def pay(self, attempt: Attempt, payer_iban: str, xml_for: Callable[[str], bytes]) -> Outcome:
        """Raises as `Kind.carry_out` does."""
        person = Asker(self._questions, self._label(payer_iban), f"{attempt.action.summary}.")
        with self._login(payer_iban) as login:
            attempt.effects.fints.transfer(login, person, payer_iban, xml_for, attempt.commit)
        return Outcome(State.DONE, "Your bank has accepted the transfer.")

    def reconcile(self, action: Action, payment: Payment) -> Outcome | None:
        return self._matcher.proof_of(action, payment)

    def read_statement(self, name: str, data: bytes) -> Statement | None:
        """Stores nothing. Raises Ambiguous if the person must `settle` something first."""
        return self._read(name, [data], Progress())[0]

    def import_statement(self, name: str, data: bytes, progress: Progress | None = None) -> str:
        """Says what it did in one line. Each further line tells of something left out or amiss."""
        [statement] = self._read(name, [data], progress or Progress(), insist=True)
        if statement is None:
            raise SaysoError(
                "This is no bank statement that Sayso can read.",
                "Export one from your online banking as camt, MT940, OFX, CSV or Excel.",
            )
        return self._take_in([statement])

    def preview(
        self, name: str, data: bytes, layout: str, tried: dict[str, str], progress: Progress
    ) -> Preview:
        """Of the table with this layout, or of the file's first, as if `tried` were settled."""
        answers = self._answers_with(layout, tried)
        with ParserChild("statement reader") as child:
            shown: Preview | None = child.call(
                f"{_READER}:preview", name, data, answers, layout, cancel=progress.cancel
            )
        if shown is None:
            raise SaysoError(
                "This file has no table with dates and amounts.",
                "Columns can be set for CSV and Excel files. Other statements need none.",
            )
        return shown

    def settle(self, layout: str, answers: dict[str, str]) -> None:
        """Remembers the answers, by topic, for each file with this layout."""
        self._settings.set(ANSWERS, self._answers_with(layout, answers))
        self._events.changed.emit("banks")

    def _answers_with(self, layout: str, more: dict[str, str]) -> Answers:
        answers = self._settings.get(ANSWERS)
        return answers | {layout: answers.get(layout, {}) | more}

    def forget_unmatched(self) -> None:
        """The way back from a wrong answer about a layout. Lines that settled a bill stay."""
        with self._database.write() as session:
            session.exec(delete(StatementLine).where(col(StatementLine.bill_id).is_(None)))
        self._settings.set(ANSWERS, {})
        self._events.changed.emit("banks")

    def fetch(self, iban: str, progress: Progress, *, attended: bool = True) -> str:
        from connectors.banks import fints

        questions = self._questions if attended else None
        person = Asker(questions, self._label(iban), f"Fetch the statement of {iban}.")
        try:
            with self._login(iban) as login:
                files = fints.statements(login, person, iban, clock.now().date() - _FETCHED_PERIOD, progress)
        except NeedsPerson:
            self._payers.note(iban, unattended=False)
            raise
        self._payers.note(iban, unattended=True)
        statements = self._read("statement", [file for file in files if file.strip()], progress)
        if None in statements:
            raise SaysoError("The bank sent a statement that Sayso cannot read.", "Import it as a file.")
        return self._take_in([each for each in statements if each], quietly=not attended)

    def recent_lines(self, limit: int = 300) -> list[StatementLine]:
        with self._database.read() as session:
            newest_first = col(StatementLine.day).desc(), col(StatementLine.id).desc()
            return list(session.exec(select(StatementLine).order_by(*newest_first).limit(limit)))

    def _read(
        self, name: str, files: list[bytes], progress: Progress, insist: bool = False
    ) -> list[Statement | None]:
        from agent.payments.banks.statements.read import format_of

        with ParserChild("statement reader") as child:
            read = partial(child.call, f"{_READER}:read", cancel=progress.cancel)
            return [
                read(name, data, self._settings.get(ANSWERS), insist)
                if format_of(name, data, insist)
                else None
                for data in files
            ]

    def _take_in(self, statements: list[Statement], quietly: bool = False) -> str:
        new = known = 0
        for statement in (part for each in statements for part in each.parts or [each]):
            with self._database.write() as session:
                counts = lines.store(session, statement)
            new, known = new + counts[0], known + counts[1]
        self._events.changed.emit("banks")
        news = self.match(Progress())
        self._matcher.recheck_unknown()
        if quietly and not new:
            return news
        unbooked = sum(not line.booked for statement in statements for line in statement.lines)
        undated = sum(len(statement.lines) for statement in statements) - new - known - unbooked
        parts = [
            f"Imported {counted(new, 'new line')}.",
            known and f"Sayso already had {counted(known, 'line')}.",
            unbooked and f"Left out {counted(unbooked, 'line')} that the bank has not booked.",
            undated and f"Left out {counted(undated, 'line')} without a date.",
            news,
        ]
        notes = [note for statement in statements for note in statement.notes]
        if (more := len(notes) - _MOST_NOTES) > 1:
            notes[_MOST_NOTES:] = [f"There are {more:,} more notes like these."]
        return "\n".join([" ".join(part for part in parts if part), *notes])

    def match(self, _: Progress) -> str:
        settled, returned = self._matcher.run()
        parts = [
            settled and f"Found the payment of {counted(settled, 'bill')}.",
            returned and f"{counted(returned, 'payment')} came back.",
        ]
        return " ".join(part for part in parts if part)

    def fetch_all(self, progress: Progress) -> str:
        said, failures = [], []
        for iban in self._payers.unattended():
            try:
                if iban in self._payers.unattended():
                    said.append(self.fetch(iban, progress, attended=False))
            except Cancelled:
                raise
            except SaysoError as error:
                failures.append(error)
        if failures:
            raise failures[0]
        return " ".join(filter(None, said))

    @contextmanager
    def _login(self, iban: str) -> Iterator[Login]:
        """One dialog with a bank at a time."""
        lock = self._in_dialog[iban[4:12]]
        if not lock.acquire(blocking=False):
            raise Unavailable("Sayso is already talking to this bank.", "Try again in a moment.")
        try:
            yield self._payers.login(iban)
        finally:
            lock.release()
            self._events.changed.emit("banks")

    def _label(self, iban: str) -> str:
        return next((account.label for account in self._payers.all() if account.iban == iban), "your bank")
