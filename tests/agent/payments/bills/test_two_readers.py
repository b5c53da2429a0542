import io
import zipfile
from email.message import EmailMessage

import pytest

from agent.gate.kind import File
from connectors.errors import SaysoError
from connectors.mail.parse import parse
from connectors.progress import Progress
from tests.support.bills import edit, find_bill, invoice_pdf, invoice_text, payment, warnings
from tests.support.gate import carry_out

NAMES = [("payee", [("Recipient", "text"), ("Harbour Print GmbH", "text")])]


def zipped(**members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(f"bills/{name}.pdf", data)
    return packed.getvalue()


def mail_with(name, content):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "billing@harbour-print.example", "Invoice"
    mail.set_content("See attached.")
    if isinstance(content, bytes):
        mail.add_attachment(content, "application", "octet-stream", filename=name)
    else:
        mail.add_attachment(content)
    return mail


def numbers(core, source):
    return [bill.number for bill, _ in core.bills.read_now(source, None).bills]


def test_each_bill_in_a_zip_is_found_and_a_damaged_one_is_named(core):
    data = zipped(a=invoice_pdf(number="R-1"), broken=b"%PDF-1.4 cut", c=invoice_pdf(number="R-2"))
    contents = core.bills.read_now(parse(bytes(mail_with("march.zip", data))), None)
    assert [(bill.number, file.name) for bill, file in contents.bills] == [("R-1", "a.pdf"), ("R-2", "c.pdf")]
    assert len(contents.problems) == 1 and "broken.pdf" in contents.problems[0]


def test_a_zip_that_unpacks_to_too_much_is_refused(core):
    with pytest.raises(SaysoError, match="holds more than"):
        numbers(core, File("bills.zip", zipped(a=bytes(31_000_000))))


def test_a_bill_that_was_forwarded_twice_is_found(core):
    mail = mail_with("", mail_with("", mail_with("bill.pdf", invoice_pdf())))
    assert numbers(core, parse(bytes(mail))) == ["R-100"]


def test_the_inbox_does_not_wait_for_the_model_and_parses_the_mail_once(office, monkeypatch):
    core = office.core
    core.bills.second_reader.ready = lambda: True
    office.receive(invoice_text(), subject="Invoice R-100")
    core.syncer.sync(office.account)
    core.inbox.consider()
    assert core.bills.all() == []
    with monkeypatch.context() as patch:
        patch.setattr(core.bills.reader, "read_text", lambda *_, **__: pytest.fail("parsed again"))
        core.inbox.consider()
    core.bills_in_mail.read_all(Progress())
    assert [bill.status for bill in core.bills.all()] == ["waiting"]


def test_the_name_that_was_picked_is_remembered_for_the_sender(core):
    doubted = {"payee": "Recipient", "verdict": "review", "why": "unsure_payee", "disagreements": NAMES}
    first = find_bill(core, **doubted).action_id
    assert warnings(core, first)["readers_differ"].choices == ("Recipient", "Harbour Print GmbH")
    edit(core, first, payee="Harbour Print GmbH")
    carry_out(core.gate, first)
    second = find_bill(core, number="R-200", **doubted).action_id
    assert payment(core, second).payee == "Harbour Print GmbH"
    assert "readers_differ" not in warnings(core, second)
