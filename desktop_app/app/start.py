"""Starts the tray process. The icon shows first; the heavy imports follow on another thread."""

import builtins
import linecache
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout
from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from connectors import installation, machine
from connectors.disk import for_people
from connectors.errors import SaysoError
from desktop_app.channel import Message, Server, ask_tray
from desktop_app.shell.reopening import when_reopened
from desktop_app.widgets import theme
from desktop_app.widgets.tasks import in_background, on_gui_thread

if TYPE_CHECKING:
    from desktop_app.session import Session

_OTHER_TRAY_MAY_TAKE_SECONDS = 30


def run_tray(home: Path, request: Message) -> None:
    lock = FileLock(home / "tray.lock")
    if not _become_the_tray(lock, home, request):
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.setswitchinterval(0.001)  # a busy thread hands the interpreter back to the GUI thread sooner
    machine.share_freed_memory()
    _import_without_reading_sources()
    app = QApplication(sys.argv[:1])
    app.setApplicationName("Sayso")
    app.setDesktopFileName("sayso")
    app.setQuitOnLastWindowClosed(False)
    app.setQuitLockEnabled(False)
    app.setWindowIcon(QIcon(theme.pixmap("sayso", 256)))
    tray = _Start(app, home, request)
    app.exec()
    tray.finish()
    lock.release()
    if tray.restarts:
        subprocess.Popen([*installation.command(console=False), *(["--demo"] if request["demo"] else [])])
    elif tray.error:
        raise tray.error


def _import_without_reading_sources() -> None:
    """PySide6 reads and keeps each later module's source, 30 MB, for a switch that Sayso never uses."""
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)
    linecache.clearcache()


def _become_the_tray(lock: FileLock, home: Path, request: Message) -> bool:
    """False if another process is the tray, and has been handed the request."""
    deadline = time.monotonic() + _OTHER_TRAY_MAY_TAKE_SECONDS
    while time.monotonic() < deadline:
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            if replies := ask_tray(home, request):
                list(replies)
                return False
        else:
            return True
    raise SaysoError("Sayso is already running but does not answer.", "End it, then start it again.")


class _Start:
    def __init__(self, app: QApplication, home: Path, request: Message) -> None:
        self._app = app
        self._home = home
        self._request = request
        self.error: SaysoError | None = None
        self.restarts = False
        self._session: Session | None = None
        self._icon = QSystemTrayIcon(app.windowIcon())
        self._icon.setToolTip("Sayso is starting")
        self._icon.show()
        in_background(app, self._open, self._wire, self._refuse)

    def finish(self) -> None:
        if self._session:
            self._server.close()
            self._windows.background.stop()
            self._session.close()

    def _open(self) -> "tuple[Session, bool]":
        with machine.loading():
            import agent.app.background  # noqa: F401 (loaded here, off the GUI thread)
            from desktop_app.session import Session

            session = Session(self._home, demo=self._request["demo"])
        return session, bool(session.core.accounts.all())

    def _wire(self, opened: "tuple[Session, bool]") -> None:
        from agent.app.background import Background
        from desktop_app.app.windows import Windows
        from desktop_app.commands import handle

        session, has_account = opened
        theme.apply(self._app)
        self._app.styleHints().colorSchemeChanged.connect(
            lambda: theme.apply(self._app), Qt.ConnectionType.QueuedConnection
        )
        self._windows = windows = Windows(session.core, Background(session.core), session.post_office)
        try:
            self._server = Server(
                self._home,
                lambda request, reply: handle(windows.core, windows.open_from_any_thread, request, reply),
            )
        except OSError as error:
            session.close()
            self._refuse(for_people(error, SaysoError(f"Sayso could not start: {error.strerror}.")))
            return
        self._tray = windows.tray(self._icon)
        self._notifications = windows.notifications(self._icon)
        self._session = session
        windows.core.database.trouble.listen(self._on_trouble)
        in_background(windows, windows.background.start, failed=self._refuse)
        windows.get_ready()
        self._shortcut = windows.shortcut
        if sys.platform == "darwin":
            when_reopened(self._app, windows.show_main)
        if self._request["handler"] != "windows:raise_main":
            in_background(
                windows,
                lambda: handle(windows.core, windows.open_from_any_thread, self._request, lambda _: None),
            )
        wants_window = self._request["handler"] == "windows:raise_main" and not self._request["tray_only"]
        if wants_window or not QSystemTrayIcon.isSystemTrayAvailable():
            windows.show_main()
            if not has_account:
                windows.welcome()

    def _on_trouble(self, error: SaysoError) -> None:
        from agent.store.database import DamagedData

        if isinstance(error, DamagedData):
            on_gui_thread(self._app, self._refuse, error)

    def _refuse(self, error: SaysoError) -> None:
        from desktop_app.shell.repair import RepairDialog

        if self.error:
            return
        self.error = error
        self._icon.setToolTip(f"Sayso: {error.headline}")
        theme.apply(self._app)
        self._repair = RepairDialog(self._home, error)
        self._repair.finished.connect(self._end)
        self._repair.show()

    def _end(self, repaired: int) -> None:
        self.restarts = bool(repaired)
        self._app.exit()
