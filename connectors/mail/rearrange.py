"""Moving and flagging mail on the server. Nothing here removes the last copy of a mail."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from connectors.errors import SaysoError
from connectors.mail.copies import Copy
from connectors.mail.imap import Imap, Refused, Selected
from connectors.mail.roles import TRASH_NAMES

_NAMES = {
    "archive": ("archive", "archives", "archiv", "archivo", "archivio", "archief", "arquivo"),
    "trash": TRASH_NAMES.split("|"),
}
_NO_LABEL = {r"\noselect", r"\nonexistent", r"\sent", r"\drafts", r"\trash", r"\junk", r"\flagged"}
FLAGGED, SEEN, ANSWERED = rb"\Flagged", rb"\Seen", rb"\Answered"
_HEAD_BYTES = 256 * 1024
_UIDS_PER_COMMAND = 500


class Rearranger:
    """The changes that `Imap` does not make. Never CLOSE or a plain EXPUNGE: both destroy other mail."""

    def __init__(self, imap: Imap) -> None:
        self.imap = imap

    def destinations(self) -> list[str]:
        """Where mail can be filed. Not Trash or Junk, since servers empty those."""
        if self.imap.is_gmail:
            names = [name for name, flags in self._listed().items() if not flags & _NO_LABEL]
        else:
            names = [name for name, role in self.imap.folders().items() if role != "sent"]
        return ["INBOX", *sorted((name for name in names if name.upper() != "INBOX"), key=str.casefold)]

    def special(self, use: str) -> str | None:
        """The "archive" or the "trash" folder."""
        usable = {name: flags for name, flags in self._listed().items() if r"\noselect" not in flags}
        flag = r"\all" if self.imap.is_gmail and use == "archive" else f"\\{use}"
        flagged = [name for name, flags in usable.items() if flag in flags]
        if self.imap.is_gmail and not flagged:  # a folder of that name would be a mere label
            raise SaysoError(
                f"Gmail hides its {'All Mail' if use == 'archive' else 'Bin'} folder from Sayso.",
                "In Gmail's settings, under Labels, tick “Show in IMAP” beside it.",
            )
        bare = {name: name.lower().removeprefix("inbox.").removeprefix("inbox/") for name in usable}
        return next(iter(flagged + [name for name in usable if bare[name] in _NAMES[use]]), None)

    def special_or_new(self, use: str) -> str:
        return self.special(use) or self.imap.create_own_folder(use.title())

    def open(self, folder: str) -> int:
        """Selects a folder for changes. Returns its UIDVALIDITY."""
        with self.imap._explaining():
            return int(self._client.select_folder(folder).get(b"UIDVALIDITY", 0))

    def find(self, copies: Collection[Copy], uidvalidity: int) -> dict[int, Copy]:
        """Those that are still in their folder, which is selected, by the UID that they have now."""
        numbered = {copy.uid: copy for copy in copies if copy.uidvalidity == uidvalidity and copy.uid > 0}
        found = {
            uid: numbered[uid]
            for some in _in_runs(numbered)
            for uid in self.imap.search("UID", ",".join(map(str, some)), "UNDELETED")
            if uid in numbered
        }
        renumbered = (copy for copy in copies if numbered.get(copy.uid) != copy)
        return found | {uid: copy for copy in renumbered if (uid := self.recognise(copy))}

    def recognise(self, copy: Copy) -> int | None:
        """The UID of this mail in the selected folder, wherever it came from."""
        from connectors.mail.parse import parse  # late: the parser is large

        arrived = datetime.fromisoformat(copy.arrived)
        if copy.message_id and copy.message_id.isascii() and copy.message_id.isprintable():
            # iCloud finds an id only with its brackets, and some mails have none.
            by_id = partial(self.imap.search, "UNDELETED", "HEADER", "Message-ID")
            candidates = by_id(copy.message_id) or by_id(copy.message_id.strip("<>"))
        else:
            days = [(arrived + timedelta(days=away)).date() for away in (-1, 2)]
            candidates = self.imap.search("UNDELETED", "SINCE", days[0], "BEFORE", days[1])
        then = [
            mail.uid for some in _in_runs(candidates) for mail in self.imap.fetch(some, 1)
            if mail.arrived == arrived
        ]  # fmt: skip
        matches: dict[bytes, int] = {}
        for uid in then:
            for fetched in self.imap.fetch([uid], _HEAD_BYTES):
                seen: tuple[str | None, str, str] = (None, "", "")  # as an unreadable mail is listed
                with suppress(SaysoError):
                    mail = parse(fetched.raw, attachment_data=False)
                    seen = (mail.message_id, mail.sender.address, mail.subject)
                if seen == (copy.message_id, copy.sender, copy.subject):
                    matches[fetched.raw] = uid
        if len(matches) > 1:
            raise SaysoError(
                f"Sayso cannot tell “{copy.subject}” from another mail in the same folder.",
                "Use your usual mail program for this one.",
            )
        return next(iter(matches.values()), None)

    def is_all_mail(self, folder: str) -> bool:
        return self.imap.is_gmail and r"\all" in self._listed().get(folder, ())

    def copy(self, uids: Collection[int], target: str) -> None:
        for some in _in_runs(uids):
            with self.imap._explaining():
                self._client.copy(some, target)

    def move(self, uids: Collection[int], target: str) -> None:
        """Without UIDPLUS the old copies stay behind, marked as deleted, until a mail program clears them."""
        client = self._client
        for some in _in_runs(uids):
            with self.imap._explaining():
                if client.has_capability("MOVE"):
                    client.move(some, target)
                    continue
                client.copy(some, target)
                client.add_flags(some, [rb"\Deleted"], silent=True)
            # Some servers advertise it and then refuse. The mail is in its new folder all the same.
            with suppress(Refused), self.imap._explaining():
                if client.has_capability("UIDPLUS"):
                    client.uid_expunge(some)

    def flagged(self) -> set[int]:
        return self.imap.search("FLAGGED")

    def unseen(self) -> set[int]:
        return self.imap.search("UNSEEN")

    def flag(self, uids: Collection[int], on: bool, flags: Collection[bytes] = (FLAGGED,)) -> None:
        for some in _in_runs(uids):
            with self.imap._explaining():
                change = self._client.add_flags if on else self._client.remove_flags
                change(some, list(flags), silent=True)

    def next_uid(self, folder: str) -> Selected:
        """Selects a folder, and fills in its next UID where the server does not tell it."""
        selected = self.imap.select(folder)
        if selected.uidnext:
            return selected
        return selected._replace(uidnext=max(self.imap.uids() if selected.exists else (), default=0) + 1)

    @property
    def _client(self) -> Any:
        return self.imap._client

    def _listed(self) -> dict[str, set[str]]:
        return {folder.name: folder.flags for folder in self.imap._listed()}


def _in_runs(uids: Collection[int]) -> Iterator[list[int]]:
    """Never an empty run, and none too long for a command line."""
    ordered = sorted(uids)
    for start in range(0, len(ordered), _UIDS_PER_COMMAND):
        yield ordered[start : start + _UIDS_PER_COMMAND]
