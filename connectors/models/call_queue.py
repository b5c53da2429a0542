"""Lets one call at a time use the model, and the person's own call before any other."""

import itertools
import threading
from collections.abc import Callable
from typing import TypeVar

from connectors.errors import Cancelled

T = TypeVar("T")


class _Stop(threading.Event):
    """Counts as set when it, or any of the events behind it, is set."""

    def __init__(self, *behind: threading.Event | None) -> None:
        super().__init__()
        self._behind = [event for event in behind if event]

    def is_set(self) -> bool:
        return super().is_set() or any(event.is_set() for event in self._behind)


class CallQueue:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._numbers = itertools.count()
        self._tickets: set[tuple[bool, int]] = set()
        self._occupied = False
        self._background_stop: _Stop | None = None
        self._closed = threading.Event()

    def run(self, job: Callable[[threading.Event], T], *, urgent: bool, cancel: threading.Event | None) -> T:
        """The job must stop when its event is set. One that made way for an urgent job is run again."""
        given_up = _Stop(cancel, self._closed)
        with self._changed:
            ticket = (not urgent, next(self._numbers))
            self._tickets.add(ticket)
            if urgent and self._background_stop:
                self._background_stop.set()
        try:
            while True:
                stop = self._enter(ticket, given_up)
                try:
                    return job(stop)
                except Cancelled:
                    if given_up.is_set() or not stop.is_set():
                        raise
                finally:
                    with self._changed:
                        self._occupied, self._background_stop = False, None
                        self._changed.notify_all()
        finally:
            with self._changed:
                self._tickets.remove(ticket)
                self._changed.notify_all()

    def close(self) -> None:
        """Cancels every job, now and later, and gives the running one a moment to stop."""
        self._closed.set()
        with self._changed:
            self._changed.wait_for(lambda: not self._occupied, timeout=1)

    def _enter(self, ticket: tuple[bool, int], given_up: _Stop) -> _Stop:
        with self._changed:
            while not given_up.is_set():
                if not self._occupied and ticket == min(self._tickets):
                    stop, in_background = _Stop(given_up), ticket[0]
                    self._occupied, self._background_stop = True, stop if in_background else None
                    return stop
                self._changed.wait(0.1)
        raise Cancelled()
