"""What Sayso is doing and what is in its way, at the top and the foot of the main window."""

from functools import partial

from PySide6.QtWidgets import QProgressBar, QWidget

from agent.app.background import STORAGE, Background, Status, needs_person
from agent.policy.policy import Policy
from desktop_app.shell.tray import STATE_NAMES
from desktop_app.widgets.basic import Banner, Label, button, clear, column, row
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.watcher import Watcher

_TOPICS = {"status", "runs", "settings"}


class StateLine(QWidget):
    def __init__(self, background: Background, policy: Policy, watcher: Watcher) -> None:
        super().__init__()
        self._paused = False
        self._state = Label(muted=True)
        self._switch = button("Pause", lambda: in_background(self, partial(policy.pause, not self._paused)))
        column(self._state, self._switch, on=self, spacing=4)
        watcher.watch(self, _TOPICS, background.status, self._show)

    def _show(self, status: Status) -> None:
        self._paused = status.state == "paused"
        self._state.setText(STATE_NAMES[status.state])
        self._switch.setText("Resume" if self._paused else "Pause")


class StatusPanel(QWidget):
    def __init__(self, background: Background, navigation: Navigation, watcher: Watcher) -> None:
        super().__init__()
        self._background = background
        self._navigation = navigation
        self._drawn: object = None
        self._tasks: dict[str, tuple[Banner, QProgressBar]] = {}
        self._rows = column(on=self, spacing=4)
        watcher.watch(self, _TOPICS, background.status, self._show)

    def _show(self, status: Status) -> None:
        look = (list(status.tasks), [str(problem) for problem in status.problems.values()], status.put_off)
        if look != self._drawn:
            self._drawn = look
            self._draw(status)
        for name, task in status.tasks.items():
            banner, bar = self._tasks[name]
            banner.label.setText(task.label)
            bar.setRange(0, 1000 if task.total else 0)
            bar.setValue(1000 * task.done // task.total if task.total else 0)

    def _draw(self, status: Status) -> None:
        background = self._background
        clear(self._rows)
        self._tasks = {}
        for name, task in status.tasks.items():
            bar = QProgressBar(textVisible=False)
            bar.setAccessibleName(task.label)
            bar.setFixedWidth(160)
            banner = Banner(task.label, "info", bar)
            if task.stop:
                banner.line.addWidget(button("Stop", task.stop))
            self._tasks[name] = banner, bar
            self._rows.addWidget(banner)
        if status.put_off:
            self._rows.addWidget(Banner(" ".join(status.put_off)))
        for name, problem in status.problems.items():
            retry = button("Try again", partial(background.try_again, name))
            banner = Banner(str(problem), "error" if needs_person(problem) else "warning", retry)
            if needs_person(problem) and name != STORAGE:
                banner.line.addLayout(
                    row(button("Settings", partial(self._navigation.show_main, "Settings")))
                )
            self._rows.addWidget(banner)
