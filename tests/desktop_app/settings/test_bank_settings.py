import pytest

from desktop_app.settings.bank_form import BankForm
from desktop_app.widgets.statement_columns import StatementColumns
from tests.servers.bank import IBAN, PIN, TAN, USER, Bank
from tests.support.banks import PAYEE, PAYEE_IBAN, add_bill, add_login, csv_of, mt940_of, status
from tests.support.windows import find_button, press, text_on


@pytest.fixture
def section(ui):
    made = ui.bank_settings()
    made.show()
    return made


def sees(qtbot, window, text):
    qtbot.waitUntil(lambda: text in text_on(window), timeout=30_000)


def test_adding_an_account_with_a_login(qtbot, core, section):
    press(qtbot, section, "Add an account…")
    form = section.findChild(BankForm)
    form.holder.setText("Robin Vale")
    form.iban.setText(IBAN[:-1] + "1")
    press(qtbot, form, "Save")
    sees(qtbot, form, "no valid IBAN")
    form.fints.setChecked(True)
    assert "not yet been tried at a live bank" in text_on(form)
    typed = {form.iban: IBAN.lower(), form.url: "https://127.0.0.1/", form.user: USER, form.pin: PIN}
    for box, text in (typed | {form.product_id: "TEST"}).items():
        box.setText(text)
    press(qtbot, form, "Save")
    sees(qtbot, section, "Robin Vale\nDE89 3704")
    [account] = core.payers.all()
    assert (account.iban, account.bic[:8], account.can_fints) == (IBAN, "COBADEFF", True)


def test_an_ambiguous_file_is_settled_once(qtbot, core, section, tmp_path):
    file = tmp_path / "export.csv"
    file.write_text("Date,Description,Amount\n01/02/2024,Rent,-5.00")
    section.import_file(file)
    sees(qtbot, section, "could mean")
    assert core.banks.recent_lines() == [] and text_on(section).count("could mean") == 1
    assert section.findChild(StatementColumns).questions["dates"].currentText() == "1 February 2024"
    press(qtbot, section, "Import")
    sees(qtbot, section, "Imported 1 new line.")
    core.banks.import_statement("next.csv", b"Date;Description;Amount\n03/04/2024;Rent;-5.00")
    qtbot.waitUntil(lambda: [row.detail for row in section.lines.rows] == ["3 Apr 2024", "1 Feb 2024"])


def test_columns_are_set_once_for_a_bank(qtbot, core, section, tmp_path):
    headings = "Kuupäev;Kellele;Sisse;Välja\n"
    file = tmp_path / "export.csv"
    file.write_text(f"{headings}15.03.2024;Pood;;5,00\n16.03.2024;Palk;900,00;", encoding="utf-8")
    section.import_file(file)
    sees(qtbot, section, "Sayso reads 2 lines")
    dialog = section.findChild(StatementColumns)
    assert [box.currentText() for box in dialog.roles] == ["Date", "Purpose", "Money out", "Money in"]
    for number, role in ((1, "Name"), (2, "Money in"), (3, "Money out")):
        dialog.roles[number].setCurrentText(role)
    qtbot.waitUntil(lambda: dialog.outcome.item(0, 1).text() == "5.00", timeout=30_000)
    press(qtbot, dialog, "Import")
    sees(qtbot, section, "Imported 2 new lines.")
    core.banks.import_statement("next.csv", f"{headings}02.04.2024;Kohvik;;3,50".encode())
    found = [(line.name, line.money) for line in core.banks.recent_lines()]
    assert found == [("Kohvik", -3.5), ("Palk", 900), ("Pood", -5)]


def test_columns_that_cannot_work_are_not_stored(qtbot, core, section, tmp_path):
    file = tmp_path / "export.csv"
    file.write_text("Date,Description,Amount\n2024-03-05,Rent,-5.00")
    section.set_columns(file)
    sees(qtbot, section, "Sayso reads 1 line")
    dialog = section.findChild(StatementColumns)
    dialog.roles[1].setCurrentText("Amount")
    sees(qtbot, dialog, "“Rent” in line 2 is not an amount")
    assert not find_button(dialog, "Import").isEnabled()
    press(qtbot, dialog, "Cancel")
    assert core.banks.import_statement("a.csv", file.read_bytes()) == "Imported 1 new line."


def test_confirming_a_suggestion(qtbot, core, section):
    bill = add_bill(core)
    core.banks.import_statement("a.csv", csv_of((-1, "-119.00", "PAPER MILL", "", "Card")))
    press(qtbot, section, "Yes, this paid the bill")
    qtbot.waitUntil(lambda: status(core, bill) == "paid" and not section.suggestions.rows)


def test_fetching_shows_the_question_of_the_bank(qtbot, core, section, request):
    bank = Bank()
    request.addfinalizer(bank.close)
    bank.login_needs_tan, bank.mt940 = True, mt940_of((0, "-5.00", PAYEE, PAYEE_IBAN, "Paper")).decode()
    add_login(core, bank)
    press(qtbot, section, "Fetch statements")
    sees(qtbot, section, "Your bank asks for a TAN")
    core.questions.answer(core.questions.unanswered()[0].id, TAN)
    sees(qtbot, section, "Imported 1 new line.")
