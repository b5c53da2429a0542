"""Offers a reminder for "I'll send them on Wednesday" in a mail that the person sent."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from sqlmodel import col, select

from agent.base import clock
from agent.base.events import Events
from agent.mailbox.mailbox import Mailbox
from agent.store.cache import StoredMail
from agent.store.database import Database
from agent.store.inbox import Promised
from agent.text.grounding import ungrounded
from agent.text.moments import take
from connectors.errors import SaysoError

_READS_BACK = timedelta(days=3)
_MOST_TO_READ, _LONGEST_SENTENCE = 5000, 200
_NO_TASK = re.compile(r"\b(?:can|could|kann|können|komme?n?)\b", re.I)
# English says "will" of whatever lies ahead, so only a verb for something owed makes it a promise.
_ENGLISH = re.compile(r"(?:i|we|you|will|shall)\b", re.I)
_OWED = re.compile(
    r"\b(?:send|e|e?mail|forward|post|ship|deliver|drop|bring|return|submit|upload|share|provide|pay"
    r"|transfer|refund|invoice|call|phone|ring|give|get|have|receive|let|write|reply|respond|answer|confirm"
    r"|contact|follow|update|finish|complete|prepare|draft|print|sign|book|order|fix|check|review|look|do"
    r"|put|set|publish|notify|keep)(?:ing)?$",  # "e" is how "e-mail" begins
    re.I,
)
_ONLY_SUPPOSED = re.compile(
    r"\b(?:if|unless|whether|assum\w+|hop\w+|think|guess|maybe|perhaps|probably)\b[^,;]*$", re.I
)
# Not in "3. Mai", and not at a line that was only wrapped.
_SENTENCE_END = re.compile(r"(?<=\D[.!?])\s+|(?<=\d[.!?])\s+(?=(?:I|We|Ich|Wir)\b)|\n\s*\n")
_CLAUSE_END = re.compile(r";|,? \b(?:but|because|since|so|aber|weil)\b")


def promise_in(text: str, written: datetime) -> tuple[str, datetime] | None:
    """The first sentence that promises something for a later time, and that time."""
    for part in _SENTENCE_END.split(text[:_MOST_TO_READ]):
        sentence = " ".join(part.split())
        if sentence.endswith("?") or len(sentence) > _LONGEST_SENTENCE:
            continue
        for clause in _CLAUSE_END.split(sentence):
            if (due := take(clause, written)[0]) and _is_a_task(clause):
                return sentence, due
    return None


def _is_a_task(clause: str) -> bool:
    return any(
        mark.kind == "promise"
        and " " in mark.text  # a lone "refund" or "discount" binds nobody to a day
        and (_OWED.search(mark.text) or not _ENGLISH.match(mark.text))
        and not _NO_TASK.search(mark.text)
        and not _ONLY_SUPPOSED.search(clause[: mark.start])
        for mark in ungrounded(clause, [])
    )


class Promises:
    """It emits the topic "inbox"."""

    def __init__(
        self,
        database: Database,
        events: Events,
        mailbox: Mailbox,
        set_reminder: Callable[[str, str, datetime], object],
    ) -> None:
        self._database = database
        self._events = events
        self._mailbox = mailbox
        self._set_reminder = set_reminder
        self._read: set[str] = set()

    def offers(self) -> list[Promised]:
        """An offer lapses by itself, a day after the promised time."""
        current = (col(Promised.open), Promised.due > clock.now() - timedelta(days=1))
        with self._database.read() as session:
            return list(session.exec(select(Promised).where(*current).order_by(col(Promised.due))))

    def update(self) -> None:
        for sent in self._mailbox.sent_since(clock.now() - _READS_BACK):
            if sent.key not in self._read and sent.nature == "personal":
                with suppress(SaysoError):
                    self._note(sent)
                    self._read.add(sent.key)

    def remind(self, key: str) -> Promised:
        with self._database.read() as session:
            promised = session.get_one(Promised, key)
        self._set_reminder(f"promise:{key}", f"You told {promised.who}: “{promised.sentence}”", promised.due)
        self.set_open(key, False)
        return promised

    def set_open(self, key: str, is_open: bool) -> None:
        with self._database.write() as session:
            session.get_one(Promised, key).open = is_open
        self._events.changed.emit("inbox")

    def _note(self, sent: StoredMail) -> None:
        mail = self._mailbox.read(sent.key)
        if found := promise_in(mail.new_text, sent.date):
            who = ", ".join(one.name or one.address for one in mail.to)
            with self._database.write() as session:
                if not session.get(Promised, sent.key):
                    session.add(Promised(key=sent.key, who=who, sentence=found[0], due=found[1], open=True))
            self._events.changed.emit("inbox")
