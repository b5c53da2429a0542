"""First run: what Sayso is, an account, where it may look things up, and the first thing that it prepared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QDialog, QHBoxLayout, QLabel, QStackedWidget, QWidget

from agent.inbox.lines import Line
from agent.store.mail_accounts import Account
from connectors.secrets import Secrets
from desktop_app.mail.entries import badge
from desktop_app.settings.account_form import NO_KEYRING, AccountForm
from desktop_app.settings.general import LoginSwitch
from desktop_app.widgets import theme
from desktop_app.widgets.basic import (
    Label,
    Part,
    button,
    card,
    column,
    fit_to_screen,
    heading,
    row,
    scrolling,
)
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.rows import Row, RowList
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.watcher import Watcher

_PROMISES = (
    (
        "write",
        "It does the typing",
        "Sayso reads what a mail asks, looks up the answer, and drafts the reply.",
    ),
    ("check", "Nothing goes without your say-so", "You see each mail and payment exactly as it will go."),
    (
        "backup",
        "It stays on this computer",
        "After downloading its models once, it talks only to your own servers.",
    ),
)
_SOURCES = {
    # a section of Settings: its icon, its title, what it is good for, and the button
    "Folders": (
        "folder",
        "Your documents",
        "Answers “What does it cost?”",
        "Add a folder…",
    ),
    "Calendar": ("today", "Your calendar", "Answers “Are you free on Thursday?”", "Add a calendar…"),
}
_MEANWHILE = (
    "Sayso is fetching your mail and, once, its language model (a few gigabytes). It prepares replies and "
    "payments for the last 7 days. You need not wait here: its icon shows how many are ready."
)


@dataclass(frozen=True)
class WizardParts:
    form: AccountForm
    sources: dict[str, Callable[[], QWidget]]
    """The sections of Settings that are offered, under their names."""
    status: Callable[[], Sequence[QWidget]]
    waiting: Callable[[], list[Line]]
    secrets: Secrets
    navigation: Navigation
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
        for promise in _PROMISES:
            promises.addLayout(_described(*promise))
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
        about = Label("Enter your address, and Sayso shows the steps for your provider.", muted=True)
        about.setContentsMargins(0, 0, 0, theme.GAP)
        keyring, secrets = Label(muted=True), self._parts.secrets
        kept = "Your password or sign-in is kept in this computer's keyring."
        in_background(keyring, lambda: NO_KEYRING if secrets.in_memory_only else kept, keyring.setText)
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
            keyring,
            buttons=buttons,
            step=1,
        )

    def _on_added(self, account: Account) -> None:
        self._sources(account) if self._first_run else self.accept()

    def _sources(self, account: Account) -> None:
        cards = []
        for section, (icon, title, good_for, act) in _SOURCES.items():
            line = _described(icon, title, good_for)
            line.addWidget(button(act, partial(self._open_section, section, title)))
            cards.append(card(line))
        onward = button("Continue", self._prepared, primary=True)
        onward.setDefault(True)
        top = (
            heading("Where may Sayso look things up?"),
            Label(f"{account.address} is connected.", muted=True),
        )
        later = Label("You can add these later, in Settings.", muted=True, wrap=False)
        self._go(onward, *top, *cards, None, buttons=[later, None, onward], step=2)

    def _open_section(self, section: str, title: str) -> None:
        dialog = QDialog(self)
        dialog.setWindowTitle(title)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        fit_to_screen(dialog, 680, 560)
        content, done = scrolling(self._parts.sources[section](), title), button("Done", dialog.accept)
        column(heading(title), content, row(None, done), on=dialog, margin=theme.MARGIN)
        dialog.open()

    def _prepared(self) -> None:
        parts = self._parts
        title, listed = (
            heading(),
            RowList("Prepared for you", "Nothing yet\nWhat Sayso prepares appears here.", "write"),
        )
        finish, first = (
            button("Finish", self.accept),
            button("Show me the first", lambda: self._review(listed.rows[0].key), primary=True),
        )

        def show(items: list[Line]) -> None:
            title.setText(f"{len(items)} prepared for you" if items else "Sayso is getting to work")
            listed.show_rows(
                [
                    Row(one.items[0], one.who, one.subject, badge(one)[0], alert=badge(one)[1] == "alert")
                    for one in items
                ]
            )
            first.setEnabled(bool(items))

        show([])
        listed.opened.connect(self._review)
        about = Label(_MEANWHILE, muted=True)
        self._go(
            finish,
            title,
            about,
            *parts.status(),
            listed,
            LoginSwitch(parts.watcher),
            buttons=[None, finish, first],
            step=3,
        )
        parts.watcher.watch(listed, {"queue"}, parts.waiting, show)

    def _review(self, item: str) -> None:
        self.accept()
        self._parts.navigation.review(item)


def _described(icon: str, title: str, detail: str) -> QHBoxLayout:
    picture = QLabel(pixmap=theme.icon(icon, "accent").pixmap(26))
    line = row(
        picture,
        column(heading(title, theme.SUBTITLE), Label(detail, muted=True), spacing=2),
        spacing=theme.WIDE,
    )
    line.setStretch(1, 1)
    return line
