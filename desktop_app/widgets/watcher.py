"""Keeps windows current: the agent's events, delivered on the GUI thread."""

from collections.abc import Callable, Collection
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from agent.base.events import Events
from connectors.errors import SaysoError
from desktop_app.widgets.tasks import Loader, on_gui_thread

T = TypeVar("T")
_SETTLE_MS = 60


class Watcher(QObject):
    changed = Signal(str)
    drafting = Signal(int, str)

    def __init__(self, events: Events, parent: QObject) -> None:
        super().__init__(parent)
        events.changed.listen(lambda topic: on_gui_thread(self, self.changed.emit, topic))
        events.drafting.listen(lambda run, text: on_gui_thread(self, self.drafting.emit, run, text))

    def watch(
        self,
        owner: QObject,
        topics: Collection[str],
        load: Callable[[], T],
        show: Callable[[T], object],
        failed: Callable[[SaysoError], object] | None = None,
    ) -> Loader:
        """Loads off the GUI thread when a topic changes or `owner` is shown, but not while it is hidden."""
        loader = Loader(owner, load, show, failed)
        _Watch(self, owner, topics, loader)
        return loader


class _Watch(QObject):
    def __init__(self, watcher: Watcher, owner: QObject, topics: Collection[str], loader: Loader) -> None:
        super().__init__(owner)
        self._topics = topics
        self._loader = loader
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(loader.reload)
        watcher.changed.connect(self._on_change)
        owner.installEventFilter(self)
        if self._is_on_show():
            loader.reload()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show:
            self._loader.reload()
        return False

    def _is_on_show(self) -> bool:
        owner = self.parent()
        return not isinstance(owner, QWidget) or owner.isVisible()

    def _on_change(self, topic: str) -> None:
        if topic in self._topics and self._is_on_show() and not self._settle.isActive():
            self._settle.start()
