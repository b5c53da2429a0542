"""Who can settle a bill, what Undo gives back, and which bills count as old."""

import time
from datetime import date, timedelta
from decimal import Decimal

import pytest

from agent.base import clock
from agent.gate.executor import Executor
from agent.payments.bills.ledger import today
from agent.runs.queue import waiting
from agent.store.tables import State
from connectors.demo.letterhead import as_pdf
from connectors.mail.message import Address
from connectors.progress import Progress
from tests.support.bills import SELLER, edit, entry, find_bill, invoice_text, payment, warnings
from tests.support.gate import carry_out, say_yes
from tests.support.mail import letter, parsed

STRANGER = Address("Harbour Print", "someone@elsewhere.example")
RECEIPT = {"verdict": "no", "why": "receipt", "amount": Decimal(0), "total": Decimal(119)}
DEBIT = {"verdict": "no", "why": "direct_debit"}


def pdf(text):
    return as_pdf(f"# Harbour Print GmbH\nQuay 1, 20457 Hamburg\n\n# Invoice\n{text}")


@pytest.mark.parametrize(
    ("sender", "dmarc", "status"),
    [(STRANGER, "pass", "approved"), (SELLER, "fail", "approved"), (SELLER, "pass", "paid")],
)
def test_a_mailed_receipt_is_worth_what_its_sender_is(office, sender, dmarc, status):
    office.receive(invoice_text(), subject="Invoice", sender=str(SELLER))
    say_yes(office.core.gate, office.work()[0].id)
    mail = parsed(letter(office.address, "See the file.", subject="Papers", sender=str(sender)))
    mail["Authentication-Results"] = f"mx.example.org; dmarc={dmarc}"
    mail.add_attachment(pdf(invoice_text(end="Paid in full.")), "application", "pdf", filename="paid.pdf")
    office.dovecot.deliver(office.user, mail.as_bytes())
    office.work()
    assert [bill.status for bill in office.core.bills.all()] == [status]


@pytest.mark.parametrize("claim", [RECEIPT, DEBIT])
@pytest.mark.parametrize(
    ("seller", "other"),
    [(SELLER.address, STRANGER.address), (SELLER.address, ""), ("harbour@gmail.com", "someone@gmail.com")],
)
def test_a_strangers_word_is_only_a_warning(core, claim, seller, other):
    bill = find_bill(core, days_ago=1, sender=Address("", seller))
    find_bill(core, sender=Address("", other), **claim)
    assert entry(core, bill.id).status == "waiting"
    assert "did not come from there" in warnings(core, bill.action_id)["hearsay"].text


@pytest.mark.parametrize("claim", [RECEIPT, DEBIT, {"verdict": "no", "why": "void"}])
def test_a_strangers_word_does_not_swallow_the_invoice_that_follows(core, claim):
    find_bill(core, sender=STRANGER, days_ago=1, **claim)
    assert find_bill(core).status == "waiting"


def test_undo_brings_back_the_payment_as_it_was_edited_and_without_its_yes(core):
    bill = find_bill(core, days_ago=1)
    edit(core, bill.action_id, amount="100")
    say_yes(core.gate, bill.action_id)
    find_bill(core, **RECEIPT)
    core.journal.undo(1)
    again = entry(core, bill.id)
    assert (again.status, payment(core, again.action_id).amount) == ("waiting", 100)


def test_undo_brings_back_a_hand_off_and_the_day_of_payment(core):
    bill = find_bill(core)
    carry_out(core.gate, bill.action_id)
    core.bills.i_paid(bill.id)
    core.bills.reopen(bill.id, "It came back.")
    core.journal.undo(2)
    assert entry(core, bill.id).paid_on == today()
    core.journal.undo(1)
    assert [item.id for item in waiting(core.database)] == [bill.action_id]
    assert core.bills.hand_offs.get(bill.action_id).payment.amount == 119


def test_old_invoices_copied_into_a_folder_are_history(core, tmp_path):
    (folder := tmp_path / "papers").mkdir()
    core.folders.add(folder)
    time.sleep(0.05)  # file times are coarser than the clock
    days = {f"R-{month}": date(2019, month, 1) for month in range(1, 6)}
    for number, dated in (days | {"R-60": today() - timedelta(60), "R-0": today()}).items():
        text = invoice_text(number).replace(str(today()), str(dated))
        (folder / f"{number}.pdf").write_bytes(pdf(text))
    core.bills_in_folders.read_all(Progress())
    statuses = {bill.number: bill.status for bill in core.bills.all()}
    assert statuses == dict.fromkeys(days, "history") | {"R-60": "possibly_paid", "R-0": "waiting"}
    (tmp_path / "chosen.pdf").write_bytes(pdf(invoice_text("R-9").replace(str(today()), "2019-09-01")))
    assert "waits" in core.dropped.add_files([tmp_path / "chosen.pdf"], Progress()).lines[0]


def test_one_question_asks_which_bills_from_before_sayso_are_still_to_pay(office, notices):
    core = office.core

    def receive(text, subject, **ago):
        office.receive(text, subject=subject, sender=str(SELLER), arrived=clock.now() - timedelta(**ago))

    receive(invoice_text("R-1", amount="10.00"), "Invoice", hours=3)
    receive(invoice_text("R-2", amount="20.00"), "Invoice", hours=2)
    receive(invoice_text("R-3", amount="30.00"), "Invoice", days=50)
    receive(invoice_text("R-3", amount="30.00", end="Reminder: still open."), "Payment reminder", days=9)
    office.work()
    core.bills_in_mail.read_all(Progress())
    [item] = office.work()
    choices = {
        choice["label"].split(", ")[1]: choice["value"] for choice in core.questions.get(item.id).choices
    }
    assert choices.keys() == {"R-1", "R-2", "R-3"}
    assert [notice.title for notice in notices] == ["A question for you"]
    core.questions.answer(item.id, f"{choices['R-1']} {choices['R-3']}")
    assert [item.kind for item in office.work()] == ["payment"] * 2
    statuses = {bill.number: bill.status for bill in core.bills.all()}
    assert statuses == {"R-1": "waiting", "R-2": "paid", "R-3": "waiting"}


def test_dismissing_that_question_changes_no_bill_and_is_final(office):
    bill = find_bill(office.core, days_ago=1, before_sayso=True)
    office.core.questions.dismiss(office.work()[0].id)
    assert office.work() == office.work() == []
    assert entry(office.core, bill.id).status == "possibly_paid"


def test_a_hand_off_shows_its_code_without_a_wait(core):
    say_yes(core.gate, action_id := find_bill(core).action_id)
    Executor(core.gate).run_due()
    assert core.gate.get(action_id).state == State.HANDED_OFF
