"""Pairs statement lines with bills. One line settles one bill, and a return reopens it."""

import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby

from sqlmodel import Session, col, select

from agent.base.events import Events, Notice
from agent.gate.gate import Gate
from agent.gate.kind import Outcome
from agent.gate.states import Changed
from agent.payments.banks.evidence import Strength, undoes, weigh
from agent.payments.bills import ledger
from agent.payments.bills.bills import Bills
from agent.payments.bills.payment import Payment
from agent.payments.bills.sought import Sought
from agent.store.banks import StatementLine, amount_key
from agent.store.database import Database
from agent.store.tables import Action, State
from agent.text.dates import day
from agent.text.money import money
from connectors.errors import SaysoError

MAX_SUGGESTIONS = 100
_PER_BILL = 3


@dataclass(frozen=True)
class Match:
    line: StatementLine
    bill_id: int
    bill: Sought
    strength: Strength


class Matcher:
    def __init__(self, database: Database, events: Events, gate: Gate, bills: Bills) -> None:
        self._database = database
        self._events = events
        self._gate = gate
        self._bills = bills
        self._lock = threading.RLock()

    def run(self) -> tuple[int, int]:
        """Returns how many bills were settled, and how many payments came back."""
        with self._lock:
            self._tell_bills()
            settled = returned = 0
            # A reopened bill may have been paid again further down the same statement.
            while True:
                settled += self._settle()
                if not (more := self._pair_returns()):
                    return settled, returned
                returned += more

    def suggestions(self) -> list[Match]:
        shown: Counter[int] = Counter()
        kept = []
        for match in self._candidates():
            shown[match.bill_id] += 1
            if shown[match.bill_id] <= _PER_BILL:
                kept.append(match)
        return kept[:MAX_SUGGESTIONS]

    def likely_payment(self, bill_id: int) -> str | None:
        """Tells of a line that names this bill's payee and amount, unless it was ruled out."""
        best = next(iter(self._candidates(only=bill_id)), None)
        if best and best.strength >= Strength.PAYEE:
            return _proof(best.line, f"{best.strength.reason} agree")
        return None

    def confirm(self, line_id: int, bill_id: int) -> None:
        with self._lock:
            offered = [m for m in self._candidates() if (m.line.id, m.bill_id) == (line_id, bill_id)]
            if not offered or not self._claim(offered[0], "you confirmed that it is this bill"):
                raise SaysoError("This line or this bill has been settled meanwhile.")
            self.run()
        self.recheck_unknown()

    def recheck_unknown(self) -> None:
        """Has the executor look again for proof of each payment whose outcome is unknown."""
        for action in self._gate.in_state(State.UNKNOWN):
            if action.kind == ledger.KIND:
                with suppress(Changed):
                    self._gate.hurry(action.id)

    def rule_out(self, line_id: int, bill_id: int) -> None:
        with self._database.write() as session:
            line = session.get_one(StatementLine, line_id)
            line.not_for = [*line.not_for, bill_id]
        self._events.changed.emit("banks")

    def proof_of(self, action: Action, payment: Payment) -> Outcome | None:
        sought = _ordered(action, payment)
        self.run()
        with self._database.read() as session:
            for line in _debits(session, sought):
                if line.returned or line.day < sought.since:
                    continue
                if line.bill_id is not None and line.bill_id == action.context.get("bill"):
                    return Outcome(State.DONE, _proof(line, line.reason))
                if weigh(line, sought) == Strength.END_TO_END_ID:
                    return Outcome(State.DONE, _proof(line, f"{Strength.END_TO_END_ID.reason} agree"))
        return None

    def _expected(self, only: int | None) -> list[tuple[int, Sought]]:
        return [
            (each.bill_id, replace(each, amount=amount))
            for each in self._bills.expected()
            if only in (None, each.bill_id)
            for amount in (each.amount, *each.other_amounts)
        ]

    def _candidates(self, only: int | None = None) -> list[Match]:
        """The strongest first."""
        if not self._database.remember(_has_lines):
            return []
        bills, found = self._expected(only), []
        with self._database.read() as session:
            for bill_id, bill in bills:
                for line in _debits(session, bill):
                    free = line.bill_id is None and bill_id not in line.not_for
                    if free and (strength := weigh(line, bill)):
                        found.append(Match(line, bill_id, bill, strength))
        return sorted(found, key=lambda match: (-match.strength, match.line.day, match.line.id))

    def _settle(self) -> int:
        candidates = self._candidates()
        proofs = (match for match in candidates if match.strength.is_proof)
        settled: set[int] = set()
        spent: set[int] = set()
        for (line_id, strength), group in groupby(proofs, lambda match: (match.line.id, match.strength)):
            rivals = {match.bill_id: match for match in group if match.bill_id not in settled}
            if line_id in spent or not rivals:
                continue
            spent.add(line_id)
            # A line that proves two bills equally well proves neither.
            if len(rivals) == 1 and self._claim(next(iter(rivals.values())), f"{strength.reason} agree"):
                settled.update(rivals)
        return len(settled)

    def _claim(self, match: Match, reason: str) -> bool:
        with self._database.write() as session:
            line = session.get_one(StatementLine, match.line.id)
            if line.bill_id is not None:
                return False
            line.bill_id, line.reason, line.untold = match.bill_id, reason, True
        self._tell_bills()
        return True

    def _pair_returns(self) -> int:
        paired = 0
        with self._database.read() as session:
            paying = col(StatementLine.bill_id).is_not(None), col(StatementLine.amount).startswith("-")
            debits = session.exec(
                select(StatementLine)
                .where(*paying, ~col(StatementLine.returned))
                .order_by(col(StatementLine.day).desc())
            ).all()
            pairs = [
                (credit.id, debit.id)
                for debit in debits
                for credit in session.exec(
                    select(StatementLine).where(StatementLine.amount == debit.amount[1:])
                )
                if credit.bill_id is None and undoes(credit, debit)
            ]
        for credit_id, debit_id in pairs:
            with self._database.write() as session:
                credit, debit = (session.get_one(StatementLine, each) for each in (credit_id, debit_id))
                if credit.bill_id is None and not debit.returned:
                    credit.bill_id, credit.untold, credit.is_return = debit.bill_id, True, True
                    debit.returned, paired = True, paired + 1
        self._tell_bills()
        return paired

    def _tell_bills(self) -> None:
        """A line is claimed first and its bill told after, so a crash in between cannot spend it twice."""
        with self._database.read() as session:
            untold = session.exec(select(StatementLine).where(col(StatementLine.untold))).all()
        for line in untold:
            assert line.bill_id is not None
            if line.money < 0:
                self._bills.mark_paid(line.bill_id, _proof(line, line.reason), line.day)
            else:
                news = f"{money(line.money, line.currency)} came back on {day(line.day)}."
                self._bills.reopen(line.bill_id, news)
                told = f"{news} The bill is open again: see it under Bills."
                self._events.notice.emit(Notice("A payment came back", told, urgent=True, page="Bills"))
            with self._database.write() as session:
                session.get_one(StatementLine, line.id).untold = False
        if untold:
            self._events.changed.emit("banks")


def _debits(session: Session, sought: Sought) -> list[StatementLine]:
    return list(session.exec(select(StatementLine).where(StatementLine.amount == amount_key(-sought.amount))))


def _proof(line: StatementLine, reason: str) -> str:
    return f"Your statement shows {money(-line.money, line.currency)} going out on {day(line.day)}: {reason}."


def _ordered(action: Action, payment: Payment) -> Sought:
    since = (action.approved_at or action.created_at).astimezone().date()
    own_ids = (payment.end_to_end_id,)
    return Sought(
        payment.payee, payment.iban, payment.amount, payment.currency, payment.reference, "", own_ids, since
    )


def _has_lines(session: Session) -> bool:
    return session.exec(select(StatementLine.id).limit(1)).first() is not None
