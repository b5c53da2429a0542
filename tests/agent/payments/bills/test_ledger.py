import csv
from datetime import timedelta
from decimal import Decimal

import pytest

from agent.payments.bills.export import as_csv
from agent.payments.bills.ledger import today
from agent.policy.levels import LEVEL, Level
from agent.store.tables import State
from connectors.errors import SaysoError
from connectors.mail.message import Address
from connectors.mail.parse import parse
from tests.support.bills import IBAN, OTHER_IBAN, SELLER, edit, entry, find_bill, payment, warnings
from tests.support.gate import carry_out
from tests.support.mail import letter


def paid_bill(core, **values):
    bill = find_bill(core, **{"number": "R-1", "days_ago": 40} | values)
    carry_out(core.gate, bill.action_id)
    return bill


def test_a_first_payment_asks_for_the_last_four_characters(core):
    [caution] = warnings(core, find_bill(core).action_id).values()
    assert (caution.code, caution.expects, caution.tick) == ("new_payee", "3000", "")


def test_only_an_approved_payment_makes_an_account_trusted(core):
    first = find_bill(core, number="R-1")
    second = find_bill(core, payee="HARBOUR PRINT")
    assert list(warnings(core, second.action_id)) == ["new_payee"]
    carry_out(core.gate, first.action_id)
    assert warnings(core, second.action_id) == {}


@pytest.mark.parametrize(
    "disguise",
    [
        {},
        {"payee": "Harbour Print Services Ltd", "sender": Address("", "a@b.example")},
        {"payee": "HP Finance"},
    ],
)
def test_a_changed_account_names_the_earlier_phone_number(core, disguise):
    paid_bill(core, phones=("040 111",))
    forged = find_bill(core, iban=OTHER_IBAN, phones=("040 999",), **disguise)
    caution = warnings(core, forged.action_id)["changed_account"]
    assert "040 111" in caution.text and "040 999" not in caution.text
    assert caution.tick and caution.expects == "4300"


def test_a_later_forgery_never_supplies_the_phone_number(core):
    genuine = find_bill(core, days_ago=2)
    find_bill(core, number="R-101", iban=OTHER_IBAN, phones=("040 999",))
    assert "040 999" not in warnings(core, genuine.action_id)["changed_account"].text


def test_writing_twice_gains_a_forger_nothing(core):
    find_bill(core, number="R-1", days_ago=90, before_sayso=True)
    forger = Address("", "billing@harbour-prlnt.example")
    for number in ("R-2", "R-3"):
        forged = find_bill(core, number=number, iban=OTHER_IBAN, sender=forger, payee="Accounts")
        assert set(warnings(core, forged.action_id)) == {"changed_account", "lookalike_sender"}


@pytest.mark.parametrize(
    ("before", "same", "other"),
    [
        ("60-16-13 31926819", "601613 31926819", "60-16-13 31926810"),
        ("https://pay.harbour.example/1", "https://pay.harbour.example/2", "https://harbour-pay.example/3"),
    ],
)
def test_other_kinds_of_account_are_remembered(core, before, same, other):
    paid_bill(core, iban=None, account=before)
    assert warnings(core, find_bill(core, iban=None, account=same).action_id) == {}
    assert "changed_account" in warnings(
        core, find_bill(core, number="2", iban=None, account=other).action_id
    )


def test_sellers_on_one_platform_are_not_one_payee(core):
    platform = Address("", "invoices@post.xero.example")
    paid_bill(core, sender=platform)
    other = find_bill(core, payee="Kiln Coffee", iban=OTHER_IBAN, sender=platform)
    assert list(warnings(core, other.action_id)) == ["new_payee"]


def test_of_several_ibans_the_one_paid_before_is_taken(core):
    paid_bill(core)
    assert payment(core, find_bill(core, iban=OTHER_IBAN, other_ibans=(IBAN,)).action_id).iban == IBAN


