"""The Help menu, in the main window and in the tray."""

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMenu, QMessageBox, QWidget

from connectors import installation
from desktop_app.widgets.basic import bring_forward

_ABOUT = (
    "Sayso {version}\n\nDrafts your replies and payments, and waits for your say-so.\n\n"
    "Sayso is free software under the MIT licence. It uses Qt and other libraries under their own "
    "licences, among them the LGPL. An installed copy lists them in its file THIRD-PARTY-LICENCES.txt."
)


class HelpMenu(QMenu):
    def __init__(self, home: Path, parent: QWidget) -> None:
        super().__init__("&Help", parent)
        self._home = home
        self.diagnostics: QWidget | None = None
        self.addAction("&Keys\t?", self._show_keys)
        self.addAction("&Diagnostics…", self._diagnose)
        logs = QUrl.fromLocalFile(home / "logs")
        self.addAction("Show the &log files", lambda: QDesktopServices.openUrl(logs))
        self.addAction("&About Sayso", _about)

    def _show_keys(self) -> None:
        from desktop_app.shell.keys import KeySheet

        self._keys = KeySheet(None)
        bring_forward(self._keys)

    def _diagnose(self) -> None:
        from desktop_app.shell.diagnostics import Diagnostics

        self.diagnostics = window = self.diagnostics or Diagnostics(self._home)
        bring_forward(window)


def _about() -> None:
    QMessageBox.about(None, "About Sayso", _ABOUT.format(version=installation.version()))
