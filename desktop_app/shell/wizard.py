"""First run: what Sayso is, an account, where it may look things up, and the first thing that it prepared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QDialog, QLabel, QStackedWidget, QWidget

from agent.runs.queue import Item
from agent.store.mail_accounts import Account
from connectors.secrets import Secrets
from desktop_app.settings.account_form import NO_KEYRING, AccountForm
from desktop_app.settings.general import LoginSwitch
from desktop_app.settings.oversight import ABOUT_DRILLS, drill_switch
from desktop_app.widgets import theme
from desktop_app.widgets.basic import (
    Banner,
    Label,
    Part,
    button,
    column,
    fit_to_screen,
    heading,
    row,
    scrolling,
)
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.options import Options
from desktop_app.widgets.rows import Row, RowList
from desktop_app.widgets.watcher import Watcher

_PROMISES = (
    (
        "write",
        "It does the typing",
        "Sayso reads what a mail asks, looks up the answer, and drafts the reply.",
    ),
    ("check", "Nothing goes without your say-so", "You see each mail and payment exactly as it will go."),
    ("backup", "It stays on this computer", "It talks only to your own mail server, calendar and bank."),
)
_SOURCES = (
    "With your documents and your calendar, Sayso answers “What does it cost?” and “Are you free?” itself."
)
_MEANWHILE = (
    "Sayso is fetching your mail and, once, its language model (1 to 3 GB). It prepares replies and payments "
    "for the last 7 days. You need not wait here: its icon shows how many are ready."
)


@dataclass(frozen=True)
class WizardParts:
    form: AccountForm
    sources: dict[str, Callable[[], QWidget]]
    """The sections of Settings that are offered, under their headings."""
    status: Callable[[], Sequence[QWidget]]
    waiting: Callable[[], list[Item]]
    secrets: Secrets
    navigation: Navigation
    options: Options
    watcher: Watcher


class Wizard(QDialog):
    def __init__(self, parts: WizardParts, parent: QWidget, *, first_run: bool = True) -> None:
        super().__init__(parent)
        self._parts, self._first_run, self.form = parts, first_run, parts.form
        self.setWindowTitle("Welcome to Sayso" if first_run else "Add an account")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        fit_to_screen(self, 640, 580)
        self._pages = QStackedWidget()
        column(self._pages, on=self, margin=theme.MARGIN)
        self.form.added.connect(self._on_added)
        self.rejected.connect(self.form.task.cancel)
        self._welcome() if first_run else self._account()

    def _go(self, focus: QWidget, *parts: Part, buttons: list[Part], step: int = 0) -> None:
        page = QWidget()
        counter = [Label(f"Step {step} of 3", muted=True)] if step and self._first_run else []
        column(*counter, *parts, row(*buttons), on=page, spacing=12)
        self._pages.setCurrentIndex(self._pages.addWidget(page))
        focus.setFocus()

    def _welcome(self) -> None:
        logo = QLabel()
        logo.setPixmap(QIcon(theme.pixmap("sayso", 256)).pixmap(64))
        promises = column(spacing=theme.MARGIN)
        for icon, title, detail in _PROMISES:
            picture = QLabel(pixmap=theme.icon(icon, "accent").pixmap(26))
            line = row(
                picture,
                column(heading(title, theme.SUBTITLE), Label(detail, muted=True), spacing=2),
                spacing=theme.WIDE,
            )
            line.setStretch(1, 1)
            promises.addLayout(line)
        start = button("Get started", self._account, primary=True)
        start.setDefault(True)
        middle = column(
            logo,
            heading("Welcome to Sayso", theme.DISPLAY),
            promises,
            margin=theme.MARGIN,
            spacing=theme.MARGIN,
        )
        self._go(start, None, middle, None, buttons=[button("Not now", self.reject), None, start])

    def _account(self) -> None:
        about = Label("Your password or sign-in is kept in this computer's keyring.", muted=True)
        buttons: list[Part] = [
            button("Cancel", self.reject),
            None,
            button("Connect", self.form.submit, primary=True),
        ]
        self._go(
            self.form,
            heading("Your mail account"),
            about,
            scrolling(self.form, "Account"),
            buttons=buttons,
            step=1,
        )

    def _on_added(self, account: Account) -> None:
        no_keyring = self._parts.secrets.in_memory_only
        connected = Banner(f"{account.address} is connected.", "success")
        warning = Banner(NO_KEYRING if no_keyring else "", "warning")
        if self._first_run:
            self._sources(connected, warning)
        elif no_keyring:
            finish = button("Finish", self.accept, primary=True)
            self._go(finish, connected, warning, None, buttons=[None, finish])
        else:
            self.accept()

    def _sources(self, *news: QWidget) -> None:
        content = QWidget()
        parts = column(*news, on=content)
        for title, build in self._parts.sources.items():
            parts.addSpacing(theme.GAP)
            parts.addWidget(heading(title, theme.SUBTITLE))
            parts.addWidget(build())
        parts.addStretch(1)
        onward = button("Continue", self._prepared, primary=True)
        top = heading("Where may Sayso look things up?"), Label(_SOURCES, muted=True)
        later = Label("You can add these later, in Settings.", muted=True, wrap=False)
        self._go(onward, *top, scrolling(content, "Sources"), buttons=[later, None, onward], step=2)

    def _prepared(self) -> None:
        parts = self._parts
        title, listed = heading(), RowList("Prepared for you", "What Sayso prepares appears here.")
        finish, first = button("Finish", self.accept), button("Show me the first", self._review, primary=True)

        def show(items: list[Item]) -> None:
            title.setText(f"{len(items)} prepared for you" if items else "Sayso is getting to work")
            listed.show_rows([Row(item.name, item.title, item.detail) for item in items])
            first.setEnabled(bool(items))

        show([])
        listed.opened.connect(self._review)
        choices = LoginSwitch(parts.watcher), drill_switch(parts.options), Label(ABOUT_DRILLS, muted=True)
        about = Label(_MEANWHILE, muted=True)
        self._go(
            finish, title, about, *parts.status(), listed, *choices, buttons=[None, finish, first], step=3
        )
        parts.watcher.watch(listed, {"queue"}, parts.waiting, show)

    def _review(self, item: str | None = None) -> None:
        self.accept()
        self._parts.navigation.review(item)
