"""The mail accounts: name, signature, other addresses and sign-in of each."""

import re

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QWidget

from agent.store.mail_accounts import Account
from connectors.progress import Progress
from desktop_app.settings.account_form import AccountForm
from desktop_app.text_box import TextBox
from desktop_app.ui import Ui
from desktop_app.widgets import (
    Banner,
    TaskBar,
    button,
    card,
    clear,
    column,
    confirm,
    fit_to_screen,
    heading,
    line_edit,
    row,
    scrolling,
)
from desktop_app.wizard import NO_KEYRING, Wizard


class AccountSettings(QWidget):
    def __init__(self, ui: Ui) -> None:
        super().__init__()
        self._ui = ui
        self._editors: dict[int, AccountEditor] = {}
        self._cards = column()
        self._keyring = Banner()
        add = button("&Add an account…", lambda: Wizard(ui, self, first_run=False).open())
        column(self._keyring, self._cards, row(add, None), None, on=self)
        ui.watch(self, {"accounts", "queue"}, self._load, self._show, self._keyring.error)

    def _load(self) -> tuple[list[Account], bool]:
        return self._ui.core.accounts.all(), self._ui.core.secrets.in_memory_only

    def _show(self, loaded: tuple[list[Account], bool]) -> None:
        accounts, no_keyring = loaded
        self._keyring.say(NO_KEYRING if no_keyring and not self._ui.post_office else "", "warning")
        if list(self._editors) != [account.id for account in accounts]:
            clear(self._cards)
            self._editors = {account.id: AccountEditor(self._ui, account) for account in accounts}
            for editor in self._editors.values():
                self._cards.addWidget(card(editor))
        for account in accounts:
            self._editors[account.id].show_state(account)


class AccountEditor(QWidget):
    def __init__(self, ui: Ui, account: Account) -> None:
        super().__init__()
        self._core = ui.core
        self._account = account
        self.name = line_edit("Your name", account.name)
        self.aliases = line_edit(
            "Other addresses", ", ".join(account.aliases), hint="That reach this mailbox"
        )
        self.password = line_edit("New password", hint="Only if it has changed or is asked for", secret=True)
        self.signature = TextBox("Signature")
        self.signature.begin_editing(account.signature)
        self.task = TaskBar()
        form = QFormLayout()
        form.addRow("Your name", self.name)
        form.addRow("Signature", self.signature)
        form.addRow("Other addresses", self.aliases)
        form.addRow("Password", self.password)
        self._form = form
        self._sending = Banner("", "warning", button("Try sending again", self._try_sending))
        again = button("Sign in again…", lambda: SignInAgain(ui, self._account, self).open())
        buttons = row(button("Remove…", self._remove), again, None, button("Save", self.save))
        column(heading(account.address, 1.1), self._sending, form, self.task, buttons, on=self)

    def show_state(self, account: Account) -> None:
        """Leaves alone what the person may be typing."""
        self._account = account
        self._form.setRowVisible(self.password, not account.authority)
        refusal = account.sending_refused
        self._sending.say(
            f"{refusal} Mail that you approve is saved in Drafts." if refusal else "", "warning"
        )

    def save(self) -> None:
        core, account_id, password = self._core, self._account.id, self.password.text()
        name, signature = self.name.text(), self.signature.toPlainText()
        aliases = re.split(r"[,;\s]+", self.aliases.text())

        def store(_: Progress) -> None:
            core.accounts.update(account_id, name=name, signature=signature, aliases=aliases)
            if password:
                core.accounts.set_password(account_id, password)
            core.events.changed.emit("accounts")

        def saved(_: None) -> None:
            self.password.clear()
            self.task.banner.say("Saved.", "success")

        self.task.start("Saving", store, saved)

    def _try_sending(self) -> None:
        def try_it(_: Progress) -> None:
            self._core.accounts.try_sending_again(self._account.id)
            self._core.events.changed.emit("accounts")

        self.task.start("Signing in", try_it, lambda _: self.task.banner.say("Sayso can send.", "success"))

    def _remove(self) -> None:
        detail = (
            "Sayso forgets its sign-in and its copy of the mail, and withdraws the drafts that wait for it. "
            "The mail on the server stays."
        )
        if confirm(self, f"Remove {self._account.address}?", detail, "Remove"):
            self.task.start("Removing", lambda _: self._core.account_remover.remove_account(self._account.id))


class SignInAgain(QDialog):
    def __init__(self, ui: Ui, account: Account, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Sign in again")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        fit_to_screen(self, 620, 560)
        self.form = AccountForm(ui, account)
        self.form.added.connect(self.accept)
        self.rejected.connect(self.form.task.cancel)
        buttons = row(button("Cancel", self.reject), None, button("Connect", self.form.submit, primary=True))
        column(heading("Sign in again"), scrolling(self.form, "Account"), buttons, on=self, margin=24)
        self.form.setFocus()
