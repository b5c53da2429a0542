"""What the person's corrections, answers and refusals say about the next mail."""

import math
import threading
from collections.abc import Iterable
from typing import Literal

from sqlalchemy.orm import aliased
from sqlmodel import col, or_, select

from agent.base import clock
from agent.mailbox.mailbox import Mailbox
from agent.policy.confidence import Confidence
from agent.sorting.reading import MailReader
from agent.sorting.sorting import Label
from agent.store.cache import StoredMail
from agent.store.database import Database
from agent.store.tables import Action, Question, QuestionState, Run, RunState, State
from agent.store.triage import Lesson, SortedMail
from connectors.errors import SaysoError
from connectors.mail.message import Mail
from connectors.models.embedding import Embedder, dot, numbers
from connectors.progress import Progress

Source = Literal["corrected", "declined", "answered"]
_RANK: dict[Source, int] = {"declined": 0, "answered": 1, "corrected": 2}
# In log-odds: for the same sender, for the very same words, and the most that all such lessons may add.
# A denial may only have meant a poor draft, so it weighs little.
_WEIGHTS: dict[Source, tuple[float, float, float]] = {
    "corrected": (1.0, 7.0, 8.0),
    "answered": (0.4, 3.5, 4.5),
    "declined": (0.2, 1.5, 4.0),
}
_SAME_MACHINE = 6.0  # what a machine sends is all much alike, unlike a person's mail
# Closeness of meaning: unrelated up to the first, the same from the second on.
_ALIKE_FROM_ONE_SENDER, _ALIKE_FROM_TWO = (0.4, 0.75), (0.6, 1.0)
_GIST = 600
_LESSONS_USED = 600
_ANSWERS_READ = 200


