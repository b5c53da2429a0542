"""The mail that an action or a question came from, whether it is in the mailbox or was given as a file."""

import hashlib
from pathlib import Path

from agent.mailbox.mailbox import Mailbox
from connectors.errors import SaysoError
from connectors.folders import private
from connectors.mail.message import Mail
from connectors.mail.parse import parse

_FILE = "file-"


class Originals:
    def __init__(self, mailbox: Mailbox, folder: Path) -> None:
        self._mailbox = mailbox
        self._folder = folder

    def adopt(self, raw: bytes) -> str:
        """Returns the mail's key. One that the mailbox lacks is kept, so that the dialog can show it."""
        mail = parse(raw)
        if not mail.sender.address:
            raise SaysoError("That file is not a mail: it has no sender.", "Choose an .eml file.")
        stored = self._mailbox.find(mail.message_id) if mail.message_id else None
        if stored and stored.sender == mail.sender.address:
            return stored.key
        key = _FILE + hashlib.sha256(raw).hexdigest()[:32]
        (private(self._folder) / f"{key}.eml").write_bytes(raw)
        return key

    def has(self, key: str) -> bool:
        return key.startswith(_FILE) or self._mailbox.get(key) is not None

    def read(self, key: str) -> Mail:
        if not key.startswith(_FILE):
            return self._mailbox.read(key)
        try:
            return parse((self._folder / f"{key}.eml").read_bytes())
        except OSError as error:
            raise SaysoError("The original mail is no longer in Sayso's data folder.") from error
