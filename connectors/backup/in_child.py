"""Runs the store's long work in a child process, so that windows stay quick and the memory is given back."""

import importlib
import threading
from collections.abc import Callable
from time import monotonic
from typing import Any, TypeVar, cast

from connectors import child
from connectors.progress import Progress

T = TypeVar("T")
_LONGEST_SILENCE_SECONDS = 600
_REPORT_EVERY_SECONDS = 0.1


def run_in_child(function: Callable[..., T], *arguments: Any, progress: Progress) -> T:
    """Calls `function(*arguments, progress)` there."""
    with child.Child("backup", low_priority=True) as process:
        result = process.call(
            f"{__name__}:in_child",
            function.__module__,
            function.__name__,
            arguments,
            timeout=_LONGEST_SILENCE_SECONDS,
            on_report=lambda update: progress.update(*update),
            cancel=progress.cancel,
        )
    return cast(T, result)


def in_child(module: str, name: str, arguments: tuple[Any, ...]) -> Any:
    progress = throttled(lambda *update: child.report(update), child.stop_requested)
    return getattr(importlib.import_module(module), name)(*arguments, progress)


def throttled(report: Callable[[str, int, int], None], cancel: threading.Event) -> Progress:
    """Passes on ten updates a second at most."""
    last = 0.0

    def update(label: str, done: int, total: int) -> None:
        nonlocal last
        if monotonic() - last > _REPORT_EVERY_SECONDS:
            last = monotonic()
            report(label, done, total)

    return Progress(update, cancel)
