"""Weighs the rules' reading of a page against the model's. `pay` needs both."""

from typing import Any

from agent.payments.reading.bill import Bill, Own
from agent.payments.reading.currencies import note_currency
from agent.payments.reading.excerpt import Candidate
from agent.payments.reading.names import is_own
from agent.payments.reading.page import PageReading
from agent.payments.reading.reading import Reading
from agent.payments.reading.second_reader import Opinion
from agent.payments.reading.sheet import Sheet
from agent.payments.reading.standing import titles
from agent.payments.reading.verdict import decide
from agent.text.money import SHARED_SIGNS
from agent.text.names import name_key

# What the rules take as a reason not to pay, and the doubt that remains if the model finds the bill unpaid.
_DOUBTED = {
    "receipt": "maybe_paid",
    "paid": "maybe_paid",
    "no_request": "maybe_paid",
}
_DOUBT_OF = {"already paid": "maybe_paid", "direct debit": "maybe_debit", "other": "unsure_kind"}
_NOT_OWED = {*_DOUBTED, "direct_debit", "credit_note", "own_invoice"}


def agreed(page: PageReading, opinion: Opinion | None) -> Bill | None:
    reading = page.reading
    if opinion:
        _weigh_standing(reading, opinion, page.sheet)
        _weigh_payee(reading, opinion.payee, page.own)
        _weigh_amount(reading, opinion, page.sheet)
        if opinion.due and "due" not in reading.values and opinion.due.value != reading.values.get("issued"):
            reading.note("due", *opinion.due)
    else:
        reading.objections.add("one_reader")
        is_untitled = reading.names_an_account and not titles(page.sheet)
        if page.sheet.pages and (reading.demands_payment or is_untitled):
            _doubt(reading, {"not_a_bill": "unsure_kind"})
    return decide([], reading, page.sheet)


def _doubt(reading: Reading, doubts: dict[str, str]) -> None:
    reading.objections = {doubts.get(why, why) for why in reading.objections}


def _weigh_standing(reading: Reading, opinion: Opinion, sheet: Sheet) -> None:
    if opinion.standing != "unpaid":
        reading.objections.add(_DOUBT_OF[opinion.standing])
    elif opinion.amount and opinion.amount.value:
        # The model leans to "unpaid", so the page must bear it out.
        if reading.demands_payment:
            _doubt(reading, _DOUBTED | ({"direct_debit": "maybe_debit"} if reading.names_an_account else {}))
        if reading.demands_payment or not titles(sheet):
            _doubt(reading, {"not_a_bill": "unsure_kind"})


def _weigh_payee(reading: Reading, picked: Candidate[str] | None, own: Own) -> None:
    if picked and is_own(picked.value, own) and "own_invoice" not in reading.objections:
        picked = None  # the commonest mistake of a small model
    if not picked:
        reading.objections.add("unsure_payee")
        return
    ours, theirs = name_key(reading.values.get("payee", "")), name_key(picked.value)
    if not ours or not (ours in theirs or theirs in ours):
        reading.objections.add("unsure_payee")
        if "own_invoice" in reading.objections and "own_account" not in reading.objections:
            _doubt(reading, {"own_invoice": "maybe_own"})
        _offer_both(reading, "payee", picked, first=not reading.payee_holds_account)
        return
    reading.objections.discard("unsure_payee")
    if len(theirs) > len(ours) and not reading.payee_holds_account:
        reading.note("payee", *picked)


def _weigh_amount(reading: Reading, opinion: Opinion, sheet: Sheet) -> None:
    picked, ours = opinion.amount, reading.values.get("amount")
    if picked and ours is not None and picked.value == abs(ours):
        return
    was_sure = ours is not None and "unsure_amount" not in reading.objections
    is_nothing = was_sure and (ours or 0) <= 0 and opinion.standing != "unpaid"
    if is_nothing or (ours is not None and reading.objections & _NOT_OWED):
        return
    reading.objections.add("unsure_amount")
    # Picking the other sum changes only the amount, so both must be in one currency.
    currency = reading.values.get("currency")
    if picked and picked.value and (not currency or opinion.currency in (None, currency, *SHARED_SIGNS)):
        _offer_both(reading, "amount", picked, first=not was_sure)
        if not was_sure:
            note_currency(reading, sheet, opinion.currency or reading.values.get("currency"))


def _offer_both(reading: Reading, name: str, picked: Candidate[Any], *, first: bool) -> None:
    """The one that comes first is filled in, and the other is one key away."""
    if name not in reading.values:
        reading.note(name, *picked)
        return
    other = picked
    if first:
        other = Candidate(reading.values[name], reading.places[name])
        reading.note(name, *picked)
    reading.rivals[name] = [str(other.value)]
    reading.rival_places[name] = other.place
