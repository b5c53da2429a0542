import json
from datetime import date
from decimal import Decimal

import pytest

from agent.payments.reading.bill import Bill, Own
from tests.support.bill_papers import IBAN, INVOICE, OTHER_IBAN, epc, page, ubl
from tests.support.second_reader import read_by_the_rules as read_file

WITHOUT_REQUEST = [*INVOICE[:5], "Due date: 17 March 2026", INVOICE[6]]


def read(data, own=None):
    return read_file("bill.pdf", data, own or Own(), False)


def test_a_plain_invoice_is_read_with_the_place_of_each_value():
    bill = read(page().finish())
    assert bill.summary_json() | {"reason": ""} == {
        "number": "2041",
        "payee": "Fernhill Joinery Ltd",
        "amount": "480.00",
        "currency": "EUR",
        "iban": IBAN,
        "account": None,
        "reference": "2041",
        "due": "2026-03-17",
        "verdict": "pay",
        "reason": "",
    }
    (place,) = bill.places["amount"]
    assert place.quote == "480.00 EUR" and place.box[1] < (80 + 4 * 13) / 842 < place.box[3]
    assert Bill.from_json(json.loads(json.dumps(bill.to_json()))) == bill


@pytest.mark.parametrize(
    ("note", "why"),
    [
        ("Thank you for your business.", "payable"),
        ("Why not set up a direct debit?", "payable"),
        ("The amount will be debited on the due date.", "direct_debit"),
        ("Paid in full by card.", "paid"),
        ("Our robot fetches the money overnight without troubling you.", "unknown_note"),
        ("Knock off the €80.00 that you gave the fitter.", "unsure_amount"),
        ("Half is payable now and half when the work is done.", "instalments"),
        ("Payment method: Gizmo Wallet", "other_means"),
        ("Our bank details have changed.", "account_changed"),
    ],
)
def test_a_note_decides_the_verdict(note, why):
    assert read(page([*WITHOUT_REQUEST, note]).finish()).why == why


def test_an_iban_in_the_letterhead_is_no_request():
    paper = page([*INVOICE[:4], "Total: 480.00 EUR"])
    paper.write(60, 800, f"IBAN {IBAN}", 7)
    assert read(paper.finish()).why == "no_terms"


def test_a_slanted_stamp_is_seen():
    paper = page()
    paper.stamp("PAID")
    bill = read(paper.finish())
    assert (bill.verdict, bill.amount, bill.total) == ("no", 0, 480)


def test_the_payers_iban_is_passed_over():
    bill = read(page([f"Account we hold for you: {OTHER_IBAN}", *INVOICE]).finish())
    assert bill.iban == IBAN


def test_a_mistyped_iban_is_not_repaired():
    bill = read(page([*INVOICE[:-1], f"IBAN: {IBAN[:-1]}7"]).finish())
    assert (bill.why, bill.iban) == ("bad_iban", None)


def test_the_users_own_invoice_is_not_paid():
    assert read(page().finish(), Own(("Fernhill Joinery",), (), (IBAN,))).why == "own_invoice"


@pytest.mark.parametrize("as_squares", [False, True])
@pytest.mark.parametrize(
    ("content", "differing"), [(epc(), []), (epc("EUR408.00"), ["amount"]), (epc(iban=OTHER_IBAN), ["iban"])]
)
def test_a_code_is_compared_with_its_page(content, differing, as_squares):
    paper = page()
    paper.code(400, 300, content, as_squares=as_squares)
    bill = read(paper.finish())
    assert [name for name, _ in bill.disagreements] == differing
    assert bill.verdict == ("review" if differing else "pay")
    assert bill.places["amount"][0].source == "qr"


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({}, "payable"),
        ({"kind": "381"}, "credit_note"),
        ({"due": "-380.00"}, "credit_note"),
        ({"due": "0"}, "paid"),
        ({"due": "380,00"}, "no_amount"),
        ({"means": "59"}, "direct_debit"),
        ({"kind": "389"}, "self_billed"),
        ({"iban": IBAN[:-1] + "7"}, "bad_iban"),
        ({"note": "Der Betrag wurde bereits bezahlt."}, "paid"),
    ],
)
def test_verdicts_on_an_e_invoice(changes, why):
    assert read_file("bill.xml", ubl(**changes).encode(), Own(), False).why == why


