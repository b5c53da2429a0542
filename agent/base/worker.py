"""A background thread that sleeps until it is woken or its next task is due."""

import logging
import threading
from collections.abc import Callable
from datetime import datetime

from agent.base import clock

log = logging.getLogger(__name__)
# Timers stand still while a laptop sleeps, so work that goes by the clock waits no longer than this.
LONGEST_WAIT_SECONDS = 30.0


class Worker:
    def __init__(
        self, name: str, work: Callable[[], datetime | None], longest_wait: float = LONGEST_WAIT_SECONDS
    ) -> None:
        """`work` does what is due and returns when it should next be called, if it knows."""
        self._work = work
        self._longest_wait = longest_wait
        self._woken = threading.Event()
        self._stopped = False
        self._thread = threading.Thread(target=self._loop, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopped = True
        self.wake()

    def _loop(self) -> None:
        while not self._stopped:
            self._woken.clear()
            wait = self._longest_wait
            try:
                if due := self._work():
                    wait = min(wait, max(0.02, (due - clock.now()).total_seconds()))
            except Exception:
                log.exception("%s failed", self._thread.name)
            self._woken.wait(wait)
