"""A page or mail with no XML or payment code, between its first and its second reading."""

from dataclasses import dataclass

from agent.payments.reading.bill import Own
from agent.payments.reading.excerpt import Excerpt, excerpt_of
from agent.payments.reading.printed import month_first
from agent.payments.reading.reading import Reading
from agent.payments.reading.sheet import Sheet
from agent.payments.reading.standing import titles
from connectors.mail.message import Address


@dataclass
class PageReading:
    reading: Reading
    sheet: Sheet
    own: Own
    excerpt: Excerpt


def for_second_reading(
    reading: Reading, sheet: Sheet, own: Own, sender: Address | None = None, subject: str = ""
) -> PageReading | None:
    """None for what neither reader could take for a bill."""
    is_doubted = "not_a_bill" in reading.objections
    # The rules know few languages, so a page with no title that they know may still be a bill.
    may_be_owed = reading.names_an_account or bool(
        sheet.pages and (reading.demands_payment or not titles(sheet))
    )
    if is_doubted and not may_be_owed:
        return None
    excerpt = excerpt_of(sheet, own, month_first(reading), sender, subject)
    if is_doubted and not (excerpt.sums and (excerpt.dates or reading.names_an_account)):
        return None
    return PageReading(reading, sheet, own, excerpt)
