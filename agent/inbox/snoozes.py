"""Puts a conversation out of sight until a chosen time, or until its sender writes again."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

from sqlmodel import col, delete, select

from agent.base import clock
from agent.base.events import Events, Notice
from agent.gate.audit import SAYSO
from agent.mailbox.mailbox import Mailbox
from agent.store.cache import StoredMail
from agent.store.database import Database
from agent.store.inbox import Snooze
from agent.store.tables import Question
from connectors.errors import SaysoError

_MORNING, _EVENING = time(8), time(18)
_TIME_TO_ANSWER = timedelta(days=3)
_REMEMBERED = timedelta(days=30)
# The server's clock may differ from this computer's.
_LEEWAY = timedelta(hours=1)


def morning_of(day: date) -> datetime:
    return datetime.combine(day, _MORNING).astimezone()


def usual_times() -> dict[str, datetime]:
    now = clock.now().astimezone()
    evening = datetime.combine(now.date(), _EVENING).astimezone()
    return ({"This evening": evening} if evening - now > timedelta(minutes=30) else {}) | {
        "Tomorrow": morning_of(now.date() + timedelta(days=1)),
        "Next week": morning_of(now.date() + timedelta(days=7 - now.weekday())),
    }


class Snoozes:
    """Nothing moves on the server. It emits the topics "inbox" and "queue"."""

    def __init__(self, database: Database, events: Events, mailbox: Mailbox) -> None:
        self._database = database
        self._events = events
        self._mailbox = mailbox

    def all(self) -> dict[str, Snooze]:
        """With those that ended lately."""
        with self._database.read() as session:
            return {one.key: one for one in session.exec(select(Snooze))}

    def snooze(self, key: str, until: datetime, title: str, items: Sequence[str] = ()) -> None:
        """`key` is a mail's, or else the first of the queued `items` that are hidden with it."""
        if until <= clock.now():
            raise SaysoError("That time has passed.", "Choose a later one.")
        known = [mail.key for mail in self._related(key, clock.now())]
        with self._database.write() as session:
            for question in (session.get_one(Question, int(name[1:])) for name in items if name[0] == "q"):
                if question.run_id and question.asked_by == SAYSO:
                    question.deadline = max(question.deadline, until + _TIME_TO_ANSWER)
                elif question.deadline < until:
                    raise SaysoError(f"{question.asked_by} will not wait that long for your answer.")
            session.merge(
                Snooze(key=key, title=title, items=list(items), known=known, at=clock.now(), until=until)
            )
        self._changed()

    def forget(self, keys: Sequence[str]) -> None:
        with self._database.write() as session:
            forgotten = session.exec(delete(Snooze).where(col(Snooze.key).in_(keys))).rowcount
        if forgotten:
            self._changed()

    def end_due(self) -> datetime | None:
        """Returns when the next is due."""
        now, snoozes = clock.now(), self.all().values()
        if old := [one.key for one in snoozes if one.ended and now - one.until > _REMEMBERED]:
            self.forget(old)
        running = [one for one in snoozes if not one.ended]
        for one in running:
            if one.until <= now or any(mail.key not in one.known for mail in self._related(one.key, one.at)):
                with self._database.write() as session:
                    if stored := session.get(Snooze, one.key):
                        stored.ended, stored.until = True, min(now, one.until)
                self._events.notice.emit(Notice("Back from snooze", one.title, page="Inbox"))
                self._changed()
        return min((one.until for one in running if one.until > now), default=None)

    def _related(self, key: str, since: datetime) -> list[StoredMail]:
        """What others have lately written in this mail's conversation, and its sender anywhere."""
        if not (mail := self._mailbox.get(key)):
            return []
        related = self._mailbox.thread(key) + self._mailbox.from_since(mail.sender, since - _LEEWAY)
        return [one for one in related if not one.from_me and one.arrived > since - _LEEWAY]

    def _changed(self) -> None:
        self._events.changed.emit("inbox")
        self._events.changed.emit("queue")
