"""Starting at login, and where Sayso keeps things."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QLayout, QWidget

from agent.inbox.marking import MARK_ANSWERED, MARK_READ
from connectors import login_item
from connectors.errors import SaysoError
from connectors.folders import models_folder
from desktop_app.widgets.basic import Label, button, card, column, heading, row, tell
from desktop_app.widgets.options import Options, Switch
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text_box import TextBox
from desktop_app.widgets.watcher import Watcher


class LoginSwitch(QCheckBox):
    def __init__(self, watcher: Watcher) -> None:
        super().__init__("Start Sayso when I log in")
        self._state = watcher.watch(self, (), login_item.is_on, self.setChecked)
        self.clicked.connect(self._switch)

    def _switch(self, on: bool) -> None:
        in_background(self, partial(login_item.switch, on), lambda _: self._state.reload(), self._refused)

    def _refused(self, error: SaysoError) -> None:
        self._state.reload()
        tell(self, error)


class GeneralSettings(QWidget):
    def __init__(self, home: Path, options: Options, demo: bool, watcher: Watcher) -> None:
        super().__init__()
        switch = LoginSwitch(watcher)
        about = "Sayso checks mail and makes backups only while it runs. It starts quietly, in the tray."
        if demo:
            switch.setEnabled(False)
            about = "The demo never starts by itself."
        places = card(
            heading("Where Sayso keeps things", 1.1),
            _place("Your data", home),
            _place("Models", models_folder()),
            Label("Both stay when Sayso is upgraded or removed.", muted=True),
        )
        marks = card(
            heading("Your other mail programs", 1.1),
            Switch(options, MARK_READ, "Mark a mail as read when I open or archive it"),
            Switch(options, MARK_ANSWERED, "Mark a mail as answered and read when my reply is sent"),
        )
        column(card(heading("Starting", 1.1), switch, Label(about, muted=True)), marks, places, None, on=self)


def _place(name: str, folder: Path) -> QLayout:
    label = Label(name, wrap=False)
    label.setMinimumWidth(label.fontMetrics().averageCharWidth() * 12)
    show = button("Show", partial(QDesktopServices.openUrl, QUrl.fromLocalFile(folder)))
    show.setAccessibleName(f"Show the folder: {name}")
    return row(label, TextBox(name, str(folder), "line"), show)
