"""The questions that the person asked by mail. Each stays open until it is answered or dismissed."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from sqlmodel import col, select

from agent.base import clock
from agent.base.events import Events
from agent.mailbox.accounts import Accounts
from agent.mailbox.mailbox import Mailbox
from agent.sorting.asks import Asked
from agent.store.cache import StoredMail
from agent.store.database import Database
from agent.store.inbox import Awaited
from connectors.errors import SaysoError
from connectors.mail.compose import bare_subject
from connectors.mail.message import Mail

PATIENCE_IN_WORKING_DAYS = 3
_READS_BACK = timedelta(days=14)


class AwaitedAnswers:
    """It emits the topic "inbox"."""

    def __init__(
        self,
        database: Database,
        events: Events,
        accounts: Accounts,
        mailbox: Mailbox,
        asks_in: Callable[[Mail], list[Asked]],
    ) -> None:
        self._database = database
        self._events = events
        self._accounts = accounts
        self._mailbox = mailbox
        self._asks_in = asks_in

    def open(self) -> list[tuple[Awaited, StoredMail]]:
        """Oldest first. One whose mail has been deleted is left out."""
        with self._database.read() as session:
            rows = session.exec(select(Awaited).where(col(Awaited.open)).order_by(col(Awaited.sent_at))).all()
        mails = {mail.key: mail for mail in self._mailbox.some([row.key for row in rows], len(rows))}
        return [(row, mails[row.key]) for row in rows if row.key in mails]

    def overdue(self) -> list[tuple[Awaited, StoredMail]]:
        return [(row, mail) for row, mail in self.open() if is_overdue(row)]

    def update(self) -> None:
        """Reads the sent mail that is new, and closes what has been answered."""
        since = clock.now() - _READS_BACK
        with self._database.read() as session:
            known = set(session.exec(select(Awaited.key).where(Awaited.sent_at >= since)))
        for sent in self._mailbox.sent_since(since):
            if sent.key not in known and sent.nature == "personal":
                with suppress(SaysoError):
                    self._note(sent)
        for row, sent in self.open():
            if self.has_news(sent, row.asked):
                self.set_open(row.key, False)

    def set_open(self, key: str, is_open: bool) -> None:
        with self._database.write() as session:
            session.get_one(Awaited, key).open = is_open
        self._events.changed.emit("inbox")

    def has_news(self, sent: StoredMail, asked: list[str]) -> bool:
        """An answer, also one outside the thread, a later mail of the person's, or a bounce."""
        mailbox, topic = self._mailbox, bare_subject(sent.subject).casefold()
        later = [
            mail
            for mail in mailbox.thread(sent.key)
            if mail.date > sent.date or (sent.message_id and mail.in_reply_to == sent.message_id)
        ]
        for address in asked:
            theirs = mailbox.from_since(address, sent.date)
            later += [
                mail
                for mail in theirs
                if topic and topic in mail.subject.casefold() and mail.message_id != sent.in_reply_to
            ]
        bounced = {mail.bounced_id for mail in mailbox.bounces_since(sent.date)}
        spoke = any(mail.nature in ("personal", "bulk") for mail in later)
        return spoke or not bounced.isdisjoint([sent.message_id, sent.original_id])

    def _note(self, sent: StoredMail) -> None:
        mail, own = self._mailbox.read(sent.key), self._accounts.own_addresses()
        others = [one for one in mail.to if one.address not in own]
        asked = [one.address for one in others]
        question = ""
        if asked and not self.has_news(sent, asked):
            question = next((ask.text for ask in self._asks_in(mail) if ask.kind != "acknowledge"), "")
            question = question or self._chased(sent)
        who = ", ".join(one.name or one.address for one in others)
        row = Awaited(
            key=sent.key, asked=asked, who=who, question=question, sent_at=sent.date, open=bool(question)
        )
        with self._database.write() as session:
            if not session.get(Awaited, sent.key):
                session.add(row)
        if question:
            self._events.changed.emit("inbox")

    def _chased(self, sent: StoredMail) -> str:
        """A reply to one's own open question is a follow-up, which keeps that question open."""
        earlier = self._mailbox.find(sent.in_reply_to) if sent.in_reply_to else None
        with self._database.read() as session:
            row = session.get(Awaited, earlier.key) if earlier else None
        return row.question if row and row.open else ""


def is_overdue(awaited: Awaited) -> bool:
    start = awaited.sent_at.astimezone()
    days = (start + timedelta(days=passed) for passed in range(1, (clock.now() - start).days + 1))
    return sum(day.weekday() < 5 for day in days) >= PATIENCE_IN_WORKING_DAYS
