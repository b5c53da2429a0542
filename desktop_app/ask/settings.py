"""Choosing the shortcut that opens the Ask window."""

import shlex

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QKeySequenceEdit, QWidget

from connectors import installation
from connectors.errors import SaysoError
from desktop_app.ask.shortcut import SHORTCUT, Shortcut, is_possible, key_name
from desktop_app.widgets.basic import Banner, Label, button, card, column, heading, row
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.options import Options
from desktop_app.widgets.text_box import TextBox

_BY_THE_DESKTOP = (
    "Sayso cannot set a shortcut on this desktop. Open your desktop's keyboard settings, "
    "add a custom shortcut, and give it this command:"
)


class ShortcutSettings(QWidget):
    def __init__(self, shortcut: Shortcut, navigation: Navigation, options: Options) -> None:
        super().__init__()
        self._shortcut = shortcut
        self._options = options
        title, try_it = heading("Ask Sayso from any app", 1.15), button("Open the Ask window", navigation.ask)
        if not is_possible():
            command = TextBox("The command", shlex.join([*installation.command(), "ask"]), "code")
            column(title, Label(_BY_THE_DESKTOP), card(command), row(try_it, None), None, on=self)
            return
        self._banner = Banner()
        self._keys = QKeySequenceEdit(maximumSequenceLength=1)
        self._keys.setAccessibleName("Shortcut")
        self._keys.editingFinished.connect(self._choose)
        off = button("Turn off", lambda: options.store(self, SHORTCUT, ""))
        how = Label("Click the field and press the keys you want. Sayso hears these keys and no others.")
        column(title, how, row(self._keys, off, try_it, None), self._banner, None, on=self)
        shortcut.changed.connect(self._show)
        self._show()

    def _choose(self) -> None:
        keys = self._keys.keySequence()
        try:
            if not keys.isEmpty():
                key_name(keys[0])  # type: ignore[index]
                self._options.store(self, SHORTCUT, keys.toString())
        except SaysoError as error:
            self._show()
            self._banner.error(error)

    def _show(self) -> None:
        shortcut = self._shortcut
        self._keys.setKeySequence(QKeySequence(shortcut.keys or ""))
        if shortcut.problem:
            self._banner.error(shortcut.problem)
        else:
            self._banner.say("" if shortcut.keys else "The shortcut is off. Ask is in the tray icon's menu.")
