"""The commands' handlers. They run in the tray if there is one, otherwise in the command's own process."""

import importlib
import logging
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal

from agent.app.core import Core
from agent.backups import takeover
from agent.backups.keys import KeyNeeded, Keys
from agent.payments.dropped import load
from agent.policy.policy import on_request
from agent.store.database import DamagedData
from connectors.backup.key import Key
from connectors.disk import for_people
from connectors.errors import Cancelled, SaysoError
from connectors.progress import Progress
from connectors.secrets import Secrets
from desktop_app.channel import Message
from desktop_app.session import Session

OpenWindow = Callable[[Literal["main", "review", "ask"]], None]

log = logging.getLogger(__name__)


class Call:
    """One command: its arguments, and its way back to the terminal."""

    def __init__(
        self, core: Core, open_window: OpenWindow | None, request: Message, reply: Callable[[Message], None]
    ) -> None:
        self.core = core
        self.open_window = open_window
        self.in_tray = open_window is not None
        self.arguments = SimpleNamespace(**request)
        self.progress = Progress(lambda *update: reply({"progress": update}))
        self._reply = reply

    def row(self, data: dict[str, Any], text: str) -> None:
        self._reply({"row": data} if self.arguments.json else {"text": text})

    def say(self, text: str) -> None:
        """For people only: `--json` leaves it out."""
        self._reply({"text": text})

    def note(self, text: str) -> None:
        """To standard error."""
        self._reply({"note": text})

    def fail(self, text: str) -> None:
        """One item failed. The command goes on, and ends with a non-zero status."""
        self._reply({"error": text})


def handle(
    core: Core, open_window: OpenWindow | None, request: Message, reply: Callable[[Message], None]
) -> None:
    call = Call(core, open_window, {"json": False} | request, reply)
    module, name = request["handler"].split(":")
    token = on_request.set(True)
    try:
        getattr(importlib.import_module(f"{__name__}.{module}"), name)(call)
    except (Cancelled, BrokenPipeError):
        raise
    except SaysoError as error:
        call.fail(str(error))
    except Exception as error:
        log.exception("The command %s raised", request["handler"])
        unexpected = f"Something unexpected went wrong ({type(error).__name__})."
        call.fail(str(for_people(error, SaysoError(unexpected, "The log file has the details."))))
    finally:
        on_request.reset(token)


def run_alone(home: Path, request: Message, reply: Callable[[Message], None]) -> None:
    """With no tray there is no executor, so nothing can be sent from here."""
    repairs = request["handler"] == "backup:restore" and Path(request["to"]).resolve() == home.resolve()
    try:
        with Session(home, demo=request["demo"]) as session:
            if repairs:
                session.core.database.check()
            handle(session.core, None, request, reply)
    except DamagedData:
        if not repairs:
            raise
        _replace_damaged(home, request, reply)


def _replace_damaged(home: Path, request: Message, reply: Callable[[Message], None]) -> None:
    source = request["source"]
    places = {takeover.store_meant_by(Path(source))} if source else takeover.known_places(home)
    keys = Keys(home, Secrets(use_keyring=not request["demo"]))
    if request["key_stdin"]:
        keys.keep(Key.parse(request["key"]))
    backups, problems = takeover.backups_in(places, keys)
    # An older backup must not be taken in silence for want of a key.
    for problem in problems:
        if isinstance(problem, KeyNeeded):
            raise problem
    if not backups:
        raise SaysoError(
            "Sayso’s data is damaged, and no backup was found.",
            "Plug in the backup disk or name it with --from. To start afresh, open Sayso.",
        )
    snapshot = backups[0].snapshot
    backups[0].stage(home, Progress())
    if not (aside := takeover.take_over_restored(home)):
        raise SaysoError("Another program has Sayso’s data open.", "Close it, then start Sayso.")
    text = f"Restored Sayso’s data from {snapshot.at:%Y-%m-%d %H:%M}. The damaged data is kept in {aside}."
    row = {"snapshot": snapshot.name, "to": str(home), "set_aside": str(aside)}
    reply({"row": row} if request["json"] else {"text": f"{text} Sayso is paused until you choose Resume."})


def read_file(path: str) -> bytes:
    try:
        return load(Path(path)).data
    except SaysoError as error:
        raise SaysoError(f"{path}: {error.headline}") from error
