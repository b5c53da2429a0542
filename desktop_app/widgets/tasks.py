"""Work off the GUI thread, with the result delivered back on it."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import shiboken6
from PySide6.QtCore import QObject, Qt, Signal

from connectors.disk import for_people
from connectors.errors import SaysoError

T = TypeVar("T")
log = logging.getLogger(__name__)


class _Courier(QObject):
    parcel = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.parcel.connect(self._open, Qt.ConnectionType.QueuedConnection)

    def _open(self, call: Callable[[], None]) -> None:
        call()


_courier = _Courier()


def on_gui_thread(owner: QObject, call: Callable[..., object], *args: Any) -> None:
    """Safe from any thread. The call is dropped if `owner` has been deleted by then."""
    with suppress(RuntimeError):  # the application is closing
        _courier.parcel.emit(lambda: shiboken6.isValid(owner) and call(*args))


def in_background(
    owner: QObject,
    work: Callable[[], T],
    done: Callable[[T], object] | None = None,
    failed: Callable[[SaysoError], object] | None = None,
) -> None:
    def run() -> None:
        try:
            result = work()
        except Exception as error:
            if not isinstance(error, SaysoError) or not failed:
                log.exception("A task failed")
            if failed:
                unexpected = SaysoError("Something unexpected went wrong.", "Please try again.")
                on_gui_thread(owner, failed, for_people(error, unexpected))
        else:
            if done:
                on_gui_thread(owner, done, result)

    threading.Thread(target=run, daemon=True).start()


class Loader(QObject):
    """Keeps a view current: one load at a time, and one more if it was asked for meanwhile."""

    def __init__(
        self,
        owner: QObject,
        load: Callable[[], T],
        show: Callable[[T], object],
        failed: Callable[[SaysoError], object] | None = None,
    ) -> None:
        super().__init__(owner)
        self._load, self._show, self._failed = load, show, failed
        self._running = self._again = False

    @property
    def is_loading(self) -> bool:
        return self._running

    def reload(self) -> None:
        if self._running:
            self._again = True
            return
        self._running, self._again = True, False
        in_background(self, self._load, self._loaded, self._not_loaded)

    def _loaded(self, result: Any) -> None:
        self._next()
        self._show(result)

    def _not_loaded(self, error: SaysoError) -> None:
        self._next()
        if self._failed:
            self._failed(error)

    def _next(self) -> None:
        self._running = False
        if self._again:
            self.reload()
