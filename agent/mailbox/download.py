"""Fetches mail into the cache, newest first. One batch is written while the next is fetched and read.

This runs in a child process for a first sync, so it imports neither SQLModel nor the rest of the app.
"""

import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from agent.base import clock
from agent.mailbox import entries
from agent.mailbox.entries import Entry, Owner
from agent.mailbox.index import FolderState, Index, Renumbered
from connectors import child
from connectors.errors import Cancelled, Unavailable
from connectors.mail.imap import Fetched, Imap, Refused, Throttled
from connectors.mail.servers import Login

# The text comes first in a mail, so this is enough to index it. The rest is fetched when it is opened.
FIRST_BYTES = 256 * 1024
# Large batches are cheaper to index. The UIDs of this many still fit the 8 kB that servers allow a command.
_FIRST_BATCH, _MAX_BATCH = 20, 700
# About what the sockets hold, so the server can send all of the next batch while this one is read.
_BATCH_BYTES = 3_500_000
_BATCH_SECONDS = 2.0
_MAX_WITHHELD_IN_A_ROW = 20
_JUST_NOW = timedelta(minutes=1)
# Gmail locks an account out after 2,500 MB in a day, which can span two of our days.
GMAIL_BYTES_A_DAY = 1_200_000_000

OnStored = Callable[[tuple[int, int]], None]
"""Is told how many UIDs a batch dealt with, and how many mails were new."""


@dataclass(frozen=True)
class Download:
    owner: Owner
    folder: FolderState
    uids: list[int]
    old_mail: bool = False
    crashes_parser: bool = False


def download(imap: Imap, index: Index, job: Download, on_stored: OnStored) -> None:
    def store(batch: list[Entry], asked: int, size: int) -> None:
        on_stored((asked, index.store(job.folder, batch, size)))

    allowance = GMAIL_BYTES_A_DAY - index.fetched_today(job.owner.id)
    with ThreadPoolExecutor(1) as writer:
        writing: Future[None] | None = None
        try:
            for batch, asked, size in _Fetcher(imap, index.path, job).batches(allowance):
                if writing:
                    writing.result()
                writing = writer.submit(store, batch, asked, size)
        finally:
            if writing:
                writing.result()


def download_just_arrived(imap: Imap, index: Index, job: Download) -> int:
    """From the open folder. Older mail may have been answered, so it must wait until Sent is fetched."""
    fetched = imap.fetch(job.uids, FIRST_BYTES) if 0 < len(job.uids) <= _FIRST_BATCH else []
    fresh = [mail for mail in fetched if mail.arrived and abs(clock.now() - mail.arrived) < _JUST_NOW]
    batch = [entries.read(job.owner, mail) for mail in fresh]
    return index.store(job.folder, batch, sum(len(mail.raw) for mail in fetched)) if batch else 0


class _Fetcher:
    def __init__(self, imap: Imap, cache: Path, job: Download) -> None:
        self._imap = imap
        self._cache = cache
        self._job = job
        self._withheld_in_a_row = 0

    def batches(self, allowance: int) -> Iterator[tuple[list[Entry], int, int]]:
        self._select()
        job, start, count = self._job, 0, _FIRST_BATCH
        while uids := job.uids[start : start + count]:
            if job.old_mail and self._imap.is_gmail and allowance <= 0:
                raise Unavailable(
                    "Gmail limits how much mail can be fetched in a day.",
                    "New mail still arrives. Sayso will fetch more of the old mail tomorrow.",
                )
            began = time.monotonic()
            unknown = self._without_known(uids)
            fetched = self._fetch(unknown) if unknown else []
            seconds = time.monotonic() - began
            size = sum(len(mail.raw) for mail in fetched)
            absent = set(unknown) - {mail.uid for mail in fetched}
            withheld = absent & self._imap.uids(min(absent)) if absent else set()
            start += count
            allowance -= size
            # Small batches on a slow link keep progress and cancelling prompt.
            growth = min(4, _BATCH_BYTES / (size + 1), _BATCH_SECONDS / (seconds + 0.001))
            count = max(5, min(_MAX_BATCH, int(count * growth)))
            # What Gmail is asked for depends on its allowance and on what is known already.
            if (upcoming := job.uids[start : start + count]) and not (absent or self._imap.is_gmail):
                with suppress(Unavailable):  # the fetch itself deals with that
                    self._imap.ask_ahead(upcoming, FIRST_BYTES)
            batch = [self._read(mail) for mail in fetched]
            batch += [entries.withheld(job.owner, job.folder.name, uid) for uid in withheld]
            yield batch, len(uids), size
            if self._withheld_in_a_row > _MAX_WITHHELD_IN_A_ROW:
                raise Unavailable("The mail server is not handing over mail just now.", "Try again later.")

    def _without_known(self, uids: list[int]) -> list[int]:
        """Gmail's All Mail holds Inbox and Sent over again."""
        known: set[int] = set()
        if self._imap.is_gmail and self._job.folder.role == "archive":
            # The writer's connection to the cache is busy on another thread.
            with suppress(Refused), Index(self._cache) as index:
                headers = self._imap.fetch_message_ids(uids)
                known = index.place_known(self._job.owner.id, self._job.folder, headers)
        return [uid for uid in uids if uid not in known]

    def _read(self, mail: Fetched) -> Entry:
        if self._job.crashes_parser:
            return entries.unreadable(self._job.owner, mail, "Reading it crashed or took too long.")
        return entries.read(self._job.owner, mail)

    def _fetch(self, uids: list[int]) -> list[Fetched]:
        """A server may refuse a batch, or hang up, over a single mail. Halving finds that mail."""
        if self._withheld_in_a_row > _MAX_WITHHELD_IN_A_ROW:
            return []
        try:
            fetched = self._imap.fetch(uids, FIRST_BYTES)
        except Throttled:
            raise
        except Unavailable as error:
            if not isinstance(error, Refused):
                self._imap.reconnect()
                self._select()
            if len(uids) == 1:
                self._withheld_in_a_row += 1
                return []
            return self._fetch(uids[: len(uids) // 2]) + self._fetch(uids[len(uids) // 2 :])
        self._withheld_in_a_row = 0
        return fetched

    def _select(self) -> None:
        if self._imap.select(self._job.folder.name).uidvalidity != self._job.folder.uidvalidity:
            raise Renumbered


# What follows runs in the child, which keeps its connection from one folder to the next.

_link: Imap | None = None


def get_ready() -> None:
    import connectors.mail.parse  # noqa: F401


def in_child(login: Login, cache: Path, job: Download) -> Exception | None:
    """Returns the errors that the parent deals with, which a child can raise only as a crash."""
    global _link

    def on_stored(counts: tuple[int, int]) -> None:
        child.report(counts)
        if child.stop_requested.is_set():
            raise Cancelled()

    # The writer needs Python's lock for a moment after each statement, and would wait 5 ms each time.
    sys.setswitchinterval(0.0001)
    if not (_link and _link.is_alive()):
        _link = Imap(login)
    try:
        with Index(cache) as index:
            index.tune_for_bulk()
            download(_link, index, job, on_stored)
    except (Renumbered, sqlite3.Error) as error:
        return error
    return None
