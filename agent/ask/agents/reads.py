"""Searching and reading for an agent that the person has allowed to. Each look is logged."""

from pathlib import Path
from typing import Any

from agent.ask.agents import offers
from agent.gate import audit
from agent.mailbox.mailbox import Mailbox
from agent.policy.folders import Folders
from agent.search.library import Library
from agent.store.database import Database
from agent.text.sizes import shown
from connectors.errors import SaysoError

_LONGEST_TEXT = 200_000
_SEARCH_FIRST = "Use what search returned."


class AgentReads:
    def __init__(self, database: Database, mailbox: Mailbox, folders: Folders, library: Library) -> None:
        self._database = database
        self._mailbox = mailbox
        self._folders = folders
        self._library = library

    def answer(self, who: str, asked: offers.Offer) -> dict[str, Any]:
        if isinstance(asked, offers.Search):
            found, deed = self._search(asked), f"searched for “{asked.query}”"
        elif isinstance(asked, offers.ReadMail):
            found = self._mail(asked.id)
            deed = f"read the mail “{found['subject']}”"
        else:
            assert isinstance(asked, offers.ReadFile)
            found, deed = self._file(asked.path), f"read {asked.path}"
        with self._database.write() as session:
            audit.record(session, "agent_read", who, shown(f"{who[0].upper()}{who[1:]} {deed}."))
        return found

    def _search(self, asked: offers.Search) -> dict[str, Any]:
        mails = [
            {
                "id": m.key,
                "from": m.sender,
                "subject": m.subject,
                "date": m.date.isoformat(),
                "preview": m.preview,
            }
            for m in self._mailbox.search(asked.query, asked.limit)
        ]
        self._library.catch_up()
        return {
            "mails": mails,
            "files": [hit.path for hit in self._library.search_files(asked.query, asked.limit)],
        }

    def _mail(self, key: str) -> dict[str, Any]:
        if not (stored := self._mailbox.get(key)):
            raise SaysoError("There is no such mail.", _SEARCH_FIRST)
        mail = self._mailbox.read(key)
        return {
            "from": str(mail.sender),
            "to": [str(one) for one in mail.to],
            "cc": [str(one) for one in mail.cc],
            "subject": mail.subject,
            "date": stored.date.isoformat(),
            "attachments": [attachment.filename for attachment in mail.attachments],
            **_text(mail.text),
        }

    def _file(self, name: str) -> dict[str, Any]:
        """Only what Sayso itself lists, so no hidden file, no link and nothing outside the folders."""
        if (path := Path(name)) not in self._folders.files():
            raise SaysoError("That is not a file in the folders that Sayso may read.", _SEARCH_FIRST)
        return {"path": name, **_text("\n\n".join(passage.text for passage in self._library.read_file(path)))}


def _text(text: str) -> dict[str, Any]:
    return {"text": text[:_LONGEST_TEXT], "complete": len(text) <= _LONGEST_TEXT}
