"""Buttons with an icon, and keys that are shown in tooltips."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QRectF, QSize, Qt
from PySide6.QtGui import QIcon, QKeySequence, QPainter, QPixmap, QShortcut
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from desktop_app.widgets import theme
from desktop_app.widgets.basic import Label, button, row, small


def key_name(keys: str) -> str:
    """As this system writes them."""
    return QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText).replace("Return", "Enter")


def key_cap(keys: str) -> Label:
    cap = Label({"Right": "→", "Left": "←"}.get(keys) or key_name(keys), wrap=False)
    cap.setProperty("role", "key")
    cap.setFont(theme.font(theme.SMALL))
    return cap


def with_key(made: QPushButton, keys: str) -> QPushButton:
    """Names its key inside it, after its text."""
    name = small(key_name(keys), wrap=False)
    name.setProperty("role", "shortcut")
    inside = row(name, on=made)
    inside.setAlignment(name, Qt.AlignmentFlag.AlignRight)
    inside.setContentsMargins(0, 0, 12, 0)
    made.setStyleSheet(f"QPushButton {{ padding-right: {name.sizeHint().width() + 20}px; }}")
    return made


def choice_button(key: str, text: str, act: Callable[[], object]) -> QPushButton:
    """With the key that picks it drawn before its text."""
    made, cap = button(f" {text}", act, role="choice"), QPixmap(60, 60)
    cap.setDevicePixelRatio(3)
    cap.fill(Qt.GlobalColor.transparent)
    with QPainter(cap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("line"))
        painter.drawRoundedRect(area := QRectF(1, 1, 18, 18), 4, 4)
        painter.setPen(theme.colour("text"))
        painter.setFont(theme.font(theme.SMALL, strong=True))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, key)
    made.setIcon(QIcon(cap))
    made.setIconSize(QSize(20, 20))
    return made


def on_key(within: QWidget, keys: str, act: Callable[[], object], *, repeats: bool = False) -> QShortcut:
    """Works while the focus is in `within`. A held key acts once, so it cannot run through a list."""
    shortcut = QShortcut(QKeySequence(keys), within, autoRepeat=repeats)
    shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
    shortcut.activated.connect(act)
    return shortcut


def pop_up(at: QWidget, name: str, choices: Mapping[str, Callable[[], object]]) -> None:
    """A menu below `at`, with its first choice ready for Enter. What follows a tab stands at the right."""
    menu = QMenu(at.window())
    menu.setAccessibleName(name)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for text, act in choices.items():
        menu.addAction(text).triggered.connect(lambda _=False, act=act: act())
    menu.popup(at.mapToGlobal(at.rect().bottomLeft()))
    menu.setActiveAction(menu.actions()[0])


class IconButton(QPushButton):
    """With the role "icon", its name shows only in the tooltip."""

    def __init__(
        self,
        icon: str,
        name: str,
        act: Callable[[], object] | None = None,
        keys: str = "",
        role: str = "icon",
    ) -> None:
        super().__init__()
        self._keys, self._role = keys, role
        self.setProperty("role", role)
        self.setAutoDefault(False)
        self.setIconSize(QSize(18, 18))
        # A click leaves the focus where it was, so that the list's keys go on working.
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.become(icon, name)
        if act:
            self.clicked.connect(lambda: act())

    def become(self, icon: str, name: str) -> None:
        self._icon = icon
        self.rename(name)
        self._tint()

    def rename(self, name: str) -> None:
        self.setAccessibleName(name)
        self.setText("" if self._role == "icon" else f" {name}")
        self.setToolTip(f"{name}  ({key_name(self._keys)})" if self._keys else name)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._tint()
        super().changeEvent(event)

    def _tint(self) -> None:
        self.setIcon(theme.icon(self._icon, "on_accent" if self._role == "primary" else "muted"))
