"""A conversation: the chosen mail open, and the others as lines that open when clicked."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from agent.mailbox.mailbox import Mailbox
from agent.mailbox.originals import Originals
from agent.store.cache import StoredMail
from connectors.errors import SaysoError
from connectors.mail.message import Mail
from desktop_app.mail.listing import who_wrote
from desktop_app.widgets.basic import Banner, Label, clear, column, scrolling
from desktop_app.widgets.mail_view import MailView
from desktop_app.widgets.tasks import Loader, in_background
from desktop_app.widgets.text import full_time, menu_text, one_line, short_time

_MOST_AROUND = 50
"""Lines drawn on either side of the chosen mail."""


class ThreadView(QWidget):
    def __init__(self, mailbox: Mailbox, originals: Originals) -> None:
        super().__init__()
        self._mailbox = mailbox
        self._originals = originals
        self._key: str | None = None
        self._drawn: tuple[str, list[str]] | None = None
        content = QWidget()
        self._entries = column(on=content, spacing=6)
        self._area = scrolling(content, "Conversation")
        column(self._area, on=self)
        self.setFocusProxy(self._area)
        self._loader = Loader(self, self._load, self._show, lambda error: self.say(str(error)))

    def open(self, key: str) -> None:
        """Draws nothing anew unless the conversation has changed."""
        self._key = key
        self._loader.reload()

    def say(self, text: str) -> None:
        self._key = self._drawn = None
        clear(self._entries)
        label = Label(text, muted=True)
        label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._entries.addWidget(label)

    def _load(self) -> tuple[str | None, list[StoredMail]]:
        key = self._key
        thread = self._mailbox.thread(key) if key else []
        return key, [mail for mail in thread if not mail.gone or mail.key == key]

    def _show(self, loaded: tuple[str | None, list[StoredMail]]) -> None:
        key, thread = loaded
        keys = [mail.key for mail in thread]
        if key is None or key != self._key or (key, keys) == self._drawn:
            return
        self._drawn = key, keys
        clear(self._entries)
        place = keys.index(key) if key in keys else 0
        shown = thread[max(0, place - _MOST_AROUND) : place + _MOST_AROUND + 1]
        if len(thread) > 1:
            part = f", of which {len(shown)} are shown" if len(shown) < len(thread) else ""
            self._entries.addWidget(Label(f"{len(thread)} mails in this conversation{part}", muted=True))
        chosen = _Entry(self._originals, key, thread[place] if thread else None)
        for entry in [chosen if m.key == key else _Entry(self._originals, m.key, m) for m in shown] or [
            chosen
        ]:
            self._entries.addWidget(entry)
        self._entries.addStretch()
        self._area.verticalScrollBar().setValue(0)
        chosen.unfold(lambda: QTimer.singleShot(30, chosen, lambda: self._bring_up(chosen)))

    def _bring_up(self, entry: QWidget) -> None:
        if entry.y() > self._area.height() // 2:
            self._area.verticalScrollBar().setValue(entry.y() - 40)


class _Line(QPushButton):
    def __init__(self, text: str) -> None:
        super().__init__()
        self._text = one_line(text, 300)
        self.setAccessibleName(self._text)
        self.setStyleSheet("text-align: left; padding: 5px 8px")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def resizeEvent(self, event: QResizeEvent) -> None:
        fitted = self.fontMetrics().elidedText(self._text, Qt.TextElideMode.ElideRight, self.width() - 22)
        self.setText(menu_text(fitted, 300))


class _Entry(QWidget):
    def __init__(self, originals: Originals, key: str, stored: StoredMail | None) -> None:
        super().__init__()
        self._originals = originals
        self._key, self._stored = key, stored
        told = f"{who_wrote(stored)}, {short_time(stored.date)}: {stored.preview}" if stored else "Open"
        self._line = _Line(told)
        self._line.clicked.connect(lambda: self.unfold())
        self._banner = Banner()
        self._parts = column(self._line, self._banner, on=self, spacing=4)

    def unfold(self, then: Callable[[], object] = lambda: None) -> None:
        stored = self._stored
        if stored and stored.unreadable:
            self._line.hide()
            advice = f"It arrived on {full_time(stored.arrived)}. Open it in your usual mail program."
            self._banner.say(f"{stored.unreadable} {advice}", "warning")
            return

        def show(mail: Mail) -> None:
            self._parts.addWidget(view := MailView(mail, folded=True))
            if had_focus:
                view.text.setFocus()
            self._line.hide()
            then()

        def failed(error: SaysoError) -> None:
            self._line.setEnabled(True)
            self._banner.error(error)

        had_focus = self._line.hasFocus()
        self._banner.say("")
        self._line.setEnabled(False)
        in_background(self, lambda: self._originals.read(self._key), show, failed)
