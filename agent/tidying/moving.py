"""Archiving, moving and flagging: written down for undo, done on the server, and noted in the cache."""

import logging
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple

from agent.base.events import Events
from agent.mailbox.accounts import Accounts
from agent.mailbox.download import Download, download
from agent.mailbox.entries import Owner
from agent.mailbox.index import Index, Renumbered
from agent.mailbox.mailbox import Mailbox
from agent.runs.journal import Journal
from agent.store.database import Database
from agent.store.jobs import JournalEntry
from agent.store.mail_accounts import Account
from connectors.errors import SaysoError
from connectors.mail.copies import Copy, by_folder
from connectors.mail.imap import Refused, Selected
from connectors.mail.links import Links
from connectors.mail.rearrange import ANSWERED, SEEN, Rearranger

log = logging.getLogger(__name__)
MOVED, FLAGGED = "mail_moved", "mail_flagged"
_NO_UNDO = "Nothing was changed."


class NothingToDo(SaysoError):
    """The mail is already as it was asked to be."""


class _Step(NamedTuple):
    """One command to a server, about mails that lie in one folder."""

    account: Account
    source: str
    found: dict[int, Copy]
    target: str

    def entries(self) -> list[dict[str, Any]]:
        return [{"account": self.account.address, "copy": copy} for copy in self.found.values()]


def named(subjects: Sequence[str]) -> str:
    return f"“{subjects[0][:120] or '(no subject)'}”" if len(subjects) == 1 else f"{len(subjects)} mails"


def folder_title(folder: str) -> str:
    return "Inbox" if folder == "INBOX" else folder


