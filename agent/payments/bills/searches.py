"""Which mails and files have been looked through, and from when on a bill counts as new."""

import logging
import threading
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path

from sqlmodel import col, select

from agent.base import clock
from agent.base.events import Events, Notice
from agent.mailbox.mailbox import Mailbox
from agent.policy.folders import Folders
from agent.store.bills import BillSearch
from agent.store.database import Database
from agent.store.mail_accounts import Account
from agent.store.settings import Option, Settings
from connectors.errors import SaysoError

log = logging.getLogger(__name__)
_NEW_SINCE: Option[dict[str, str]] = Option("bills_new_since", {})
"""Under a folder's path, "account ID" or "inbox ID"."""
# A reader also stops when the computer is overloaded or Sayso quits, which says nothing about the file.
_MOST_CRASHES = 3
_JITTER = timedelta(minutes=1)
_WITH_A_WRONG_CLOCK = timedelta(days=1)


class Searches:
    def __init__(self, database: Database, settings: Settings, events: Events, folders: Folders) -> None:
        self._database = database
        self._settings = settings
        self._events = events
        self._folders = folders
        self._starts = threading.Lock()

    def count_from(self, place: Account | Path, moment: datetime) -> None:
        names = [str(place)] if isinstance(place, Path) else [f"account {place.id}", f"inbox {place.id}"]
        self._note(names, moment)

    def _note(self, names: list[str], moment: datetime) -> None:
        with self._starts:
            settings = self._settings
            settings.set(_NEW_SINCE, settings.get(_NEW_SINCE) | dict.fromkeys(names, moment.isoformat()))

    def start_of(self, account: Account) -> datetime:
        stored = self._settings.get(_NEW_SINCE).get(f"account {account.id}")
        # Servers count whole seconds.
        return (datetime.fromisoformat(stored) if stored else account.added_at).replace(microsecond=0)

    def inbox_start_of(self, account: Account, mailbox: Mailbox) -> datetime:
        """What reaches the inbox after Sayso's first look is new, also if the computer's clock is fast."""
        start = self.start_of(account)
        if stored := self._settings.get(_NEW_SINCE).get(name := f"inbox {account.id}"):
            return min(start, datetime.fromisoformat(stored).replace(microsecond=0))
        earliest = start - _WITH_A_WRONG_CLOCK
        newest = max((mail.arrived for mail in mailbox.inbox_since(account.id, earliest)), default=earliest)
        self._note([name], start := min(start, newest + timedelta(seconds=1)))
        return start

    def mend_after_wrong_clock(self, accounts: list[Account]) -> None:
        """A start that has not come yet was set by a clock that ran ahead. When it really was is unknown."""
        now = clock.now()
        starts: list[tuple[Account | Path, datetime]]
        starts = [*((one, self.start_of(one)) for one in accounts), *self.folder_starts().items()]
        for place, start in starts:
            if start > now + _JITTER:
                self.count_from(place, now - _WITH_A_WRONG_CLOCK)

    def folder_starts(self) -> dict[Path, datetime]:
        """When each watched folder was added. One that has no time yet gets the present."""
        with self._starts:
            stored = self._settings.get(_NEW_SINCE)
            starts = {place: moment for place, moment in stored.items() if not Path(place).is_absolute()}
            paths = [str(folder.path) for folder in self._folders.all()]
            starts |= {path: stored.get(path) or clock.now().isoformat() for path in paths}
            if starts != stored:
                self._settings.set(_NEW_SINCE, starts)
        return {Path(path): datetime.fromisoformat(starts[path]) for path in paths}

    def on_change(self, topic: str) -> None:
        if topic == "folders":
            self.folder_starts()  # a folder's bills count as new from the moment it is added

    def untouched(self, keys: list[str]) -> set[str]:
        with self._database.read() as session:
            among = col(BillSearch.place).in_(keys[:30_000])
            return set(keys) - set(session.exec(select(BillSearch.place).where(among)))

    def finished(self, *, with_ocr: bool) -> dict[str, str]:
        """The stamp of each place where there is nothing more to try."""
        crashes = col(BillSearch.crashes)
        query = select(BillSearch.place, BillSearch.stamp).where((crashes == 0) | (crashes >= _MOST_CRASHES))
        with self._database.read() as session:
            return dict(session.exec(query.where(~col(BillSearch.awaits_ocr)) if with_ocr else query).all())

    def record(self, searches: Iterable[BillSearch]) -> None:
        problems = []
        with self._database.write() as session:
            for search in searches:
                before = session.get(BillSearch, search.place)
                if search.crashes and before:
                    search.crashes += before.crashes
                if 0 < search.crashes < _MOST_CRASHES:
                    search.problem = ""
                if search.problem and not (before and before.problem):
                    problems.append(search.problem)
                session.merge(search)
        for problem in problems:
            self._events.notice.emit(Notice("A bill could not be read", problem, page="Bills"))
            self._events.changed.emit("bills")

    def problems(self) -> list[str]:
        with self._database.read() as session:
            return list(session.exec(select(BillSearch.problem).where(BillSearch.problem != "")))

    def forget_problems(self) -> None:
        with self._database.write() as session:
            for search in session.exec(select(BillSearch).where(BillSearch.problem != "")):
                search.problem = ""
        self._events.changed.emit("bills")


def explained(error: Exception, name: str) -> str:
    """For people, with the name of the file or mail."""
    if not isinstance(error, SaysoError):
        log.error("Reading a file failed", exc_info=error)
        error = SaysoError("Something unexpected went wrong.")
    return str(error) if name in str(error) else f"{name}: {error}"
