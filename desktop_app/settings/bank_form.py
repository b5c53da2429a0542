"""The form for an account to pay from, with its optional FinTS login."""

from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QWidget

from agent.payments.payers import Access, PayerAccount, PayerAccounts
from connectors.banks.iban import grouped
from desktop_app.widgets.basic import Banner, Label, TaskBar, button, column, line_edit, row

NOT_TRIED = (
    "FinTS has not yet been tried at a live bank, only against Sayso's own test bank. "
    "Start with a small amount, and check it in your online banking."
)


class BankForm(QDialog):
    def __init__(self, payers: PayerAccounts, parent: QWidget, account: PayerAccount | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Sayso: bank account")
        self._payers = payers
        self._known = known = (account and account.access) or Access("", "", "")
        self.holder = line_edit("Account holder", account.holder if account else "")
        self.iban = line_edit("IBAN", grouped(account.iban) if account else "")
        self.iban.setReadOnly(account is not None)
        self.label = line_edit("Label", account.label if account else "", hint="Optional, such as “Business”")
        self.fints = QCheckBox("Pay and fetch statements over &FinTS (German banks)")
        self.url = line_edit("FinTS address", known.url, hint="https://…, from your bank's help pages")
        self.user = line_edit("Login name", known.user)
        self.pin = line_edit(
            "PIN", hint="Only if it has changed or is asked for" if known.url else "", secret=True
        )
        self.product_id = line_edit("Product id", known.product_id)
        self.task = TaskBar()
        self._form = form = QFormLayout()
        for box in (self.holder, self.iban, self.label):
            form.addRow(box.accessibleName(), box)
        form.addRow(self.fints)
        self._first_login_row = form.rowCount()
        form.addRow(Banner(NOT_TRIED, "warning"))
        for box in (self.url, self.user, self.pin, self.product_id):
            form.addRow(box.accessibleName(), box)
        advice = (
            "Banks only talk to registered programs. Die Deutsche Kreditwirtschaft issues a product id on "
            "request, which can take two weeks. The PIN is kept in your keyring."
        )
        form.addRow(Label(advice, muted=True))
        save = button("Save", self.save, primary=True)
        buttons = row(None, button("Cancel", self.reject), save)
        column(form, self.task, None, buttons, on=self, margin=18)
        save.setDefault(True)
        self.setMinimumWidth(560)
        self.fints.setChecked(bool(known.url))
        self.fints.toggled.connect(self._show_login)
        self._show_login(bool(known.url))
        self.finished.connect(self.deleteLater)

    def save(self) -> None:
        login = (box.text() for box in (self.url, self.user, self.product_id, self.pin))
        url, user, product_id, pin = login
        access = Access(url, user, product_id, pin, self._known.ca_pem) if self.fints.isChecked() else None
        values = self.holder.text(), self.iban.text(), self.label.text(), access
        self.task.start("Saving", lambda _: self._payers.save(*values), lambda _: self.accept())

    def _show_login(self, shown: bool) -> None:
        for number in range(self._first_login_row, self._form.rowCount()):
            self._form.setRowVisible(number, shown)
        self.adjustSize()
