"""Work in a child process that ends when it has been idle for a while, and so gives its memory back."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from connectors.child import Child
from connectors.errors import Cancelled

_LULL_SECONDS = 1.0


class IdleChild:
    def __init__(self, child: Child, idle_seconds: float) -> None:
        self._child = child
        self._idle_seconds = idle_seconds
        self._busy = threading.Lock()
        self._idle_timer: threading.Timer | None = None
        self._wanted_until = 0.0

    @property
    def pid(self) -> int | None:
        """None while it is unloaded."""
        return self._child.pid

    def close(self) -> None:
        """Unloads it. A later call loads it again."""
        if self._idle_timer:
            self._idle_timer.cancel()
        self._child.close()

    @contextmanager
    def _using(self, cancel: threading.Event | None, *, in_background: bool = False) -> Iterator[Child]:
        """Background work waits until other calls have paused for a second, so that it never delays them."""
        if in_background:
            while (left := self._wanted_until - time.monotonic()) > 0 and not (cancel and cancel.is_set()):
                time.sleep(left)
        with self._busy:
            if cancel and cancel.is_set():
                raise Cancelled()
            try:
                yield self._child
            finally:
                if not in_background:
                    self._wanted_until = time.monotonic() + _LULL_SECONDS
                self._restart_idle_timer()

    def _restart_idle_timer(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        self._idle_timer = threading.Timer(self._idle_seconds, self._unload)
        self._idle_timer.daemon = True
        self._idle_timer.start()

    def _unload(self) -> None:
        with self._busy:
            if threading.current_thread() is self._idle_timer:
                self._child.close()
