from dataclasses import replace
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from agent.payments.bills.names import account_key, account_parts
from agent.payments.bills.payment import Payment, content_of, faults, final, pain001_of, payment_in
from agent.text.money import parse_amount
from agent.text.names import payee_key
from connectors.banks import qr
from connectors.errors import SaysoError
from tests.support.bills import IBAN, MY_IBAN, scanned

CORPUS = Path(__file__).parents[5] / "shared" / "corpus" / "payments"
QR_IBAN, QR_REFERENCE = "CH4431999123000889012", "210000000003139471430009017"
ADDRESS = ("Rue du Lac", "1268", "2501", "Biel", "CH")
BASE = Payment(
    payee="Müller & Söhne",
    amount=Decimal("1234.50"),
    currency="EUR",
    date=date(2030, 5, 17),
    iban=IBAN,
    reference="R-100",
    payer_name="Zoë Vale",
    payer_iban=MY_IBAN,
    end_to_end_id="SAYSO1",
)


def made(**values):
    return final(replace(BASE, **values))


def test_an_epc_code_holds_the_values():
    assert scanned(made().qr_payload()).split("\n") == [
        *("BCD", "002", "1", "SCT", made().bic, "Müller & Söhne", IBAN, "EUR1234.50", "", "", "R-100")
    ]


def test_an_rf_reference_goes_into_the_structured_field():
    assert scanned(made(reference="rf18 5390 0754 7034").qr_payload()).split("\n")[9:] == ["RF18539007547034"]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.text(min_size=1, max_size=90), st.text(max_size=160))
def test_no_text_can_move_into_another_field_of_a_code(payee, reference):
    payment = made(payee=payee, reference=reference)
    assert final(payment) == payment == payment_in(content_of(payment))
    if payload := payment.qr_payload():
        lines = [*scanned(payload).split("\n"), "", "", ""]
        assert lines[5:11] == [payment.payee, IBAN, "EUR1234.50", "", "", payment.reference]


def test_a_swiss_code_keeps_its_qr_reference():
    payment = made(iban=QR_IBAN, currency="CHF", reference=QR_REFERENCE, address=ADDRESS, message="Order 5")
    lines = scanned(payment.qr_payload()).split("\r\n")
    assert lines[:11] == ["SPC", "0200", "1", QR_IBAN, "S", "Müller & Söhne", *ADDRESS]
    assert lines[18:20] == ["1234.50", "CHF"]
    assert lines[27:] == ["QRR", QR_REFERENCE, "Order 5", "EPD"]
    assert qr.swiss_extras(payment.qr_payload()) == (ADDRESS, "Order 5")


def test_an_old_swiss_address_is_split():
    old = f"SPC\n0200\n1\n{QR_IBAN}\nK\nName\nRue du Lac 1268\n2501 Biel\n\n\nCH"
    assert qr.swiss_extras(old)[0] == ("Rue du Lac 1268", "", "2501", "Biel", "CH")


@pytest.mark.parametrize(
    "values",
    [
        {"currency": "GBP"},
        {"iban": QR_IBAN, "reference": QR_REFERENCE},
        {"iban": "TR330006100519786457841326"},
    ],
)
def test_there_is_no_epc_code_or_file_outside_sepa(values):
    assert made(**values).qr_payload() is None
    assert list(faults(made(way="file09", **values))) == ["way"]


@pytest.mark.skipif(not CORPUS.exists(), reason="needs the corpus")
@pytest.mark.parametrize(
    ("folder", "version"), [("xsd-pain001", "09"), ("xsd-pain001", "03"), ("xsd-pain001-german-subset", "03")]
)
@pytest.mark.parametrize("payer_bic", ["", "BKAUATWW"])
def test_files_pass_the_schemas(folder, version, payer_bic):
    references = ["RF18539007547034", "", "<b>_ü@" * 40]
    payments = [
        made(way="file09", reference=one, payer_bic=payer_bic, payee="北京 Ж" * 30) for one in references
    ]
    schema = etree.XMLSchema(file=str(CORPUS / folder / f"pain.001.001.{version}.xsd"))
    for data in (pain001_of(payments, version), payments[0].order(version)):
        schema.assertValid(etree.fromstring(data))


def test_a_file_holds_what_was_shown():
    payment = made(way="file09")
    document = etree.fromstring(pain001_of([payment, payment], "09"))
    assert payment.payee == "Mueller + Soehne"
    paths = ("Cdtr/{*}Nm", "CdtrAcct//{*}IBAN", "InstdAmt", "Ustrd", "DbtrAcct//{*}IBAN", "CtrlSum", "Dt")
    found = [document.findtext(f".//{{*}}{path}") for path in paths]
    assert found == [payment.payee, IBAN, "1234.50", "R-100", MY_IBAN, "2469.00", "2030-05-17"]


@pytest.mark.parametrize(
    ("values", "field"),
    [
        ({"iban": IBAN[:-1] + "1"}, "iban"),
        ({"iban": MY_IBAN}, "iban"),
        ({"iban": ""}, "iban"),
        ({"amount": Decimal("10.555")}, "amount"),
        ({"amount": Decimal(-5)}, "amount"),
        ({"amount": Decimal("1e40")}, "amount"),
        ({"payee": "\u202e"}, "payee"),
        ({"iban": QR_IBAN}, "reference"),
        ({"way": "file09", "payer_iban": ""}, "payer"),
    ],
)
def test_faults_are_named(values, field):
    assert list(faults(made(**values))) == [field]


@pytest.mark.parametrize("typed", ["1234.5", "1234,50", "1.234,50", "1,234.50", "1’234.50", "1 234,50"])
def test_amounts_are_typed_in_any_style(typed):
    assert str(parse_amount(typed)) == "1234.50"


@pytest.mark.parametrize("typed", ["1.234", "1,234", "", "-5", "1e3", "NaN", "1.234.50", "12,34,56", "١٢"])
def test_doubtful_amounts_are_refused(typed):
    with pytest.raises(SaysoError):
        parse_amount(typed)


def test_spellings_of_one_payee_or_account_compare_equal():
    assert payee_key("Druckerei Böhm G.m.b.H.") == payee_key("DRUCKEREI BOEHM") == payee_key("Druckerei Bohm")
    assert account_key("Sort code 60-16-13, account 31926819") == account_key("GB29 NWBK 6016 1331 9268 19")
    assert account_key("https://www.pay.example/a?b") == account_key("pay.example/c") == "pay.example"
    assert account_key("https://pay.example@other.example/") == "other.example"


def test_domestic_accounts_are_copied_in_parts():
    british = {"Sort code": "601613", "Account number": "31926819"}
    assert account_parts("", "60-16-13 31926819") == british
    assert account_parts("GB29NWBK60161331926819", "").items() > british.items()
    assert account_parts("", "021000021 1234567") == {
        "Routing number": "021000021",
        "Account number": "1234567",
    }
