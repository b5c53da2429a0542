"""The calendars that the person has added, and a copy of their coming events."""

import threading
import uuid
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from sqlmodel import col, delete, insert, select

from agent.base import clock
from agent.base.events import Events
from agent.calendar.entry import Entry, Span, in_words
from agent.mailbox.accounts import Accounts
from agent.store.calendar import Calendar, CalendarCopy, CalendarEvent
from agent.store.database import Database
from agent.text.sizes import counted
from agent.text.time_zones import own_zone
from connectors.calendar import reader
from connectors.calendar.addresses import caldav_beside, source_for
from connectors.calendar.events import Reading, Scope, Source
from connectors.errors import Blocked, Cancelled, SaysoError
from connectors.progress import Progress
from connectors.secrets import Secrets

JOB = "calendars"
READ_EVERY = timedelta(minutes=15)
REACH = timedelta(days=400)
_STALE_AFTER = timedelta(hours=1)


class Status(NamedTuple):
    calendar: Calendar
    doubt: str
    """Why its copy cannot be taken for the whole truth, or nothing."""
    read: str


class Added(NamedTuple):
    calendar: Calendar
    events: int
    unreadable: list[str]

    def __str__(self) -> str:
        found = f"Added “{self.calendar.name}”, with {counted(self.events, 'event')} in the coming year."
        return f"{found} {_left_out(self.calendar, self.unreadable)}".strip()