def test_an_edited_account_is_checked_afresh(core):
    paid_bill(core)
    action_id = find_bill(core).action_id
    edit(core, action_id, iban=OTHER_IBAN.lower(), amount="1190")
    assert set(warnings(core, action_id)) == {"changed_account", "unusual_amount", "amount_differs"}


def test_a_copy_and_a_reminder_join_their_invoice(core):
    invoice = find_bill(core, days_ago=20)
    find_bill(core, number="r 100")
    find_bill(core, is_reminder=True, amount=Decimal("124.00"))
    assert [one.id for one in core.bills.all()] == [invoice.id]
    assert payment(core, invoice.action_id).amount == Decimal("119.00")
    assert "124.00" in warnings(core, invoice.action_id)["reminder"].text


def test_a_reminder_does_not_queue_a_paid_or_denied_bill(core, notices):
    paid, denied = paid_bill(core), find_bill(core)
    core.bills.i_paid(paid.id)
    core.gate.deny(denied.action_id)
    for bill in (paid, denied):
        find_bill(core, number=bill.number, is_reminder=True)
    assert core.gate.in_state(State.WAITING) == []
    assert "marked as paid" in notices[-2].body


def test_an_old_invoice_replaces_the_reminder_that_was_found_first(core):
    find_bill(core, is_reminder=True, amount=Decimal(124), days_ago=5, before_sayso=True)
    bill = find_bill(core, days_ago=45, before_sayso=True)
    assert (len(core.bills.all()), bill.amount, bill.status) == (1, 119, "possibly_paid")


def test_the_same_number_with_another_account_is_fraud_and_no_copy(core):
    paid_bill(core, number="R-100")
    forged = find_bill(core, iban=OTHER_IBAN, is_reminder=True)
    assert set(warnings(core, forged.action_id)) == {"changed_account", "duplicate"}


def test_the_same_terms_warn_unless_a_month_has_passed(core, pass_time):
    paid_bill(core, reference="customer 7", days_ago=0)
    assert warnings(core, find_bill(core, number="R-2", reference="customer 7").action_id)["duplicate"].tick
    pass_time(days=30)
    assert warnings(core, find_bill(core, number="R-3", reference="customer 7").action_id) == {}


def test_old_bills_are_queued_only_on_request(core):
    old, recent = (find_bill(core, number=str(n), days_ago=n, before_sayso=True) for n in (31, 29))
    assert (old.status, recent.status) == ("history", "possibly_paid")
    assert core.gate.in_state(State.WAITING) == []
    action = core.bills.queue(recent.id)
    assert "possibly_paid" in warnings(core, action.id)
    assert core.bills.queue(recent.id).id == action.id


def test_what_must_not_be_paid_is_listed_and_not_queued(core):
    reasons = ("direct_debit", "paid", "credit_note")
    found = [find_bill(core, number=why, verdict="no", why=why) for why in reasons]
    assert [one.status for one in found] == ["debit", "paid", "not_to_pay"]
    assert [one.bill_id for one in core.bills.expected()] == [found[0].id]
    assert warnings(core, core.bills.queue(found[0].id).id)["not_payable"].tick


@pytest.mark.parametrize(
    ("why", "values", "status"),
    [
        ("direct_debit", {}, "debit"),
        ("receipt", {"amount": Decimal(0), "total": Decimal(119)}, "paid"),
        ("receipt", {"amount": Decimal(0), "total": Decimal(50)}, "waiting"),
    ],
)
def test_later_word_from_the_payee_stops_a_payment(core, why, values, status):
    bill = find_bill(core, days_ago=1)
    find_bill(core, verdict="no", why=why, **values)
    assert [(one.id, one.status) for one in core.bills.all()] == [(bill.id, status)]


def test_an_invoice_that_follows_its_receipt_is_not_queued(core):
    find_bill(core, verdict="no", why="receipt", amount=Decimal(0), total=Decimal(119))
    assert find_bill(core).status == "paid"


