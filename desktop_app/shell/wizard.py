"""First run: what Sayso is, an account, and what happens next."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QDialog, QLabel, QStackedWidget, QWidget

from agent.app.background import Background
from agent.base.events import Events
from agent.mailbox.accounts import Accounts
from agent.store.mail_accounts import Account
from agent.store.settings import Settings
from connectors.secrets import Secrets
from desktop_app.settings.account_form import NO_KEYRING, AccountForm
from desktop_app.settings.general import LoginSwitch
from desktop_app.settings.oversight import ABOUT_DRILLS, drill_switch
from desktop_app.shell.status_panel import StatusPanel
from desktop_app.widgets import theme
from desktop_app.widgets.basic import (
    Banner,
    Label,
    button,
    card,
    column,
    fit_to_screen,
    heading,
    row,
    scrolling,
)
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.options import Options
from desktop_app.widgets.watcher import Watcher

_PROMISES = (
    (
        "Nothing goes without your say-so",
        "You see each mail and payment exactly as it will go, and you decide.",
    ),
    (
        "It stays on this computer",
        "Sayso reads and drafts here. It talks only to your own mail server and bank.",
    ),
    ("It does the typing", "Answer with one click or a few words, and Sayso writes the reply."),
)


class Wizard(QDialog):
    def __init__(
        self,
        accounts: Accounts,
        background: Background,
        events: Events,
        secrets: Secrets,
        settings: Settings,
        navigation: Navigation,
        options: Options,
        watcher: Watcher,
        parent: QWidget,
        *,
        first_run: bool = True,
    ) -> None:
        super().__init__(parent)
        self._background = background
        self._secrets = secrets
        self._navigation = navigation
        self._options = options
        self._watcher = watcher
        self._first_run = first_run
        self.setWindowTitle("Welcome to Sayso" if first_run else "Add an account")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        fit_to_screen(self, 620, 560)
        self._pages = QStackedWidget()
        column(self._pages, on=self, margin=24)
        self.form = AccountForm(accounts, events, settings)
        self.form.added.connect(self._on_added)
        self.rejected.connect(self.form.task.cancel)
        self._welcome() if first_run else self._account()

    def _go(self, focus: QWidget, *parts: QWidget | None, buttons: list[QWidget | None]) -> None:
        page = QWidget()
        column(*parts, row(*buttons), on=page, spacing=8)
        self._pages.setCurrentIndex(self._pages.addWidget(page))
        focus.setFocus()

    def _welcome(self) -> None:
        logo = QLabel()
        logo.setPixmap(QIcon(theme.pixmap("sayso", 256)).pixmap(64))
        lines: list[QWidget] = []
        for title, detail in _PROMISES:
            lines += [heading(title, 1.1), Label(detail, muted=True)]
            lines[-2].setContentsMargins(0, 12, 0, 0)
        start = button("Get started", self._account, primary=True)
        start.setDefault(True)
        buttons: list[QWidget | None] = [button("Not now", self.reject), None, start]
        self._go(start, logo, heading("Welcome to Sayso", 1.9), *lines, None, buttons=buttons)

    def _account(self) -> None:
        about = Label("Your password or sign-in is kept in this computer's keyring.", muted=True)
        connect = button("Connect", self.form.submit, primary=True)
        form = scrolling(self.form, "Account")
        self._go(
            self.form,
            heading("Your mail account"),
            about,
            form,
            buttons=[button("Cancel", self.reject), None, connect],
        )

    def _choices(self) -> QWidget:
        return card(LoginSwitch(self._watcher), drill_switch(self._options), Label(ABOUT_DRILLS, muted=True))

    def _on_added(self, account: Account) -> None:
        no_keyring = self._secrets.in_memory_only
        if not self._first_run and not no_keyring:
            self.accept()
            return
        next_up = Label(
            "Sayso is fetching your mail, and downloads its language model once (1 to 3 GB). You can use it "
            "meanwhile. It then prepares replies to unanswered mail from the last 7 days, and its icon shows "
            "how many wait for you."
        )
        finish = button("Finish", self.accept, primary=True)
        finish.setDefault(True)
        warning = Banner(NO_KEYRING if no_keyring else "", "warning")
        title = heading(f"{account.address} is connected")
        choices = [self._choices()] if self._first_run else []
        self._go(
            finish,
            title,
            next_up,
            warning,
            *choices,
            StatusPanel(self._background, self._navigation, self._watcher),
            None,
            buttons=[None, finish],
        )
