"""The person's settings, as windows read and change them."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtWidgets import QCheckBox, QWidget

from agent.base.events import Events
from agent.store.settings import Option, Settings
from desktop_app.widgets.basic import tell
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.watcher import Watcher

T = TypeVar("T")


class Options:
    def __init__(self, settings: Settings, events: Events, watcher: Watcher) -> None:
        self._settings, self._events, self._watcher = settings, events, watcher

    def store(self, owner: QWidget, option: Option[T], value: T) -> None:
        def write() -> None:
            self._settings.set(option, value)
            self._events.changed.emit("settings")

        in_background(owner, write, failed=partial(tell, owner))

    def follow(self, owner: QWidget, option: Option[T], show: Callable[[T], object]) -> None:
        self._watcher.watch(owner, {"settings"}, partial(self._settings.get, option), show)


class Switch(QCheckBox):
    def __init__(self, options: Options, option: Option[bool], label: str) -> None:
        super().__init__(label)
        self.clicked.connect(lambda checked: options.store(self, option, checked))
        options.follow(self, option, self.setChecked)
