"""A global shortcut on X11, over a connection of its own."""

from collections.abc import Callable

from PySide6.QtCore import QSocketNotifier, Qt
from Xlib import XK, X, display, error

from connectors.errors import SaysoError
from desktop_app.ask.grabbing import Release, Taken

_MASKS = {
    Qt.KeyboardModifier.ShiftModifier: X.ShiftMask,
    Qt.KeyboardModifier.ControlModifier: X.ControlMask,
    Qt.KeyboardModifier.AltModifier: X.Mod1Mask,
    Qt.KeyboardModifier.MetaModifier: X.Mod4Mask,
}
# X counts Caps Lock and Num Lock as part of the combination.
_LOCKS = (0, X.LockMask, X.Mod2Mask, X.LockMask | X.Mod2Mask)


def grab(key: str, held: Qt.KeyboardModifier, pressed: Callable[[], None]) -> Release:
    try:
        screen = display.Display()
    except (error.DisplayError, error.XauthError, error.ConnectionClosedError, OSError) as failure:
        raise SaysoError("Sayso could not reach the desktop to set its shortcut.") from failure
    code = screen.keysym_to_keycode(XK.string_to_keysym(key if key[1:].isdecimal() else key.lower()))
    if not code:  # to X, 0 means every key
        screen.close()
        raise SaysoError("Your keyboard layout has no such key.", "Choose a different shortcut.")
    mask, refused = sum(bit for modifier, bit in _MASKS.items() if held & modifier), error.CatchError()
    for locks in _LOCKS:
        screen.screen().root.grab_key(code, mask | locks, False, X.GrabModeAsync, X.GrabModeAsync, refused)
    screen.sync()
    if refused.get_error():
        screen.close()
        raise Taken

    def read() -> None:
        kinds = [screen.next_event().type for _ in range(screen.pending_events())]
        if X.KeyPress in kinds:
            pressed()

    def release() -> None:
        notifier.setEnabled(False)
        screen.close()

    notifier = QSocketNotifier(screen.fileno(), QSocketNotifier.Type.Read)
    notifier.activated.connect(read)
    return release
