"""What Sayso is doing and what is in its way."""

from functools import partial

from PySide6.QtWidgets import QProgressBar, QWidget

from agent.app.background import STORAGE, Background, Status, needs_person
from agent.mailbox.accounts import Accounts
from agent.policy.policy import Policy
from desktop_app.shell.tray import STATE_NAMES
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Banner, Label, button, clear, column, row, small
from desktop_app.widgets.buttons import IconButton
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text import one_line
from desktop_app.widgets.watcher import Watcher

_TOPICS = {"status", "runs", "settings"}


class StateLine(QWidget):
    def __init__(self, accounts: Accounts, background: Background, policy: Policy, watcher: Watcher) -> None:
        super().__init__()
        self._paused = False
        self.label = small()
        self._switch = IconButton(
            "pause", "Pause", lambda: in_background(self, partial(policy.pause, not self._paused))
        )
        row(self.label, self._switch, on=self, spacing=0).setStretch(0, 1)
        watcher.watch(
            self, {*_TOPICS, "accounts"}, lambda: (background.status(), bool(accounts.all())), self._show
        )

    def _show(self, loaded: tuple[Status, bool]) -> None:
        status, has_account = loaded
        self._paused = status.state == "paused"
        self.label.setText(STATE_NAMES[status.state] if has_account or self._paused else "No account")
        self._switch.become(*(("play", "Resume") if self._paused else ("pause", "Pause")))


class WorkUnderWay(QWidget):
    """Each long task with its progress, and the work that waits for a better moment."""

    def __init__(self, background: Background, watcher: Watcher) -> None:
        super().__init__()
        self._tasks: dict[str, tuple[Label, QProgressBar]] = {}
        self._rows, self._put_off = column(spacing=theme.TIGHT), small()
        column(self._rows, self._put_off, on=self, spacing=theme.GAP)
        self._put_off.hide()
        watcher.watch(self, _TOPICS, background.status, self._show)

    def _show(self, status: Status) -> None:
        self._put_off.setText(one_line(" ".join(status.put_off), 240))
        self._put_off.setVisible(bool(status.put_off))
        if list(status.tasks) != list(self._tasks):
            clear(self._rows)
            self._tasks = {name: (small(), QProgressBar(textVisible=False)) for name in status.tasks}
            for name, (label, bar) in self._tasks.items():
                stop = status.tasks[name].stop
                self._rows.addLayout(
                    top := row(label, *([IconButton("close", "Stop", stop)] if stop else []), spacing=0)
                )
                top.setStretch(0, 1)
                self._rows.addWidget(bar)
        for name, task in status.tasks.items():
            label, bar = self._tasks[name]
            label.setText(one_line(task.label, 90))
            bar.setAccessibleName(task.label)
            bar.setRange(0, 1000 if task.total else 0)
            bar.setValue(1000 * task.done // task.total if task.total else 0)


class Problems(QWidget):
    def __init__(self, background: Background, navigation: Navigation, watcher: Watcher) -> None:
        super().__init__()
        self._background, self._navigation = background, navigation
        self._drawn: list[str] = []
        self._rows = column(on=self, spacing=theme.TIGHT)
        watcher.watch(self, _TOPICS, background.status, self._show)

    def _show(self, status: Status) -> None:
        if (look := [str(problem) for problem in status.problems.values()]) == self._drawn:
            return
        self._drawn = look
        clear(self._rows)
        self._rows.setContentsMargins(0, theme.GAP * bool(look), 0, 0)
        for name, problem in status.problems.items():
            retry = button("Try again", partial(self._background.try_again, name))
            banner = Banner(str(problem), "error" if needs_person(problem) else "warning", retry)
            if needs_person(problem) and name != STORAGE:
                banner.line.addWidget(button("Settings", partial(self._navigation.show_main, "Settings")))
            self._rows.addWidget(banner)
