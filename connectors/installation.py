"""This copy of Sayso: its version, and how it is started."""

import os
import sys
from pathlib import Path

DISTRIBUTION = "sayso-desktop"
APP_ID = "app.sayso.Sayso"


def is_frozen() -> bool:
    """Whether an installer brought this copy, with a Python of its own inside."""
    return bool(getattr(sys, "frozen", False))


def has_display() -> bool:
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform in ("win32", "darwin") or any(os.environ.get(name) for name in names)


def version() -> str:
    from importlib import metadata

    return metadata.version(DISTRIBUTION)


def command(*, console: bool = True) -> list[str]:
    """Starts this copy from any folder. Windows has one program with a console and one without."""
    program = Path(sys.executable)
    if sys.platform == "win32":
        names = ("sayso-tray.exe", "sayso.exe") if is_frozen() else ("pythonw.exe", "python.exe")
        program = program.with_name(names[console])
    # -P keeps the working folder out of the search for modules.
    return [str(program)] if is_frozen() else [str(program), "-P", "-m", "desktop_app"]
