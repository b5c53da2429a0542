"""A child process for work that may crash, hang or hold much memory.

Functions are named as "module:function", so that the parent never imports their heavy libraries.
"""

import contextlib
import importlib
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from connectors import installation
from connectors.errors import Cancelled, SaysoError

CHILD_FLAG = "--child-process"
PARSER_MEMORY = 1_500_000_000
SILENT_SECONDS = 60.0
SLOW_SECONDS = 300.0
"""For a step that waits on a server, or recognises a scanned page on a busy computer."""
_GRACE_SECONDS = 3.0
_STOP = "stop"


class ChildFailed(SaysoError):
    """The child crashed or ran out of time. The next call starts a new one."""


class TooMuchMemory(SaysoError):
    """Unlike a crash, this says something about the input, so a second try is of no use."""


class Child:
    """Starts on the first call, serves one call at a time, and ends with its parent."""

    def __init__(self, name: str, *, low_priority: bool = False) -> None:
        self._name = name
        self._low_priority = low_priority
        self._process: subprocess.Popen[bytes] | None = None
        self._replies: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._one_call = threading.Lock()

    @property
    def pid(self) -> int | None:
        process = self._process
        return process.pid if process and process.poll() is None else None

    def call(
        self,
        function: str,
        *args: Any,
        timeout: float = SILENT_SECONDS,
        on_report: Callable[[Any], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> Any:
        """Blocks until the function returns. `timeout` is the longest silence, so each report renews it."""
        with self._one_call:
            try:
                self._send(self._running(), (function, args))
                outcome, value = self._wait(timeout, on_report, cancel)
            except BaseException:
                self.close()
                raise
        if cancel and cancel.is_set():
            raise Cancelled()
        if outcome == "raised":
            raise value
        return value

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            process.wait()
            with contextlib.suppress(OSError):
                process.stdin.close()  # type: ignore[union-attr]

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _running(self) -> subprocess.Popen[bytes]:
        if self._process and self._process.poll() is None:
            return self._process
        self.close()
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NO_WINDOW
            flags |= subprocess.BELOW_NORMAL_PRIORITY_CLASS if self._low_priority else 0
        frozen = installation.is_frozen()
        self._process = process = subprocess.Popen(
            [*installation.command(), CHILD_FLAG] if frozen else [sys.executable, "-m", __name__],
            # "-m" imports from the working folder, which must be ours and not one the user happens to be in.
            cwd=None if frozen else Path(__file__).parents[1],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=flags,
        )
        if self._low_priority and sys.platform != "win32":
            os.setpriority(os.PRIO_PROCESS, process.pid, max(10, os.getpriority(os.PRIO_PROCESS, 0)))
        self._replies = queue.SimpleQueue()
        threading.Thread(target=_collect, args=(process.stdout, self._replies), daemon=True).start()
        return process

    def _send(self, process: subprocess.Popen[bytes] | None, message: object) -> None:
        # A dead child is noticed when its replies end.
        if process and process.stdin:
            with contextlib.suppress(OSError, ValueError):
                _write(process.stdin, message)

    def _wait(
        self, timeout: float, on_report: Callable[[Any], None] | None, cancel: threading.Event | None
    ) -> tuple[str, Any]:
        deadline = time.monotonic() + timeout
        stopping = False
        while time.monotonic() < deadline:
            if cancel and cancel.is_set() and not stopping:
                stopping, deadline = True, time.monotonic() + _GRACE_SECONDS
                self._send(self._process, _STOP)
            try:
                outcome, value = self._replies.get(timeout=0.05)
            except queue.Empty:
                self._check_memory()
                continue
            if outcome == "ended":
                raise ChildFailed(f"The {self._name} stopped unexpectedly.", "It will be started afresh.")
            if outcome != "report":
                return outcome, value
            if not stopping:
                deadline = time.monotonic() + timeout
                if on_report:
                    with contextlib.suppress(Cancelled):
                        on_report(value)
        if stopping:
            raise Cancelled()
        raise ChildFailed(f"The {self._name} took more than {timeout:.0f} seconds and was stopped.")

    def _check_memory(self) -> None:
        """Called twenty times a second while a call runs."""


class ParserChild(Child):
    """For whatever parses outside input. A file of 2 kB can unpack to gigabytes."""

    def _check_memory(self) -> None:
        # From outside, since only Linux would enforce a limit that the child sets for itself.
        import psutil

        if not (pid := self.pid):
            return
        with contextlib.suppress(psutil.Error):
            own = psutil.Process(pid)
            # On Windows the child may be a launcher, with Python under it.
            for process in (*(own.children() if sys.platform == "win32" else ()), own):
                if process.memory_info().rss > PARSER_MEMORY:
                    process.kill()
                    raise TooMuchMemory(
                        "It needs too much memory to read.",
                        "Open it, save or print it to a new file and use that.",
                    )


def _write(stream: IO[bytes], message: object) -> None:
    stream.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    stream.flush()


def _collect(stream: IO[bytes], replies: queue.SimpleQueue[tuple[str, Any]]) -> None:
    with stream, contextlib.suppress(Exception):
        while True:
            replies.put(pickle.load(stream))
    replies.put(("ended", None))


# What follows runs in the child.

_to_parent: IO[bytes] | None = None
_writing = threading.Lock()
stop_requested = threading.Event()


def report(value: object) -> None:
    """Passes a value to the caller's `on_report`."""
    _reply("report", value)


def _reply(outcome: str, value: object) -> None:
    if _to_parent:
        with _writing:
            _write(_to_parent, (outcome, value))


def _listen(stream: IO[bytes], calls: queue.SimpleQueue[tuple[str, tuple[Any, ...]]]) -> None:
    try:
        while True:
            message = pickle.load(stream)
            if message == _STOP:
                stop_requested.set()
            else:
                stop_requested.clear()
                calls.put(message)
    finally:
        os._exit(0)


def serve() -> None:
    global _to_parent
    # Native libraries print to standard output, which would garble the replies.
    _to_parent, from_parent = os.fdopen(os.dup(1), "wb"), os.fdopen(os.dup(0), "rb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    calls: queue.SimpleQueue[tuple[str, tuple[Any, ...]]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(from_parent, calls), daemon=True).start()
    while True:
        function, args = calls.get()
        module, name = function.split(":")
        try:
            _reply("returned", getattr(importlib.import_module(module), name)(*args))
        except SaysoError as error:
            _reply("raised", error)
        except Exception as error:
            failure = ChildFailed(f"Something unexpected went wrong ({type(error).__name__}).")
            failure.add_note("".join(traceback.format_tb(error.__traceback__)))
            _reply("raised", failure)


if __name__ == "__main__":
    # Through the real module, so that `report` is the one that the called functions import.
    importlib.import_module("connectors.child").serve()
