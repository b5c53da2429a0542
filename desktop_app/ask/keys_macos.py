"""A global shortcut on macOS. Registering a hot key needs no permission to watch the keyboard."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from quickmachotkey import constants, quickHotKey

from desktop_app.ask.grabbing import Release

# Qt calls the Command key Control, and the Control key Meta.
_MASKS = {
    Qt.KeyboardModifier.ControlModifier: constants.cmdKey,
    Qt.KeyboardModifier.MetaModifier: constants.controlKey,
    Qt.KeyboardModifier.AltModifier: constants.optionKey,
    Qt.KeyboardModifier.ShiftModifier: constants.shiftKey,
}


def grab(key: str, held: Qt.KeyboardModifier, pressed: Callable[[], None]) -> Release:
    code = getattr(constants, f"kVK_ANSI_{key}" if len(key) == 1 else f"kVK_{key}")
    mask = sum(bit for modifier, bit in _MASKS.items() if held & modifier)
    # The library sets attributes on its handler, which a bound method does not take.
    release: Release = quickHotKey(virtualKey=code, modifierMask=mask)(lambda: pressed()).unregister
    return release