class Calendars:
    """It emits the topic "calendar"."""

    def __init__(
        self, database: Database, cache: Database, events: Events, secrets: Secrets, accounts: Accounts
    ) -> None:
        self._database = database
        self._cache = cache
        self._events = events
        self._secrets = secrets
        self._accounts = accounts
        self._reading = threading.Lock()
        self._failed_at: dict[str, datetime] = {}

    def add(
        self, typed: str, user: str = "", password: str = "", cancel: threading.Event | None = None
    ) -> Added:
        """Stores it once it has been read. Blocks."""
        return self._add(source_for(typed, user, password), None, cancel)

    def add_from_account(self, account_id: int, cancel: threading.Event | None = None) -> Added:
        account = self._accounts.require(account_id)
        address = caldav_beside(account.imap.host)
        if account.authority:
            raise SaysoError("This account signs in through the browser.", "Add its calendar by its address.")
        password = self._accounts.login(account).password
        return self._add(Source("caldav", address, account.address, password), account_id, cancel)

    def remove(self, key: str) -> None:
        self._secrets.delete(_secret(key))
        with self._database.write() as session:
            session.exec(delete(Calendar).where(col(Calendar.key) == key))
        with self._cache.write() as session:
            session.exec(delete(CalendarEvent).where(col(CalendarEvent.calendar) == key))
            session.exec(delete(CalendarCopy).where(col(CalendarCopy.key) == key))
        self._events.changed.emit("calendar")

    def all(self) -> list[Calendar]:
        with self._database.read() as session:
            return list(session.exec(select(Calendar).order_by(col(Calendar.name))))

    def statuses(self) -> list[Status]:
        copies = self._copies()
        return [_status(one, copies.get(one.key) or CalendarCopy(key=one.key)) for one in self.all()]

    def doubt(self, about: Span | None = None) -> str:
        """Why an hour that looks free may not be, or nothing."""
        statuses = self.statuses()
        if statuses and about and about.end > clock.now() + REACH - _STALE_AFTER:
            return "Sayso reads your calendar only 13 months ahead."
        return " ".join(status.doubt for status in statuses if status.doubt)

    def refresh_all(self, progress: Progress) -> str:
        """A calendar that fails keeps its last copy, and is said to be stale wherever that is used."""
        self._refresh(timedelta(), progress.cancel)
        return ""

    def freshen(self, older_than: timedelta) -> None:
        """Blocks. One that has just failed is not tried again, so that it holds up only one mail."""
        self._refresh(older_than, None)

    def between(self, span: Span) -> list[Entry]:
        query = select(CalendarEvent).where(
            CalendarEvent.end >= span.start,
            CalendarEvent.start < span.end,
            CalendarEvent.answer != "DECLINED",
            col(CalendarEvent.calendar).in_([calendar.key for calendar in self.all()]),
        )
        with self._cache.read() as session:
            return [
                Entry(
                    Span(event.start, event.end), event.title, "calendar", "busy" if event.blocks else "free",
                    event.place, event.all_day, event.uid, frozenset(event.people.split()),
                )
                for event in session.exec(query)
            ]  # fmt: skip

    def answer_to(self, uid: str, start: datetime) -> str:
        """What the person has said in their calendar program to an invitation, or nothing."""
        query = select(CalendarEvent.answer).where(
            CalendarEvent.uid == uid,
            CalendarEvent.start == start,
            col(CalendarEvent.answer).in_(("ACCEPTED", "TENTATIVE", "DECLINED")),
        )
        with self._cache.read() as session:
            return session.exec(query).first() or ""

    def scope(self, reach: timedelta = REACH) -> Scope:
        now = clock.now()
        return Scope(now - timedelta(days=2), now + reach, own_zone(), self._accounts.own_addresses())

    def _add(self, source: Source, account_id: int | None, cancel: threading.Event | None) -> Added:
        reading = reader.read_calendar(source, self.scope(), cancel)
        host = urlsplit(source.address).hostname or ""
        name = reading.name or {"file": Path(source.address).name, "feed": host}.get(source.kind)
        calendar = Calendar(
            key=self._key_of(source) or uuid.uuid4().hex,
            kind=source.kind,
            name=name or f"{source.user} at {host}",
            address=host if source.kind == "feed" else source.address,
            user=source.user,
            account_id=account_id,
        )
        if source.kind != "file" and account_id is None:
            self._secrets.set(_secret(calendar.key), f"{source.address}\n{source.password}")
        self._keep(calendar.key, reading)
        with self._database.write() as session:
            session.merge(calendar)
        self._events.changed.emit("calendar")
        return Added(calendar, len(reading.events), reading.unreadable)

    def _key_of(self, source: Source) -> str | None:
        """Adding one again renews its password, or gives back an address that the keyring has lost."""
        for calendar in self.all():
            if (calendar.kind, calendar.user) != (source.kind, source.user):
                continue
            with suppress(Blocked):
                if calendar.address == source.address or self._source(calendar).address == source.address:
                    return calendar.key
                continue
            if calendar.address == urlsplit(source.address).hostname:
                return calendar.key
        return None

    def _source(self, calendar: Calendar) -> Source:
        if calendar.kind == "file":
            return Source("file", calendar.address)
        if calendar.account_id is not None and (account := self._accounts.get(calendar.account_id)):
            return Source("caldav", calendar.address, calendar.user, self._accounts.login(account).password)
        if not (secret := self._secrets.get(_secret(calendar.key))):
            what = "address" if calendar.kind == "feed" else "password"
            raise Blocked(f"Its {what} is not in the keyring.", "Add the calendar again.")
        address, _, password = secret.partition("\n")
        return Source(calendar.kind, address, calendar.user, password)

    def _refresh(self, older_than: timedelta, cancel: threading.Event | None) -> None:
        def due() -> list[tuple[Calendar, CalendarCopy]]:
            copies = self._copies()
            pairs = [(one, copies.get(one.key) or CalendarCopy(key=one.key)) for one in self.all()]
            return [(one, copy) for one, copy in pairs if self._last_try(copy) >= older_than]

        if not due():  # without waiting for a reading that is under way
            return
        with self._reading:
            for calendar, copy in due():
                try:
                    self._keep(
                        calendar.key, reader.read_calendar(self._source(calendar), self.scope(), cancel)
                    )
                except Cancelled:
                    raise
                except SaysoError as error:
                    copy.trouble, self._failed_at[calendar.key] = str(error), clock.now()
                    with self._cache.write() as session:
                        session.merge(copy)
                self._events.changed.emit("calendar")

    def _last_try(self, copy: CalendarCopy) -> timedelta:
        tries = filter(None, (copy.read_at, self._failed_at.get(copy.key)))
        return min((abs(clock.now() - at) for at in tries), default=timedelta.max)

    def _copies(self) -> dict[str, CalendarCopy]:
        with self._cache.read() as session:
            return {copy.key: copy for copy in session.exec(select(CalendarCopy))}

    def _keep(self, key: str, reading: Reading) -> None:
        with self._cache.write() as session:
            session.exec(delete(CalendarEvent).where(col(CalendarEvent.calendar) == key))
            if reading.events:
                rows = [event._asdict() | {"calendar": key} for event in reading.events]
                session.exec(insert(CalendarEvent), params=rows)
            session.merge(
                CalendarCopy(key=key, read_at=clock.now(), trouble="", unreadable=reading.unreadable)
            )


def _secret(key: str) -> str:
    return f"calendar {key}"


def _status(calendar: Calendar, copy: CalendarCopy) -> Status:
    read = f"last read {in_words(copy.read_at)}" if copy.read_at else "not read yet"
    if copy.trouble or not copy.read_at or abs(clock.now() - copy.read_at) > _STALE_AFTER:
        return Status(
            calendar, f"The calendar “{calendar.name}” is stale: {read}. {copy.trouble}".strip(), read
        )
    return Status(calendar, _left_out(calendar, copy.unreadable), read)


def _left_out(calendar: Calendar, titles: list[str]) -> str:
    if not titles:
        return ""
    return f"{counted(len(titles), 'event')} in “{calendar.name}” could not be read, such as “{titles[0]}”."
