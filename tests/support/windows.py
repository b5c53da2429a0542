"""The windows over a core, with none of the tray's background threads."""

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QLabel, QTextEdit

from agent.app.background import Background


@pytest.fixture
def ui(qapp, core):
    from desktop_app.app.windows import Windows
    from desktop_app.widgets import theme

    theme.apply(qapp)
    made = Windows(core, Background(core))
    yield made
    for window in qapp.topLevelWidgets():
        window.hide()
        if not isinstance(window, QAbstractItemView):  # a completer deletes its own list
            window.deleteLater()
    made.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def find_button(window, text):
    """The visible button with this text, or None."""
    buttons = [button for button in window.findChildren(QAbstractButton) if button.isVisible()]
    return next((button for button in buttons if button.text().replace("&", "") == text), None)


def press(qtbot, window, text):
    qtbot.waitUntil(lambda: bool((button := find_button(window, text)) and button.isEnabled()))
    find_button(window, text).click()


def text_on(window):
    labels = [label.text() for label in window.findChildren(QLabel) if label.isVisible()]
    return "\n".join(
        labels + [box.toPlainText() for box in window.findChildren(QTextEdit) if box.isVisible()]
    )
