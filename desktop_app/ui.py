"""What each window is given: the agent, its events as Qt signals, and the way to the other windows."""

import importlib
from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication, QWidget

from agent.app.background import Background
from agent.app.core import Core
from agent.runs.queue import waiting
from agent.store.tables import State
from connectors.errors import SaysoError
from desktop_app import parts
from desktop_app.tasks import Loader, in_background, on_gui_thread
from desktop_app.widgets import confirm

if TYPE_CHECKING:
    from connectors.demo.post_office import PostOffice
    from desktop_app.ask.shortcut import Shortcut
    from desktop_app.main_window import MainWindow
    from desktop_app.review.dialog import ReviewDialog

T = TypeVar("T")
_SETTLE_MS = 60


class Ui(QObject):
    changed = Signal(str)
    drafting = Signal(int, str)

    def __init__(self, core: Core, background: Background, post_office: "PostOffice | None" = None) -> None:
        super().__init__()
        self.core = core
        self.background = background
        self.post_office = post_office
        core.events.changed.listen(lambda topic: on_gui_thread(self, self.changed.emit, topic))
        core.events.drafting.listen(lambda run, text: on_gui_thread(self, self.drafting.emit, run, text))

    @cached_property
    def main_window(self) -> "MainWindow":
        from desktop_app.main_window import MainWindow

        return MainWindow(self)

    @cached_property
    def dialog(self) -> "ReviewDialog":
        from desktop_app.review.dialog import ReviewDialog

        return ReviewDialog(self)

    @cached_property
    def ask_window(self) -> QWidget:
        window: QWidget = parts.make(parts.ASK_WINDOW, self)
        return window

    @cached_property
    def shortcut(self) -> "Shortcut":
        from desktop_app.ask.shortcut import Shortcut

        return Shortcut(self)

    def open_source(self, source: dict[str, Any]) -> None:
        """Opens, by its `type`, a mail's `key`, a bill's `id`, a file's `path` or a queued item's `name`."""
        if source["type"] == "item":
            self.review(source["name"])
        elif source["type"] == "file":
            from desktop_app.review.files import open_path

            open_path(Path(source["path"]))
        else:
            title, name = parts.REVEALED_ON[source["type"]]
            self.show_main(title)
            self.main_window.pages[title].reveal(source[name])  # type: ignore[attr-defined]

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

    def get_ready(self) -> None:
        """Loads the review window's code and queries in the background, so that the first click is quick."""

        def load() -> None:
            for module in ("review.dialog", "review.source"):
                importlib.import_module(f"desktop_app.{module}")
            if actions := [item for item in waiting(self.core.database) if item.table == "action"]:
                self.core.gate.review(actions[0].id)

        in_background(self, load)

    def show_main(self, page: str | None = None) -> None:
        if page:
            self.main_window.open_page(page)
        bring_forward(self.main_window)

    def review(self, item: str | None = None) -> None:
        """Only ever at the person's request: the dialog does not take focus by itself."""
        self.dialog.open_on(item)

    def follow(self, run_id: int) -> None:
        """Opens the dialog on whatever this run asks or drafts."""
        self.dialog.open_on_run(run_id)

    def ask(self) -> None:
        bring_forward(self.ask_window)

    def quit(self) -> None:
        def decide(unfinished: int) -> None:
            question = "One approved item has" if unfinished == 1 else f"{unfinished} approved items have"
            detail = "Nothing goes out while Sayso is closed. It carries on when you start it again."
            if not unfinished or confirm(None, f"{question} not gone out yet.", detail, "Quit anyway"):
                QApplication.exit()

        def count() -> int:
            return len(self.core.gate.in_state(State.APPROVED, State.SENDING))

        in_background(self, count, decide, lambda _: QApplication.exit())


def bring_forward(window: QWidget) -> None:
    window.showNormal() if window.isMinimized() else window.show()
    window.raise_()
    window.activateWindow()


class _Watch(QObject):
    def __init__(self, ui: Ui, owner: QObject, topics: Collection[str], loader: Loader) -> None:
        super().__init__(owner)
        self._topics = topics
        self._loader = loader
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(loader.reload)
        ui.changed.connect(self._on_change)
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
