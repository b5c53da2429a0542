"""Bills that are only text: a mail's own words, or a text file."""

from agent.payments.reading.bill import Bill, Own
from agent.payments.reading.printed import read_printed
from agent.payments.reading.sheet import Sheet
from agent.payments.reading.verdict import decide
from agent.text.letters import fold
from agent.text.money import find_money
from connectors.mail.message import Address


def read_mail(text: str, own: Own, sender: Address | None, subject: str) -> Bill | None:
    if not any(find_money(fold(text).replace("\xa0", " "))):
        return None
    sheet = Sheet.of_text(text, "mail")
    reading = read_printed(sheet, own, sender, subject)
    if sender and sender.address.lower() in map(str.lower, own.addresses):
        reading.objections.add("own_invoice")
    return decide([], reading, sheet)


def read_plain(text: str, own: Own) -> Bill | None:
    sheet = Sheet.of_text(text, "text")
    return decide([], read_printed(sheet, own), sheet)
