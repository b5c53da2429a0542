"""Keeps one account's cache current for as long as the app runs."""

import logging
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from agent.base import clock
from agent.mailbox.accounts import Accounts
from agent.mailbox.sync import Syncer
from agent.store.database import CacheRenewed
from connectors.disk import for_people
from connectors.errors import Blocked, Cancelled, SaysoError, Unavailable
from connectors.mail.imap import Imap, Throttled
from connectors.progress import Progress

POLL_SECONDS = 30.0
_RENEW_IDLE = timedelta(minutes=5)
# Timeouts stand still while the computer sleeps, so the clock is looked at this often.
_CLOCK_SECONDS = 30.0
_FULL_SYNC_SECONDS = 300.0
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 1.0, 60.0
# Repeating a refused sign-in soon can get an account locked, and each look at a locked keyring is a prompt.
_REFUSED_RETRY_SECONDS = 900.0

log = logging.getLogger(__name__)


class Watcher:
    """One thread listens for new mail. Another fetches old mail and other folders, and never delays it.

    The callbacks come from those threads. `on_status` is told each change: a problem, or None for none.
    `on_progress` is called only while there is mail to fetch, and ends with `done` equal to `total`.
    """

    def __init__(
        self,
        syncer: Syncer,
        accounts: Accounts,
        account_id: int,
        on_mail: Callable[[], None],
        on_status: Callable[[SaysoError | None], None],
        on_progress: Callable[[str, int, int], None],
    ) -> None:
        self._syncer = syncer
        self._accounts = accounts
        self._account_id = account_id
        self._on_mail = on_mail
        self._on_status = on_status
        self._on_progress = on_progress
        self._stopping = threading.Event()
        self._woken = threading.Event()
        self._sync_due = threading.Event()
        self._alarm, self._alarm_button = socket.socketpair()
        self._alarm.setblocking(False)
        self._alarm_button.setblocking(False)
        self._problems: dict[str, SaysoError | None] = {"listen": None, "sync": None}
        self._told: str | None = None
        self._telling = threading.RLock()
        self._connected = False
        self._threads = [
            threading.Thread(target=target, name=f"mail-{account_id}{target.__name__}", daemon=True)
            for target in (self._listen, self._keep_in_sync)
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Waits a moment at most: a thread that hangs on the network ends by itself later."""
        self._stopping.set()
        self.wake()
        for thread in self._threads:
            if thread.is_alive() and thread is not threading.current_thread():
                thread.join(1)
        self._syncer.close()

    def wake(self) -> None:
        """Looks for mail now, also if it was waiting to try again."""
        self._woken.set()
        self._sync_due.set()
        with suppress(OSError):
            self._alarm_button.send(b"!")

    def _listen(self) -> None:
        pause = _FIRST_RETRY_SECONDS
        with self._alarm, self._alarm_button:
            while not self._stopping.is_set():
                self._woken.clear()
                try:
                    self._listen_on_one_link()
                except Exception as error:
                    worked, self._connected = self._connected, False
                    temporary = isinstance(error, Unavailable) and not isinstance(error, Blocked)
                    pause = _FIRST_RETRY_SECONDS if worked else min(2 * pause, _LONGEST_RETRY_SECONDS)
                    # Servers drop idle links all the time. That is news only if reconnecting fails.
                    if not (worked and temporary):
                        self._report("listen", error)
                    asked = error.seconds if isinstance(error, Throttled) else 0
                    self._woken.wait(max(pause, asked) if temporary else _REFUSED_RETRY_SECONDS)

    def _listen_on_one_link(self) -> None:
        account = self._accounts.require(self._account_id)
        with Imap(self._accounts.login(account)) as imap:
            inbox = imap.select("INBOX")
            while not self._stopping.is_set():
                # IDLE starts before the look, so no mail can slip in between the two.
                if imap.can_idle:
                    imap.start_idle()
                self._fetch(self._syncer.refresh)
                self._report("listen", None)
                if not self._connected:
                    self._connected = True
                    self._sync_due.set()
                self._tell_of_mail()  # even with nothing new: another sync may have stored it first
                self._stopping.wait(0.1)  # a chatty server must not keep this loop spinning
                self._wait_for_news(imap)
                imap.end_idle()
                if not self._stopping.is_set():
                    account = self._accounts.require(self._account_id)
                    if self._syncer.take_just_arrived(account, imap, inbox):
                        self._tell_of_mail()

    def _wait_for_news(self, imap: Imap) -> None:
        if imap.can_idle:
            renew_at = clock.now() + _RENEW_IDLE
            for _ in range(int(_RENEW_IDLE.total_seconds() / _CLOCK_SECONDS)):
                if imap.wait(_CLOCK_SECONDS, self._alarm) or clock.now() >= renew_at:
                    break
        else:
            imap.wait(POLL_SECONDS, self._alarm)
        self._woken.clear()
        with suppress(BlockingIOError):
            self._alarm.recv(4096)

    def _keep_in_sync(self) -> None:
        pause = _FULL_SYNC_SECONDS
        while not self._stopping.is_set():
            self._sync_due.wait(pause)
            pause = _FULL_SYNC_SECONDS
            self._sync_due.clear()
            if self._connected and not self._stopping.is_set():
                try:
                    self._fetch(self._syncer.sync)
                except Exception as error:
                    self._report("sync", error)
                    pause = max(1, error.seconds) if isinstance(error, Throttled) else pause
                else:
                    self._report("sync", None)

    def _fetch(self, fetch: Callable[..., int]) -> None:
        unfinished: list[tuple[str, int, int]] = []

        def show(label: str, done: int, total: int) -> None:
            if total:
                unfinished[:] = [(label, total, total)] if done < total else []
                self._on_progress(label, done, total)

        try:
            fetch(
                self._accounts.require(self._account_id), Progress(show, self._stopping), self._tell_of_mail
            )
        finally:
            if unfinished and not self._stopping.is_set():
                self._on_progress(*unfinished[0])

    def _tell_of_mail(self) -> None:
        if not self._stopping.is_set():
            self._on_mail()

    def _report(self, source: str, error: Exception | None) -> None:
        if self._stopping.is_set() or isinstance(error, Cancelled | CacheRenewed):
            return
        if error is not None and not isinstance(error, SaysoError):
            log.error("Watching mail failed with %s", type(error).__name__)  # its text may quote mail
            unexpected = SaysoError(
                f"Checking mail failed ({type(error).__name__}).", "Sayso will try again."
            )
            error = for_people(error, unexpected)
        with self._telling:
            self._problems[source] = error
            problem = self._problems["listen"] or self._problems["sync"]
            if str(problem) != self._told:
                self._told = str(problem)
                self._on_status(problem)