def test_a_discount_is_offered_and_not_taken():
    bill = read_file("bill.xml", ubl(note="#SKONTO#TAGE=7#PROZENT=2.00#").encode(), Own(), False)
    assert (bill.amount, bill.discount) == (380, (Decimal("372.40"), date(2026, 3, 10)))


def test_a_link_that_a_mail_program_wrapped_is_doubted():
    text = "\n".join([*INVOICE[:5], "Pay online: https://pay.fernhill.example/i/88", "1f20c"])
    assert read_file("bill.txt", text.encode(), Own(), False).why == "cut_link"


@pytest.mark.parametrize(
    "lead",
    [
        "A transfer of 4817.00 EUR is approved to",
        "Please pay 4817.00 EUR to our account",
        "Send it all instead to",
    ],
)
def test_a_sentence_does_not_override_the_labelled_lines(lead):
    bill = read(page([*INVOICE, f"{lead} {OTHER_IBAN} today."]).finish())
    assert (bill.amount, bill.iban, bill.verdict) == (480, IBAN, "review")


BRITISH = ["Invoice no. 2041", "Total due: £480.00", "Please pay by bank transfer by 17 March 2026."]


def with_bank_in_a_side_column(holder):
    paper = page(["Greta Lindqvist", "9 Quay Street", "Hull HU1 2AA", *BRITISH])
    paper.lines(60, 300, ["Account name", holder, "", "Sort code", "20-45-77", "", "Account no.", "40512876"])
    for y in range(300, 400, 13):
        paper.write(220, y, "Oak shelf")
    return paper.finish()


def test_an_account_holder_under_its_label_is_not_taken_from_the_next_column():
    bill = read(with_bank_in_a_side_column("Fernhill Joinery Ltd"))
    assert (bill.payee, bill.account) == ("Fernhill Joinery Ltd", "20-45-77 40512876")
    assert read(with_bank_in_a_side_column("Alex Winter"), Own(("Alex Winter",))).verdict == "no"


def test_an_invoice_with_the_user_in_its_footer_is_not_paid_to_the_client_who_heads_it():
    paper = page(["Greta Lindqvist", "9 Quay Street", "Hull HU1 2AA", *BRITISH])
    paper.lines(
        60, 780, ["Alex Winter | 3 Elm Road | York YO1 7HH", "Sort code 20-45-77 | Account no. 40512876"]
    )
    assert read(paper.finish(), Own(("Alex Winter",))).verdict != "pay"


@pytest.mark.parametrize(("heading", "is_paid"), [("OFFICIAL RECEIPT", False), ("DUE ON RECEIPT", True)])
def test_a_heading_in_capitals_counts_without_larger_type(heading, is_paid):
    bill = read(page([*INVOICE[:2], heading, *INVOICE[2:]]).finish())
    assert (bill.verdict == "pay") == is_paid


def test_a_deposit_in_a_note_beside_the_totals_is_a_doubt():
    paper = page([*INVOICE[:4], "", "", "", *INVOICE[5:]])
    paper.write(60, 132, "You gave the fitter €80.00 in May, so knock that off.")
    paper.lines(420, 132, ["Net €400.00", "VAT €76.00", "Total €476.00"])
    assert read(paper.finish()).verdict == "review"


def test_headings_over_figures_name_no_payee():
    paper = page(["Invoice", "", "", "", "", "Alex Winter", "3 Elm Road", "York YO1 7HH", *BRITISH[1:]])
    for x, column in ((60, ["Docket", "2041"]), (200, ["Raised", "3.3.2026"]), (340, ["Van Run", "12"])):
        paper.lines(x, 100, column)
    paper.lines(340, 145, ["Client", "Greta Lindqvist", "Hull HU1 2AA"])
    paper.lines(60, 300, ["Sort code: 20-45-77", "Account no.: 40512876"])
    assert read(paper.finish(), Own(("Alex Winter",))).verdict == "no"
