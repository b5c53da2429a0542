"""What the checks need of the ledger, gathered once for all the payments that wait."""

from collections import defaultdict
from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

from sqlmodel import Session, Text, cast, col, func, or_, select

from agent.payments.bills import ledger
from agent.payments.bills.payment import Payment
from agent.store.bills import Standing, StoredBill
from agent.store.tables import LIVE, MAYBE_HAPPENED, Action, State, Version
from agent.text.names import same_payee


class PayeeHistory:
    """The bills under some names or from some addresses, in the order of arrival."""

    def __init__(self, session: Session, names: frozenset[str], senders: tuple[str, ...]) -> None:
        self.bills = bills = ledger.of_payee(session, names, senders, with_reading=True)
        self.ids = {bill.id for bill in bills}
        self.paid = paid_before(session, set(names), bills)
        self.named = [one for one in bills if any(same_payee(name, one.payee_key) for name in names)]
        """Without those that only share the address."""
        self.paid_by_name = paid_before(session, set(names), self.named)
        self.reminders = [bill for bill in bills if bill.reading["is_reminder"]]
        self.credit_notes = [bill for bill in bills if bill.reading["why"] == "credit_note"]
        self._amounts: dict[str, list[tuple[Decimal, int]]] = defaultdict(list)
        for bill in bills:
            if (amount := bill.amount) and amount > 0:
                self._amounts[bill.currency].append((amount, bill.id))
        for amounts in self._amounts.values():
            amounts.sort(reverse=True)
        self._not_naming: dict[tuple[str, bool], list[StoredBill]] = {}

    def not_naming(self, account: str, *, by_name: bool) -> list[StoredBill]:
        """Their bills that name only other accounts."""
        if (account, by_name) not in self._not_naming:
            bills = self.named if by_name else self.bills
            others = [bill for bill in bills if bill.accounts and account not in bill.accounts]
            self._not_naming[account, by_name] = others
        return self._not_naming[account, by_name]

    def largest(self, currency: str, but: int) -> list[Decimal]:
        """The amounts of their three largest bills besides this one."""
        return [amount for amount, bill_id in self._amounts.get(currency, [])[:4] if bill_id != but][:3]


class Billed(NamedTuple):
    id: int
    number_key: str
    dated: date
    standing: Standing
    amount: Decimal | None
    currency: str


class BillIndex:
    """Each bill that is or was to be paid, of any payee, in the order of arrival."""

    def __init__(self, session: Session) -> None:
        self.by_number: dict[str, list[Billed]] = defaultdict(list)
        self.by_terms: dict[tuple[str, Decimal | None, str], list[Billed]] = defaultdict(list)
        """Under each account's key, the amount and the reference."""
        names = ("id", "number_key", "dated", "standing", "amount_text", "currency", "accounts", "reference")
        query = select(*(getattr(StoredBill, name) for name in names)).order_by(col(StoredBill.arrived))
        for row in session.exec(query.where(StoredBill.standing != Standing.NOT_TO_PAY)):
            amount = Decimal(row.amount_text) if row.amount_text else None
            bill = Billed(row.id, row.number_key, row.dated, row.standing, amount, row.currency)
            self.by_number[row.number_key].append(bill)
            for account in row.accounts:
                self.by_terms[account, amount, row.reference].append(bill)


class Made(NamedTuple):
    action_id: int
    state: State
    created_at: datetime
    changed_at: datetime
    amount: Decimal
    currency: str


class PaymentIndex:
    """Each payment that is under way or may have happened."""

    def __init__(self, session: Session) -> None:
        self.by_bill: dict[int, list[Made]] = defaultdict(list)
        self.by_intent: dict[str, list[Made]] = defaultdict(list)
        self.by_terms: dict[tuple[str, Decimal, str], list[Made]] = defaultdict(list)
        """Under the account's key, the amount and the reference."""
        values = [
            func.json_extract(cast(Version.payload, Text), f"$.{n}")
            for n in ("amount", "currency", "reference")
        ]
        query = select(  # type: ignore[call-overload]
            Action.id, Action.state, Action.created_at, Action.changed_at, Action.intent,
            ledger.BILL_OF_ACTION, col(Version.destination)["account"].as_string(), *values,
        ).join(Version, ledger.CURRENT_VERSION)  # fmt: skip
        counted = query.where(Action.kind == ledger.KIND, col(Action.state).in_([*LIVE, *MAYBE_HAPPENED]))
        for (
            number,
            state,
            created,
            changed,
            intent,
            bill_id,
            account,
            amount,
            currency,
            reference,
        ) in session.exec(counted):
            made = Made(number, state, created, changed, Decimal(amount), currency)
            self.by_bill[bill_id].append(made)
            self.by_intent[intent].append(made)
            self.by_terms[account, made.amount, reference].append(made)


def bills_at_the_gate(session: Session) -> dict[int, StoredBill]:
    live = select(ledger.BILL_OF_ACTION).where(Action.kind == ledger.KIND, col(Action.state).in_(LIVE))
    return {bill.id: bill for bill in session.exec(select(StoredBill).where(col(StoredBill.id).in_(live)))}


def paid_before(session: Session, names: set[str], bills: list[StoredBill]) -> list[Payment]:
    """The payments to a payee that had a yes, oldest first. Nothing else makes an account trusted.

    One that was broken off or came back does not count: the bank's check may have exposed a forgery.
    """
    named = col(Version.destination)["payee"].as_string().in_(names - {""})
    theirs = or_(named, ledger.BILL_OF_ACTION.in_([bill.id for bill in bills]))
    made = ledger.payments(session, col(Action.state).in_((State.DONE, State.HANDED_OFF)), theirs)
    return [payment for action, payment in made if action.has_yes and _stands(session, action)]


def _stands(session: Session, action: Action) -> bool:
    bill = session.get(StoredBill, action.context.get("bill", 0))
    return not bill or not (bill.standing == Standing.NOT_TO_PAY or bill.reopened_since(action.changed_at))