class Lessons:
    def __init__(
        self,
        database: Database,
        cache: Database,
        mailbox: Mailbox,
        embedder: Embedder,
        confidence: Confidence,
    ) -> None:
        self._database = database
        self._cache = cache
        self._mailbox = mailbox
        self._embedder = embedder
        self._confidence = confidence

    def record(self, mail: StoredMail, label: Label, source: Source) -> None:
        """Also tells the calibration, once, whether Sayso had this mail right."""
        with self._database.write() as session:
            before, row = session.get(Lesson, mail.key), session.get(SortedMail, mail.key)
            if before and _RANK[before.source] > _RANK[source]:
                return
            vector = (before.vector or None) if before else None
            session.merge(
                Lesson(
                    key=mail.key,
                    sender=mail.sender,
                    label=label,
                    source=source,
                    vector=vector,
                    at=clock.now(),
                )
            )
            if not row or row.judged:
                return
            row.judged = True
        self._confidence.observe("sorting", row.raw_confidence, row.label == label)

    def gather(self) -> None:
        """Notes what the person has answered, here or elsewhere, and what they chose not to."""
        with self._database.read() as session:
            known = dict(session.exec(select(Lesson.key, Lesson.source)).all())
        for mail in reversed(self._with_an_answer()):
            if known.get(mail.key) in (None, "declined") and self._mailbox.is_answered(mail.key):
                self.record(mail, "reply", "answered")
        for key in self._declined() - known.keys():
            if declined := self._mailbox.get(key):
                self.record(declined, "read", "declined")

    def study(self, reader: MailReader, progress: Progress, limit: int = _LESSONS_USED) -> None:
        """Has the model read the mails of the newest lessons."""
        lessons = [lesson for lesson in self._newest() if lesson.vector is None][:limit]
        for done, lesson in enumerate(lessons):
            progress.update("Learning from the mail that you answered", done, len(lessons))
            vector = self._vector(reader, lesson, progress)
            with self._database.write() as session:
                session.get_one(Lesson, lesson.key).vector = vector

    def meaning(self, mail: Mail, cancel: threading.Event | None = None) -> bytes:
        """A vector that lies close to those of mails on the same matter."""
        return self._embedder.embed([f"{mail.subject}. {(mail.new_text or mail.text)[:_GIST]}"], cancel)[0]

    def _vector(self, reader: MailReader, lesson: Lesson, progress: Progress) -> bytes:
        """Empty where only the sender counts."""
        try:
            mail = self._mailbox.read(lesson.key)
        except SaysoError:
            return b""
        # That a question was answered says nothing about other mail on its topic.
        if lesson.source == "answered" and reader.by_model(mail, progress.cancel).asks:
            return b""
        return self.meaning(mail, progress.cancel)

    def experience(self) -> "Experience":
        return Experience(self._newest())

    def _newest(self) -> list[Lesson]:
        corrections_first = col(Lesson.source) != "corrected"
        query = select(Lesson).order_by(corrections_first, col(Lesson.at).desc()).limit(_LESSONS_USED)
        with self._database.read() as session:
            return list(session.exec(query))

    def _with_an_answer(self) -> list[StoredMail]:
        sent = aliased(StoredMail)
        answer = select(sent.id).where(sent.in_reply_to == StoredMail.message_id, sent.in_sent)
        query = select(StoredMail).where(
            StoredMail.nature == "personal",
            ~col(StoredMail.from_me),
            or_(col(StoredMail.answered), answer.exists()),
        )
        with self._cache.read() as session:
            return list(session.exec(query.order_by(col(StoredMail.date).desc()).limit(_ANSWERS_READ)))

    def _declined(self) -> set[str]:
        """Mails sorted as `reply` whose run ended on "No reply" or on a denial."""
        dismissed = select(Question.run_id).where(Question.state == QuestionState.DISMISSED)
        denied = select(Action.run_id).where(Action.state == State.DENIED)
        went_on = select(Action.run_id).where(Action.state != State.DENIED, col(Action.run_id).is_not(None))
        mail_key = col(Run.input)["mail"].as_string()
        query = select(mail_key).where(
            Run.skill == "reply",
            Run.state == RunState.FINISHED,
            mail_key.in_(select(SortedMail.key).where(SortedMail.label == "reply", ~col(SortedMail.judged))),
            or_(col(Run.id).in_(dismissed), col(Run.id).in_(denied)),
            col(Run.id).not_in(went_on),
        )
        with self._database.read() as session:
            return set(session.exec(query))


class Experience:
    """The lessons at one moment, ready to be compared with many mails."""

    def __init__(self, lessons: Iterable[Lesson]) -> None:
        self._lessons = [(one, numbers(one.vector or b"")) for one in lessons]
        self.knows_meanings = any(meaning for _, meaning in self._lessons)

    def leaning(self, mail: Mail, vector: bytes | None) -> dict[Label, float]:
        meaning = numbers(vector or b"")
        pulls: dict[tuple[Source, Label], list[float]] = {}
        for lesson, other in self._lessons:
            for_sender, for_words, _ = _WEIGHTS[lesson.source]
            same_sender = lesson.sender == mail.sender.address
            unrelated, same = _ALIKE_FROM_ONE_SENDER if same_sender else _ALIKE_FROM_TWO
            closeness = dot(meaning, other) if meaning and other else 0
            likeness = min(1.0, max(0.0, closeness - unrelated) / (same - unrelated))
            pull = for_words * likeness / 2
            if same_sender:
                by_machine = mail.nature != "personal" and lesson.source == "corrected"
                pull = for_words * likeness + (_SAME_MACHINE if by_machine else for_sender)
            if pull:
                pulls.setdefault((lesson.source, lesson.label), []).append(pull)
        odds: dict[Label, float] = {}
        for (source, label), each in pulls.items():
            # Only the closest few count, or a long history would outweigh the mail itself.
            total = min(sum(sorted(each)[-3:]), _WEIGHTS[source][2])
            # Declining says only what a mail is not.
            label, total = ("reply", -total) if source == "declined" else (label, total)
            odds[label] = odds.get(label, 0) + total
        return {label: math.exp(total) for label, total in odds.items()}