def test_a_later_credit_note_is_pointed_out(core):
    bill = find_bill(core, days_ago=1)
    find_bill(core, number="C-1", verdict="no", why="credit_note", amount=Decimal(-119))
    assert "119.00 EUR" in warnings(core, bill.action_id)["credit_note"].text


def test_an_unsure_bill_is_queued_with_its_reason(core):
    differ = [("amount", [("119.00", "xml"), ("191.00", "text")])]
    bill = find_bill(core, verdict="review", reason="They differ.", disagreements=differ, currency=None)
    found = warnings(core, bill.action_id)
    assert found["unsure"].text == "They differ." and "191.00" in found["sources_disagree"].text
    assert found["incomplete"].blocks
    edit(core, bill.action_id, currency="eur")
    assert "incomplete" not in warnings(core, bill.action_id)


def test_nothing_is_queued_unasked_when_drafting_is_off(core, notices):
    core.settings.set(LEVEL, Level.ONLY_WHEN_ASKED)
    assert find_bill(core).status == "due"
    assert [notice.title for notice in notices] == ["Bill R-100 from Harbour Print GmbH"]


def test_proof_withdraws_a_waiting_payment_and_can_be_undone(core):
    bill = find_bill(core)
    core.bills.mark_paid(bill.id, "It is on your statement.", today())
    assert core.gate.get(bill.action_id).state == State.WITHDRAWN
    assert core.bills.expected() == []
    with pytest.raises(SaysoError, match="marked as paid"):
        core.bills.queue(bill.id)
    core.journal.undo(1)
    assert entry(core, bill.id).status == "waiting"


def test_a_bill_paid_on_the_persons_word_still_expects_its_line(core):
    bill = find_bill(core)
    edit(core, bill.action_id, amount="100")
    carry_out(core.gate, bill.action_id)
    core.bills.i_paid(bill.id)
    [expected] = core.bills.expected()
    assert (expected.amount, expected.end_to_end_ids) == (100, (payment(core, bill.action_id).end_to_end_id,))
    core.bills.reopen(bill.id, "It came back.")
    assert entry(core, bill.id).status == "due"
    assert "duplicate" in warnings(core, core.bills.queue(bill.id).id)


def test_after_a_restore_open_bills_are_in_doubt(core):
    core.gate.deny((bill := find_bill(core)).action_id)
    core.bills.mark_possibly_paid()
    assert entry(core, bill.id).status == "possibly_paid"


@pytest.mark.parametrize(
    ("text", "sender", "settles"),
    [
        ("We have received your payment of €119.00 for invoice R-100. Please do not reply.", SELLER, True),
        ("Ihre Zahlung über 119,00 € zur Rechnung R-100 ist eingegangen.", SELLER, True),
        ("We have not received your payment of €119.00 for invoice R-100.", SELLER, False),
        ("We haven't received your payment of €119.00 for invoice R-100.", SELLER, False),
        ("Once we have received your payment of €119.00 for R-100, we ship.", SELLER, False),
        ("Thank you for your payment of €19.00 for invoice R-100.", SELLER, False),
        ("Thank you for your payment of €119.00 for invoice R-1001.", SELLER, False),
        ("Thank you for your payment of €119.00 for invoice R-100.", "x@other.example", False),
    ],
)
def test_receipts_by_mail(core, text, sender, settles):
    bill = find_bill(core, days_ago=1)
    mail = parse(letter("me@home.example", text, sender=str(sender)))
    core.bills.take_receipt(mail, mail.date)
    assert entry(core, bill.id).status == ("paid" if settles else "waiting")


def test_a_bill_is_announced_once_before_it_is_due(core, notices, pass_time):
    core.gate.deny((bill := find_bill(core, due=today() + timedelta(5))).action_id)
    notices.clear()
    counts = []
    for _ in range(4):
        core.scheduler.jobs["bills due"].work(None)
        counts.append(len(notices))
        pass_time(days=2)
    assert counts == [0, 1, 1, 1]
    assert entry(core, bill.id).status == "overdue"


