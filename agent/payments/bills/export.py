"""The ledger as a CSV file that is safe to open in a spreadsheet."""

import csv
import io
import re

from agent.payments.bills.ledger import Entry, Status
from agent.text.money import plain_amount

STATUS_WORDS: dict[Status, str] = {
    "overdue": "Overdue",
    "due": "Due",
    "waiting": "Waiting for you",
    "approved": "Approved",
    "handed_off": "Handed over to you",
    "sent": "Sent to your bank",
    "unknown": "Outcome unknown",
    "possibly_paid": "Possibly paid",
    "debit": "Collected by the payee",
    "paid": "Paid",
    "not_to_pay": "Not to be paid",
    "history": "From before Sayso",
}
_HEADINGS = (
    "Payee",
    "Number",
    "Reference",
    "Amount",
    "Currency",
    "Date",
    "Due",
    "Status",
    "Paid on",
    "Note",
    "File",
)
# A formula's start, or digits that a spreadsheet would round or strip of their zeros.
_NOT_LEFT_AS_TEXT = re.compile(r"[=+\-@＝＋－＠]|(0\d+|\d{12,}|\d+[eE]\d+)$")
_FORMULA_AFTER_SEPARATOR = re.compile(r'(?<=;)(?=[\s"]*[=+\-@＝＋－＠])')


def as_csv(entries: list[Entry]) -> bytes:
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(_HEADINGS)
    for one in entries:
        amount = "" if one.amount is None else plain_amount(one.amount)
        names = [_text(one.payee), _text(one.number), _text(one.reference)]
        story = [STATUS_WORDS[one.status], one.paid_on, _text(one.note), _text(one.file_name or "")]
        writer.writerow([*names, amount, _text(one.currency), one.dated, one.due, *story])
    # Without the mark, Excel takes the file for a legacy encoding.
    return table.getvalue().encode("utf-8-sig", "replace")


def _text(value: str) -> str:
    """Where the decimal mark is a comma, a spreadsheet starts a new cell at each semicolon."""
    value = _FORMULA_AFTER_SEPARATOR.sub("'", " ".join(value.split()))
    return f"'{value}" if _NOT_LEFT_AS_TEXT.match(value) else value
