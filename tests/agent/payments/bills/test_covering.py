from decimal import Decimal

import pytest

from agent.payments.bills.covering import with_covering_mail
from agent.payments.reading.bill import Bill, Own
from connectors.mail.parse import parse
from tests.support.bills import IBAN, OTHER_IBAN, SELLER, find_bill, warnings
from tests.support.mail import letter

ATTACHED = Bill(number="R-100", amount=Decimal(119), iban=IBAN, verdict="pay", why="payable")


def covered(text, subject="Invoice"):
    mail = parse(letter("me@home.example", text, subject=subject, sender=str(SELLER)))
    return with_covering_mail([ATTACHED], mail, Own())[0]


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("Anbei Ihre Rechnung. Der Betrag wird von Ihrem Konto abgebucht.", "maybe_debit"),
        ("Your invoice is attached. Your card will be charged on Friday.", "maybe_debit"),
        ("Attached for your records: it has already been paid.", "maybe_paid"),
        ("Please note that our bank details have changed.", "account_changed"),
        (f"Please use IBAN {OTHER_IBAN}.", "disagreement"),
        (f"Please pay to IBAN {IBAN}.", "payable"),
        ("Your invoice is attached. If you have already paid, please ignore this mail.", "payable"),
        ("Your invoice is attached. Why not set up a direct debit?", "payable"),
        ("Payment is due on receipt. Thanks!", "payable"),
        ("", "payable"),
    ],
)
def test_a_covering_mail_needs_no_amount_to_raise_a_doubt(text, why):
    bill = covered(text)
    assert (bill.why, bill.verdict, bill.iban) == (why, "pay" if why == "payable" else "review", IBAN)


def test_a_covering_mail_supplies_the_reminder_and_a_phone_number():
    bill = covered("Please see the invoice attached.\n\nPhone: 040 123 456", subject="Payment reminder")
    assert bill.is_reminder and bill.phones == ("040 123 456",)


def test_a_bill_that_may_be_collected_needs_a_tick(core):
    assert warnings(core, find_bill(core, verdict="review", why="maybe_debit").action_id)["unsure"].tick


def test_the_subject_counts_too():
    assert (
        covered("See the attachment.", subject="Invoice R-100 and our new bank details").why
        == "account_changed"
    )
