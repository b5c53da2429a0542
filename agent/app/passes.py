"""Runs the passes over mail and files, so that one that fails stops no other. `core.py` lists them."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from agent.base import clock
from agent.mailbox.accounts import Accounts
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.sync import Syncer
from agent.runs.scheduler import Job
from agent.store.cache import StoredMail
from agent.store.database import CacheRenewed, DamagedData
from agent.store.mail_accounts import Account
from connectors.child import ChildFailed
from connectors.disk import CannotSave, for_people
from connectors.errors import Cancelled, SaysoError, Unavailable
from connectors.progress import Progress
from connectors.visible import visible

log = logging.getLogger(__name__)
FIRST_SYNC_REACH = timedelta(days=7)
LONGEST_ABSENCE = timedelta(days=30)
# A reader that fails on this many mails is broken itself.
_MOST_BAD_MAILS = 20
# These concern the data folder or the person's wish, so no other pass could work either.
_STOPS_ALL = (Cancelled, CacheRenewed, DamagedData, CannotSave)
InboxReader = Callable[[Account, list[StoredMail]], bool | None]
"""Gets an account's recent inbox after every change, or a part of it, and must do nothing twice.

It returns True if it has left some for another round.
"""


class PartlyDone(SaysoError):
    """Raised at the end: everything but `problems` has been done."""

    def __init__(self, problems: list[SaysoError]) -> None:
        super().__init__(" ".join(map(str, problems)))
        self.problems = problems


class _Problems(list[SaysoError]):
    @contextmanager
    def noting(self, what: str) -> Iterator[None]:
        try:
            yield
        except PartlyDone as error:
            self.extend(error.problems)
        except Exception as error:
            self.note(what, error)

    def note(self, what: str, error: Exception) -> None:
        cause = for_people(error, SaysoError(f"Something unexpected went wrong ({type(error).__name__})."))
        if isinstance(cause, _STOPS_ALL):
            raise cause
        if cause is not error:
            log.error("A pass failed", exc_info=error)
        kind = Unavailable if isinstance(cause, Unavailable) else SaysoError
        problem = kind(visible(f"{what}: {cause.headline}"), cause.advice)
        problem.__cause__ = error
        if str(problem) not in map(str, self):
            self.append(problem)

    def raise_if_any(self) -> None:
        if self:
            raise PartlyDone(self) from self[0]


class Inbox:
    """Looks through what has arrived and starts the work that it calls for."""

    def __init__(
        self,
        accounts: Accounts,
        mailbox: Mailbox,
        syncer: Syncer,
        first: Sequence[Callable[[], object]],
        readers: Sequence[InboxReader],
        last: Sequence[Callable[[], object]],
    ) -> None:
        self._accounts = accounts
        self._mailbox = mailbox
        self._syncer = syncer
        self._first = first
        self._readers = readers
        self._last = last

    def consider(self) -> None:
        problems = _Problems()
        for step in self._first:
            with problems.noting("Bringing the queue up to date"):
                step()
        while self._read_once(problems):  # each time afresh, so that mail that came meanwhile goes first
            pass
        for step in self._last:
            with problems.noting("Reading your sent mail"):
                step()
        problems.raise_if_any()

    def _read_once(self, problems: _Problems) -> bool:
        has_left = False
        for account in self._accounts.all():
            with problems.noting(_inbox_of(account)):
                if self._syncer.recent_ready(account.id):
                    since = max(account.added_at - FIRST_SYNC_REACH, clock.now() - LONGEST_ABSENCE)
                    recent = self._mailbox.inbox_since(account.id, since)
                    for reader in self._readers:
                        has_left |= _read_around_bad_mails(reader, account, recent, problems)
        return has_left


def _read_around_bad_mails(
    reader: InboxReader, account: Account, recent: list[StoredMail], problems: _Problems
) -> bool:
    """Halving the mails finds each that the reader fails on, and lets it have all the others."""
    parts, bad, has_left = [recent], 0, False
    while parts and bad < _MOST_BAD_MAILS:
        mails = parts.pop()
        try:
            has_left |= bool(reader(account, mails))
        except Exception as error:
            says_nothing_of_a_mail = isinstance(error, (*_STOPS_ALL, Unavailable, ChildFailed))
            if says_nothing_of_a_mail or (mails is recent and not _works_without_mail(reader, account)):
                problems.note(_inbox_of(account), error)
                return False
            if len(mails) > 1:
                parts += [mails[len(mails) // 2 :], mails[: len(mails) // 2]]
            elif mails:
                bad += 1
                problems.note(f"Skipped the mail “{mails[0].subject[:80]}” from {mails[0].sender}", error)
    return has_left


def _works_without_mail(reader: InboxReader, account: Account) -> bool:
    try:
        reader(account, [])
    except Exception:
        return False
    return True


def _inbox_of(account: Account) -> str:
    return f"Reading the inbox of {account.address}"


class Passes:
    def __init__(self, jobs: list[Job], inbox: Inbox) -> None:
        self.jobs = jobs
        self._inbox = inbox

    def run_all(self, progress: Progress) -> None:
        """Each pass once, and then the inbox."""
        problems = _Problems()
        for job in self.jobs:
            with problems.noting(job.title):
                try:
                    job.work(progress)
                except SaysoError as error:
                    if isinstance(error, Cancelled) or not job.without_it:
                        raise
                    progress.update(f"{job.without_it} {error}")
        with problems.noting("Reading the inbox"):
            self._inbox.consider()
        problems.raise_if_any()
