"""Whether a bill asks its reader to pay.

No list holds every way of saying "paid" or "we will collect it". So the absence of such words is not
enough: the bill must ask, or else give terms or an account and say nothing about payment that is unknown.
"""

import re

from agent.payments.reading.reading import Reading
from agent.payments.reading.sheet import Sheet
from agent.payments.reading.words import says, words

_UNDERSTOOD = (
    "expects_payment",
    "days",
    "at_once",
    "small_print",
    "unreal",
    "pay_link",
    "courtesy",
    "early_discount",
)
_SENTENCE_WORDS = 6
_SUM_LABELS = ("due", "gross", "total", "tax", "invoice", "aside", "harmless_sum")
_SUM = re.compile(r"\d[.,]\d\d(?!\.?\d)")
_ACCOUNT = re.compile(r"\d{4} ?\d{4}")


def note_request(reading: Reading, sheet: Sheet, amount_in_prose: bool) -> None:
    sentences = re.split(r"[\t\n]", sheet.flow())
    if requests := list(filter(_asks, sentences)):
        reading.asks_outright = any(says("ask", each) or says("transfer_request", each) for each in requests)
        return
    has_period = any(says("days", each) and says("paying", each) for each in sentences)
    has_terms = says("expects_payment", sheet.prose) or says("due_label", sheet.prose) or has_period
    # "If you have a card on file, it will be charged" is the rule where a link is the only way to pay.
    by_link_only = "Payment link" in reading.values.get("account_fields", ())
    if reading.names_payers_account or (by_link_only and says("debited", sheet.prose)):
        reading.objections.add("maybe_debit")
    elif not has_terms and (amount_in_prose or not _offers_account(reading, sheet)):
        reading.objections.add("no_terms")
    elif any(map(_is_unknown_note, sentences)):
        reading.objections.add("unknown_note")


def _asks(sentence: str) -> bool:
    # A "pay now" button is on each notice from a billing service, even where a card will be charged.
    demands = says("ask", sentence) and not words("pay_link").match(sentence)
    return (demands or says("transfer", sentence)) and not says("alternative", sentence)


def _is_unknown_note(sentence: str) -> bool:
    is_long = len(sentence.split()) >= _SENTENCE_WORDS
    if (is_long or sentence.endswith((".", "!"))) and says("by_itself", sentence):
        return not any(says(name, sentence) for name in ("generated", "unreal", "courtesy"))
    if not is_long or any(says(name, sentence) for name in _UNDERSTOOD):
        return False
    if any(words(label).match(sentence) for label in ("due_label", "issued_label")):
        return False
    if _SUM.search(sentence):
        # An item or a labelled sum is no note; "32.00 will come out on the 18th" is.
        return sentence.endswith(".") and not any(says(name, sentence) for name in _SUM_LABELS)
    return says("payment_topic", sentence) and not _ACCOUNT.search(sentence)


def _offers_account(reading: Reading, sheet: Sheet) -> bool:
    """Shops send invoices for what was paid at checkout, with their IBAN in the letterhead and no terms."""
    if reading.account_start is None or "account" in reading.values:
        return "account" in reading.values
    account = sheet.cell_at(reading.account_start)
    near = [cell for cell in sheet.cells if abs(cell.row - account.row) <= 1]
    in_foot = bool(sheet.pages) and account.y0 > 0.88 * sheet.pages[account.page].height
    is_small = account.height < 0.87 * sheet.usual_height
    return not (in_foot or is_small or says("letterhead", sheet.folded[near[0].start : near[-1].end]))
