"""Finds the reasons to think that a payment would pay something twice."""

from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal

from agent.gate.kind import Caution
from agent.payments.bills.history import Billed, BillIndex, Made, PayeeHistory, PaymentIndex
from agent.payments.bills.names import account_key
from agent.payments.bills.payment import Payment
from agent.store.bills import Standing, StoredBill
from agent.store.database import Database
from agent.store.tables import MAYBE_HAPPENED, Action, State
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
    database: Database, action: Action, payment: Payment, bill: StoredBill | None, theirs: PayeeHistory
) -> Iterator[Caution]:
    """The gravest first."""
    if bill and bill.standing == Standing.PAID:
        yield Caution("duplicate", f"This bill is already paid. {bill.note}", tick=NOT_PAID)
    twins = _twins(database.remember(BillIndex), action, payment, bill, theirs)
    others = theirs.bills if bill and bill.reading["is_reminder"] else theirs.reminders
    reminded = [
        one
        for one in others
        if bill and one.id != bill.id and (_may_remind(bill, one) or _may_remind(one, bill))
    ]
    bill_ids = [one.id for one in twins] + [one.id for one in (*reminded, bill) if one]
    alike = _payments_alike(database.remember(PaymentIndex), action, payment, bill_ids)
    for earlier in alike:
        if earlier.state in MAYBE_HAPPENED:
            what = (
                f"A payment of {money(earlier.amount, earlier.currency)} for this {_HOW_FAR[earlier.state]}"
            )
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
    bills: BillIndex, action: Action, payment: Payment, bill: StoredBill | None, theirs: PayeeHistory
) -> list[Billed]:
    """Other bills that may be this one again. Numbers alone repeat between sellers."""
    dated = bill.dated if bill else action.created_at.date()
    number, account = bill.number_key if bill else "", account_key(payment.destination)
    same_number = bills.by_number.get(number, []) if number else []
    twins = [one for one in same_number if one.amount == payment.amount or one.id in theirs.ids]
    twins += [
        one
        for one in bills.by_terms.get((account, payment.amount, payment.reference), [])
        if abs(one.dated - dated) < _LESS_THAN_A_MONTH
    ]
    return [one for one in dict.fromkeys(twins) if not bill or one.id != bill.id]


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


def _payments_alike(made: PaymentIndex, action: Action, payment: Payment, bill_ids: list[int]) -> list[Made]:
    """Newest first: those for the same bills, and recent ones with the same account, amount and reference."""
    same_terms = made.by_terms.get((account_key(payment.destination), payment.amount, payment.reference), [])
    found = {
        *made.by_intent.get(action.intent, []),
        *(one for bill_id in bill_ids for one in made.by_bill.get(bill_id, [])),
        *(one for one in same_terms if one.created_at > action.created_at - _LESS_THAN_A_MONTH),
    }
    return sorted((one for one in found if one.action_id != action.id), reverse=True)
