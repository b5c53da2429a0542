"""Where the two readers differ, what the person chose for a sender's last such bill comes first."""

from dataclasses import replace
from decimal import Decimal

from sqlmodel import Session

from agent.payments.bills import ledger
from agent.payments.bills.history import paid_before
from agent.payments.reading.bill import Bill
from agent.store.tables import State
from agent.text.names import payee_key

_AS_BEFORE = "The page offers two names. This is the one that you paid for this sender before."


def candidates(bill: Bill, name: str) -> list[str]:
    """The values that the readers of one page offer for a field, the filled-in one first."""
    values = dict(bill.disagreements).get(name, [])
    return [value for value, _ in values] if len({source for _, source in values}) == 1 else []


def as_chosen_before(session: Session, bill: Bill, sender: str) -> Bill:
    names, amounts = candidates(bill, "payee"), candidates(bill, "amount")
    if not sender or not (names or amounts):
        return bill
    earlier = ledger.of_payee(session, [], [sender], with_reading=True)
    paid = [payee_key(payment.payee) for payment in reversed(paid_before(session, set(), earlier))]
    if chosen := next((name for key in paid for name in names if payee_key(name) == key), None):
        left = [one for one in bill.disagreements if one[0] != "payee"]
        bill = replace(bill, payee=chosen, disagreements=left)
        bill = replace(bill, reason=_AS_BEFORE) if bill.why == "unsure_payee" else bill
    for other in reversed(earlier if amounts else []):
        then = Bill.from_json(other.reading)
        made = ledger.payments_for(session, [other.id], State.DONE, State.HANDED_OFF)
        offered = [Decimal(value) for value in candidates(then, "amount")[: len(amounts)]]
        if made and made[-1][1].amount in offered:
            # The sums differ from bill to bill, so the choice still stands in the dialog.
            return replace(bill, amount=Decimal(amounts[offered.index(made[-1][1].amount)]))
    return bill
