import time
from datetime import timedelta

from agent.base import clock
from agent.store.tables import State
from connectors.child import ChildFailed
from connectors.demo.samples import owner, sample_mails
from connectors.progress import Progress
from tests.support.bills import IBAN, OTHER_IBAN, SELLER, invoice_pdf, invoice_text, warnings
from tests.support.commands import call
from tests.support.mail import letter, parsed


def with_files(to, text="Your invoice is attached.", **files):
    message = parsed(letter(to, text, subject="Invoice", sender=str(SELLER)))
    for name, data in files.items():
        message.add_attachment(data, "application", "pdf", filename=f"{name}.pdf")
    return message.as_bytes()


def look(office):
    core = office.core
    core.syncer.sync(office.account)
    core.bills_in_mail.read_inbox(
        office.account, core.mailbox.inbox_since(office.account.id, office.account.added_at - timedelta(7))
    )
    core.bills_in_mail.read_all(Progress())
    return core.bills.all()


def test_a_mailed_bill_is_queued_once_despite_a_broken_neighbour(office, notices):
    core = office.core
    office.dovecot.deliver(
        office.user, with_files(office.address, broken=b"%PDF-1.4 cut", bill=invoice_pdf())
    )
    quoted = "".join(f"> {line}\n" for line in invoice_text("R-7").splitlines())
    office.receive(f"Thanks, noted.\n\nOn Monday, Maya wrote:\n{quoted}")
    [bill] = look(office)
    assert look(office) == [bill]
    assert core.bills.has_bill(bill.mail_key)
    assert core.bills.document(bill.id) == ("bill.pdf", invoice_pdf())
    assert "broken.pdf" in core.searches.problems()[0]
    [row], _ = call(core, "queue")
    wanted = {
        "payee": "Harbour Print GmbH",
        "iban": IBAN,
        "account": None,
        "amount": "119.00",
        "currency": "EUR",
    }
    assert row["kind"] == "payment" and row["details"].items() >= (wanted | {"reference": "R-100"}).items()


def test_mail_from_before_sayso_is_history(office):
    for days, folder in ((200, "INBOX"), (3, "INBOX")):
        arrived = clock.now() - timedelta(days)
        office.receive(
            invoice_text(f"R-{days}"), subject="Invoice", sender=str(SELLER), arrived=arrived, folder=folder
        )
    office.receive(invoice_text(iban=OTHER_IBAN), subject="Invoice", sender=str(SELLER))
    bills = look(office)
    assert [bill.status for bill in bills] == ["waiting", "possibly_paid", "history"]
    assert "changed_account" in warnings(office.core, bills[0].action_id)


def test_a_payees_history_is_read_before_their_new_bill_is_queued(office):
    core, old = office.core, clock.now() - timedelta(90)
    office.receive(invoice_text("R-1"), subject="Invoice", sender=str(SELLER), arrived=old)
    office.receive(invoice_text(iban=OTHER_IBAN), subject="Invoice", sender="x@elsewhere.example")
    core.syncer.sync(office.account)
    core.bills_in_mail.read_inbox(office.account, core.mailbox.recent(1))
    assert "changed_account" in warnings(core, core.bills.all()[0].action_id)


def test_a_reader_that_stopped_loses_no_bill(office, monkeypatch, notices):
    def stop(*_, **__):
        raise ChildFailed("The bill reader stopped unexpectedly.")

    monkeypatch.setattr(office.core.bills.reader, "read_file", stop)
    office.dovecot.deliver(office.user, with_files(office.address, bill=invoice_pdf()))
    assert [bill.status for bill in look(office)] == ["waiting"]
    assert [notice.title for notice in notices] == ["Waiting for your say-so"]


def test_a_folder_queues_only_what_is_new_in_it(core, tmp_path):
    (folder := tmp_path / "papers").mkdir()
    (folder / "old.pdf").write_bytes(invoice_pdf(number="R-1"))
    core.folders.add(folder)
    time.sleep(0.05)  # file times are coarser than the clock
    for name in ("new.pdf", "copy.pdf"):
        (folder / name).write_bytes(invoice_pdf())
    for _ in range(2):
        core.bills_in_folders.read_all(Progress())
    assert {bill.number: bill.status for bill in core.bills.all()} == {
        "R-1": "possibly_paid",
        "R-100": "waiting",
    }


def test_one_bad_dropped_file_does_not_stop_the_rest(core, tmp_path):
    (tmp_path / "bill.pdf").write_bytes(invoice_pdf())
    (tmp_path / "again.eml").write_bytes(with_files("me@home.example", copy=invoice_pdf()))
    paths = [tmp_path / "gone.pdf", tmp_path, tmp_path / "bill.pdf", tmp_path / "again.eml"]
    report = core.dropped.add_files(paths, Progress())
    assert len(report.problems) == 2
    assert report.lines == ["bill.pdf waits for your say-so.", "again.eml is already listed."]


def test_read_shows_each_file_and_stores_nothing(core, tmp_path):
    files = {
        "broken.pdf": b"%PDF-1.4 cut",
        "bill.pdf": invoice_pdf(),
        "mail": with_files("me@home.example", bill=invoice_pdf()),
        "statement.csv": b"Date,Description,Amount\n2030-05-17,Harbour Print,-119.00\n",
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    (broken, bill, mail, statement), errors = call(core, "read", *(tmp_path / name for name in files))
    assert len(errors) == 1 and broken["bill"] is None
    assert (bill["bill"]["amount"], bill["bill"]["verdict"], bill["subject"]) == ("119.00", "pay", None)
    assert (mail["bill"], mail["attachments"], mail["from"]) == (bill["bill"], ["bill.pdf"], SELLER.address)
    assert statement["statement"] and statement["bill"] is None
    assert core.bills.all() == []


def test_the_demo_shows_each_case(office):
    core = office.core
    core.accounts.update(office.account.id, name=owner().name, signature="", aliases=[owner().address])
    core.bills.count_as_new(office.account, timedelta(days=7))
    for sample in sample_mails(clock.now()):
        if sample.folder == "INBOX":
            office.dovecot.deliver(office.user, sample.data, arrived=sample.date)
    bills = {bill.number: bill for bill in look(office)}
    assert {number: bill.status for number, bill in bills.items()} == {
        "MP-20418": "history",
        "MP-20977": "waiting",
        "4711-0382": "waiting",
        "TP-0093": "waiting",
        "AH-771204": "debit",
        "218": "possibly_paid",
    }
    assert len(core.gate.in_state(State.WAITING)) == 3
    assert "reminder came" in bills["TP-0093"].note
    forged = warnings(core, bills["MP-20977"].action_id)
    assert set(forged) == {"changed_account", "lookalike_sender", "unusual_amount", "unsure"}
    assert "new bank details" in forged["unsure"].text and not forged["unsure"].tick
    assert "7946 0321" in forged["changed_account"].text
