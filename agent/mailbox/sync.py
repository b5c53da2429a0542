"""Brings the cache up to date with an account's server, and looks after the Sent folder."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta

from filelock import FileLock, Timeout

from agent.base import clock
from agent.mailbox.accounts import Accounts
from agent.mailbox.download import Download, download, download_just_arrived
from agent.mailbox.entries import ANSWERED, DELETED, RECENT, WITHHELD, Owner
from agent.mailbox.index import FolderState, Index, Renumbered
from agent.store.database import Database
from agent.store.mail_accounts import Account
from connectors.child import SLOW_SECONDS, Child, ChildFailed, ParserChild, TooMuchMemory
from connectors.errors import Unavailable
from connectors.mail import providers
from connectors.mail.imap import Imap, Refused, Selected, Throttled
from connectors.mail.links import Links
from connectors.mail.servers import LoginRefused
from connectors.progress import Progress

# Up to this many mails are fetched in this process, which is quicker than starting another.
_FEW = 40
# A refresh notices deletions and flags among this many of a folder's newest mails.
_REFRESHED = 1000
# Yahoo shows about 10,000 mails of a folder. One with fewer than this is shown whole.
_FULL_WINDOW = 9000
# Seconds before each look for a copy that the server filed by itself.
_LOOKS = (0, 0.3, 0.7)
_PATIENT_LOOKS = (0, 1, 2, 4, 8)


class Syncer:
    """Any thread may call any method, also while another process syncs."""

    def __init__(self, cache: Database, accounts: Accounts) -> None:
        self._cache = cache
        self._accounts = accounts
        self._links = Links()
        self._pauses: dict[int, tuple[str, datetime]] = {}

    def sync(
        self, account: Account, progress: Progress | None = None, on_batch: Callable[[], None] | None = None
    ) -> int:
        """Fetches everything, recent mail first. Returns the number of new mails.

        The callbacks may come from another thread.
        """
        return self._run(account, progress, on_batch, everything=True)

    def refresh(
        self, account: Account, progress: Progress | None = None, on_batch: Callable[[], None] | None = None
    ) -> int:
        """Fetches only what is new in Sent and Inbox, and does not wait for a running `sync`."""
        return self._run(account, progress, on_batch, everything=False)

    def take_just_arrived(self, account: Account, imap: Imap, inbox: Selected) -> int:
        """A short cut for a connection that has the Inbox open. A `refresh` must still follow."""
        with self._cache.explaining(), Index(self._cache.path) as index, self._pausing(account):
            folder = next((each for each in index.folders(account.id) if each.role == "inbox"), None)
            if not folder or folder.recent_up_to is None or folder.uidvalidity != inbox.uidvalidity:
                return 0
            lowest = folder.recent_up_to + 1
            with suppress(Refused, Renumbered):
                uids = sorted(imap.uids(lowest) - index.uids(folder, lowest))
                return download_just_arrived(imap, index, Download(_owner(account), folder, uids))
        return 0

    def recent_ready(self, account_id: int) -> bool:
        """Whether the last seven days of both Inbox and Sent have been fetched."""
        with self._cache.explaining(), Index(self._cache.path) as index:
            folders = [folder for folder in index.folders(account_id) if folder.role != "archive"]
        return bool(folders) and all(folder.recent_up_to is not None for folder in folders)

    def in_sent(self, account: Account, message_id: str) -> bool:
        with self._link(account) as imap:
            return _holds(imap, _sent_folders(imap), message_id)

    def in_drafts(self, account: Account, message_id: str) -> bool:
        with self._link(account) as imap:
            folder = imap.drafts_folder()
            return _holds(imap, [folder] if folder else [], message_id)

    def file_in_sent(self, account: Account, message_id: str, data: bytes) -> None:
        """Afterwards Sent holds the mail once, however often this is called."""
        patient = providers.files_sent_itself(account.imap)
        with FileLock(self._cache.path.with_suffix(f".filing-{account.id}")), self._link(account) as imap:
            folders = _sent_folders(imap)
            for pause in _PATIENT_LOOKS if patient or imap.is_gmail else _LOOKS:
                time.sleep(pause)
                if _holds(imap, folders, message_id):
                    return
            imap.append_as_read(folders[0] if folders else imap.create_sent_folder(), data)

    def close(self) -> None:
        """Closes the spare connections. They are opened again if needed."""
        self._links.close()

    def _link(self, account: Account) -> AbstractContextManager[Imap]:
        owner = (account.id, account.imap, account.username)
        return self._links.borrow(owner, lambda: self._accounts.login(account))

    @contextmanager
    def _pausing(self, account: Account) -> Iterator[None]:
        """A server that asked for a pause is left alone until that is over."""
        headline, until = self._pauses.get(account.id, ("", clock.now()))
        if (seconds := (until - clock.now()).total_seconds()) > 0:
            raise Throttled(headline, "Try again later.", seconds)
        try:
            yield
        except Throttled as error:
            self._pauses[account.id] = error.headline, clock.now() + timedelta(seconds=error.seconds)
            raise

    def _run(
        self,
        account: Account,
        progress: Progress | None,
        on_batch: Callable[[], None] | None,
        everything: bool,
    ) -> int:
        with (
            self._pausing(account),
            self._cache.explaining(),
            Index(self._cache.path) as index,
            _child(head_start=not index.folders(account.id)) as child,
        ):
            run = _Pass(self, account, index, child, progress or Progress(), on_batch or (lambda: None))
            try:
                for _ in range(3):
                    with suppress(Renumbered):
                        run.fetch_recent()
                        if everything:
                            run.fetch_the_rest()
                        return run.new
            finally:
                if not self._accounts.get(account.id):  # removed meanwhile
                    index.forget(account.id)
        raise Unavailable(f"{account.imap.host} keeps renumbering your mail.", "Try again later.")


class _Pass:
    def __init__(
        self,
        syncer: Syncer,
        account: Account,
        index: Index,
        child: Child,
        progress: Progress,
        on_batch: Callable[[], None],
    ) -> None:
        self._syncer = syncer
        self._account = account
        self._owner = _owner(account)
        self._index = index
        self._child = child
        self._progress = progress
        self._on_batch = on_batch
        self._label, self._done, self._total = "", 0, 0
        self.new = 0

    def fetch_recent(self) -> None:
        self._syncer._accounts.require(self._account.id)
        self._progress.update("Checking for mail")
        with self._syncer._link(self._account) as imap:
            self._index.set_folders(self._account.id, imap.folders())
            # Inbox is listed before Sent and fetched after it, so each answer is cached before its question.
            folders = [folder for folder in self._index.folders(self._account.id) if folder.role != "archive"]
            plans = [self._plan_recent(imap, folder) for folder in reversed(folders)][::-1]
        self._begin("Fetching recent mail", [job for job, _ in plans])
        for job, highest in plans:
            self._download(job)
            self._index.note(job.folder, recent_up_to=highest)
        if any(job.folder.recent_up_to is None for job, _ in plans):
            self._on_batch()

    def fetch_the_rest(self) -> None:
        with self._one_at_a_time():
            plans = []
            with self._syncer._link(self._account) as imap:
                for folder in self._index.folders(self._account.id):
                    self._progress.update("Checking for mail")
                    try:
                        plans.append(self._plan_all(imap, folder))
                    except Refused:
                        if folder.role != "archive":
                            raise
            self._begin("Fetching older mail", [job for job, _ in plans])
            changed = False
            for job, uidnext in plans:
                self._download(job)
                changed |= self._index.drop_void(job.folder)
                self._index.note(job.folder, listed_uidnext=uidnext)
            if self._index.drop_gone(self._account.id) or changed:
                self._on_batch()

    def _plan_recent(self, imap: Imap, folder: FolderState) -> tuple[Download, int]:
        folder, selected = self._open(imap, folder)
        seen = folder.recent_up_to or 0
        lowest = min(seen + 1, self._index.uid_from_top(folder, _REFRESHED))
        lowest = max(lowest, _lowest_shown(imap, selected))
        missing, highest = self._compare_uids(imap, folder, selected, lowest)
        self._compare_marks(imap, folder, selected, lowest)
        missing = {uid for uid in missing if uid > seen}
        # After a long absence all of Sent is caught up on, since older answers count too.
        if len(missing) > _FEW and not (folder.role == "sent" and seen):
            missing &= imap.uids(seen + 1, "SINCE", (clock.now() - RECENT).date())
        return Download(self._owner, folder, sorted(missing, reverse=True)), max(seen, highest)

    def _plan_all(self, imap: Imap, folder: FolderState) -> tuple[Download, int | None]:
        folder, selected = self._open(imap, folder)
        missing: set[int] = set()
        nothing_added = selected.uidnext is not None and selected.uidnext == folder.listed_uidnext
        lowest = _lowest_shown(imap, selected)
        if not nothing_added or selected.exists != self._index.count(folder, lowest):
            missing, _ = self._compare_uids(imap, folder, selected, lowest)
        withheld = self._compare_marks(imap, folder, selected, lowest)
        return Download(self._owner, folder, sorted(missing, reverse=True) + withheld, True), selected.uidnext

    def _open(self, imap: Imap, folder: FolderState) -> tuple[FolderState, Selected]:
        selected = imap.select(folder.name)
        if selected.uidvalidity != folder.uidvalidity:
            folder = self._index.renumber(folder, selected.uidvalidity)
        return folder, selected

    def _compare_uids(
        self, imap: Imap, folder: FolderState, selected: Selected, lowest: int
    ) -> tuple[set[int], int]:
        """Drops what left the folder. Returns the UIDs that the cache lacks, and the highest of all."""
        cached = self._index.uids(folder, lowest)
        present = imap.uids(lowest) if selected.exists else set()
        if present and imap.is_gmail and folder.role == "archive":
            present -= imap.gmail_drafts(lowest)
        # A mail newer than this view of the folder was stored by another sync, and has not left.
        if left := {uid for uid in cached - present if not selected.uidnext or uid < selected.uidnext}:
            self._index.remove(folder, left)
            self._on_batch()
        return present - cached, max(present, default=0)

    def _compare_marks(self, imap: Imap, folder: FolderState, selected: Selected, lowest: int) -> list[int]:
        """Two searches do this on any server, without CONDSTORE. Returns the UIDs withheld so far."""
        if not selected.exists or not self._index.count(folder):
            return []
        cached = self._index.marks(folder, lowest)
        answered, deleted = imap.uids(lowest, "ANSWERED"), imap.uids(lowest, "DELETED")
        changes = {}
        for uid in answered | deleted | cached.keys():
            old = cached.get(uid, 0)
            new = old & WITHHELD | ANSWERED * (uid in answered) | DELETED * (uid in deleted)
            if new != old:
                changes[uid] = new
        if changes and (stored := changes.keys() & self._index.uids(folder, lowest)):
            self._index.set_marks(folder, {uid: changes[uid] for uid in stored})
            self._on_batch()
        return [uid for uid, marks in cached.items() if marks & WITHHELD]

    def _begin(self, label: str, jobs: list[Download]) -> None:
        self._label, self._done, self._total = label, 0, sum(len(job.uids) for job in jobs)
        if self._total:
            self._progress.update(label, 0, self._total)

    def _download(self, job: Download) -> None:
        if len(job.uids) > _FEW:
            self._download_in_child(job)
        elif job.uids:
            with self._syncer._link(self._account) as imap:
                download(imap, self._index, job, self._stored)

    def _download_in_child(self, job: Download, *, renewed: bool = False) -> None:
        login, done = self._syncer._accounts.login(self._account), self._done
        try:
            if error := self._child.call(
                "agent.mailbox.download:in_child",
                replace(login, renew=None),  # only this process renews tokens
                self._syncer._cache.path,
                job,
                timeout=SLOW_SECONDS,
                on_report=self._stored,
                cancel=self._progress.cancel,
            ):
                raise error
        except LoginRefused:
            if not login.renew or (renewed and self._done == done):
                raise
            login.renew(login.password)
            self._download_in_child(replace(job, uids=self._left_of(job)), renewed=True)
        except (ChildFailed, TooMuchMemory):
            if job.crashes_parser:
                raise
            # Halving what is left finds a mail that crashes the parser, and spares the others.
            left = self._left_of(job)
            for half in filter(None, (left[: len(left) // 2], left[len(left) // 2 :])):
                self._download_in_child(replace(job, uids=half, crashes_parser=len(job.uids) == 1))

    def _left_of(self, job: Download) -> list[int]:
        cached = self._index.uids(job.folder)
        return [uid for uid in job.uids if uid not in cached]

    def _stored(self, counts: tuple[int, int]) -> None:
        self._done += counts[0]
        self.new += counts[1]
        self._on_batch()
        self._progress.update(self._label, self._done, self._total)

    @contextmanager
    def _one_at_a_time(self) -> Iterator[None]:
        """Two at once would do no harm, but would download everything twice."""
        lock = FileLock(self._syncer._cache.path.with_suffix(f".syncing-{self._account.id}"))
        with ExitStack() as held:
            while not lock.is_locked:
                try:
                    held.enter_context(lock.acquire(timeout=0.25))
                except Timeout:
                    self._progress.update("Waiting for another sync to finish")
            yield


@contextmanager
def _child(head_start: bool) -> Iterator[Child]:
    """A first sync is all but sure to need it, so it then starts up while this process signs in."""
    with ParserChild("mail sync") as child, ThreadPoolExecutor(1) as starter:
        if head_start:
            starter.submit(child.call, "agent.mailbox.download:get_ready", timeout=SLOW_SECONDS)
        try:
            yield child
        finally:
            child.close()


def _owner(account: Account) -> Owner:
    return Owner(account.id, account.address.lower(), account.addresses)


def _lowest_shown(imap: Imap, selected: Selected) -> int:
    """A mail below this UID may still be on the server, so it stays in the cache."""
    return imap.lowest_uid() if imap.hides_old_mail and selected.exists >= _FULL_WINDOW else 1


def _sent_folders(imap: Imap) -> list[str]:
    return [name for name, role in imap.folders().items() if role == "sent"]


def _holds(imap: Imap, folders: list[str], message_id: str) -> bool:
    # The server matches any part of a header, so the brackets make the match exact.
    message_id = f"<{message_id.strip().strip('<>')}>"
    return any(imap.select(folder).exists and imap.has_message_id(message_id) for folder in folders)
