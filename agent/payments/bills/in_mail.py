"""Looks through the mailbox for bills and receipts."""

import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple, NoReturn

from sqlalchemy import text
from sqlmodel import col, func, or_, select

from agent.base import clock
from agent.mailbox.accounts import Accounts
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.sync import Syncer
from agent.payments.bills import ledger
from agent.payments.bills.bills import Bills
from agent.payments.bills.contents import BILL_WORDS, ReadOptions, contents_of, mentions_a_bill, seller_of
from agent.payments.bills.intake import RECENT, Find
from agent.payments.bills.receipts import sender_is_forged
from agent.payments.bills.searches import Searches, explained
from agent.payments.reading.bill import Own
from agent.payments.reading.reader import BillReader
from agent.payments.reading.second_reader import Second
from agent.policy.policy import Policy
from agent.runs.scheduler import Scheduler
from agent.store.bills import BillSearch, StoredBill
from agent.store.cache import StoredMail
from agent.store.database import Database
from agent.store.mail_accounts import Account
from connectors.errors import Cancelled, SaysoError, Unavailable
from connectors.mail.message import Mail, UnreadableMail
from connectors.progress import Progress

JOB = "bills in mail"
_HISTORY_REACH = timedelta(days=730)
_SECONDS_FOR_OLD_MAIL = 3.0
_EARLIER_MAILS = 12
_BATCH = 200


class _Start(NamedTuple):
    """From when on an account's bills are new."""

    inbox: datetime
    elsewhere: datetime

    def is_after(self, mail: StoredMail) -> bool:
        return mail.arrived < (self.inbox if mail.in_inbox else self.elsewhere)


class _LeftToTheJob(Exception):
    pass


def _leave_to_the_job(*_: object) -> NoReturn:
    raise _LeftToTheJob


