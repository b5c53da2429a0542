import json
from datetime import date
from decimal import Decimal

import pytest

from agent.payments.reading import files
from agent.payments.reading.agreement import agreed
from agent.payments.reading.bill import NeedsOcr, Own
from agent.payments.reading.excerpt import excerpt_of
from agent.payments.reading.mail import read_mail
from agent.payments.reading.second_reader import opinion_of
from connectors.mail.message import Address
from connectors.models.base import Completion, Token
from tests.support.bill_papers import IBAN, INVOICE, epc, page
from tests.support.second_reader import by_the_rules

SELLER = "Fernhill Joinery Ltd"
SURE = 0.99
USUAL = {"seller": SELLER, "amount": "480.00", "due": "none", "status": "unpaid"}


class Saying:
    def __init__(self, text, chance=0.5):
        self.text, self.chance = text, chance

    def complete(self, turns, **options):
        self.prompt, self.schema = turns[-1].content, options["schema"]
        return Completion(self.text, tokens=[Token(at, self.chance, "", 0) for at in range(len(self.text))])


def first(lines, own=None):
    return files.read_file("bill.pdf", page(lines).finish(), own or Own(), False)


def both(lines, own=None, chance=0.5, **picked):
    found = first(lines, own)
    return agreed(found, opinion_of(Saying(json.dumps(USUAL | picked), chance), excerpt_of(found), None))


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
    [("paid", "maybe_paid"), ("debit", "maybe_debit"), ("other", "unsure_kind")],
)
def test_the_model_alone_puts_no_bill_away(status, why):
    bill = both(INVOICE, chance=SURE, status=status)
    assert (bill.verdict, bill.why, bill.amount) == ("review", why, 480)


def test_a_wavering_thought_of_a_debit_stops_only_a_bill_that_leaves_room_for_one():
    def verdict(line, sure_of):
        found = first([*INVOICE, line])
        opinion = opinion_of(Saying(json.dumps(USUAL | {"status": "debit"})), excerpt_of(found), None)
        return agreed(found, opinion._replace(sure_of=frozenset(sure_of))).verdict

    assert verdict("Please pay by bank transfer.", ["amount"]) == "pay"
    assert verdict("The amount will be debited.", ["amount"]) != "pay"
    assert verdict("Please pay by bank transfer.", []) == "review"  # as from a model server


def test_a_firms_name_may_end_in_a_country():
    lines = [line.replace(SELLER, "Fernhill France") for line in INVOICE]
    assert first(lines).reading.values["payee"] == "Fernhill France"


def test_the_rules_alone_put_no_bill_away():
    lines = [*INVOICE[:5], "Due date: 17 March 2026", "Paid in full by card."]
    assert both(lines, status="paid").verdict == "no"
    bill = both(lines)
    assert (bill.verdict, bill.why, bill.amount) == ("review", "maybe_paid", 480)
    assert both([*lines[:-1], "The amount will be debited.", INVOICE[6]]).why == "maybe_debit"


@pytest.mark.parametrize(
    ("lines", "status"),
    [
        ([*INVOICE[:5], "The amount will be debited.", INVOICE[6]], "debit"),
        ([*INVOICE[:4], "Total: 480.00 EUR", "Paid in full by card.", INVOICE[6]], "paid"),
        ([*INVOICE[:2], "QUOTE", "Total: 480.00 EUR", INVOICE[6]], "other"),
        ([*INVOICE[:2], "CREDIT NOTE", "Total: 480.00 EUR", INVOICE[6]], "credit"),
    ],
)
def test_no_needs_both_readers(lines, status):
    bill = both(lines, status=status)
    assert not bill or bill.verdict == "no"
    assert both(lines, chance=SURE).verdict == "review"


def test_a_hint_of_the_rules_and_a_sure_model_put_a_bill_away_unless_it_asks_for_payment():
    hinted = [*INVOICE[:5], "Mandate reference 4410", INVOICE[6]]
    assert both(hinted, chance=SURE, status="debit").why == "direct_debit"
    assert both(hinted, status="debit").verdict == "review"
    assert both([*hinted, "Please pay by Friday."], chance=SURE, status="debit").verdict == "review"


@pytest.mark.parametrize(
    ("before", "after"),
    [(["Remaining on your tool plan: 733.00 EUR"], []), ([], ["Direct debit:", "Register online."])],
)
def test_a_sure_model_settles_what_the_rules_waver_on(before, after):
    lines = [*INVOICE[:4], *before, *INVOICE[4:], "Due date: 17 March 2026", "", *after]
    assert (both(lines).verdict, both(lines, chance=SURE).verdict) == ("review", "pay")


