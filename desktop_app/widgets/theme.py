"""Colours, sizes and icons, for light and dark. resources/style.qss puts the colours on the controls."""

import zlib
from functools import lru_cache
from importlib import resources
from pathlib import Path
from string import Template
from typing import Literal

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QColor, QFont, QGuiApplication, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

Tone = Literal["info", "warning", "error", "success"]

# Space between things, in pixels.
TIGHT, GAP, WIDE, MARGIN = 4, 8, 16, 24
# Type, as a multiple of the system's font.
SMALL, BODY, READING, SUBTITLE, TITLE, DISPLAY = 0.9, 1.0, 1.08, 1.15, 1.45, 1.9

_COLOURS = {
    # name: (light, dark)
    "window": ("#f5f6f8", "#141618"),
    "base": ("#ffffff", "#1d2023"),
    "text": ("#15191e", "#e7eaec"),
    "muted": ("#57606c", "#a0a9b0"),
    "faint": ("#868f9b", "#737d85"),
    "line": ("#e5e7eb", "#2d3236"),
    "edge": ("#cdd2d9", "#434a50"),
    "hover": ("#eff1f4", "#282c30"),
    "selected": ("#dcf1ed", "#24413c"),
    "tint": ("#f1f9f8", "#213030"),
    "accent": ("#087468", "#5ccfbf"),
    "accent_hover": ("#065f55", "#7adccf"),
    "on_accent": ("#ffffff", "#08211e"),
    "inverse": ("#23292d", "#e7eaec"),
    "on_inverse": ("#f3f5f5", "#1a1f22"),
    "accent_on_inverse": ("#7adccf", "#0f6b62"),
    "mark": ("#ffedb0", "#5f4a0c"),
    "info": ("#edf3fb", "#1f3140"),
    "warning": ("#fff5e3", "#372e1a"),
    "error": ("#fdeeed", "#3f2422"),
    "success": ("#e3f5ec", "#1c3628"),
    "alert": ("#bb2419", "#ff9b92"),
    "caution": ("#9c4f00", "#ecc564"),
}
_Role = QPalette.ColorRole
_PALETTE = {
    _Role.Window: "window", _Role.WindowText: "text", _Role.Base: "base", _Role.AlternateBase: "window",
    _Role.Text: "text", _Role.PlaceholderText: "muted", _Role.Button: "base", _Role.ButtonText: "text",
    _Role.Highlight: "accent", _Role.HighlightedText: "on_accent", _Role.Accent: "accent",
    _Role.Link: "accent", _Role.ToolTipBase: "inverse", _Role.ToolTipText: "on_inverse",
}  # fmt: skip
_AVATAR_HUES = (8, 32, 95, 150, 185, 212, 255, 300, 335)
_dark = False


def apply(app: QApplication, *, dark: bool | None = None) -> None:
    """Follows the system unless `dark` is given."""
    global _dark
    _dark = _system_is_dark(app) if dark is None else dark
    colours = {name: pair[_dark] for name, pair in _COLOURS.items()}
    palette = QPalette(colour("base"), colour("window"))
    for role, name in _PALETTE.items():
        palette.setColor(role, colour(name))
    for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, colour("faint"))
    if not app.styleSheet():
        app.setStyle("Fusion")
    app.setPalette(palette)
    folder = Path(str(resources.files("resources")))
    sheet = Template((folder / "style.qss").read_text("utf-8").partition("*/")[2])
    controls = (folder / "icons" / "controls").as_posix()
    text = sheet.substitute(colours, controls=controls, scheme="dark" if _dark else "light")
    if text != app.styleSheet():
        app.setStyleSheet(text)


def _system_is_dark(app: QApplication) -> bool:
    """Some desktops name no scheme, and only hand over a palette, which `apply` then replaces."""
    if (scheme := app.styleHints().colorScheme()) != Qt.ColorScheme.Unknown:
        return scheme == Qt.ColorScheme.Dark
    return app.palette().color(_Role.Window).lightness() < 128


def colour(name: str) -> QColor:
    return QColor(_COLOURS[name][_dark])


def avatar_colours(address: str) -> tuple[QColor, QColor]:
    """Background and letters, always the same for one address."""
    hue = _AVATAR_HUES[zlib.crc32(address.lower().encode(errors="replace")) % len(_AVATAR_HUES)]
    shades = ((60, 62), (130, 200)) if _dark else ((120, 230), (125, 72))
    return QColor.fromHsl(hue, *shades[0]), QColor.fromHsl(hue, *shades[1])


def font(scale: float = BODY, *, strong: bool = False) -> QFont:
    made = QGuiApplication.font()
    made.setPointSizeF(made.pointSizeF() * scale)
    made.setWeight(QFont.Weight.DemiBold if strong else QFont.Weight.Normal)
    return made


def pixmap(name: str, size: int, tint: QColor | None = None) -> QPixmap:
    drawing = (resources.files("resources") / "icons" / f"{name}.svg").read_bytes()
    if tint:
        drawing = drawing.replace(b"currentColor", tint.name().encode())
    picture = QPixmap(size, size)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        QSvgRenderer(QByteArray(drawing)).render(painter)
    return picture


def icon(name: str, tint: str = "muted") -> QIcon:
    return _tinted(name, _COLOURS[tint][_dark])


@lru_cache(maxsize=128)
def _tinted(name: str, tint: str) -> QIcon:
    return QIcon(pixmap(name, 64, QColor(tint)))
