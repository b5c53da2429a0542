"""Draws invented bills and judges what was read from them."""

import random

from agent.payments.reading.mail import read_mail
from connectors.mail.message import Address
from tests.benchmarks.bill_samples.content import CASES, Content, book
from tests.benchmarks.bill_samples.facts import COUNTRIES, OWN, Facts, Sample
from tests.support.second_reader import by_the_rules, read_by_the_rules


def samples(families, wordings, count, seed=1):
    rng, wordings = random.Random(seed), book(wordings)
    weights = [weight for weight, _ in CASES.values()]
    for family in families:
        for _ in range(count):
            (case,) = rng.choices(list(CASES), weights)
            facts = Facts(rng, rng.choice([*COUNTRIES, "gb", "us", "de"]))
            content = Content(facts, wordings, case)
            sample = Sample(family.__name__, case, CASES[case][1], facts)
            if isinstance(made := family(content), bytes):
                sample.pdf = made
            else:
                sample.text, sample.subject = made, f"{content.title} {facts.number}"
                sample.sender = facts.seller + rng.choice(["", "", " Billing"])
            yield sample


def read(sample):
    if sample.pdf:
        return read_by_the_rules("bill.pdf", sample.pdf, OWN, False)
    sender = Address(sample.sender, f"mail@{sample.facts.domain}")
    return by_the_rules(read_mail(sample.text, OWN, sender, sample.subject))


def wrong_fields(sample, bill):
    f = sample.facts
    account = f.link or f"{f.sort_code if f.country == 'gb' else f.bank_code} {f.account_number}"
    right = {
        "amount": (bill.amount, bill.currency) == (f.amount, f.currency),
        "account": bill.iban in f.ibans if f.ibans else bill.account == account,
        "payee": (bill.payee or "").lower().rstrip(".") == f.payee.lower().rstrip("."),
        "reference": (bill.remittance or "").replace(" ", "") == f.reference.replace(" ", ""),
        "due": bill.due == f.due,
    }
    return [name for name, is_right in right.items() if not is_right]


def is_wrong_payment(sample, bill):
    if not bill or bill.verdict != "pay":
        return False
    return sample.expected in ("no", "none") or bool({"amount", "account"} & set(wrong_fields(sample, bill)))
