"""The building blocks of every window. All of them draw their text as plain text."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMessageBox,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from connectors.errors import Cancelled, SaysoError
from connectors.progress import Progress
from connectors.visible import visible
from desktop_app.widgets import theme
from desktop_app.widgets.tasks import in_background, on_gui_thread
from desktop_app.widgets.theme import Tone

T = TypeVar("T")
Box = TypeVar("Box", bound=QBoxLayout)
STRETCH = None
Part = QWidget | QLayout | None


class Label(QLabel):
    def __init__(self, text: str = "", *, muted: bool = False, wrap: bool = True) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wrap)
        if wrap:
            # Otherwise one endless word would widen the window past the screen.
            self.setMinimumWidth(1)
        if muted:
            self.setProperty("role", "muted")
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(visible(text))


def heading(text: str = "", scale: float = theme.TITLE) -> Label:
    label = Label(text)
    label.setFont(theme.font(scale, strong=True))
    return label


def small(text: str = "", *, wrap: bool = True) -> Label:
    label = Label(text, muted=True, wrap=wrap)
    label.setFont(theme.font(theme.SMALL))
    return label


def button(text: str, clicked: Callable[[], object], *, primary: bool = False, role: str = "") -> QPushButton:
    """Never a default button, so Enter cannot press it by accident."""
    made = QPushButton(text)
    made.setAutoDefault(False)
    made.setProperty("role", "primary" if primary else role)
    made.clicked.connect(lambda: clicked())
    return made


def line_edit(name: str, text: str = "", *, hint: str = "", secret: bool = False) -> QLineEdit:
    made = QLineEdit(text)
    made.setAccessibleName(name)
    made.setPlaceholderText(hint)
    if secret:
        made.setEchoMode(QLineEdit.EchoMode.Password)
    return made


def search_field(name: str, hint: str) -> QLineEdit:
    made = line_edit(name, hint=hint)
    made.setProperty("role", "search")
    made.setClearButtonEnabled(True)
    made.addAction(theme.icon("search", "faint"), QLineEdit.ActionPosition.LeadingPosition).setText(name)
    return made


def _fill(box: Box, parts: tuple[Part, ...], on: QWidget | None, margin: int, spacing: int) -> Box:
    box.setContentsMargins(margin, margin, margin, margin)
    box.setSpacing(spacing)
    for part in parts:
        if part is None:
            box.addStretch()
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    if on:
        on.setLayout(box)
    return box


def row(*parts: Part, on: QWidget | None = None, margin: int = 0, spacing: int = 8) -> QHBoxLayout:
    return _fill(QHBoxLayout(), parts, on, margin, spacing)


def column(*parts: Part, on: QWidget | None = None, margin: int = 0, spacing: int = 10) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, on, margin, spacing)


def card(*parts: Part, margin: int = theme.WIDE, role: str = "card") -> QFrame:
    frame = QFrame()
    frame.setProperty("role", role)
    column(*parts, on=frame, margin=margin)
    return frame


def rule(*, upright: bool = False) -> QFrame:
    """A hairline."""
    line = QFrame()
    line.setProperty("role", "rule")
    line.setFixedWidth(1) if upright else line.setFixedHeight(1)
    return line


def scrolling(content: QWidget, name: str) -> QScrollArea:
    area = QScrollArea()
    area.setAccessibleName(name)
    area.setWidgetResizable(True)
    for widget in (area, content, area.viewport()):
        widget.setProperty("role", "plain")
    area.setWidget(content)
    area.verticalScrollBar().rangeChanged.connect(
        lambda _, longer_by: area.setViewportMargins(0, 0, 4 if longer_by else 0, 0)
    )
    content.setAutoFillBackground(False)
    return area


def fit_to_screen(window: QWidget, width: int, height: int) -> None:
    room = window.screen().availableSize()
    window.resize(min(width, room.width() - 20), min(height, room.height() - 50))


def bring_forward(window: QWidget) -> None:
    window.showNormal() if window.isMinimized() else window.show()
    window.raise_()
    window.activateWindow()


def dropped_paths(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


def restyle(widget: QWidget, name: str, value: str) -> None:
    widget.setProperty(name, value)
    inside = widget.findChildren(QLabel) if isinstance(widget, QPushButton) else []
    for one in (widget, *inside):
        one.style().unpolish(one)
        one.style().polish(one)


def confirm(parent: QWidget | None, question: str, detail: str, act: str) -> bool:
    box = QMessageBox(QMessageBox.Icon.Warning, "Sayso", visible(f"{question}\n\n{detail}"), parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    yes = box.addButton(act, QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    return box.clickedButton() is yes


def tell(parent: QWidget | None, error: SaysoError) -> None:
    text = visible(f"{error.headline}\n\n{error.advice}".strip())
    box = QMessageBox(QMessageBox.Icon.Critical, "Sayso", text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.exec()


class Banner(QFrame):
    """A coloured message, with room for buttons. It is hidden while it has nothing to say."""

    def __init__(self, text: str = "", tone: Tone = "info", *parts: QWidget) -> None:
        super().__init__()
        self.label = Label()
        self.label.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self._sign = Label(wrap=False)
        self._sign.setFixedSize(16, self.fontMetrics().height())
        self.line = row(self._sign, self.label, *parts)
        if not parts:
            self.line.setAlignment(self._sign, Qt.AlignmentFlag.AlignTop)
        self.body = column(self.line, on=self, margin=8, spacing=6)
        self.body.setContentsMargins(12, 8, 8, 8)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.say(text, tone)

    def say(self, text: str, tone: Tone = "info") -> None:
        self.label.setText(text)
        self.setAccessibleName(text)
        restyle(self, "tone", tone)
        restyle(self._sign, "sign", tone)
        self._sign.setVisible(tone in ("warning", "error"))
        # Showing a widget that has no parent yet would open it as a window.
        if not text or self.parentWidget():
            self.setVisible(bool(text))
        if text and self.isVisible():
            QTimer.singleShot(0, self, self._make_room)

    def error(self, error: SaysoError) -> None:
        self.say(str(error), "error")

    def _make_room(self) -> None:
        """Qt grows a dialog by one line only, however many the text wraps to."""
        window = self.window()
        if isinstance(window, QDialog) and (layout := window.layout()):
            layout.activate()
            needed = layout.totalMinimumHeightForWidth(window.width())
            if needed > window.height():
                window.resize(window.width(), min(needed, window.screen().availableSize().height()))


class TaskBar(QWidget):
    """Runs long work with a progress bar and Cancel, and shows its error if it fails."""

    def __init__(self) -> None:
        super().__init__()
        self.banner = Banner()
        self.busy = False
        self._cancel = threading.Event()
        self._label = Label(muted=True)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self._running = QWidget()
        column(self._label, row(self._bar, button("Cancel", self.cancel)), on=self._running, spacing=4)
        column(self._running, self.banner, on=self)
        self._running.hide()

    def start(
        self,
        label: str,
        work: Callable[[Progress], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[SaysoError], object] | None = None,
    ) -> None:
        if self.busy:
            return
        self.busy, self._cancel = True, threading.Event()
        progress = Progress(lambda *update: on_gui_thread(self, self._update, *update), self._cancel)
        self.banner.say("")
        self._update(label, 0, 0)
        self._running.show()

        def end(then: Callable[[Any], object] | None, result: object) -> None:
            self.busy = False
            self._running.hide()
            if isinstance(result, SaysoError) and not isinstance(result, Cancelled):
                self.banner.error(result)
            if then:
                then(result)

        in_background(
            self, lambda: work(progress), lambda result: end(done, result), lambda e: end(failed, e)
        )

    def cancel(self) -> None:
        self._cancel.set()

    def _update(self, label: str, done: int, total: int) -> None:
        self._label.setText(label)
        self._bar.setRange(0, 1000 if total else 0)
        self._bar.setValue(1000 * done // total if total else 0)
