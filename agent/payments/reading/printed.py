"""What the words of a page or a mail say."""

import re

from agent.payments.reading import standing
from agent.payments.reading.account_numbers import note_destination
from agent.payments.reading.amounts import is_changed_in_words, is_stated_twice, note_amount
from agent.payments.reading.bill import Own
from agent.payments.reading.currencies import note_currency
from agent.payments.reading.names import note_payee
from agent.payments.reading.reading import Reading
from agent.payments.reading.references import note_number, note_reference
from agent.payments.reading.request import note_request
from agent.payments.reading.sheet import Sheet
from agent.payments.reading.sums import labelled_sums
from agent.payments.reading.terms import Terms
from agent.payments.reading.words import says, words
from agent.text.letters import fold
from connectors.mail.message import Address

_PHONE = r"{}[ .:]*(?:(?:no|nr|number)[ .:]*)?\t?(\+?\(?\d[\d ()./-]{5,20}\d)"


def read_printed(sheet: Sheet, own: Own, sender: Address | None = None, subject: str = "") -> Reading:
    """Objects with "not_a_bill" to a text that is none; an e-invoice or a payment code may overrule that."""
    sums = labelled_sums(sheet)
    reading = Reading(sheet.source, sums=sums)
    note_amount(reading, sheet, sums)
    note_destination(reading, sheet, own)
    titles = standing.titles(sheet)
    note_number(reading, sheet, titles[0][1] if titles else None)
    if "number" not in reading.values and subject.strip():
        note_number(reading, Sheet.of_text(subject, sheet.source), None)

    values = reading.values
    kind = _kind(
        sheet, [kind for kind, _ in titles], fold(subject), reading, any(s.kind == "due" for s in sums)
    )
    if kind == "reminder":
        values["is_reminder"] = True
    elif kind != "invoice":
        reading.objections.add(kind)
    reading.objections |= standing.objections(sheet)
    if "amount" in values and is_changed_in_words(values["amount"], sums, sheet):
        reading.objections.add("unsure_amount")
        reading.amount_may_be_unprinted |= not is_stated_twice(values["amount"], sums)
    # Thanks for a payment are harmless only where the bill's arithmetic has already counted one.
    counted = any(each.kind in ("paid", "previous", "deduction") and each.value for each in sums)
    if "mentions_payment" in reading.objections and not counted and not says("transfer_request", sheet.prose):
        reading.objections.add("maybe_paid")

    note_request(reading, sheet, all(each.in_prose for each in sums))

    note_reference(reading, sheet)
    note_payee(reading, sheet, own, sender, subject)
    note_currency(reading, sheet, values.get("currency"))
    terms = Terms(sheet, month_first(reading))
    discount = terms.discount(values["amount"], [each.money for each in sums]) if "amount" in values else None
    for name, found in (("issued", terms.issued), ("due", terms.due()), ("discount", discount)):
        if found:
            reading.note(name, found.value, sheet.place(found.start, found.end))
    reading.debit_is_on_offer = (
        standing.offers_debit(sheet, reading.asks_outright) and not reading.names_payers_account
    )
    is_labelled = any(each.kind == "due" and each.value > 0 for each in sums)
    reading.demands_payment = is_labelled + ("due" in values) + reading.asks_outright >= 2
    phones = words("phone", _PHONE).findall(sheet.folded)
    values["phones"] = tuple(dict.fromkeys(phones))[:5]
    return reading


def month_first(reading: Reading) -> bool | None:
    """How the bill's country writes dates, if its currency tells."""
    currency = reading.values.get("currency")
    return None if currency in (None, "CAD") else currency == "USD" and not reading.ibans


def _kind(sheet: Sheet, titles: list[str], subject: str, reading: Reading, asks_for_sum: bool) -> str:
    values = reading.values
    has_account = (
        "iban" in values
        or "account" in values
        or bool(reading.objections & {"bad_iban", "own_account", "bad_account"})
    )
    announced = standing.kind_in(subject)
    if announced == "not_a_bill" and says("invoice", subject):
        announced = "invoice"
    if announced == "not_a_bill" and re.search(r"\bstatement\b", subject) and asks_for_sum and has_account:
        announced = "invoice"
    kind = next(iter(titles), None)
    if announced and (kind in (None, "invoice") or (announced == "invoice" and kind == "not_a_bill")):
        # The subject of a reply may still name the quote that the invoice follows.
        kind = (
            "invoice" if announced == "not_a_bill" and kind == "invoice" and "number" in values else announced
        )
    if kind == "invoice" and "reminder" in titles:
        kind = "reminder"
    if says("not_an_invoice", sheet.prose) and kind not in ("pro_forma", "reminder", "receipt"):
        return "not_a_bill"
    mentioned = says("invoice", f"{subject} {sheet.prose}") or says("number_label", sheet.prose)
    if "amount" not in values:
        return kind if kind and sheet.pages and "number" in values and titles else "not_a_bill"
    if kind == "receipt" and asks_for_sum and values["amount"] > 0 and has_account:
        return "maybe_paid"
    if kind in ("credit_note", "correction", "receipt", "pro_forma", "not_a_bill"):
        return kind
    if sheet.pages and kind == "invoice":
        return kind
    # A letter or mail that merely speaks of an invoice is none.
    signs = ("number" in values) + asks_for_sum + says("due_label", sheet.prose) + bool(titles)
    debited = says("debited", sheet.prose) or (says("settled", sheet.prose) and bool(titles))
    if (
        not (mentioned or kind == "reminder" or (asks_for_sum and has_account))
        or signs + 2 * (has_account or debited) < 2
    ):
        return "not_a_bill"
    # A sum and an account, with nothing else of a bill, are only somebody's instruction.
    if kind is None and not mentioned and signs == asks_for_sum:
        return "not_a_bill"
    if kind is None and says("not_a_bill", sheet.prose[:400]) and "number" not in values:
        return "not_a_bill"
    if kind is None and not ((mentioned and "number" in values) or (mentioned and asks_for_sum)):
        return "unsure_kind"
    return (
        "reminder"
        if kind is None and says("reminder", sheet.prose[:600]) and not says("aside", sheet.prose[:600])
        else kind or "invoice"
    )