class MailMover:
    def __init__(
        self, cache: Database, events: Events, journal: Journal, accounts: Accounts, mailbox: Mailbox
    ) -> None:
        self._cache = cache
        self._events = events
        self._journal = journal
        self._accounts = accounts
        self._mailbox = mailbox
        self._links = Links()
        self._turn = threading.Lock()

    def close(self) -> None:
        self._links.close()

    @contextmanager
    def server(self, account: Account) -> Iterator[Rearranger]:
        owner = (account.id, account.imap, account.username)
        with self._links.borrow(owner, lambda: self._accounts.login(account)) as imap:
            yield Rearranger(imap)

    def move(self, keys: Sequence[str], folder: str | None, actor: str) -> JournalEntry:
        """To the archive if `folder` is None."""

        def describe(steps: list[_Step]) -> tuple[str, dict[str, Any]]:
            moves = [{**each, "to": step.target} for step in steps for each in step.entries()]
            what = named([move["copy"].subject for move in moves])
            return f"Moved {what} to {folder_title(folder)}." if folder else f"Archived {what}.", {
                "moves": moves
            }

        def carry(server: Rearranger, step: _Step) -> None:
            self._carry(server, step.account, step.source, step.found, step.target)

        with self._turn:
            steps: list[_Step] = []
            for account, mails in self._mailbox.copies_by_account(keys):
                with self.server(account) as server:
                    steps += _plan_moves(server, account, mails, folder)
            if not steps:
                raise NothingToDo(
                    f"That mail is in {folder_title(folder)} already, or is one that you sent."
                    if folder
                    else "That mail is not in your inbox."
                )
            return self._journal_and_do(MOVED, steps, describe, carry, actor)

    def flag(self, keys: Sequence[str], on: bool, actor: str) -> JournalEntry:
        def describe(steps: list[_Step]) -> tuple[str, dict[str, Any]]:
            changed = [each for step in steps for each in step.entries()]
            what = named(list({each["copy"].identity: each["copy"].subject for each in changed}.values()))
            return f"Flagged {what}." if on else f"Took the flag off {what}.", {"on": on, "changed": changed}

        def change(server: Rearranger, step: _Step) -> None:
            server.flag(_locate(server, step.source, list(step.found.values())), on)

        with self._turn:
            steps = []
            for account, mails in self._mailbox.copies_by_account(keys):
                with self.server(account) as server:
                    for folder, copies in by_folder(chain(*mails.values())).items():
                        found, flagged = _locate(server, folder, copies), server.flagged()
                        if found := {uid: copy for uid, copy in found.items() if (uid in flagged) != on}:
                            steps.append(_Step(account, folder, found, folder))
            if not steps:
                raise NothingToDo("That mail is flagged already." if on else "That mail has no flag.")
            return self._journal_and_do(FLAGGED, steps, describe, change, actor)

    def _journal_and_do(
        self,
        kind: str,
        steps: list[_Step],
        describe: Callable[[list[_Step]], tuple[str, dict[str, Any]]],
        do: Callable[[Rearranger, _Step], None],
        actor: str,
    ) -> JournalEntry:
        """The journal comes first. After a failure it is cut down to what may have happened."""
        entry, begun = self._journal.record(kind, *describe(steps), actor), []
        try:
            for step in steps:
                with self.server(step.account) as server:
                    begun.append(step)
                    do(server, step)
        except SaysoError as error:
            # With a lost link, as against a refusal, the last step may have happened.
            if done := begun[:-1] if isinstance(error, Refused) else begun:
                self._journal.revise(entry, *describe(done))
            else:
                self._journal.cancel(entry, error.headline)
            raise
        finally:
            self._events.changed.emit("mail" if kind == MOVED else "flags")
        return entry

    def flagged(self, account: Account) -> set[str]:
        """The keys of the flagged mails, asked of the server."""
        keys: set[str] = set()
        with self.server(account) as server:
            for folder in server.imap.folders():
                selected = server.imap.select(folder)
                if selected.exists and (uids := server.flagged()):
                    keys |= self._mailbox.keys_at(account.id, folder, selected.uidvalidity, uids)
        return keys

    def unread(self, account: Account) -> set[str]:
        """The keys of the newest unread mails in the inbox, asked of the server."""
        with self.server(account) as server:
            numbering = server.imap.select("INBOX").uidvalidity
            return self._mailbox.keys_at(account.id, "INBOX", numbering, sorted(server.unseen())[-5000:])

    def mark(self, keys: Collection[str], *, read: bool, answered: bool = False) -> None:
        """Follows what the person did, so it is not journalled. Mail that is gone is passed over."""
        for account, mails in self._mailbox.copies_by_account(keys) if self._mailbox.some(keys, 1) else ():
            with self.server(account) as server:
                for folder, copies in by_folder(chain(*mails.values())).items():
                    found = server.find(copies, server.open(folder))
                    server.flag(found, read, [SEEN, ANSWERED] if answered else [SEEN])
            self._events.changed.emit("seen")

    def forget(self, account: Account, copies: Sequence[Copy]) -> None:
        """Tells the cache that these have left their folders."""
        with self._cache.explaining(), Index(self._cache.path) as index:
            for folder in index.folders(account.id):
                there = (folder.name, folder.uidvalidity)
                if uids := [copy.uid for copy in copies if (copy.folder, copy.uidvalidity) == there]:
                    index.remove(folder, uids)

    def account(self, address: str) -> Account:
        for account in self._accounts.all():
            if account.address == address:
                return account
        raise SaysoError(f"Sayso no longer has the account {address}.", "Add it again in Settings.")

    def _carry(
        self, server: Rearranger, account: Account, source: str, found: dict[int, Copy], target: str
    ) -> None:
        """`found` holds UIDs of the selected folder, `source`."""
        numbering = server.open(source)
        before = server.next_uid(target)
        if server.open(source) != numbering or any(c.uidvalidity != numbering for c in found.values()):
            raise Refused("The server has just renumbered this folder.", "Try again.")
        if server.is_all_mail(source):
            # This adds a label. Taking a mail out of All Mail can delete it.
            server.copy(found, target)
            left = []
        else:
            server.move(found, target)
            left = list(found.values())
        try:
            self._note_arrivals(server, account, target, before)
            self.forget(account, left)
        except (SaysoError, Renumbered) as error:
            log.info("The next sync will notice a move: %s", type(error).__name__)

    def _note_arrivals(self, server: Rearranger, account: Account, target: str, before: Selected) -> None:
        cache, imap = self._cache, server.imap
        with cache.explaining(), Index(cache.path) as index:
            index.set_folders(account.id, imap.folders())
            for folder in index.folders(account.id):
                if folder.name == target:
                    if imap.select(target).uidvalidity != folder.uidvalidity:
                        folder = index.renumber(folder, before.uidvalidity)
                    owner = Owner(account.id, account.address.lower(), account.addresses)
                    new = sorted(imap.uids(before.uidnext or 1))
                    download(imap, index, Download(owner, folder, new), lambda _: None)

    def move_back(self, data: dict[str, Any]) -> None:
        """All are found before any is moved, so that it is undone as a whole or not at all."""
        with self._turn:
            plan = []
            for (address, home, place), copies in _grouped(data["moves"]).items():
                with self.server(account := self.account(address)) as server:
                    numbering = _open(server, place)
                    found = {uid: copy for copy in copies if (uid := server.recognise(copy))}
                    _open(server, home)
                    # Each mail is always in All Mail.
                    back = [] if server.is_all_mail(home) else [c for c in copies if server.recognise(c)]
                _require_all(copies, [*found.values(), *back], place)
                away = {uid: copy for uid, copy in found.items() if copy not in back}
                if away:
                    plan.append((account, place, _as_now(away, place, numbering), home))
            if not plan:
                raise SaysoError("That mail is back where it was already.", _NO_UNDO)
            try:
                for account, place, found, home in plan:
                    with self.server(account) as server:
                        self._carry(server, account, place, found, home)
            finally:
                self._events.changed.emit("mail")

    def flag_back(self, data: dict[str, Any]) -> None:
        with self._turn:
            plan = []
            for (address, folder, _), copies in _grouped(data["changed"]).items():
                with self.server(account := self.account(address)) as server:
                    numbering = _open(server, folder)
                    found = server.find(copies, numbering)
                    # A mail that was moved away and back has a new UID.
                    lost = [copy for copy in copies if copy not in found.values()]
                    found |= {uid: copy for copy in lost if (uid := server.recognise(copy))}
                    flagged = server.flagged()
                _require_all(copies, found.values(), folder)
                unchanged = {uid: copy for uid, copy in found.items() if (uid in flagged) == data["on"]}
                if unchanged:
                    plan.append((account, folder, list(_as_now(unchanged, folder, numbering).values())))
            if not plan:
                raise SaysoError("The flag has been changed since.", _NO_UNDO)
            for account, folder, copies in plan:
                with self.server(account) as server:
                    server.flag(_locate(server, folder, copies), not data["on"])
        self._events.changed.emit("flags")


