"""Colours and icons, for light and dark. Controls keep the platform's own look."""

from functools import lru_cache
from importlib import resources
from typing import Literal

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

Tone = Literal["info", "warning", "error", "success"]

_LIGHT = {
    "accent": "#0f6b62", "on_accent": "#ffffff", "muted": "#5c6468", "line": "#d5d9db", "mark": "#ffe08a",
    "info": "#e4f0f7", "warning": "#fff3d1", "error": "#fde3e1", "success": "#dff3e6",
    "selected": "#d7ebe8", "alert": "#b3261e",
}  # fmt: skip
_DARK = {
    "accent": "#5ccfbf", "on_accent": "#06231f", "muted": "#a6aeb2", "line": "#4a5054", "mark": "#75590a",
    "info": "#213a4a", "warning": "#4a3c12", "error": "#55241f", "success": "#1d402b",
    "selected": "#23473f", "alert": "#ff8a80",
}  # fmt: skip

_SHEET = """
QLabel[role="muted"] {{ color: {muted}; }}
QFrame[role="card"] {{ background: palette(base); border: 1px solid {line}; border-radius: 8px; }}
QFrame[role="card"] QScrollArea, QScrollArea[role="plain"], QWidget[role="plain"] {{
    background: transparent; border: none; }}
QTextEdit[role="plain"] {{ background: transparent; border: 1px solid transparent; }}
QTextEdit[role="quote"] {{ background: transparent; border: 1px solid transparent; color: {muted}; }}
QTextEdit[role="editing"] {{ background: palette(base); border: 1px solid {line}; border-radius: 4px; }}
QTextEdit[role="editing"]:focus {{ border-color: {accent}; }}
QFrame[tone] {{ border-radius: 6px; }}
QFrame[tone="info"] {{ background: {info}; }}
QFrame[tone="warning"] {{ background: {warning}; }}
QFrame[tone="error"] {{ background: {error}; }}
QFrame[tone="success"] {{ background: {success}; }}
QPushButton[role="primary"] {{ background: {accent}; color: {on_accent}; border: 2px solid {accent};
    border-radius: 5px; padding: 4px 18px; font-weight: 600; }}
QPushButton[role="primary"]:focus {{ border-color: palette(text); }}
QPushButton[role="primary"]:disabled {{ background: {line}; border-color: {line}; color: {muted}; }}
QListWidget[role="sidebar"] {{ background: transparent; border: none; outline: none; }}
QListWidget[role="sidebar"]::item {{ padding: 0 10px; border-radius: 6px; border: 1px solid transparent; }}
QListWidget[role="sidebar"]::item:selected {{ background: {selected}; color: palette(text); }}
QListWidget[role="sidebar"]::item:focus {{ border-color: {accent}; }}
QListView[role="rows"] {{ background: palette(base); border: 1px solid {line}; border-radius: 8px; }}
"""


def _colours() -> dict[str, str]:
    is_dark = QGuiApplication.palette().color(QPalette.ColorRole.Window).lightness() < 128
    return _DARK if is_dark else _LIGHT


def colour(name: str) -> QColor:
    return QColor(_colours()[name])


def apply(app: QApplication) -> None:
    app.setStyleSheet(_SHEET.format(**_colours()))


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
    return _tinted(name, _colours()[tint])


@lru_cache(maxsize=128)
def _tinted(name: str, tint: str) -> QIcon:
    return QIcon(pixmap(name, 64, QColor(tint)))
