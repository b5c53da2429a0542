"""The key combination that opens the Ask window from any app. Sayso hears that one and no other key."""

import os
import sys
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QKeyCombination, QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeySequence

from agent.store.settings import Option, Settings
from connectors.errors import SaysoError
from desktop_app.ask.grabbing import Release
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.watcher import Watcher

# In Qt's names, where "Meta" is the Mac's Control key. The Mac has other uses for the usual one.
SHORTCUT = Option("ask.shortcut", "Meta+Shift+Space" if sys.platform == "darwin" else "Ctrl+Alt+Space")
_Modifier = Qt.KeyboardModifier
_COMMANDING = _Modifier.ControlModifier | _Modifier.AltModifier | _Modifier.MetaModifier


def key_name(keys: QKeyCombination) -> str:
    """ "Space", "A", "7" or "F5". Refuses what would get in the way of typing, or of copy and paste."""
    name = QKeySequence(keys.key()).toString()
    is_function_key = name in [f"F{number}" for number in range(1, 13)]
    if not (is_function_key or name == "Space" or (len(name) == 1 and name.isascii() and name.isalnum())):
        raise SaysoError("That key cannot be the shortcut.", "Use a letter, a digit, Space or F1 to F12.")
    held = keys.keyboardModifiers()
    if not held & _COMMANDING or (
        len(name) == 1 and held in (_Modifier.ControlModifier, _Modifier.AltModifier)
    ):
        raise SaysoError(
            "Other programs need that combination.", "Hold two keys with it, such as Ctrl and Alt."
        )
    return name


def is_possible() -> bool:
    """Wayland lets no program listen outside its own windows."""
    on_x11 = QGuiApplication.platformName() == "xcb" and not os.environ.get("WAYLAND_DISPLAY")
    return on_x11 or QGuiApplication.platformName() in ("windows", "cocoa")


class Shortcut(QObject):
    changed = Signal()

    def __init__(self, settings: Settings, navigation: Navigation, watcher: Watcher) -> None:
        super().__init__(watcher)
        self._navigation = navigation
        self._release: Release | None = None
        self.keys: str | None = None
        self.problem: SaysoError | None = None
        watcher.watch(self, {"settings"}, partial(settings.get, SHORTCUT), self._use)

    def _use(self, keys: str) -> None:
        if keys == self.keys:
            return
        if self._release:
            self._release()
        self.keys, self._release, self.problem = keys, None, None
        if keys and is_possible():
            try:
                self._release = _grab(QKeySequence(keys)[0], self._navigation.ask)  # type: ignore[index]
            except SaysoError as error:
                self.problem = error
        self.changed.emit()


def _grab(keys: QKeyCombination, pressed: Callable[[], None]) -> Release:
    if sys.platform == "win32":
        from desktop_app.ask.keys_windows import grab
    elif sys.platform == "darwin":
        from desktop_app.ask.keys_macos import grab
    else:
        from desktop_app.ask.keys_x11 import grab
    return grab(key_name(keys), keys.keyboardModifiers(), pressed)
