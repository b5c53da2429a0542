import json
from datetime import date
from decimal import Decimal

import pytest

from agent.payments.reading import files
from agent.payments.reading.agreement import agreed
from agent.payments.reading.bill import NeedsOcr, Own
from agent.payments.reading.mail import read_mail
from agent.payments.reading.second_reader import opinion_of
from connectors.mail.message import Address
from connectors.models.base import Completion
from tests.support.bill_papers import IBAN, INVOICE, epc, page
from tests.support.second_reader import by_the_rules

SELLER = "Fernhill Joinery Ltd"
USUAL = {"seller": SELLER, "amount": "480.00", "due": "none", "status": "unpaid"}


class Saying:
    def __init__(self, text):
        self.text = text

    def complete(self, turns, **options):
        self.prompt, self.schema = turns[-1].content, options["schema"]
        return Completion(self.text)


def first(lines, own=None):
    return files.read_file("bill.pdf", page(lines).finish(), own or Own(), False)


def both(lines, own=None, **picked):
    found = first(lines, own)
    return agreed(found, opinion_of(Saying(json.dumps(USUAL | picked)), found.excerpt, None))


def test_pay_needs_both_readers():
    assert both(INVOICE).verdict == "pay"
    alone = agreed(first(INVOICE), None)
    assert (alone.verdict, alone.why, alone.amount) == ("review", "one_reader", 480)


def test_a_payment_code_needs_no_second_reader():
    paper = page()
    paper.code(400, 300, epc())
    assert files.read_file("bill.pdf", paper.finish(), Own(), False).verdict == "pay"


@pytest.mark.parametrize(
    ("status", "why"),
    [("already paid", "maybe_paid"), ("direct debit", "maybe_debit"), ("other", "unsure_kind")],
)
def test_the_model_alone_puts_no_bill_away(status, why):
    bill = both(INVOICE, status=status)
    assert (bill.verdict, bill.why, bill.amount) == ("review", why, 480)


def test_the_rules_alone_put_no_bill_away():
    lines = [*INVOICE[:5], "Due date: 17 March 2026", "Paid in full by card."]
    assert both(lines, status="already paid").verdict == "no"
    bill = both(lines)
    assert (bill.verdict, bill.why, bill.amount) == ("review", "maybe_paid", 480)
    assert both([*lines[:-1], "The amount will be debited.", INVOICE[6]]).why == "maybe_debit"


def test_the_model_alone_makes_no_bill_of_a_debit_a_receipt_or_a_quote():
    assert both([*INVOICE[:5], "The amount will be debited.", INVOICE[6]]).why == "direct_debit"
    assert both([*INVOICE[:4], "Total: 480.00 EUR", "Paid in full by card.", INVOICE[6]]).why == "paid"
    assert both([*INVOICE[:2], "QUOTE", "Total: 480.00 EUR", INVOICE[6]]) is None


def test_a_statement_that_demands_a_sum_by_a_day_is_a_bill():
    lines = [*INVOICE[:2], "STATEMENT", "Amount due: 480.00 EUR", "Due date: 17 March 2026"]
    assert both(lines).verdict == agreed(first(lines), None).verdict == "review"


def test_where_they_differ_both_values_are_offered_and_marked():
    bill = both([*INVOICE, "Stage one: 120.00 EUR", "Moss Trading"], seller="Moss Trading", amount="120.00")
    offered = {name: {value for value, _ in values} for name, values in bill.disagreements}
    assert offered == {"payee": {SELLER, "Moss Trading"}, "amount": {"480.00", "120.00"}}
    assert bill.verdict == "review"
    assert {place.quote for place in bill.places["payee"]} == offered["payee"]


def test_a_sum_in_another_currency_is_not_offered_as_the_amount():
    bill = both([*INVOICE, "Converted 521.00 USD"], amount="521.00")
    assert (bill.verdict, bill.amount, bill.currency) == ("review", 480, "EUR")
    assert "521.00" not in [value for value, _ in dict(bill.disagreements).get("amount", [])]


@pytest.mark.parametrize("answer", ["", "[]", json.dumps(USUAL | {"amount": "48000.00"}), '{"seller": 1}'])
def test_a_value_that_is_not_on_the_page_is_no_opinion(answer):
    assert opinion_of(Saying(answer), first(INVOICE).excerpt, None) is None


def test_the_customer_is_never_on_offer_as_the_seller():
    names = first(["Bill to: Nora Quill", "", *INVOICE, "Alex Winter"], Own(("Alex Winter",))).excerpt.names
    assert SELLER in names and not {"Nora Quill", "Nora", "Quill"} & names.keys()


def test_the_model_adds_a_due_date_that_the_rules_cannot_place():
    lines = [*INVOICE[:5], "Bank transfer, at the very latest 17 March 2026", INVOICE[6]]
    assert both(lines, due="17 March 2026").due == date(2026, 3, 17)


def test_a_long_bill_is_cut_to_what_matters():
    items = [f"Call to number {n} 0.{n:02} EUR" for n in range(1, 45)]
    excerpt = first([*INVOICE[:4], *items, *INVOICE[4:]]).excerpt
    assert len(excerpt.text) < 1000 and all(line in excerpt.text for line in (SELLER, *INVOICE[4:6]))


