"""Weighs the rules' reading of a page against the model's. `pay` needs both, and so does `no`.

Where the rules waver and the model is sure of the reading that they lean to, the two agree. So they do
where the model wavers towards a debit, on a page that asks for a transfer and leaves the rules in no doubt.
"""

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
    "direct_debit": "maybe_debit",
    "credit_note": "refund",
    "not_a_bill": "unsure_kind",
}
# For each finding of the model: the doubt that it raises, the rules' hints that bear it out, and the result.
_FINDINGS = {
    "paid": ("maybe_paid", {"maybe_paid", "other_means"}, "paid"),
    "debit": ("maybe_debit", {"maybe_debit"}, "direct_debit"),
    "credit": ("refund", {"refund"}, "credit_note"),
    "other": ("unsure_kind", {"unsure_kind"}, "not_a_bill"),
}
_NOT_OWED = {*_DOUBTED, "own_invoice"}


def agreed(page: PageReading, opinion: Opinion | None) -> Bill | None:
    reading, sheet = page.reading, page.sheet
    if opinion:
        if opinion.standing == "unpaid":
            _weigh_unpaid(reading, opinion, sheet)
        else:
            _weigh_not_owed(reading, opinion, sheet)
        _weigh_payee(reading, opinion, page.own)
        _weigh_amount(reading, opinion, sheet)
        _weigh_due(reading, opinion)
    else:
        reading.objections.add("one_reader")
        if sheet.pages and (reading.demands_payment or (reading.names_an_account and not titles(sheet))):
            _doubt(reading, {"not_a_bill": "unsure_kind"})
    return decide([], reading, sheet)


def _doubt(reading: Reading, doubts: dict[str, str]) -> None:
    reading.objections = {doubts.get(why, why) for why in reading.objections}


def _weigh_unpaid(reading: Reading, opinion: Opinion, sheet: Sheet) -> None:
    if "status" in opinion.sure_of:
        is_untitled = bool(sheet.pages) and not titles(sheet)
        settled = {
            "unsure_kind": is_untitled and (reading.demands_payment or "due" in reading.values),
            "not_a_bill": is_untitled and reading.demands_payment,
            "maybe_debit": reading.demands_payment and reading.debit_is_on_offer,
        }
        reading.objections -= {why for why, is_settled in settled.items() if is_settled}
    _doubt(reading, _DOUBTED)


def _weigh_not_owed(reading: Reading, opinion: Opinion, sheet: Sheet) -> None:
    doubt, hints, finding = _FINDINGS[opinion.standing]
    is_sure = "status" in opinion.sure_of
    wavers = bool(opinion.sure_of) and not is_sure  # a model server is sure of nothing, as it cannot tell
    if opinion.standing == "debit" and wavers and _only_asks_for_a_transfer(reading):
        return  # it wavers between the two on many a plain invoice
    if is_sure and reading.objections & hints and not reading.asks_outright:
        reading.objections.add(finding)
    elif not is_sure and reading.demands_payment:
        _doubt(reading, {"not_a_bill": "unsure_kind"})
    reading.objections.add(doubt)


def _only_asks_for_a_transfer(reading: Reading) -> bool:
    return reading.asks_outright and not (reading.objections or reading.names_payers_account)


def _weigh_payee(reading: Reading, opinion: Opinion, own: Own) -> None:
    picked = opinion.payee
    if picked and is_own(picked.value, own):
        if opinion.standing == "other" and reading.objections & {"maybe_own", "own_account"}:
            reading.objections.add("own_invoice")
        if "own_invoice" not in reading.objections:
            picked = None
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
    is_owed = opinion.standing == "unpaid"
    if picked and ours is not None and picked.value == abs(ours):
        if "amount" in opinion.sure_of and not reading.amount_may_be_unprinted:
            reading.objections.discard("unsure_amount")
            reading.rivals.pop("amount", None)
        return
    was_sure = ours is not None and "unsure_amount" not in reading.objections
    is_nothing = ours is not None and ours <= 0
    if (is_nothing and not is_owed) or (was_sure and reading.objections & _NOT_OWED):
        return
    reading.objections.add("unsure_amount")
    # Picking the other sum changes only the amount, so both must be in one currency.
    currency = reading.values.get("currency")
    if picked and picked.value and (not currency or opinion.currency in (None, currency, *SHARED_SIGNS)):
        if is_nothing:
            del reading.values["amount"]  # no payment can be for that
        _offer_both(reading, "amount", picked, first=not was_sure)
        if not was_sure:
            note_currency(reading, sheet, opinion.currency or reading.values.get("currency"))


def _weigh_due(reading: Reading, opinion: Opinion) -> None:
    """The rules take the latest of several dates, which may be that of the next bill."""
    picked, values = opinion.due, reading.values
    taken = (values.get("issued"), values["discount"].deadline if "discount" in values else None)
    if not picked or picked.value in taken or picked.value < (taken[0] or picked.value):
        return
    # Where the day of issue is unknown, an earlier date may be just that.
    if values.get("due") in (None, taken[0]) or (taken[0] and picked.value < values["due"]):
        reading.note("due", *picked)


def _offer_both(reading: Reading, name: str, picked: Candidate[Any], *, first: bool) -> None:
    """The one that comes first is filled in, and the other is one key away."""
    if name not in reading.values:
        reading.note(name, *picked)
        reading.rivals.pop(name, None)
        return
    other = picked
    if first:
        other = Candidate(reading.values[name], reading.places[name])
        reading.note(name, *picked)
    reading.rivals[name] = [str(other.value)]
    reading.rival_places[name] = other.place