class MailFinder:
    def __init__(
        self,
        database: Database,
        cache: Database,
        scheduler: Scheduler,
        accounts: Accounts,
        mailbox: Mailbox,
        syncer: Syncer,
        policy: Policy,
        searches: Searches,
        bills: Bills,
        slow_reader: BillReader,
    ) -> None:
        self._database = database
        self._cache = cache
        self._scheduler = scheduler
        self._accounts = accounts
        self._mailbox = mailbox
        self._syncer = syncer
        self._policy = policy
        self._searches = searches
        self._bills = bills
        self._slow_reader = slow_reader
        self._cached_mails = 0
        self._left_to_the_job: set[str] = set()

    def read_inbox(self, account: Account, recent: list[StoredMail]) -> None:
        """Leaves scans, what needs the model, and old mail that it has no time for, to the job."""
        searches = self._searches
        since, untouched = self._start_of(account), searches.untouched([mail.key for mail in recent])
        deadline = time.monotonic() + _SECONDS_FOR_OLD_MAIL
        fresh = (mail for mail in reversed(recent) if mail.key in untouched and not mail.unreadable)
        self._read((mail for mail in fresh if not since.is_after(mail) or time.monotonic() < deadline), since)
        self._read(self._from_new_payees(account, since), since)
        self._bills.queue_new()
        with self._cache.read() as session:
            before, self._cached_mails = (
                self._cached_mails,
                session.exec(select(func.count(col(StoredMail.id)))).one(),
            )
        if untouched or self._cached_mails != before:
            self._scheduler.run_soon(JOB)

    def read_all(self, progress: Progress) -> str:
        """All recent mail in any folder, and older mail that speaks of a bill."""
        searches = self._searches
        for account in self._accounts.all():
            if not self._syncer.recent_ready(account.id):
                continue
            since, done = (
                self._start_of(account),
                searches.finished(with_ocr=not self._policy.reason_to_wait()),
            )
            left = [(key, arrived) for key, arrived in self._candidates(account) if key not in done]
            self._read(
                self._loaded([key for key, at in left if at >= since.inbox], progress), since, progress
            )
            self._read(self._from_new_payees(account, since), since)
            self._bills.queue_new()
            self._read(
                self._loaded([key for key, at in reversed(left) if at < since.inbox], progress),
                since,
                progress,
            )
        return ""

    def _start_of(self, account: Account) -> _Start:
        return _Start(self._searches.inbox_start_of(account, self._mailbox), self._searches.start_of(account))

    def _loaded(self, keys: list[str], progress: Progress) -> Iterator[StoredMail]:
        for done, key in enumerate(keys):
            progress.update("Looking for bills in your mail", done, len(keys))
            if mail := self._mailbox.get(key):
                yield mail

    def _candidates(self, account: Account) -> list[tuple[str, datetime]]:
        """Oldest first."""
        speaks_of_a_bill = text("id IN (SELECT rowid FROM search WHERE search MATCH :words)")
        words = " OR ".join(f"{word}*" for word in (*BILL_WORDS, "iban"))
        query = select(StoredMail.key, StoredMail.arrived).where(
            StoredMail.account_id == account.id,
            StoredMail.arrived > clock.now() - _HISTORY_REACH,
            or_(col(StoredMail.in_inbox), ~col(StoredMail.from_me)),
            ~col(StoredMail.gone) & col(StoredMail.unreadable).is_(None),
            or_(StoredMail.arrived > clock.now() - RECENT, speaks_of_a_bill.bindparams(words=words)),
        )
        with self._cache.read() as session:
            return list(session.exec(query.order_by(col(StoredMail.arrived))))

    def _from_new_payees(self, account: Account, since: _Start) -> list[StoredMail]:
        """Old mail from those whose bills are about to be queued: their warnings cannot wait for the job."""
        found = dict[str, StoredMail]()
        with self._database.read() as session:
            marked = ledger.bills_where(session, col(StoredBill.to_queue))
        for bill in marked:
            name = " ".join(re.findall(r"\w+", bill.payee)[:2])
            for query in (f'"{name}"' if name else "", f"from:{bill.sender}" if bill.sender else ""):
                found |= {mail.key: mail for mail in self._mailbox.search(query, _EARLIER_MAILS)}
        old = [one for one in found.values() if since.is_after(one) and one.account_id == account.id]
        untouched = self._searches.untouched([one.key for one in old if not one.from_me])
        return [one for one in old if one.key in untouched]

    def _read(self, mails: Iterable[StoredMail], since: _Start, job: Progress | None = None) -> None:
        """Reading a mail twice does no harm, so what was read is noted in batches."""
        own = self._bills.own()
        searched: list[BillSearch] = []
        try:
            for stored in mails:
                if not job and stored.key in self._left_to_the_job:
                    continue
                search = BillSearch(place=stored.key)
                try:
                    if not (mail := self._fetched(stored)):
                        continue
                    self._look_into(mail, stored, since.is_after(stored), own, search, job)
                except _LeftToTheJob:
                    self._left_to_the_job.add(stored.key)
                    continue
                except (Cancelled, Unavailable):
                    raise
                except Exception as error:
                    search.problem = (
                        explained(error, stored.subject) if mentions_a_bill(stored.subject) else ""
                    )
                if since.is_after(stored):
                    search.problem = ""
                searched.append(search)
                self._left_to_the_job.discard(stored.key)
                if len(searched) == _BATCH:
                    self._searches.record(searched)
                    searched.clear()
        finally:
            if searched:
                self._searches.record(searched)

    def _fetched(self, stored: StoredMail) -> Mail | None:
        """None if the server cannot give it now. It is asked again next time."""
        try:
            return self._mailbox.read(stored.key)
        except UnreadableMail:
            raise
        except SaysoError:
            return None

    def _look_into(
        self, mail: Mail, stored: StoredMail, is_old: bool, own: Own, search: BillSearch, job: Progress | None
    ) -> None:
        bills = self._bills
        if bills.take_receipt(mail, stored.arrived) and not mail.attachments:
            return
        ocr = bool(job and mail.attachments) and not self._policy.reason_to_wait()
        reader, cancel = (self._slow_reader, job.cancel) if job else (bills.reader, None)
        # The model takes seconds for a bill: too long for years of history, or to keep the inbox waiting.
        second: Second | None = None if is_old else bills.second_reader.opinion
        if second and not job and bills.second_reader.ready():
            second = _leave_to_the_job
        contents = contents_of(mail, ReadOptions(reader, own, ocr, second, cancel))
        for bill, file in contents.bills:
            find = Find(bill, stored.arrived, file, stored.key, None, seller_of(mail, own), is_old)
            bills.enter(replace(find, sender_is_forged=sender_is_forged(mail)))
        search.awaits_ocr, search.crashes = contents.awaits_ocr, int(contents.reader_crashed)
        search.problem = " ".join(contents.problems)
