"""Opens a data folder: the log file, the agent and, for the demo, its post office."""

import logging
import traceback
from datetime import timedelta
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent.app.core import Core
from agent.backups.takeover import refuse_emptied, take_over_restored
from connectors.folders import private
from connectors.secrets import Secrets

if TYPE_CHECKING:
    from connectors.demo.post_office import PostOffice

_DEMO_GUIDELINE = (
    "What would you charge for a logo?",
    "A logo with business cards starts at [price]. I could begin on [date].",
)


class _WithoutMessages(logging.Formatter):
    """An exception's message can quote a mail, so only its type and its place are logged."""

    def formatException(self, ei: Any) -> str:
        return "".join(traceback.format_tb(ei[2])) + getattr(ei[0], "__name__", "")


def _start_log(home: Path) -> None:
    handler = RotatingFileHandler(
        private(home / "logs") / "sayso.log", maxBytes=2**20, backupCount=3, encoding="utf-8", delay=True
    )
    handler.setFormatter(_WithoutMessages("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    # Libraries log what they were given, so only our own loggers reach the file.
    handler.addFilter(lambda record: record.name.startswith(("agent", "connectors", "desktop_app")))
    logging.raiseExceptions = False  # on a full disk, each entry would print a traceback
    logging.basicConfig(level=logging.WARNING, handlers=[handler])


class Session:
    def __init__(self, home: Path, *, demo: bool) -> None:
        _start_log(home)
        take_over_restored(home)
        refuse_emptied(home)
        self.core = Core(home, Secrets(use_keyring=not demo))
        self.post_office = self._open_demo() if demo else None

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.core.close()
        if self.post_office:
            self.post_office.stop()

    def _open_demo(self) -> "PostOffice":
        """An ordinary account, on servers that live in this process."""
        from connectors.demo.post_office import PostOffice
        from connectors.demo.samples import write_documents

        core = self.core
        office = PostOffice(core.home / "post-office", lambda: core.events.changed.emit("arrivals"))
        office.start()
        is_new = not core.accounts.all()
        account = core.accounts.add(
            office.address, office.password, name=office.name, imap=office.imap, smtp=office.smtp,
            ca_pem=office.ca_pem,
        )  # fmt: skip
        if is_new:
            core.accounts.update(account.id, name=office.name, signature=office.signature, aliases=[])
            core.knowledge.save(*_DEMO_GUIDELINE)
            # Beside its data folder, which Sayso never reads as documents.
            core.folders.add(write_documents(core.home.with_name(f"{core.home.name}-documents")))
            core.bills.count_as_new(account, timedelta(days=7))
            core.payers.save(office.name, "SE4550000000058398257466")  # a specimen, for payment files
        return office
