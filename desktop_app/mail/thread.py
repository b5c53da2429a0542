"""A conversation: the chosen mail first and open, and the others as lines that open when clicked."""

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from agent.inbox.lines import who_wrote
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.originals import Originals
from agent.payments.reading.reader import BillReader
from agent.store.cache import StoredMail
from connectors.errors import SaysoError
from desktop_app.mail.letter import Letter, Prepared, prepare
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Banner, Label, clear, column, rule
from desktop_app.widgets.painting import AVATAR, draw_at_end, draw_avatar, draw_text
from desktop_app.widgets.tasks import Loader, in_background
from desktop_app.widgets.text import full_time, one_line, short_time

_MOST_LINES = 50
_Loaded = tuple[str | None, list[StoredMail], Prepared | SaysoError | None]


class ThreadView(QWidget):
    opened = Signal(str)
    """The key of the mail that is now on show."""

    def __init__(self, mailbox: Mailbox, originals: Originals, reader: BillReader) -> None:
        super().__init__()
        self._mailbox, self._originals, self._reader = mailbox, originals, reader
        self._key: str | None = None
        self._words: list[str] = []
        self._drawn: tuple[str | None, list[str]] = None, []
        self._entries = column(on=self, spacing=theme.GAP)
        self._loader = Loader(self, self._load, self._show)

    def open(self, key: str | None) -> None:
        """Draws nothing anew unless the conversation has changed."""
        if key != self._key:
            self._key, self._drawn = key, (None, [])
            clear(self._entries)
        self._loader.reload()

    def mark(self, words: list[str]) -> None:
        self._words = words
        for letter in self.findChildren(Letter):
            letter.body.mark(words)

    def _load(self) -> _Loaded:
        key = self._key
        thread = (
            [mail for mail in self._mailbox.thread(key) if not mail.gone or mail.key == key] if key else []
        )
        if key is None or (key, [mail.key for mail in thread]) == self._drawn:
            return None, [], None
        try:
            return key, thread, self._prepare(key)
        except SaysoError as error:
            return key, thread, error

    def _prepare(self, key: str) -> Prepared:
        stored = self._mailbox.get(key)
        if stored and stored.unreadable:
            advice = f"It arrived on {full_time(stored.arrived)}. Open it in your usual mail program."
            raise SaysoError(stored.unreadable, advice)
        return prepare(self._originals.read(key), self._mailbox.raw(key) if stored else None)

    def _show(self, loaded: _Loaded) -> None:
        key, thread, prepared = loaded
        if key is None or key != self._key:
            return
        self._drawn = key, [mail.key for mail in thread]
        clear(self._entries)
        if isinstance(prepared, Prepared):
            self._entries.addWidget(Letter(self._reader, prepared))
            self.mark(self._words)
            self.opened.emit(key)
        else:
            self._entries.addWidget(Banner(str(prepared), "warning"))
        if others := [mail for mail in reversed(thread) if mail.key != key]:
            part = f", of which the newest {_MOST_LINES} are listed" if others[_MOST_LINES:] else ""
            self._entries.addSpacing(theme.GAP)
            self._entries.addWidget(Label(f"{len(thread)} mails in this conversation{part}", muted=True))
        for mail in others[:_MOST_LINES]:
            self._add_line(mail)

    def _add_line(self, mail: StoredMail) -> None:
        entry, line, banner = QWidget(), _Folded(mail), Banner()
        parts = column(rule(), line, banner, on=entry, spacing=theme.GAP)

        def show(prepared: Prepared) -> None:
            if not line.isHidden():
                parts.addWidget(letter := Letter(self._reader, prepared))
                letter.body.setFocus()
                line.hide()

        line.clicked.connect(
            lambda: in_background(entry, lambda: self._prepare(mail.key), show, banner.error)
        )
        self._entries.addWidget(entry)


class _Folded(QAbstractButton):
    def __init__(self, mail: StoredMail) -> None:
        super().__init__()
        self._mail = mail
        self.setAccessibleName(one_line(f"{who_wrote(mail)}, {short_time(mail.date)}: {mail.preview}", 300))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFixedHeight(max(AVATAR, 2 * self.fontMetrics().height()) + 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        mail, line = self._mail, self.height() // 2
        top = QRect(AVATAR + 10, 0, self.width() - AVATAR - 10, line)
        with QPainter(self) as painter:
            draw_avatar(painter, QRect(0, 1, AVATAR, AVATAR), mail.sender_name or mail.sender, mail.sender)
            draw_text(painter, top.translated(0, line), mail.preview, theme.font(), "muted")
            draw_at_end(painter, top, short_time(mail.date), "muted")
            draw_text(
                painter,
                top,
                who_wrote(mail),
                theme.font(strong=True),
                "accent" if self.hasFocus() else "text",
            )
