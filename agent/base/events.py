"""How the agent tells the windows, and its own threads, that something happened."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, ParamSpec

P = ParamSpec("P")
log = logging.getLogger(__name__)


class Event(Generic[P]):
    """Listeners run on the emitting thread, so they only pass the word on."""

    def __init__(self) -> None:
        self._listeners: list[Callable[P, object]] = []

    def listen(self, listener: Callable[P, object]) -> None:
        self._listeners.append(listener)

    def emit(self, *args: P.args, **kwargs: P.kwargs) -> None:
        for listener in self._listeners:
            try:
                listener(*args, **kwargs)
            except Exception:
                log.exception("A listener failed")


@dataclass(frozen=True)
class Notice:
    title: str
    body: str = ""
    review: bool = False
    """Something waits in the review window."""
    urgent: bool = False
    """It is shown at once, by itself: a failure, or something with minutes to live."""
    page: str | None = None
    """The page of the main window that a click opens."""


class Events:
    def __init__(self) -> None:
        self.changed: Event[[str]] = Event()
        """The topic that changed: "queue", "runs", "mail", "accounts", "status", "settings" and others."""
        self.notice: Event[[Notice]] = Event()
        self.drafting: Event[[int, str]] = Event()
        """A run's id and its draft so far."""
