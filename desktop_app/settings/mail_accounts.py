"""The mail accounts: name, signature, other addresses and sign-in of each."""

import re

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QWidget

from agent.base.events import Events
from agent.mailbox.accounts import Accounts
from agent.oversight.account_removal import AccountRemover
from agent.store.mail_accounts import Account
from agent.store.settings import Settings
from connectors.progress import Progress
from connectors.secrets import Secrets
from desktop_app.settings.account_form import NO_KEYRING, AccountForm
from desktop_app.widgets.basic import (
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
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.painting import Emptiness
from desktop_app.widgets.text_box import TextBox
from desktop_app.widgets.watcher import Watcher


class AccountSettings(QWidget):
    def __init__(
        self,
        account_remover: AccountRemover,
        accounts: Accounts,
        events: Events,
        secrets: Secrets,
        settings: Settings,
        demo: bool,
        navigation: Navigation,
        watcher: Watcher,
    ) -> None:
        super().__init__()
        self._account_remover = account_remover
        self._accounts = accounts
        self._events = events
        self._secrets = secrets
        self._settings = settings
        self._demo = demo
        self._editors: dict[int, AccountEditor] = {}
        self._cards = column()
        self._keyring = Banner()
        add = button("&Add an account…", lambda: navigation.add_account(self))
        self._none = card(
            Emptiness("mail", "No mail account yet\nAdd one, and Sayso prepares your replies and payments.")
        )
        self._none.hide()
        column(self._keyring, self._none, self._cards, row(add, None), None, on=self)
        watcher.watch(self, {"accounts", "queue"}, self._load, self._show, self._keyring.error)

    def _load(self) -> tuple[list[Account], bool]:
        return self._accounts.all(), self._secrets.in_memory_only

    def _show(self, loaded: tuple[list[Account], bool]) -> None:
        accounts, no_keyring = loaded
        self._none.setVisible(not accounts)
        self._keyring.say(NO_KEYRING if no_keyring and not self._demo else "", "warning")
        if list(self._editors) != [account.id for account in accounts]:
            clear(self._cards)
            self._editors = {
                account.id: AccountEditor(
                    self._account_remover, self._accounts, self._events, self._settings, account
                )
                for account in accounts
            }
            for editor in self._editors.values():
                self._cards.addWidget(card(editor))
        for account in accounts:
            self._editors[account.id].show_state(account)


class AccountEditor(QWidget):
    def __init__(
        self,
        account_remover: AccountRemover,
        accounts: Accounts,
        events: Events,
        settings: Settings,
        account: Account,
    ) -> None:
        super().__init__()
        self._account_remover = account_remover
        self._accounts = accounts
        self._events = events
        self._account = account
        self.name = line_edit("Your name", account.name)
        self.aliases = line_edit(
            "Other addresses", ", ".join(account.aliases), hint="Aliases, separated by commas"
        )
        self.password = line_edit("New password", hint="Leave empty to keep the current one", secret=True)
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
        again = button(
            "Sign in again…", lambda: SignInAgain(accounts, events, settings, self._account, self).open()
        )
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
        account_id, password = self._account.id, self.password.text()
        name, signature = self.name.text(), self.signature.toPlainText()
        aliases = re.split(r"[,;\s]+", self.aliases.text())

        def store(_: Progress) -> None:
            self._accounts.update(account_id, name=name, signature=signature, aliases=aliases)
            if password:
                self._accounts.set_password(account_id, password)
            self._events.changed.emit("accounts")

        def saved(_: None) -> None:
            self.password.clear()
            self.task.banner.say("Saved.", "success")

        self.task.start("Saving", store, saved)

    def _try_sending(self) -> None:
        def try_it(_: Progress) -> None:
            self._accounts.try_sending_again(self._account.id)
            self._events.changed.emit("accounts")

        self.task.start("Signing in", try_it, lambda _: self.task.banner.say("Sayso can send.", "success"))

    def _remove(self) -> None:
        detail = (
            "Sayso forgets its sign-in, and erases its copy of the mail with the questions and drafts about "
            "it. Its bills, earlier backups and the mail on the server stay."
        )
        if confirm(self, f"Remove {self._account.address}?", detail, "Remove"):
            self.task.start("Removing", lambda _: self._account_remover.remove_account(self._account.id))


class SignInAgain(QDialog):
    def __init__(
        self, accounts: Accounts, events: Events, settings: Settings, account: Account, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Sign in again")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        fit_to_screen(self, 620, 560)
        self.form = AccountForm(accounts, events, settings, account)
        self.form.added.connect(self.accept)
        self.rejected.connect(self.form.task.cancel)
        buttons = row(button("Cancel", self.reject), None, button("Connect", self.form.submit, primary=True))
        column(heading("Sign in again"), scrolling(self.form, "Account"), buttons, on=self, margin=24)
        self.form.setFocus()