def _plan_moves(
    server: Rearranger, account: Account, mails: dict[str, list[Copy]], folder: str | None
) -> list[_Step]:
    if folder and folder not in server.destinations():
        raise SaysoError(f"{account.address} has no folder “{folder}” that mail can be filed in.")
    # Sent mail stays in Sent, where it is the proof of an answer.
    movable = [name for name, role in server.imap.folders().items() if role != "sent"]
    chosen = []
    for copies in mails.values():
        inbox = [copy for copy in copies if copy.folder == "INBOX"]
        filed = [copy for copy in copies if copy.folder in movable] if folder else []
        if inbox or all(copy.folder != folder for copy in copies):
            chosen += [copy for copy in inbox or filed[:1] if copy.folder != folder]
    # On Gmail, undoing must not take away a label that the mail had before.
    labelled = []
    if folder and server.imap.is_gmail:
        server.open(folder)
        labelled = [copy for copy in chosen if server.recognise(copy)]
    steps = [(*each, folder) for each in by_folder(c for c in chosen if c not in labelled).items()]
    if in_inbox := by_folder(labelled).get("INBOX"):
        steps.append(("INBOX", in_inbox, None))
    return [
        _Step(account, source, _locate(server, source, copies), wanted or server.special_or_new("archive"))
        for source, copies, wanted in steps
    ]


def _grouped(entries: list[dict[str, Any]]) -> dict[tuple[str, str, str], list[Copy]]:
    """An entry's mails by account, the folder that they were in, and the one that they went to."""
    groups: dict[tuple[str, str, str], list[Copy]] = {}
    for entry in entries:
        copy = Copy(*entry["copy"])
        groups.setdefault((entry["account"], copy.folder, entry.get("to", "")), []).append(copy)
    return groups


def _open(server: Rearranger, folder: str) -> int:
    try:
        return server.open(folder)
    except Refused as error:
        advice = "It may have been renamed or removed."
        raise SaysoError(f"The folder {folder_title(folder)} could not be opened.", advice) from error


def _as_now(found: dict[int, Copy], folder: str, uidvalidity: int) -> dict[int, Copy]:
    return {
        uid: copy._replace(folder=folder, uidvalidity=uidvalidity, uid=uid) for uid, copy in found.items()
    }


def _locate(server: Rearranger, folder: str, copies: list[Copy]) -> dict[int, Copy]:
    """Opens the folder. Returns the copies that are still in it, as they are numbered now."""
    uidvalidity = _open(server, folder)
    if not (found := server.find(copies, uidvalidity)):
        what = named([copy.subject for copy in copies])
        raise SaysoError(f"Sayso did not find {what} in {folder_title(folder)}.", "It was moved elsewhere.")
    return _as_now(found, folder, uidvalidity)


def _require_all(copies: list[Copy], found: Iterable[Copy], folder: str) -> None:
    # Without folder and UID, since identical copies are recognised as one.
    there = {copy.identity for copy in found}
    if lost := next((copy for copy in copies if copy.identity not in there), None):
        raise SaysoError(f"{named([lost.subject])} is no longer in {folder_title(folder)}.", _NO_UNDO)