def test_the_export_holds_no_formula(core):
    find_bill(core, payee='=HYPERLINK("x");@SUM(1)', number="00123", reference="\t+1")
    line = list(csv.reader(as_csv(core.bills.all()).decode("utf-8-sig").splitlines()))[1]
    assert line[:5] == ["'=HYPERLINK(\"x\");'@SUM(1)", "'00123", "'+1", "119.00", "EUR"]


@pytest.mark.parametrize(
    ("before", "same", "other"),
    [
        ("https://paypal.me/Harbour/20", "www.paypal.me/harbour", "https://paypal.me/harbour-print"),
        ("https://invoice.stripe.com/i/acct_1A/live_x", "https://invoice.stripe.com/i/acct_1A/live_y",
         "https://invoice.stripe.com/i/acct_2B/live_x"),
    ],
)  # fmt: skip
def test_another_holder_at_one_payment_service_is_another_account(core, before, same, other):
    paid_bill(core, iban=None, account=before)
    assert warnings(core, find_bill(core, iban=None, account=same).action_id) == {}
    forged = find_bill(core, number="2", iban=None, account=other)
    assert "changed_account" in warnings(core, forged.action_id)


def test_a_link_that_names_no_holder_is_never_silently_trusted(core):
    paid_bill(core, iban=None, account="https://buy.stripe.com/aaaa")
    later = find_bill(core, iban=None, account="https://buy.stripe.com/bbbb")
    assert list(warnings(core, later.action_id)) == ["shared_link"]


@pytest.mark.parametrize("break_off", [lambda b, n: b.dismiss(n), lambda b, n: b.reopen(n, "It came back.")])
def test_a_payment_that_was_broken_off_makes_no_account_trusted(core, break_off):
    paid_bill(core)
    break_off(core.bills, paid_bill(core, number="R-2", iban=OTHER_IBAN).id)
    caution = warnings(core, find_bill(core, iban=OTHER_IBAN).action_id)["changed_account"]
    assert "You last paid them at DE89" in caution.text


def test_one_payee_cannot_bill_in_the_name_of_another(core):
    kiln = Address("", "mail@kiln.example")
    paid_bill(core)
    paid_bill(core, number="K-1", payee="Kiln Coffee", iban=OTHER_IBAN, sender=kiln)
    renamed = find_bill(core, number="K-2", payee="Jo Potter", iban=OTHER_IBAN, sender=kiln)
    assert warnings(core, renamed.action_id) == {}
    assert "changed_account" in warnings(core, find_bill(core, iban=OTHER_IBAN, sender=kiln).action_id)


@pytest.mark.parametrize("number", ["M-77", None])
def test_a_reminder_that_cannot_join_its_paid_invoice_warns(core, number):
    core.bills.i_paid(find_bill(core, days_ago=40).id)
    reminder = find_bill(core, number=number, is_reminder=True, amount=Decimal("124.00"))
    assert warnings(core, reminder.action_id)["duplicate"].tick


def test_a_debit_that_was_announced_later_warns_who_pays_anyway(core):
    bill = find_bill(core, days_ago=1)
    find_bill(core, verdict="no", why="direct_debit", reason="It is collected.")
    caution = warnings(core, core.bills.queue(bill.id).id)["not_payable"]
    assert caution.text == "It is collected." and caution.tick


def test_a_denied_forgery_is_never_urged_without_its_warning(core, notices):
    genuine = paid_bill(core)
    core.gate.deny((forged := find_bill(core, iban=OTHER_IBAN, due=today())).action_id)
    find_bill(core, iban=OTHER_IBAN, is_reminder=True)
    core.scheduler.jobs["bills due"].work(None)
    assert all("may be forged" in notice.body for notice in notices[-2:])
    assert "different account" in core.bills.signs_of_forgery(forged.id)
    assert core.bills.signs_of_forgery(genuine.id) == ""
