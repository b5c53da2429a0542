"""Changes where a bill stands: paid, open again, or not to be paid. Each can be undone from Activity."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from sqlmodel import Session, col

from agent.base import clock
from agent.base.events import Events
from agent.gate.gate import Gate
from agent.payments.bills import ledger
from agent.payments.bills.sought import Sought
from agent.runs.journal import Journal
from agent.store.bills import Standing, StoredBill
from agent.store.database import Database
from agent.store.tables import MAYBE_HAPPENED, State
from connectors.errors import SaysoError

SETTLED = "bill_settled"
_WARNING_TIME = timedelta(days=3)
_PROOF_TIME = timedelta(days=180)


@dataclass(frozen=True)
class Expected(Sought):
    """A bill that a line of a statement could settle. Its amount is as approved, or else as billed."""

    bill_id: int
    other_amounts: tuple[Decimal, ...] = ()
    """These settle it too: with the discount, without it, or with a reminder's fee."""


def title_of(bill: StoredBill) -> str:
    number = f" {bill.number}" if bill.number else ""
    return f"Bill{number} from {bill.payee or 'an unnamed payee'}"


class Settling:
    def __init__(self, database: Database, events: Events, gate: Gate, journal: Journal) -> None:
        self._database = database
        self._events = events
        self._gate = gate
        self._journal = journal

    def expected(self) -> list[Expected]:
        """Those paid on somebody's word are among them, so that their line settles no other bill."""
        with self._database.read() as session:
            on_trust = ~col(StoredBill.on_statement) & (
                col(StoredBill.paid_on) > ledger.today() - _PROOF_TIME
            )
            bills = ledger.bills_where(session, col(StoredBill.standing).in_(ledger.UNSETTLED) | on_trust)
            made = ledger.payments_for(session, [bill.id for bill in bills], State.SENDING, *MAYBE_HAPPENED)
            by_bill, listed = defaultdict(list), []
            for action, payment in made:
                by_bill[action.context.get("bill")].append(payment)
            for bill in bills:
                payments = by_bill[bill.id]
                last, offer = payments[-1] if payments else None, bill.reading["discount"]
                billed = [bill.amount_text, offer and offer[0], bill.reminder_amount]
                amounts = [one.amount for one in reversed(payments)] + [Decimal(one) for one in billed if one]
                if not (amounts := list(dict.fromkeys(amounts))):
                    continue
                listed.append(
                    Expected(
                        bill_id=bill.id,
                        payee=last.payee if last else bill.payee,
                        iban=last.iban if last else bill.reading["iban"] or "",
                        amount=amounts[0],
                        currency=last.currency if last else bill.currency,
                        reference=last.reference if last else bill.reference,
                        number=bill.number,
                        end_to_end_ids=tuple(one.end_to_end_id for one in payments),
                        since=min(bill.dated, bill.arrived.astimezone().date()),
                        other_amounts=tuple(amounts[1:]),
                    )
                )
        return listed

    def close(
        self,
        bill_id: int,
        standing: Standing,
        note: str,
        on: date | None,
        actor: str,
        *,
        on_statement: bool = False,
    ) -> None:
        """Withdraws a payment that has not gone out."""
        with self._gate.change() as session:
            bill = ledger.require(session, bill_id)
            before = {"bill": bill_id, "was": bill.standing, "note": bill.note, "became": standing}
            bill.standing, bill.note, bill.paid_on, bill.to_queue = standing, note, on, False
            bill.on_statement = on_statement
            _stop_urging(session, bill_id)
            waiting = ledger.actions_of(session, bill_id, State.WAITING, State.APPROVED)
        words = "is paid" if standing == Standing.PAID else "needs no payment from you"
        for action in waiting:
            self._gate.withdraw(action.id, f"This bill {words}. {note}")
        if before["was"] != standing:
            self._journal.record(SETTLED, f"{title_of(bill)} {words}. {note}", before, actor)
        self._events.changed.emit("bills")

    def reopen(self, bill_id: int, reason: str, actor: str) -> None:
        """It is not queued again by itself."""
        with self._gate.change() as session:
            bill = ledger.require(session, bill_id)
            _stop_urging(session, bill_id)
            before = {"bill": bill_id, "was": bill.standing, "note": bill.note, "became": Standing.OPEN}
            bill.standing, bill.note, bill.paid_on, bill.reopened_at = (
                Standing.OPEN,
                reason,
                None,
                clock.now(),
            )
        self._journal.record(SETTLED, f"{title_of(bill)} is open again. {reason}", before, actor)
        self._events.changed.emit("bills")

    def doubt_all(self) -> None:
        note = "It may have been paid after the backup was made."
        with self._database.write() as session:
            for bill in ledger.bills_where(session, StoredBill.standing == Standing.OPEN):
                bill.standing, bill.note, bill.to_queue = Standing.POSSIBLY_PAID, note, False
        for action in self._gate.in_state(State.WAITING, State.APPROVED):
            if action.kind == ledger.KIND:
                self._gate.withdraw(action.id, note)
        self._events.changed.emit("bills")

    def newly_due(self) -> list[ledger.Entry]:
        """The unpaid bills that are due within days. Each is returned only once."""
        soon = col(StoredBill.due) <= ledger.today() + _WARNING_TIME
        with self._database.write() as session:
            entries = ledger.entries(
                session, soon, ~col(StoredBill.due_announced), StoredBill.standing == Standing.OPEN
            )
            unpaid = [one for one in entries if one.status in ("due", "overdue", "waiting", "handed_off")]
            for one in unpaid:
                ledger.require(session, one.id).due_announced = True
        return unpaid

    def undo(self, before: dict[str, Any]) -> None:
        with self._database.write() as session:
            bill = ledger.require(session, before["bill"])
            if bill.standing != before["became"]:
                raise SaysoError("This bill has changed since.", "See it under Bills.")
            bill.standing, bill.note, bill.paid_on = before["was"], before["note"], None
        self._events.changed.emit("bills")


def _stop_urging(session: Session, bill_id: int) -> None:
    """Takes its hand-offs off the list of what waits."""
    for action in ledger.actions_of(session, bill_id, State.HANDED_OFF):
        action.needs_attention = False
