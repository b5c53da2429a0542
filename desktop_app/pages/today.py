"""How each recent mail was sorted and why. One key moves it, and Sayso learns from that."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QComboBox, QPushButton, QSplitter, QWidget

from agent.base import clock
from agent.mailbox.originals import Originals
from agent.payments.bills.bills import Bills
from agent.replies.starting import ReplyStarter
from agent.sorting.sorting import LABELS, Sorting
from agent.sorting.sorting import Label as Place
from agent.sorting.triage import Triage
from agent.store.cache import StoredMail
from connectors.models.embedding import Embedder
from desktop_app.mail.listing import who_wrote
from desktop_app.widgets.basic import Banner, Label, button, card, clear, column, heading, restyle, row
from desktop_app.widgets.mail_view import MailSource
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.rows import Row, RowList
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text import one_line, short_time
from desktop_app.widgets.watcher import Watcher

_REACH = timedelta(days=7)
_ICONS: dict[Place, str] = {"reply": "sent", "pay": "payment", "read": "mail", "skip": "outline"}
_ABOUT = "The past week's mail, newest first. Press 1 to 4 to put one where it belongs: Sayso learns from it."
_WITHOUT_MODEL = (
    "The sorting model is not here yet, so Sayso sorts by headers and wording alone and errs more often. "
    "It fetches the model by itself and then looks again."
)


@dataclass(frozen=True)
class _Listing:
    mails: dict[str, tuple[StoredMail, Sorting]]
    has_model: bool


class TodayPage(QWidget):
    def __init__(
        self,
        bills: Bills,
        embedder: Embedder,
        originals: Originals,
        reply_starter: ReplyStarter,
        triage: Triage,
        navigation: Navigation,
        watcher: Watcher,
    ) -> None:
        super().__init__()
        self._bills = bills
        self._embedder = embedder
        self._originals = originals
        self._reply_starter = reply_starter
        self._triage = triage
        self._navigation = navigation
        self._listing = _Listing({}, True)
        self._shown: str | None = None
        self.view = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.view.setAccessibleName("Show")
        for place in (None, *LABELS):
            self.view.addItem("", place)
        self.list = RowList("Sorted mail", "")
        self._model_note, self._news = Banner(), Banner()
        self._verdict, self._reason = heading(scale=1.1), Label()
        self._buttons = {place: self._place_button(place) for place in LABELS}
        always = self._key_button("Always…", "A", self._make_rule)
        always.setAccessibleName("Always do something for this sender")
        self._original = column()
        self._details = QWidget()
        buttons = row(*self._buttons.values(), None, spacing=4)
        top = row(self._verdict, always)
        top.setStretch(0, 1)
        column(top, self._reason, buttons, self._original, on=self._details).setStretch(3, 1)
        sides = QSplitter(childrenCollapsible=False, handleWidth=10)
        sides.setStyleSheet("QSplitter::handle { background: transparent; }")
        sides.addWidget(self.list)
        sides.addWidget(card(self._details, margin=10))
        sides.setSizes([440, 440])
        title = row(heading("Today"), self.view)
        title.setStretch(0, 1)
        parts = (title, Label(_ABOUT, muted=True), self._model_note, sides, self._news)
        column(*parts, on=self, spacing=8).setStretchFactor(sides, 1)
        self.setFocusProxy(self.list)
        self.view.activated.connect(lambda: self._show(self._listing))
        self.list.selected.connect(self._show_chosen)
        self.list.opened.connect(lambda key: navigation.open_source({"type": "mail", "key": key}))
        self._show(self._listing)
        watcher.watch(self, {"sorting", "mail"}, self._load, self._show, self._news.error)

    def _place_button(self, place: Place) -> QPushButton:
        key = str(LABELS.index(place) + 1)
        made = self._key_button(f"{key}  {place.capitalize()}", key, partial(self._correct, place))
        made.setAccessibleName(f"Sort as {place}")
        return made

    def _key_button(self, text: str, key: str, act: Callable[[], object]) -> QPushButton:
        """A held key must not run through the list."""
        made = button(text, act)
        made.setToolTip(f"Key: {key}")
        shortcut = QShortcut(QKeySequence(key), self, autoRepeat=False)
        shortcut.activated.connect(lambda: made.click() if self.list.current_key() else None)
        return made

    def _load(self) -> _Listing:
        triage = self._triage
        mails = {mail.key: (mail, sorting) for mail, sorting in triage.since(clock.now() - _REACH)}
        return _Listing(mails, self._embedder.ready())

    def _show(self, listing: _Listing) -> None:
        self._listing = listing
        counts = Counter(sorting.label for _, sorting in listing.mails.values())
        self.view.setItemText(0, f"All ({counts.total()})")
        for index, place in enumerate(LABELS, 1):
            self.view.setItemText(index, f"{place.capitalize()} ({counts[place]})")
        self._model_note.say(_WITHOUT_MODEL if listing.mails and not listing.has_model else "")
        wanted = self.view.currentData()
        rows = [_row(*one) for one in listing.mails.values() if wanted in (None, one[1].label)]
        self.list.when_empty = "Nothing was sorted here." if listing.mails else "No mail has been sorted yet."
        position = max(self.list.currentIndex().row(), 0)
        with QSignalBlocker(self.list):
            self.list.show_rows(rows)
            if rows and self.list.current_key() is None:
                self.list.select(rows[min(position, len(rows) - 1)].key)
        self._show_chosen(self.list.current_key())

    def _show_chosen(self, key: str | None) -> None:
        self._details.setVisible(key is not None)
        if key is None:
            return
        sorting = self._listing.mails[key][1]
        sure = f", {sorting.confidence:.0%} sure" if sorting.confidence < 1 else ""
        self._verdict.setText(f"Sorted as {sorting.label.capitalize()}{sure}")
        self._reason.setText(sorting.reason)
        for place, made in self._buttons.items():
            restyle(made, "role", "primary" if place == sorting.label else "")
        if key != self._shown:
            self._shown = key
            clear(self._original)
            self._original.addWidget(MailSource(self._originals, {"key": key}))

    def _correct(self, place: Place) -> None:
        key = self.list.current_key()
        mail = self._listing.mails[key][0]

        def correct() -> str:
            self._reply_starter.correct(key, place)
            told = f"“{one_line(mail.subject, 60) or '(no subject)'}” is now under {place.capitalize()}."
            if (place == "pay") == self._bills.has_bill(key):
                return told
            if place == "pay":
                return f"{told} Sayso found nothing in it to prepare a payment from."
            return f"{told} Its bill stays on the Bills page."

        in_background(self, correct, self._news.say, self._news.error)

    def _make_rule(self) -> None:
        self._navigation.rule_for_sender(self, self.list.current_key())


def _row(mail: StoredMail, sorting: Sorting) -> Row:
    side = f"{sorting.label.capitalize()} · {short_time(mail.date)}"
    detail = f"{who_wrote(mail)}: {sorting.reason}"
    return Row(mail.key, mail.subject or "(no subject)", detail, side, _ICONS[sorting.label])
