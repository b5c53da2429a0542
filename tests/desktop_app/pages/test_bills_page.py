from decimal import Decimal
from io import BytesIO

import pytest
import zxingcpp
from PIL import Image
from PySide6.QtCore import QBuffer, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog

from agent.gate.kind import File
from agent.payments.bills.ledger import today
from agent.payments.paying import WAYS
from agent.payments.reading.bill import Own
from agent.payments.reading.excerpt import excerpt_of
from agent.payments.reading.second_reader import Opinion
from agent.store.tables import State
from connectors.banks import qr
from desktop_app.review.bill_source import PagePicture
from desktop_app.review.hand_off import PaymentCode
from desktop_app.widgets.statement_columns import StatementColumns
from tests.support import bill_papers
from tests.support.bills import (
    IBAN,
    MY_IBAN,
    OTHER_IBAN,
    SELLER,
    edit,
    entry,
    find_bill,
    invoice_pdf,
    invoice_text,
    payment,
)
from tests.support.gate import carry_out
from tests.support.mail import flags_in
from tests.support.windows import find_button, press, text_on

SWISS = {
    "iban": "CH4431999123000889012",
    "currency": "CHF",
    "amount": Decimal("1949.75"),
    "reference": "210000000003139471430009017",
    "swiss_qr": "SPC\n0200\n1\nCH4431999123000889012\nS\nName\nRue du Lac\n1268\n2501\nBiel\nCH",
}


@pytest.fixture
def page(ui):
    made = ui.bills_page()
    made.show()
    return made


def test_a_forged_bill_is_headed_so_and_the_key_leads_through_its_warning(ui, core, qtbot):
    find_bill(core, days_ago=30)
    forged = find_bill(core, number="R-101", iban=OTHER_IBAN, amount=Decimal("1476"))
    ui.review(f"a{forged.action_id}")
    qtbot.waitUntil(lambda: "This bill may be forged" in text_on(ui.dialog))
    page = ui.dialog.page
    assert (
        page.headline.text() == "Pay 1,476.00 EUR to Harbour Print GmbH" and page.yes.text() == "Pay anyway"
    )
    page.confirm_key()
    qtbot.keyClick(page.focusWidget(), " ")
    page.confirm_key()
    qtbot.keyClicks(page.focusWidget(), "0000")
    assert page.hint.text() == "What you typed does not match"
    page.focusWidget().setText(OTHER_IBAN[-4:])
    assert not page.unmet() and core.gate.get(forged.action_id).state == State.WAITING


@pytest.mark.parametrize("values", [{}, SWISS])
def test_the_code_on_screen_is_the_approved_payment(ui, core, qtbot, values):
    bill = find_bill(core, **values)
    ui.review()
    qtbot.waitUntil(lambda: bool(find_button(ui.dialog, "Pay")))
    assert not ui.dialog.findChild(PaymentCode) and not find_button(ui.dialog, "Copy")
    carry_out(core.gate, bill.action_id)
    press(qtbot, ui.dialog, "Copy")
    assert QGuiApplication.clipboard().text() == "Harbour Print GmbH"
    ui.dialog.findChild(PaymentCode).grab().save(png := QBuffer(), "PNG")
    [code] = zxingcpp.read_barcodes(Image.open(BytesIO(png.data().data())))
    approved = payment(core, bill.action_id)
    assert code.bytes.decode() == approved.qr_payload() and qr.is_swiss(approved) == bool(values)
    press(qtbot, ui.dialog, "I paid this")
    qtbot.waitUntil(lambda: entry(core, bill.id).status == "paid" and not find_button(ui.dialog, "Copy"))


def test_a_file_is_saved_and_another_way_asks_again(ui, core, qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "order.xml"), ""))
    core.payers.save("Robin Vale", MY_IBAN)
    action_id = find_bill(core).action_id
    edit(core, action_id, way=WAYS["file09"])
    carry_out(core.gate, action_id)
    ui.review()
    press(qtbot, ui.dialog, "Save the file…")
    qtbot.waitUntil(lambda: "Saved as" in text_on(ui.dialog))
    assert (tmp_path / "order.xml").read_bytes() == core.bills.hand_offs.export(action_id).data
    assert not find_button(ui.dialog, "Copy")
    press(qtbot, ui.dialog, "Pay another way")
    qtbot.waitUntil(lambda: "could pay it twice" in text_on(ui.dialog))


def test_a_dropped_bill_is_shown_with_its_values_marked(page, core, qtbot, tmp_path):
    (tmp_path / "bill.pdf").write_bytes(invoice_pdf())
    page.add_files([tmp_path / "bill.pdf"])
    qtbot.waitUntil(lambda: bool((one := page.findChild(PagePicture)) and one.boxes), timeout=60_000)
    assert "bill.pdf waits for your say-so." in text_on(page)
    press(qtbot, page, "Set aside")
    qtbot.waitUntil(lambda: not page.list.rows and not core.gate.in_state(State.WAITING))


