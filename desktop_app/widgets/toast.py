"""A notice that floats over the foot of a window, so that nothing moves when it comes and goes."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame, QWidget

from connectors.errors import SaysoError
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Label, button, row
from desktop_app.widgets.text import one_line

_STAYS_MS = 8000
_WIDEST = 620


class Toast(QFrame):
    def __init__(self, over: QWidget) -> None:
        super().__init__(over)
        self._over = over
        self._act: Callable[[], object] | None = None
        self.setProperty("role", "toast")
        self.label = Label()
        self._button = button("", self.act)
        row(self.label, self._button, on=self).setContentsMargins(theme.WIDE, theme.GAP, theme.GAP, theme.GAP)
        self._timer = QTimer(self, singleShot=True, interval=_STAYS_MS)
        self._timer.timeout.connect(self.hide)
        over.installEventFilter(self)
        self.hide()

    def say(self, text: str, offer: str = "", act: Callable[[], object] | None = None) -> None:
        """With no text, it goes away."""
        self._act = act
        self.label.setText(one_line(text, 400))
        self._button.setText(offer)
        self._button.setVisible(bool(offer))
        self.setVisible(bool(text))
        self._place()
        self._timer.start()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, self.label.text()))

    def error(self, error: SaysoError) -> None:
        """Stays until it is closed."""
        self.say(str(error), "Close")
        self._timer.stop()

    def act(self) -> None:
        act, self._act = self._act, None
        self.hide()
        if act:
            act()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        self.ensurePolished()
        beside = 2 * theme.WIDE + (
            0 if self._button.isHidden() else self._button.sizeHint().width() + theme.GAP
        )
        wanted = self.label.fontMetrics().horizontalAdvance(self.label.text()) + beside + theme.WIDE
        width = min(wanted, _WIDEST, self._over.width() - 2 * theme.MARGIN)
        self.label.setWordWrap(width < wanted)
        height = max(self.heightForWidth(width), 44)
        self.setGeometry(
            (self._over.width() - width) // 2, self._over.height() - height - 2 * theme.MARGIN, width, height
        )
        self.raise_()
