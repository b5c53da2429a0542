"""A global shortcut on Windows."""

import ctypes
from collections.abc import Callable
from ctypes import wintypes
from typing import Any

from PySide6.QtCore import QAbstractNativeEventFilter, QCoreApplication, Qt

from desktop_app.ask.grabbing import Release, Taken

_WM_HOTKEY, _MOD_NOREPEAT, _VK_F1, _ID = 0x0312, 0x4000, 0x70, 0x5A50
_MASKS = {
    Qt.KeyboardModifier.AltModifier: 1,
    Qt.KeyboardModifier.ControlModifier: 2,
    Qt.KeyboardModifier.ShiftModifier: 4,
    Qt.KeyboardModifier.MetaModifier: 8,
}


class _Listener(QAbstractNativeEventFilter):
    def __init__(self, pressed: Callable[[], None]) -> None:
        super().__init__()
        self._pressed = pressed

    def nativeEventFilter(self, kind: Any, address: Any) -> object:
        message = wintypes.MSG.from_address(int(address))
        if is_ours := message.message == _WM_HOTKEY and message.wParam == _ID:
            self._pressed()
        return is_ours, 0


def grab(key: str, held: Qt.KeyboardModifier, pressed: Callable[[], None]) -> Release:
    user32, app = ctypes.windll.user32, QCoreApplication.instance()  # type: ignore[attr-defined, unused-ignore]
    assert app
    code = _VK_F1 + int(key[1:]) - 1 if key[1:].isdecimal() else ord(" " if key == "Space" else key)
    mask = sum(bit for modifier, bit in _MASKS.items() if held & modifier)
    if not user32.RegisterHotKey(None, _ID, mask | _MOD_NOREPEAT, code):
        raise Taken
    listener = _Listener(pressed)
    app.installNativeEventFilter(listener)

    def release() -> None:
        app.removeNativeEventFilter(listener)
        user32.UnregisterHotKey(None, _ID)

    return release
