from types import SimpleNamespace

from PySide6.QtCore import QObject, Qt, Signal

from desktop_app.shell.reopening import when_reopened

ACTIVE, INACTIVE = Qt.ApplicationState.ApplicationActive, Qt.ApplicationState.ApplicationInactive


class MacApp(QObject):
    applicationStateChanged = Signal(Qt.ApplicationState)
    has_window = True

    def applicationState(self):
        return INACTIVE

    def topLevelWindows(self):
        return [SimpleNamespace(isVisible=lambda: self.has_window)]


def test_reopening_shows_the_window_and_merely_coming_to_the_front_does_not(qapp):
    app, shown = MacApp(), []
    when_reopened(app, lambda: shown.append(True))
    for state in (ACTIVE, INACTIVE, ACTIVE):
        app.applicationStateChanged.emit(state)
    assert not shown
    app.applicationStateChanged.emit(ACTIVE)
    assert shown == [True]
    app.has_window = False
    for state in (INACTIVE, ACTIVE):
        app.applicationStateChanged.emit(state)
    assert shown == [True, True]
