"""The tray icon: how many items wait, what Sayso is doing, and its menu."""

import sys
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from agent.runs.queue import waiting
from agent.store.tables import State
from desktop_app import theme
from desktop_app.help import HelpMenu
from desktop_app.tasks import in_background
from desktop_app.text import menu_text
from desktop_app.ui import Ui
from desktop_app.widgets import tell

STATE_NAMES = {
    "idle": "Up to date",
    "working": "Working",
    "offline": "Offline",
    "paused": "Paused",
    "attention": "Needs attention",
}
_STATE_MARKS = {
    "working": ("…", "#2f6fde"),
    "offline": ("×", "#5c6468"),
    "paused": ("II", "#5c6468"),
    "attention": ("!", "#c62828"),
}


@dataclass(frozen=True)
class _Shown:
    state: str
    count: int
    outgoing: tuple[tuple[int, str, str], ...]
    """The id, summary and past participle of each approved action that has not gone out."""


class Tray(QObject):
    def __init__(self, ui: Ui, icon: QSystemTrayIcon) -> None:
        super().__init__(ui)
        self._ui = ui
        self._icon = icon
        self._shown: _Shown | None = None
        self._menu = QMenu()
        self._help = HelpMenu(ui, self._menu)
        icon.setContextMenu(self._menu)
        icon.activated.connect(self._on_click)
        ui.watch(self, {"queue", "status", "runs", "settings"}, self._load, self._show)

    def _load(self) -> _Shown:
        core = self._ui.core
        items, state = waiting(core.database), self._ui.background.status().state
        if state != "paused" and any(item.pressing for item in items):
            state = "attention"
        outgoing = core.gate.in_state(State.APPROVED, State.SENDING)
        return _Shown(
            state, len(items), tuple((a.id, a.summary, core.gate.kinds[a.kind].past) for a in outgoing)
        )

    def _show(self, shown: _Shown) -> None:
        if shown == self._shown:
            return
        self._shown = shown
        facts = [STATE_NAMES[shown.state]]
        if shown.outgoing:
            pasts = {past for _, _, past in shown.outgoing}
            facts = [
                f"{len(shown.outgoing)} not {' or '.join(sorted(pasts))} yet",
                *facts[shown.state == "idle" :],
            ]
        if shown.count:
            facts.append(f"{shown.count} waiting")
        self._icon.setIcon(draw_icon(shown.state, shown.count))
        self._icon.setToolTip("Sayso: " + " · ".join(facts))
        self._fill_menu(shown, " · ".join(facts))

    def _fill_menu(self, shown: _Shown, status: str) -> None:
        ui, menu = self._ui, self._menu
        menu.clear()
        menu.addAction(status).setEnabled(False)
        menu.addAction(f"&Review ({shown.count})", lambda: ui.review()).setEnabled(shown.count > 0)
        for action_id, summary, _ in shown.outgoing[:5]:
            menu.addAction(f"Undo: {menu_text(summary)}", partial(self._undo, action_id))
        menu.addAction("&Ask Sayso…", ui.ask)
        menu.addAction("&Open Sayso", lambda: ui.show_main())
        menu.addSeparator()
        menu.addAction("&Check mail now", ui.background.check_mail_now)
        paused = shown.state == "paused"
        switch = partial(ui.core.policy.pause, not paused)
        menu.addAction("Res&ume" if paused else "&Pause", lambda: in_background(self, switch))
        menu.addAction("&Settings", lambda: ui.show_main("Settings"))
        menu.addMenu(self._help)
        menu.addSeparator()
        menu.addAction("&Quit", ui.quit)

    def _undo(self, action_id: int) -> None:
        in_background(self, partial(self._ui.core.gate.undo, action_id), failed=partial(tell, None))

    def _on_click(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        # On macOS each click opens the menu.
        if reason == QSystemTrayIcon.ActivationReason.Trigger and sys.platform != "darwin":
            self._ui.review() if self._shown and self._shown.count else self._ui.show_main()


def draw_icon(state: str, count: int) -> QIcon:
    """On macOS it is a template: only its shape counts, so badges are cut out and not coloured."""
    template = sys.platform == "darwin"
    picture = theme.pixmap("outline" if template else "sayso", 64, QColor("black"))
    badges = []
    if state in _STATE_MARKS:
        badges.append((QRectF(0, 34, 30, 30), *_STATE_MARKS[state]))
    if count:
        badges.append((QRectF(26, 0, 38, 38), str(count) if count < 100 else "99", "#c2410c"))
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for area, text, fill in badges:
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceOver)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(fill))
            painter.drawEllipse(area)
            font = painter.font()
            font.setPixelSize(int(area.height() * (0.8 if len(text) == 1 else 0.62)))
            font.setWeight(QFont.Weight.Bold)
            painter.setFont(font)
            painter.setPen(QColor("white"))
            if template:
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_DestinationOut)
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
    icon = QIcon(picture)
    icon.setIsMask(template)
    return icon
