"""Opening a running app on macOS starts no second process: the app is sent a reopen event."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication


def when_reopened(app: QGuiApplication, show: Callable[[], None]) -> None:
    """Qt passes the event on as "active" and nothing more, even if the app is active already.

    So a repeated "active" is that event, and so is one with no window that could have been clicked.
    """
    last = app.applicationState()

    def changed(state: Qt.ApplicationState) -> None:
        nonlocal last
        before, last = last, state
        has_window = any(window.isVisible() for window in app.topLevelWindows())
        if state == Qt.ApplicationState.ApplicationActive and (before == state or not has_window):
            show()

    app.applicationStateChanged.connect(changed)
