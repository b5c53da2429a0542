"""The tray icon: how many items wait, what Sayso is doing, and its menu."""

import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from agent.app.background import Background
from agent.gate.gate import Gate
from agent.policy.policy import Policy
from agent.runs.queue import waiting
from agent.store.database import Database
from agent.store.tables import State
from desktop_app.shell.help import HelpMenu
from desktop_app.widgets import theme
from desktop_app.widgets.basic import tell
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text import menu_text
from desktop_app.widgets.watcher import Watcher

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
    def __init__(
        self,
        background: Background,
        database: Database,
        gate: Gate,
        home: Path,
        policy: Policy,
        navigation: Navigation,
        watcher: Watcher,
        icon: QSystemTrayIcon,
    ) -> None:
        super().__init__(watcher)
        self._background = background
        self._database = database
        self._gate = gate
        self._policy = policy
        self._navigation = navigation
        self._icon = icon
        self._shown: _Shown | None = None
        self._menu = QMenu()
        self._help = HelpMenu(home, self._menu)
        icon.setContextMenu(self._menu)
        icon.activated.connect(self._on_click)
        watcher.watch(self, {"queue", "status", "runs", "settings"}, self._load, self._show)

    def _load(self) -> _Shown:
        items, state = waiting(self._database), self._background.status().state
        if state != "paused" and any(item.pressing for item in items):
            state = "attention"
        outgoing = self._gate.in_state(State.APPROVED, State.SENDING)
        return _Shown(
            state, len(items), tuple((a.id, a.summary, self._gate.kinds[a.kind].past) for a in outgoing)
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
        menu = self._menu
        menu.clear()
        menu.addAction(status).setEnabled(False)
        menu.addAction(f"&Review ({shown.count})", lambda: self._navigation.review()).setEnabled(
            shown.count > 0
        )
        for action_id, summary, _ in shown.outgoing[:5]:
            menu.addAction(f"Undo: {menu_text(summary)}", partial(self._undo, action_id))
        menu.addAction("&Ask Sayso…", self._navigation.ask)
        menu.addAction("&Open Sayso", lambda: self._navigation.show_main())
        menu.addSeparator()
        menu.addAction("&Check mail now", self._background.check_mail_now)
        paused = shown.state == "paused"
        switch = partial(self._policy.pause, not paused)
        menu.addAction("Res&ume" if paused else "&Pause", lambda: in_background(self, switch))
        menu.addAction("&Settings", lambda: self._navigation.show_main("Settings"))
        menu.addMenu(self._help)
        menu.addSeparator()
        menu.addAction("&Quit", self._navigation.quit)

    def _undo(self, action_id: int) -> None:
        in_background(self, partial(self._gate.undo, action_id), failed=partial(tell, None))

    def _on_click(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        # On macOS each click opens the menu.
        if reason == QSystemTrayIcon.ActivationReason.Trigger and sys.platform != "darwin":
            self._navigation.review() if self._shown and self._shown.count else self._navigation.show_main()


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
