"""What a covering mail says can cast doubt on the bill attached to it, and never overrules it."""

from dataclasses import replace

from agent.payments.reading.bill import Bill, Own, Source
from connectors.mail.message import Mail

_LONGEST = 20_000
_COLLECTED = (
    "The mail says that this may be collected by direct debit or from your card. Check that it is not."
)
_PAID = "The mail speaks of a payment already made. Check that this bill is still open."
_NEW_DETAILS = "The mail announces new bank details. Phone the payee, on a number that you already had."
# The reader's objections to the mail's text, the gravest first, each with the doubt that it leaves.
_DOUBTS = {
    "account_changed": ("account_changed", _NEW_DETAILS),
    "direct_debit": ("maybe_debit", _COLLECTED),
    "maybe_debit": ("maybe_debit", _COLLECTED),
    "paid": ("maybe_paid", _PAID),
    "receipt": ("maybe_paid", _PAID),
    "maybe_paid": ("maybe_paid", _PAID),
    "no_request": ("maybe_paid", "The mail says that this is not a request for payment."),
}


def with_covering_mail(bills: list[Bill], mail: Mail, own: Own) -> list[Bill]:
    """The mail need not be a bill itself: most covering mails name no amount."""
    from agent.payments.reading.printed import read_printed  # late: the word lists are large
    from agent.payments.reading.sheet import Sheet
    from agent.payments.reading.standing import kind_in
    from agent.text.letters import fold

    text = f"{mail.subject}.\n\n{mail.new_text}"[:_LONGEST]
    said = read_printed(Sheet.of_text(text, "mail"), own, mail.sender, mail.subject)
    letter = Bill(iban=said.values.get("iban"), other_ibans=tuple(said.ibans))
    doubt = next((doubt for objection, doubt in _DOUBTS.items() if objection in said.objections), None)

    def weighed(bill: Bill) -> Bill:
        is_reminder = bill.is_reminder or kind_in(fold(mail.subject)) == "reminder"
        bill = replace(bill, is_reminder=is_reminder, phones=bill.phones + said.values["phones"])
        if doubt and bill.verdict != "no" and bill.why != doubt[0]:
            earlier = bill.reason if bill.verdict == "review" else ""
            why = bill.why if bill.why == "account_changed" else doubt[0]
            bill = replace(bill, verdict="review", why=why, reason=f"{doubt[1]} {earlier}".strip())
        return compared(bill, letter, ("iban",), "mail")

    return list(map(weighed, bills))


def source_of(bill: Bill, name: str = "amount") -> Source:
    return next((place.source for place in bill.places.get(name, [])), "text")


def compared(bill: Bill, other: Bill, names: tuple[str, ...], other_source: Source) -> Bill:
    """The bill, with each of these values that another part of its mail gives differently."""
    differing: list[tuple[str, list[tuple[str, Source]]]] = []
    for name in names:
        ours, theirs = getattr(bill, name), getattr(other, name)
        if ours and theirs and theirs not in (ours, *bill.other_ibans) and ours not in other.other_ibans:
            differing.append((name, [(str(ours), source_of(bill, name)), (str(theirs), other_source)]))
    if not differing or bill.verdict == "no":
        return bill
    bill = replace(bill, disagreements=bill.disagreements + differing)
    if bill.verdict == "review":
        return bill
    reason = "The parts of this mail disagree about the amount or the account."
    return replace(bill, verdict="review", why="disagreement", reason=reason)