def test_a_dropped_statement_settles_its_bill(page, core, qtbot, tmp_path):
    bill = find_bill(core, reference="RF18539007547034")
    line = f"{today()},Harbour Print,{IBAN},RF18539007547034,-119.00,EUR"
    (tmp_path / "bank.csv").write_text(f"Date,Payee,IBAN,Reference,Amount,Currency\n{line}\n")
    page.add_files([tmp_path / "bank.csv"])
    qtbot.waitUntil(lambda: "Paid on" in text_on(page), timeout=30_000)
    assert core.gate.get(bill.action_id).state == State.WITHDRAWN


def test_an_old_bill_is_revealed_and_paid_on_request(page, core, qtbot):
    old = find_bill(core, days_ago=100, before_sayso=True)
    page.reveal(old.id)
    press(qtbot, page, "Pay…")
    qtbot.waitUntil(lambda: entry(core, old.id).status == "waiting")


def test_dropped_statements_of_one_bank_are_asked_about_once(core, qtbot, page, tmp_path):
    files = [tmp_path / f"{day}.csv" for day in (1, 2)]
    for file in files:
        file.write_text(f"Date,Description,Amount\n0{file.stem}/03/2024,Rent,-5.00")
    page.add_files(files)
    qtbot.waitUntil(lambda: "Sayso reads 1 line" in text_on(page), timeout=30_000)
    [dialog] = page.findChildren(StatementColumns)
    press(qtbot, dialog, "Import")
    qtbot.waitUntil(lambda: len(core.banks.recent_lines()) == 2 and not page.tasks.busy, timeout=30_000)
    assert [str(line.day) for line in core.banks.recent_lines()] == ["2024-03-02", "2024-03-01"]


def test_a_pay_online_link_is_called_one(core):
    bill = find_bill(core, iban=None, account="https://buy.stripe.com/aaaa")
    fields = {field.label: field.value for field in core.gate.review(bill.action_id).view.fields}
    assert (fields["Pay-online link"], fields["How"]) == (
        "https://buy.stripe.com/aaaa",
        "Online, at this link",
    )


def test_each_value_on_which_the_readers_differ_has_a_key(ui, core, qtbot):
    def differing(read, _):
        excerpt = excerpt_of(read)
        return Opinion("unpaid", excerpt.names["Moss Trading"], excerpt.sums["120.00"], "EUR", None)

    data = bill_papers.page([*bill_papers.INVOICE, "Stage one: 120.00 EUR", "Moss Trading"]).finish()
    read = core.bills.reader.read_file("bill.pdf", data, Own(), second=differing)
    action = find_bill(core, file=File("bill.pdf", data), **vars(read)).action_id
    ui.review()
    for key, name, value in ((Qt.Key.Key_2, "payee", "Fernhill Joinery Ltd"), (Qt.Key.Key_4, "amount", 120)):
        qtbot.waitUntil(lambda: bool(find_button(ui.dialog, " 120.00")))
        ui.dialog.activateWindow()
        qtbot.waitUntil(ui.dialog.isActiveWindow)
        shown = ui.dialog.page
        qtbot.keyClick(ui.dialog, key)
        qtbot.waitUntil(lambda shown=shown: ui.dialog.page is not shown)
        assert getattr(payment(core, action), name) == value
    page = ui.dialog.page
    assert find_button(page, " 120.00").isChecked() and not find_button(page, " 480.00").isChecked()
    qtbot.waitUntil(lambda: page.hint.text().startswith("Pick the right values"))
    page.confirm_key()
    assert page.hint.text() == "Type the last four characters first"


def test_what_was_left_for_later_stays_there_after_a_payment(ui, core, qtbot):
    for number in range(3):
        find_bill(core, number=f"R-{number}", amount=Decimal(100 + number))
    first, second, third = ui.core.overview.queue()
    with qtbot.waitActive(ui.dialog):
        ui.review()
    press(qtbot, ui.dialog, "Later")
    qtbot.waitUntil(lambda: ui.dialog.page.item == second.name)
    carry_out(core.gate, second.id)
    press(qtbot, ui.dialog, "I paid this")
    qtbot.waitUntil(lambda: ui.dialog.page.item in (first.name, third.name))
    assert ui.dialog.page.item == third.name


def test_bills_are_grouped_and_a_forged_one_does_not_invite_paying(page, core, qtbot):
    core.bills.i_paid(find_bill(core, days_ago=30).id)
    forged = find_bill(core, number="R-101", iban=OTHER_IBAN, amount=Decimal("1476"))
    core.gate.deny(forged.action_id, "")
    page.reveal(forged.id)
    qtbot.waitUntil(lambda: bool(find_button(page, "Pay anyway…")))
    assert find_button(page, "Set aside").property("role") == "primary"
    assert [row.group for row in page.list.rows] == ["To pay", "Paid"]


def test_paying_a_bill_marks_its_mail_as_read(ui, office, qtbot):
    office.receive(invoice_text(), subject="Invoice", sender=str(SELLER))
    [item] = office.work()
    with qtbot.waitActive(ui.dialog):
        ui.review(item.name)
    qtbot.waitUntil(lambda: bool(find_button(ui.dialog, "Pay")))
    assert flags_in(office) == {"Invoice": set()}
    ui.dialog.page.after_the_yes()()
    assert flags_in(office) == {"Invoice": {"\\Seen"}}
