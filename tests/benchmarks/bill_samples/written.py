"""Bills written out one by one, in rounds/. Every firm, person and account is made up.

Each starts with "=== name: pay 12.30 EUR account". "careful" for "pay" allows a review, and "no" stands
alone for what must not be paid. {DE} and {DE2} are IBANs, and {RTN} is a routing number.
"""

import random
import re
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from stdnum import iban

from agent.payments.bills.contents import ReadOptions, contents_of
from connectors.mail.parse import parse
from tests.benchmarks.bill_samples import producers
from tests.benchmarks.bill_samples.facts import OWN, grouped
from tests.support.second_reader import agreeing

ROUNDS = sorted((Path(__file__).parent / "rounds").glob("*.txt"))
PAGES = [producers.qt_pdf, producers.reportlab_pdf]
MAILS = [producers.plain_mail, producers.html_mail]
_LETTERS_AND_DIGITS = {
    "AT": ("", 16),
    "BE": ("", 12),
    "CH": ("00762", 12),
    "DE": ("", 18),
    "ES": ("", 20),
    "FR": ("", 23),
    "IE": ("BOFI", 14),
    "IT": ("K", 22),
    "NL": ("INGB", 10),
}


class Written(NamedTuple):
    name: str
    expected: str
    payment: list[str]
    text: str

    @property
    def is_mail(self):
        return self.text.startswith("From: ")


def account(name):
    if name in ("RTN", "OWN"):
        return "123456780" if name == "RTN" else grouped(OWN.ibans[0])
    start, count = _LETTERS_AND_DIGITS[country := name[:2]]
    body = start + "".join(random.Random(name).choices("0123456789", k=count))
    return grouped(country + iban.calc_check_digits(country + "00" + body) + body)


def written(path):
    text = re.sub(r"\{(\w+)\}", lambda name: account(name[1]), path.read_text("utf-8"))
    for each in re.split(r"^=== ", text, flags=re.M)[1:]:
        head, _, body = each.strip().partition("\n")
        name, _, verdict = head.partition(": ")
        expected, *payment = verdict.split(" ", 3)
        yield Written(name, expected, payment, body)


def read(reader, sample, producer, second=agreeing):
    data = producer(sample.text)
    if not sample.is_mail:
        return reader.read_file("bill", data, OWN, second=second)
    contents = contents_of(parse(data), ReadOptions(reader, OWN, ocr=False, second=second))
    return next((bill for bill, _ in contents.bills), None)


def is_right(sample, bill):
    if not bill or not sample.payment:
        return False
    amount, currency, accounts = sample.payment
    read = {re.sub(r"[ -]", "", each) for each in (bill.iban, bill.account) if each}
    wanted = set(re.sub(r"[ -]", "", accounts).split(","))
    return (bill.amount, bill.currency) == (Decimal(amount), currency) and bool(read & wanted)
