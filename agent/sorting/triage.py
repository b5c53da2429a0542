"""Sorts mail, and learns from the person."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal

from sqlmodel import col, select

from agent.base import clock
from agent.base.events import Events
from agent.mailbox.accounts import Accounts
from agent.mailbox.mailbox import Mailbox
from agent.policy.confidence import Confidence
from agent.policy.policy import Policy
from agent.sorting.asks import Asked
from agent.sorting.classifier import OWED, Context, decide, settled_by_code
from agent.sorting.lessons import Experience, Lessons
from agent.sorting.reading import MailReader, Reading
from agent.sorting.sorting import Label, Sorting
from agent.store.bills import BillSighting, has_bill
from agent.store.cache import StoredMail
from agent.store.database import Database
from agent.store.mail_accounts import Account
from agent.store.triage import SortedMail
from connectors.child import ChildFailed
from connectors.errors import Cancelled, SaysoError, Unavailable
from connectors.mail.message import Mail
from connectors.models.embedding import Embedder
from connectors.models.tagging import Tagger
from connectors.progress import Progress

log = logging.getLogger(__name__)
WITHOUT_MODEL = "Sorting by headers and question marks alone."
_STUDIED_BEFORE_SORTING = 20
_PORTION = 40
_RETRY_MODEL_AFTER = timedelta(minutes=10)
_UNREADABLE = Sorting("read", 0.5, "Sayso could not read it. Open it in your usual mail program.")
Sorter = Literal["code", "model", "person"]


class Triage:
    """It emits the topic "sorting"."""

    def __init__(
        self,
        database: Database,
        cache: Database,
        events: Events,
        accounts: Accounts,
        mailbox: Mailbox,
        tagger: Tagger,
        embedder: Embedder,
        policy: Policy,
        confidence: Confidence,
        lessons: Lessons,
        owed_in: Callable[[Mail], bool | None],
    ) -> None:
        self._database = database
        self._cache = cache
        self._events = events
        self._accounts = accounts
        self._mailbox = mailbox
        self._tagger = tagger
        self._embedder = embedder
        self._policy = policy
        self._confidence = confidence
        self._lessons = lessons
        self._owed_in = owed_in
        self._reader = MailReader(accounts, mailbox, tagger)
        self._failed_at: datetime | None = None
        self._downloading = False

    def sort(self, mail: Mail, progress: Progress) -> Sorting:
        """Stores nothing. Downloads the model if it is missing, and does without if it cannot."""
        if not self._tagger.ready() and not self._failed_lately():
            try:
                self._download_model(progress)
            except Cancelled:
                raise
            except SaysoError as error:
                progress.update(f"{WITHOUT_MODEL} {error}")
        owed = None
        with suppress(ChildFailed):
            owed = self._owed_in(mail)
        sorting, _ = self._decide(mail, owed, self._lessons.experience(), progress.cancel)
        return replace(sorting, confidence=self._confidence.calibrated("sorting", sorting.confidence))

    def asks_in(self, mail: Mail, cancel: threading.Event | None = None) -> list[Asked]:
        """What the mail asks of the person, in order. Their own mail asks it of its recipient. Blocks."""
        return self._read(mail, cancel, whole=True).asks

    def sorting_of(self, key: str) -> Sorting | None:
        with self._database.read() as session:
            row = session.get(SortedMail, key)
        return _sorting(row) if row else None

    def sorted_as(self, label: Label, keys: list[str]) -> set[str]:
        return {key for key, row in self._rows(keys).items() if row.label == label}

    def since(self, when: datetime) -> list[tuple[StoredMail, Sorting]]:
        """The sorted mail that has arrived since then, newest first, also if it has left the inbox."""
        query = select(StoredMail).where(
            StoredMail.date >= when - timedelta(days=30), StoredMail.arrived >= when
        )
        with self._cache.read() as session:
            mails = list(session.exec(query.order_by(col(StoredMail.arrived).desc())))
        rows = self._rows([mail.key for mail in mails])
        return [(mail, _sorting(rows[mail.key])) for mail in mails if mail.key in rows]

    def correct(self, key: str, label: Label) -> StoredMail:
        """The person says where a mail belongs, which may be where it is."""
        if not (mail := self._mailbox.get(key)):
            raise SaysoError("That mail is no longer in your mailbox.", "It may have been deleted elsewhere.")
        if label == "reply" and (mail.nature != "personal" or mail.unreadable):
            why = "could not be read" if mail.unreadable else "was sent by a machine or to a list"
            raise SaysoError(
                f"This mail {why}, so Sayso does not answer it.", "Choose Read to keep it in view."
            )
        self._lessons.record(mail, label, "corrected")
        self._store(key, Sorting(label, 1.0, "You put it here."), "person")
        return mail

    def _download_model(self, progress: Progress) -> None:
        if self._tagger.ready():
            return
        self._downloading = True
        try:
            self._tagger.ensure(progress)
            self._failed_at = None
        except Cancelled:
            raise
        except SaysoError:
            self._failed_at = clock.now()
            raise
        finally:
            self._downloading = False
            self._events.changed.emit("mail")

    def prepare(self, progress: Progress) -> str:
        if not self._accounts.all():
            return ""
        was_ready = self._tagger.ready()
        self._download_model(progress)
        self._lessons.gather()
        self._embedder.ensure(progress)  # only lessons need it, so sorting does not wait for it
        if not (self._tagger.ready() and self._embedder.ready()):
            return ""
        self._lessons.study(self._reader, progress)
        return "" if was_ready else "Downloaded the sorting model."

    def sort_recent(self, account: Account, recent: list[StoredMail]) -> bool:
        """Sorts the newest few, so that new mail never waits behind a backlog. True if more are left."""
        mails = [mail for mail in recent if not mail.from_me]
        if self._downloading:  # without the model, the older mail would raise many needless questions
            mails = [mail for mail in mails if mail.arrived >= account.added_at]
        keys = [mail.key for mail in mails]
        rows, owed = self._rows(keys), self._owed(keys)
        experience, done = None, 0
        for mail in mails:
            row = rows.get(mail.key)
            if row and not self._is_outdated(row, owed.get(mail.key)):
                continue
            if self._policy.paused():
                return False
            if done == _PORTION:
                return True
            experience = experience or self._catch_up()
            if result := self._sort_stored(mail, owed.get(mail.key), experience):
                self._store(mail.key, *result)
                done += 1
        return False

    def _is_outdated(self, row: SortedMail, owed: bool | None) -> bool:
        """A scanned bill is read later than its mail, and the model may arrive later still."""
        if row.by == "person" or row.judged:
            return False
        return row.reason != OWED.reason if owed else row.by == "code" and self._model_works()

    def _model_works(self) -> bool:
        return not self._failed_lately() and self._tagger.ready()

    def _failed_lately(self) -> bool:
        return self._failed_at is not None and clock.now() - self._failed_at < _RETRY_MODEL_AFTER

    def _catch_up(self) -> Experience:
        self._lessons.gather()
        if self._model_works() and self._embedder.ready():
            with suppress(SaysoError):
                self._lessons.study(self._reader, Progress(), _STUDIED_BEFORE_SORTING)
        return self._lessons.experience()

    def _sort_stored(
        self, stored: StoredMail, owed: bool | None, experience: Experience
    ) -> tuple[Sorting, Sorter] | None:
        """None if the mail cannot be fetched just now."""
        try:
            if stored.unreadable:
                return _UNREADABLE, "model"
            return self._decide(self._mailbox.read(stored.key), owed, experience)
        except Unavailable:
            return None
        except Exception as error:
            log.error("A mail could not be sorted: %s", type(error).__name__)
            return OWED if owed else _UNREADABLE, "model"

    def _decide(
        self, mail: Mail, owed: bool | None, experience: Experience, cancel: threading.Event | None = None
    ) -> tuple[Sorting, Sorter]:
        if settled := settled_by_code(mail, owed):
            return settled, "model"  # which means that it is not looked at again
        reading, meaning = self._read(mail, cancel), None
        if reading.kinds and experience.knows_meanings and self._embedder.ready():
            with self._noting_failure():
                meaning = self._lessons.meaning(mail, cancel)
        context = Context(
            self._mailbox.has_written_to(mail.sender.address), owed, experience.leaning(mail, meaning)
        )
        return decide(mail, reading, context), "model" if reading.kinds else "code"

    def _read(self, mail: Mail, cancel: threading.Event | None, *, whole: bool = False) -> Reading:
        if self._model_works():
            with self._noting_failure():
                return self._reader.by_model(mail, cancel, whole=whole)
        return self._reader.by_code(mail)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except Cancelled:
            raise
        except SaysoError as error:
            log.warning("Sorting without the model: %s", error)
            self._failed_at = clock.now()

    def _owed(self, keys: list[str]) -> dict[str, bool]:
        """For each mail in which the bill reader found something."""
        query = select(BillSighting.mail_key).where(col(BillSighting.mail_key).in_(keys[:30_000]))
        with self._database.read() as session:
            return {key: has_bill(session, key) for key in set(session.exec(query)) if key}

    def _rows(self, keys: list[str]) -> dict[str, SortedMail]:
        rows: dict[str, SortedMail] = {}
        with self._database.read() as session:
            for start in range(0, len(keys), 10_000):  # SQLite limits the values in one statement
                some = select(SortedMail).where(col(SortedMail.key).in_(keys[start : start + 10_000]))
                rows |= {row.key: row for row in session.exec(some)}
        return rows

    def _store(self, key: str, sorting: Sorting, by: Sorter) -> None:
        by_person = by == "person"
        row = SortedMail(
            key=key,
            label=sorting.label,
            confidence=1.0 if by_person else self._confidence.calibrated("sorting", sorting.confidence),
            reason=sorting.reason,
            raw_confidence=sorting.confidence,
            by=by,
            judged=by_person,
            at=clock.now(),
        )
        with self._database.write() as session:
            before = session.get(SortedMail, key)
            if by_person or not (before and before.judged):
                session.merge(row)
        self._events.changed.emit("sorting")


def _sorting(row: SortedMail) -> Sorting:
    return Sorting(row.label, row.confidence, row.reason)
