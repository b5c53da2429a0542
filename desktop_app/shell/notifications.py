"""Turns the agent's notices into system notifications. Their one button opens the dialog; none approves."""

import html
import sys
from datetime import datetime
from functools import partial

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from agent.base import clock
from agent.base.events import Events, Notice
from agent.policy.quiet import HIDE_CONTENT, Hours
from agent.runs.queue import waiting
from agent.store.database import Database
from agent.store.settings import Settings
from connectors.notifier import Notifier
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.tasks import in_background, on_gui_thread
from desktop_app.widgets.text import one_line
from desktop_app.widgets.watcher import Watcher

_GATHER_MS = 4000
_LOOK_AGAIN_MS = 60_000
_LINES = 3


class Notifications(QObject):
    def __init__(
        self,
        database: Database,
        events: Events,
        settings: Settings,
        navigation: Navigation,
        watcher: Watcher,
        icon: QSystemTrayIcon,
    ) -> None:
        super().__init__(watcher)
        self._database = database
        self._settings = settings
        self._navigation = navigation
        self._icon = icon
        self.notifier = Notifier()
        self._held: list[tuple[Notice, datetime]] = []
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.release)
        icon.messageClicked.connect(lambda: navigation.review())
        events.notice.listen(lambda notice: on_gui_thread(self, self._receive, notice))

    def release(self) -> None:
        """Shows what the person's hours allow, and holds on to the rest."""

        def load() -> tuple[Hours, bool, int]:
            return (
                Hours.chosen(self._settings),
                self._settings.get(HIDE_CONTENT),
                len(waiting(self._database)),
            )

        in_background(self, load, lambda loaded: self._release(*loaded))

    def _receive(self, notice: Notice) -> None:
        window = QApplication.activeWindow()
        if notice.review and not notice.urgent and window and window.objectName() == "review":
            return
        self._held.append((notice, clock.now().astimezone()))
        # What waits comes in bursts, so after a first notification the next ones gather for longer.
        wait = 0 if notice.urgent else _GATHER_MS
        if notice.urgent or not self._timer.isActive():
            self._timer.start(wait)

    def _release(self, hours: Hours, discreet: bool, still_waiting: int) -> None:
        now = clock.now().astimezone()
        due = [notice for notice, arrived in self._held if hours.allow(notice, arrived, now)]
        self._held = [
            (notice, arrived) for notice, arrived in self._held if not hours.allow(notice, arrived, now)
        ]
        if due or self._held:
            self._timer.start(_LOOK_AGAIN_MS)
        items = [notice for notice in due if notice.review and not notice.urgent]
        pressing = [notice for notice in due if notice.review and notice.urgent]
        news = [notice for notice in due if not notice.review]
        if items and still_waiting:
            count = f"{still_waiting} items wait for you" if still_waiting > 1 else "One item waits for you"
            title = items[0].title if still_waiting == 1 and not discreet else count
            self._show(title, [] if discreet else [notice.body for notice in items], items[0])
        for group, in_general in ((pressing, "Sayso needs your attention"), (news, "News from Sayso")):
            if group and (discreet or len(group) > 1):
                self._show(in_general, [] if discreet else [notice.title for notice in group], group[0])
            elif group:
                self._show(group[0].title, [group[0].body], group[0])

    def _show(self, title: str, lines: list[str], first: Notice) -> None:
        title, body = one_line(title), "\n".join(one_line(line) for line in lines[-_LINES:])
        open_window = (
            self._navigation.review if first.review else partial(self._navigation.show_main, first.page)
        )
        # Linux notification servers read the body as markup.
        escaped = html.escape(body, quote=False) if sys.platform == "linux" else body

        def send() -> bool:
            button = "Review" if first.review else None
            return self.notifier.show(title, escaped, button, lambda: on_gui_thread(self, open_window))

        in_background(self, send, lambda shown: shown or self._icon.showMessage(title, body))
