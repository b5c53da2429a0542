"""A page or mail with no XML or payment code, between its first and its second reading."""

from dataclasses import dataclass

from agent.payments.reading.bill import Own
from agent.payments.reading.reading import Reading
from agent.payments.reading.sheet import Sheet
from agent.payments.reading.standing import titles
from agent.text.dates import find_dates
from connectors.mail.message import Address


@dataclass
class PageReading:
    reading: Reading
    sheet: Sheet
    own: Own
    sender: Address | None = None
    subject: str = ""


def for_second_reading(page: PageReading) -> PageReading | None:
    """None for what neither reader could take for a bill."""
    reading, sheet = page.reading, page.sheet
    if "not_a_bill" not in reading.objections:
        return page
    # The rules know few languages, so a page with no title that they know may still be a bill.
    is_asking = any(each.kind == "due" and each.value > 0 for each in reading.sums)
    may_be_owed = sheet.pages and (is_asking or (not titles(sheet) and find_dates(sheet.folded, False)))
    return page if reading.sums and (reading.names_an_account or may_be_owed) else None
