"""Changes where a bill stands: paid, open again, or not to be paid. Each can be undone from Activity."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from sqlmodel import Session, col, select

from agent.base import clock
from agent.base.events import Events
from agent.gate.gate import Gate
from agent.payments.bills import ledger
from agent.payments.bills.intake import RECENT, standing_of
from agent.payments.bills.sought import Sought
from agent.payments.reading.bill import Bill
from agent.runs.journal import Journal
from agent.store.banks import StatementLine
from agent.store.bills import Standing, StoredBill
from agent.store.database import Database
from agent.store.tables import MAYBE_HAPPENED, Action, State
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
        return self._database.remember(_expected, ledger.today())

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
        words = "is paid" if standing == Standing.PAID else "needs no payment from you"
        with self._gate.change() as session:
            bill = ledger.require(session, bill_id)
            before = _remember(session, bill, standing)
            bill.standing, bill.note, bill.paid_on, bill.to_queue = standing, note, on, False
            bill.on_statement, notices = on_statement, []
            for action in ledger.actions_of(session, bill_id, State.WAITING, State.APPROVED):
                notices += self._gate.withdraw_in(session, action, f"This bill {words}. {note}")
                before["withdrawn"].append(action.id)
            if before["was"] != standing or before["withdrawn"]:
                self._journal.add(session, SETTLED, f"{title_of(bill)} {words}. {note}", before, actor)
        for notice in notices:
            self._events.notice.emit(notice)
        self._changed()

    def reopen(self, bill_id: int, reason: str, actor: str) -> None:
        """It is not queued again by itself."""
        with self._gate.change() as session:
            bill = ledger.require(session, bill_id)
            before = _remember(session, bill, Standing.OPEN)
            bill.standing, bill.note, bill.paid_on = Standing.OPEN, reason, None
            bill.reopened_at, bill.on_statement = clock.now(), False
            self._journal.add(session, SETTLED, f"{title_of(bill)} is open again. {reason}", before, actor)
        self._changed()

    def doubt_all(self) -> None:
        """A payment that waits carries the warning itself."""
        note = "It may have been paid after the backup was made."
        with self._database.write() as session:
            for bill in ledger.bills_where(session, StoredBill.standing == Standing.OPEN):
                if not ledger.actions_of(session, bill.id, State.WAITING):
                    bill.standing, bill.note = Standing.POSSIBLY_PAID, note
                    bill.to_queue = bill.asked = False
        self._events.changed.emit("bills")

    def mend_after_wrong_clock(self) -> None:
        """With the clock ahead, new bills passed for history, and others were announced before their time."""
        now = clock.now()
        recent_mail = col(StoredBill.mail_key).is_not(None) & col(StoredBill.arrived).between(
            now - RECENT + timedelta(days=2), now
        )
        not_history = recent_mail & (StoredBill.standing == Standing.HISTORY)
        not_due = col(StoredBill.due_announced) & (col(StoredBill.due) > ledger.today() + _WARNING_TIME)
        with self._database.read() as session:
            if not ledger.bills_where(session, not_history | not_due):
                return
        with self._database.write() as session:
            for bill in ledger.bills_where(session, not_due):
                bill.due_announced = False
            for bill in ledger.bills_where(session, not_history):
                bill.standing = standing_of(Bill.from_json(bill.reading), in_doubt=True)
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
        """A payment that was withdrawn waits again as it was, for a new yes."""
        with self._gate.change() as session:
            bill = ledger.require(session, before["bill"])
            if bill.standing != before["became"]:
                raise SaysoError("This bill has changed since.", "See it under Bills.")
            if bill.on_statement and before["was"] != Standing.PAID:
                _rule_out_its_lines(session, bill.id)
            bill.standing, bill.note = before["was"], before["note"]
            # Entries of release 0.1.0 have none of the following.
            bill.paid_on = date.fromisoformat(on) if (on := before.get("paid_on")) else None
            if "reopened_at" in before:
                bill.reopened_at = datetime.fromisoformat(at) if (at := before["reopened_at"]) else None
            bill.on_statement, bill.to_queue = (
                before.get("on_statement", False),
                before.get("to_queue", False),
            )
            for action_id in before.get("urged", []):
                session.get_one(Action, action_id).needs_attention = True
            for action_id in before.get("withdrawn", []):
                self._gate.add_again(session, action_id)
        self._changed()

    def _changed(self) -> None:
        for topic in ("bills", "activity"):
            self._events.changed.emit(topic)


def _expected(session: Session, today: date) -> list[Expected]:
    on_trust = ~col(StoredBill.on_statement) & (col(StoredBill.paid_on) > today - _PROOF_TIME)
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


def _remember(session: Session, bill: StoredBill, becomes: Standing) -> dict[str, Any]:
    """What Undo needs. It also takes the bill's hand-offs off the list of what waits."""
    urged = [one for one in ledger.actions_of(session, bill.id, State.HANDED_OFF) if one.needs_attention]
    for action in urged:
        action.needs_attention = False
    facts = bill.model_dump(
        mode="json", include={"note", "paid_on", "reopened_at", "on_statement", "to_queue"}
    )
    actions = {"urged": [action.id for action in urged], "withdrawn": []}
    return {"bill": bill.id, "was": bill.standing, "became": becomes, **facts, **actions}


def _rule_out_its_lines(session: Session, bill_id: int) -> None:
    """They are free to settle another bill, and do not settle this one again."""
    paying = select(StatementLine).where(StatementLine.bill_id == bill_id, ~col(StatementLine.returned))
    for line in session.exec(paying):
        if line.money < 0:
            line.bill_id, line.not_for = None, [*line.not_for, bill_id]
