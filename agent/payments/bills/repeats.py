"""Finds the reasons to think that a payment would pay something twice."""

from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal

from sqlmodel import Session, col, or_

from agent.gate.kind import Caution
from agent.payments.bills import ledger
from agent.payments.bills.names import account_key
from agent.payments.bills.payment import Payment
from agent.store.bills import Standing, StoredBill
from agent.store.tables import LIVE, MAYBE_HAPPENED, Action, State, Version
from agent.text.dates import day
from agent.text.money import money

# Monthly bills repeat their amount and reference.
_LESS_THAN_A_MONTH = timedelta(days=25)
_REMINDED_WITHIN = timedelta(days=180)
_LARGEST_FEE = Decimal(50)
NOT_PAID = "I have checked that it has not been paid"
_HOW_FAR = {
    State.DONE: "was sent to your bank",
    State.HANDED_OFF: "was handed over to you",
    State.UNKNOWN: "may have reached your bank",
}


def repeats(
    session: Session, action: Action, payment: Payment, bill: StoredBill | None, theirs: list[StoredBill]
) -> Iterator[Caution]:
    """The gravest first. `theirs` are the payee's other bills."""
    if bill and bill.standing == Standing.PAID:
        yield Caution("duplicate", f"This bill is already paid. {bill.note}", tick=NOT_PAID)
    twins = _twins(session, action, payment, bill, theirs)
    reminded = [one for one in theirs if bill and (_may_remind(bill, one) or _may_remind(one, bill))]
    alike = _payments_alike(session, action, payment, [one.id for one in (*twins, *reminded, bill) if one])
    for earlier, paid in alike:
        if earlier.state in MAYBE_HAPPENED:
            what = f"A payment of {money(paid.amount, paid.currency)} for this {_HOW_FAR[earlier.state]}"
            when = day(earlier.changed_at.astimezone().date())
            yield Caution("duplicate", f"{what} on {when}. This could pay it twice.", tick=NOT_PAID)
    for twin in sorted(twins, key=lambda one: one.standing != Standing.PAID):
        same = "number" if bill and twin.number_key and twin.number_key == bill.number_key else "reference"
        text = f"A bill of {day(twin.dated)} for {money(twin.amount, twin.currency)} has the same {same}"
        if twin.standing == Standing.PAID:
            yield Caution("duplicate", f"{text}, and is paid.", tick=NOT_PAID)
        yield Caution("duplicate", f"{text}. Pay only one of them.")
    for other in reversed(reminded):
        text = f"Their letter of {day(other.dated)} for {money(other.amount, other.currency)}"
        if other.standing == Standing.PAID:
            yield Caution("duplicate", f"{text} may be about the same debt, and is paid.", tick=NOT_PAID)
        yield Caution("duplicate", f"{text} may be about the same debt. If so, pay only one of them.")
    if alike:
        yield Caution("duplicate", "Another payment like this one is in the queue.")
    if bill and bill.standing in (Standing.POSSIBLY_PAID, Standing.HISTORY):
        yield Caution("possibly_paid", "You may have paid this already. Look at your statement first.")


def _twins(
    session: Session, action: Action, payment: Payment, bill: StoredBill | None, theirs: list[StoredBill]
) -> list[StoredBill]:
    """Other bills that may be this one again. Numbers alone repeat between sellers."""
    dated = bill.dated if bill else action.created_at.date()
    number = bill.number_key if bill else ""
    near = or_(StoredBill.reference == payment.reference, StoredBill.number_key == number)
    their_ids, account = {one.id for one in theirs}, account_key(payment.destination)

    def is_twin(one: StoredBill) -> bool:
        same_amount = one.amount == payment.amount
        if number and one.number_key == number:
            return same_amount or one.id in their_ids
        same_terms = same_amount and one.reference == payment.reference and account in one.accounts
        return same_terms and abs(one.dated - dated) < _LESS_THAN_A_MONTH

    others = ledger.bills_where(session, near, StoredBill.standing != Standing.NOT_TO_PAY)
    return [one for one in others if one is not bill and is_twin(one)]


def _may_remind(reminder: StoredBill, invoice: StoredBill) -> bool:
    """A reminder that has a number of its own, or a fee and no number, could not join its invoice."""
    if not (reminder.amount and invoice.amount) or Standing.NOT_TO_PAY in (
        reminder.standing,
        invoice.standing,
    ):
        return False
    in_time = timedelta() <= reminder.dated - invoice.dated < _REMINDED_WITHIN
    with_fee = 0 <= reminder.amount - invoice.amount <= max(_LARGEST_FEE, invoice.amount / 10)
    return in_time and with_fee and bool(reminder.reading["is_reminder"])


def _payments_alike(
    session: Session, action: Action, payment: Payment, bill_ids: list[int]
) -> list[tuple[Action, Payment]]:
    """Newest first: those for the same bills, and recent ones with the same account, amount and reference."""
    counted = (Action.id != action.id, col(Action.state).in_([*MAYBE_HAPPENED, *LIVE]))
    same_purpose = or_(Action.intent == action.intent, ledger.BILL_OF_ACTION.in_(bill_ids))
    same_account = col(Version.destination)["account"].as_string() == account_key(payment.destination)
    recent = col(Action.created_at) > action.created_at - _LESS_THAN_A_MONTH
    found = ledger.payments(session, *counted, same_purpose) + [
        (other, paid)
        for other, paid in ledger.payments(session, *counted, same_account, recent)
        if (paid.amount, paid.reference) == (payment.amount, payment.reference)
    ]
    return sorted(found, key=lambda pair: -pair[0].id)
