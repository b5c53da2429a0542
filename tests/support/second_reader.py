"""Stands in for the model where a test is about the rules, or about what follows a reading."""

from agent.payments.reading import files
from agent.payments.reading.excerpt import Candidate
from agent.payments.reading.page import PageReading
from agent.payments.reading.second_reader import FIELDS, Opinion
from agent.payments.reading.verdict import decide

_STANDINGS = {
    "paid": "paid",
    "receipt": "paid",
    "no_request": "paid",
    "direct_debit": "debit",
    "credit_note": "credit",
    "not_a_bill": "other",
}


def agreeing(page, cancel=None, urgent=False):
    reading = page.reading

    def same(name):
        return Candidate(reading.values[name], reading.places[name]) if name in reading.values else None

    standing = next((said for why, said in _STANDINGS.items() if why in reading.objections), "unpaid")
    payee = None if "unsure_payee" in reading.objections else same("payee")
    return Opinion(
        standing, payee, same("amount"), reading.values.get("currency"), same("due"), frozenset(FIELDS)
    )


def by_the_rules(found):
    return decide([], found.reading, found.sheet) if isinstance(found, PageReading) else found


def read_by_the_rules(name, data, own, ocr):
    return by_the_rules(files.read_file(name, data, own, ocr))
