"""Approved actions that have not gone out yet, each with Undo and a way to skip the wait."""

import math
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from agent.base import clock
from agent.gate.gate import Gate
from agent.policy.policy import Policy
from agent.store.tables import Action, State
from desktop_app.widgets.basic import Banner, button, clear, column, restyle
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text import one_line, sentence
from desktop_app.widgets.watcher import Watcher

_ROWS = 1


class Outgoing(QWidget):
    undone = Signal(str)

    def __init__(self, gate: Gate, policy: Policy, watcher: Watcher) -> None:
        super().__init__()
        self._policy = policy
        self._gate = gate
        self.actions_shown: list[Action] = []
        self._paused = False
        self._banners: list[tuple[Action, Banner]] = []
        self._error = Banner()
        self._rows = column(spacing=4)
        column(self._rows, self._error, on=self, spacing=4)
        self._ticker = QTimer(self, interval=250)
        self._ticker.timeout.connect(self._tick)
        shortcut = QShortcut(QKeySequence.StandardKey.Undo, self)
        shortcut.setAutoRepeat(False)
        shortcut.activated.connect(lambda: self._undo(self.actions_shown[0]) if self.actions_shown else None)
        self.loader = watcher.watch(self, {"queue", "settings"}, self._load, self._show)

    @property
    def has_news(self) -> bool:
        return bool(self.actions_shown or self._error.label.text())

    def _load(self) -> tuple[list[Action], bool]:
        actions = self._gate.in_state(State.APPROVED, State.SENDING)
        latest_first = sorted(
            actions, key=lambda action: action.approved_at or action.changed_at, reverse=True
        )
        return latest_first, self._policy.paused()

    def _show(self, loaded: tuple[list[Action], bool]) -> None:
        if loaded == (self.actions_shown, self._paused):
            return
        self.actions_shown, self._paused = loaded
        self._error.say("")
        clear(self._rows)
        self._banners = [(action, self._banner(action)) for action in self.actions_shown[:_ROWS]]
        for _, banner in self._banners:
            restyle(banner, "role", "toast")
            self._rows.addWidget(banner)
        self._ticker.start()
        self._tick()

    def _banner(self, action: Action) -> Banner:
        if action.state == State.SENDING:
            return Banner(action.summary)
        hurry = partial(in_background, self, partial(self._gate.hurry, action.id), failed=self._error.error)
        now = button(f"{self._gate.kinds[action.kind].verb} now", hurry)
        now.setEnabled(not self._paused)
        return Banner(action.summary, "info", button("Undo", partial(self._undo, action)), now)

    def _tick(self) -> None:
        counting = False
        for action, banner in self._banners:
            left = math.ceil((action.due_at - clock.now()).total_seconds()) if action.due_at else 0
            news = f"not {self._gate.kinds[action.kind].past} yet. {action.note}"
            if self._paused:
                news += "Sayso is paused."
            elif left > 0 and not action.note:
                news, counting = f"goes in {left} s", True
            more = f" · {len(self.actions_shown) - _ROWS} more on the way" * (len(self.actions_shown) > _ROWS)
            banner.label.setText(f"{one_line(action.summary, 80)}\n{sentence(one_line(news))}{more}")
        if not counting:
            self._ticker.stop()

    def _undo(self, action: Action) -> None:
        undo = partial(self._gate.undo, action.id)
        in_background(self, undo, lambda _: self.undone.emit(f"a{action.id}"), self._error.error)
