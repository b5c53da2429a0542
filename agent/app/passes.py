"""Runs the passes over mail and files. `core.py` lists them."""

from collections.abc import Callable, Sequence
from datetime import timedelta

from agent.base import clock
from agent.mailbox.accounts import Accounts
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.sync import Syncer
from agent.runs.scheduler import Job
from agent.store.cache import StoredMail
from agent.store.mail_accounts import Account
from connectors.errors import Cancelled, SaysoError
from connectors.progress import Progress

FIRST_SYNC_REACH = timedelta(days=7)
LONGEST_ABSENCE = timedelta(days=30)
InboxReader = Callable[[Account, list[StoredMail]], None]
"""Gets an account's recent inbox after every change, and must do nothing twice."""


class Inbox:
    """Looks through what has arrived and starts the work that it calls for."""

    def __init__(
        self,
        accounts: Accounts,
        mailbox: Mailbox,
        syncer: Syncer,
        first: Sequence[Callable[[], object]],
        readers: Sequence[InboxReader],
    ) -> None:
        self._accounts = accounts
        self._mailbox = mailbox
        self._syncer = syncer
        self._first = first
        self._readers = readers

    def consider(self) -> None:
        for step in self._first:
            step()
        for account in self._accounts.all():
            if self._syncer.recent_ready(account.id):
                since = max(account.added_at - FIRST_SYNC_REACH, clock.now() - LONGEST_ABSENCE)
                recent = self._mailbox.inbox_since(account.id, since)
                for reader in self._readers:
                    reader(account, recent)


class Passes:
    def __init__(self, jobs: list[Job], inbox: Inbox) -> None:
        self.jobs = jobs
        self._inbox = inbox

    def run_all(self, progress: Progress) -> None:
        """Each pass once, and then the inbox."""
        for job in self.jobs:
            try:
                job.work(progress)
            except SaysoError as error:
                if isinstance(error, Cancelled) or not job.without_it:
                    raise
                progress.update(f"{job.without_it} {error}")
        self._inbox.consider()