def test_a_bill_in_an_unknown_language_is_listed():
    lines = ["Lasku", "Kiira Oy", "Eräpäivä 19.2.2026", "Maksettava 125,50 €", f"IBAN {IBAN}"]
    bill = both(lines, seller="Kiira Oy", amount="125,50", due="19.2.2026")
    assert (bill.verdict, bill.amount, bill.due) == ("review", Decimal("125.50"), date(2026, 2, 19))
    assert agreed(first(lines), None).verdict == "review"
    assert both(lines, seller="Kiira Oy", amount="none", status="other") is None


def test_a_scrambled_text_layer_goes_to_recognition():
    with pytest.raises(NeedsOcr):
        first(["".join(chr(ord(c) + (c != " ")) for c in line) for line in INVOICE])


@pytest.mark.parametrize(
    ("address", "total", "currency"),
    [
        ("Salem, OR 97301", "$480.00", "USD"),
        ("Sherbrooke, Québec J1H 2B3", "480.00$", "CAD"),
        ("Geelong VIC 3220", "$480.00", "AUD"),
        ("Nelson, New Zealand", "$480.00", "NZD"),
        ("GST included", "$480.00", None),
        ("Bankgiro 123-4566", "480,00 kr", "SEK"),
    ],
)
def test_a_shared_currency_sign_follows_the_country(address, total, currency):
    assert by_the_rules(first([SELLER, address, "Invoice no. 7", f"Total due: {total}"])).currency == currency


@pytest.mark.parametrize(
    ("details", "account"),
    [
        (["BSB: 063-000", "Account number: 10203040"], "063-000 10203040"),
        (["BPAY Biller Code: 445566 Ref: 3310012"], "BPAY 445566 3310012"),
        (["A/c No: 50200012345678", "IFSC: HDFC0001234"], "HDFC0001234 50200012345678"),
        (["UPI ID: fernhill@okbank"], "fernhill@okbank"),
        (["Routing: 000000000", "Account: 00000000"], None),
    ],
)
def test_accounts_outside_europe(details, account):
    assert by_the_rules(first([*INVOICE[:6], *details])).account == account


@pytest.mark.parametrize(
    ("lines", "amount", "why"),
    [
        ([*INVOICE[:4], "Total due", "EUR 2, 400.00", *INVOICE[5:]], 2400, "payable"),
        ([*INVOICE[:4], "Net total: 240.00 EUR", *INVOICE[5:]], 240, "payable"),
        ([*INVOICE, "AUTOMATIC PAYMENT", "Sign up online and never miss a date."], 480, "payable"),
        ([*INVOICE[:2], "I N V O I C E #7", *INVOICE[3:]], 480, "payable"),
    ],
)
def test_layouts_that_were_misread(lines, amount, why):
    bill = by_the_rules(first(lines))
    assert (bill.amount, bill.why) == (amount, why)


def test_the_name_before_an_account_is_its_holder():
    text = f"Invoice 41 comes to 310.00 EUR.\n\nPlease transfer it to Nordic Paper GmbH, IBAN {IBAN}."
    bill = by_the_rules(read_mail(text, Own(), Address("Marta Ruiz", "marta@ruiz.example"), "Invoice 41"))
    assert bill.payee == "Nordic Paper GmbH"


@pytest.mark.parametrize(
    ("kind", "means", "why"),
    [("TD01", "MP05", "payable"), ("TD04", "MP05", "credit_note"), ("TD01", "MP19", "direct_debit")],
)
def test_fattura_pa(kind, means, why):
    xml = f"""<?xml version="1.0"?>
<p:FatturaElettronica xmlns:p="http://ivaservizi.agenziaentrate.gov.it/docs/xsd/fatture/v1.2">
<FatturaElettronicaHeader><CedentePrestatore><DatiAnagrafici><Anagrafica><Nome>Ada</Nome><Cognome>Neri</Cognome>
</Anagrafica></DatiAnagrafici></CedentePrestatore></FatturaElettronicaHeader>
<FatturaElettronicaBody><DatiGenerali><DatiGeneraliDocumento><TipoDocumento>{kind}</TipoDocumento>
<Divisa>EUR</Divisa><Data>2026-03-03</Data><Numero>9</Numero></DatiGeneraliDocumento></DatiGenerali>
<DatiPagamento><DettaglioPagamento><ModalitaPagamento>{means}</ModalitaPagamento>
<ImportoPagamento>61.00</ImportoPagamento><IBAN>{IBAN}</IBAN></DettaglioPagamento></DatiPagamento>
</FatturaElettronicaBody></p:FatturaElettronica>"""
    bill = files.read_file("bill.xml", xml.encode(), Own(), False)
    assert (bill.payee, bill.amount, bill.iban, bill.why) == ("Ada Neri", 61, IBAN, why)


@pytest.mark.model
def test_the_real_model_tells_the_seller_from_the_customer(real_model):
    found = first(["Nora Quill", "12 Fern Road, Cork", "", *INVOICE[2:], "", f"{SELLER}, Leeds"])
    opinion = opinion_of(real_model, found.excerpt, None)
    assert (opinion.payee.value, opinion.amount.value, opinion.standing) == (SELLER, 480, "unpaid")
