"""A bill that is only a mail's own words."""

from agent.payments.reading.bill import Own
from agent.payments.reading.page import PageReading, for_second_reading
from agent.payments.reading.printed import read_printed
from agent.payments.reading.sheet import Sheet
from agent.text.letters import fold
from agent.text.money import find_money
from connectors.mail.message import Address


def read_mail(text: str, own: Own, sender: Address | None, subject: str) -> PageReading | None:
    if not any(find_money(fold(text).replace("\xa0", " "))):
        return None
    sheet = Sheet.of_text(text, "mail")
    reading = read_printed(sheet, own, sender, subject)
    if sender and sender.address.lower() in map(str.lower, own.addresses):
        reading.objections.add("own_invoice")
    return for_second_reading(PageReading(reading, sheet, own, sender, subject))