@pytest.mark.parametrize(
    "notes",
    [
        ["Paying by: Autopay", "Please send queries to accounts."],
        ["Your Direct Debit is in place.", "You can ignore the bank details below."],
    ],
)
def test_a_debit_that_is_in_place_is_not_taken_for_an_offer(notes):
    lines = [*INVOICE[:5], "Due date: 17 March 2026", *notes, INVOICE[6]]
    assert both(lines, chance=SURE).why == "maybe_debit"


@pytest.mark.parametrize(
    "note",
    [
        "Knock off the €80.00 that you gave the fitter.",
        "Our robot fetches the money overnight without troubling you.",
    ],
)
def test_a_sure_model_does_not_settle_a_note_that_the_rules_cannot_follow(note):
    assert both([*INVOICE[:5], "Due date: 17 March 2026", INVOICE[6], note], chance=SURE).verdict == "review"


def test_a_payment_plan_starts_with_its_first_part_whatever_the_model_picks():
    plan = ["Total: 480.00 EUR", "First part, 17 March 2026: 120.00 EUR", "Balance, 1 May 2026: 360.00 EUR"]
    bill = both([*INVOICE[:4], *plan, INVOICE[6]], chance=SURE, amount="360.00")
    assert (bill.verdict, bill.amount) == ("review", 120)


def test_the_due_date_is_not_that_of_the_next_bill():
    lines = [*INVOICE[:5], "Pay by 17 March 2026", "Next instalment due 1 May 2026", INVOICE[6]]
    assert both(lines, chance=SURE, due="17 March 2026").due == date(2026, 3, 17)


def test_a_name_on_two_lines_of_a_letterhead_is_one_name():
    paper = page(["", "", "", *INVOICE[2:]])
    paper.write(60, 50, "Fernhill Oak", 18)
    paper.write(60, 70, "and Ash Works", 18)
    assert (
        by_the_rules(files.read_file("a.pdf", paper.finish(), Own(), False)).payee
        == "Fernhill Oak and Ash Works"
    )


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
    assert opinion_of(Saying(answer), excerpt_of(first(INVOICE)), None) is None


def test_the_customer_is_never_on_offer_as_the_seller():
    names = excerpt_of(
        first(["Bill to: Nora Quill", "", *INVOICE, "Alex Winter"], Own(("Alex Winter",)))
    ).names
    assert SELLER in names and not {"Nora Quill", "Nora", "Quill"} & names.keys()


def test_the_model_adds_a_due_date_that_the_rules_cannot_place():
    lines = [*INVOICE[:5], "Bank transfer, at the very latest 17 March 2026", INVOICE[6]]
    assert both(lines, due="17 March 2026").due == date(2026, 3, 17)


def test_a_long_bill_is_cut_to_what_matters():
    items = [f"Call to number {n} 0.{n:02} EUR" for n in range(1, 45)]
    excerpt = excerpt_of(first([*INVOICE[:4], *items, *INVOICE[4:]]))
    assert len(excerpt.text) < 1000 and all(line in excerpt.text for line in (SELLER, *INVOICE[4:6]))


def test_a_bill_in_an_unknown_language_is_listed():
    lines = ["Arve", "Kiira Oy", "Tähtaeg 19.2.2026", "Tasuda 125,50 €", f"IBAN {IBAN}"]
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
        (["Bankgiro 712-4410"], "Bankgiro 712-4410"),
        (["Kontonummer: 1503.44.18277"], "1503.44.18277"),
        (["Reg.nr. 4180 Kontonr. 0012345678"], "Reg. 4180 0012345678"),
        (["Entidade: 11249", "Referência: 123 456 789"], "Multibanco 11249 123456789"),
        (["Bank account: 06-0193-0412887-00"], "06-0193-0412887-00"),
        (["Nr konta: 61 1090 1014 0000 0712 1981 2874"], "61 1090 1014 0000 0712 1981 2874"),
        (["Branch code 632005, account 4055512345"], "Branch 632005 4055512345"),
        (["CLABE: 032180000118359719"], "CLABE 032180000118359719"),
        (["PayNow UEN: 201912345A"], "PayNow 201912345A"),
        (["Send an e-Transfer to pay@fernhill.example"], "Interac pay@fernhill.example"),
        (["Routing: 000000000", "Account: 00000000"], None),
    ],
)
def test_accounts_that_are_no_iban(details, account):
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
    opinion = opinion_of(real_model, excerpt_of(found), None)
    assert (opinion.payee.value, opinion.amount.value, opinion.standing) == (SELLER, 480, "unpaid")
