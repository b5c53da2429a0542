"""Runs a command: an argument list in a folder, with no shell."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from io import BufferedReader
from typing import cast

import psutil

from connectors.errors import OutcomeUnknown, SaysoError
from connectors.tools.call import LONGEST_RESULT, Call, Result, fit_to_keep
from connectors.tools.place import search_path


def run(call: Call, secrets: Mapping[str, str], before: Callable[[], None]) -> Result:
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW
    before()
    try:
        process = subprocess.Popen(
            call.argument_list(),
            cwd=call.place.folder,
            env={**os.environ, "PATH": search_path(), **secrets},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            # With no terminal, a prompt for a password fails at once.
            start_new_session=True,
            creationflags=flags,
        )
    except OSError as error:
        raise not_started(call.source, error) from error
    output = bytearray()
    reader = threading.Thread(
        target=_collect, args=(cast(BufferedReader, process.stdout), output), daemon=True
    )
    reader.start()
    try:
        status = process.wait(call.place.seconds)
    except subprocess.TimeoutExpired:
        _kill(process)
        raise OutcomeUnknown(f"It took more than {call.place.seconds:g} seconds and was stopped.") from None
    if status < 0:
        raise OutcomeUnknown("The command was killed before it had finished.")
    reader.join(1)  # something that it started may keep the pipe open for good
    text = fit_to_keep(bytes(output).decode(errors="replace"), secrets)
    return (
        Result(f"The command ended with status {status}.\n{text}".strip(), True) if status else Result(text)
    )


def not_started(name: str, error: OSError) -> SaysoError:
    where = f" ({error.filename})" if error.filename else ""
    return SaysoError(
        f"{name} could not be started: {error.strerror}{where}.", "Check it in Settings, under Tools."
    )


def _collect(stream: BufferedReader, output: bytearray) -> None:
    """Keeps the start and the end, however much comes."""
    kept = 4 * LONGEST_RESULT
    with stream:
        while chunk := stream.read1():
            output += chunk
            del output[kept:-kept]


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(psutil.Error, OSError):
        if sys.platform == "win32":
            for child in psutil.Process(process.pid).children(recursive=True):
                child.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
