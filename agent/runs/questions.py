"""Questions to the person. Each is on disk, has a deadline, and says what happens if nobody answers."""

import hashlib
import threading
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlmodel import Session, col, select

from agent.base import clock
from agent.base.events import Events, Notice
from agent.gate import audit
from agent.gate.states import Changed
from agent.store.database import Database
from agent.store.tables import Question, QuestionState, Run, RunState
from connectors.errors import SaysoError
from connectors.visible import valid

_BLOCKING_CALL = "blocking call"


@dataclass(frozen=True)
class Choice:
    label: str
    value: str


@dataclass(frozen=True)
class Ask:
    title: str
    text: str
    style: Literal["choice", "several", "text", "secret", "task"] = "text"
    """`choice` takes one of the choices; `text` also takes free text; `task` is "do this and tell me".

    `several` takes any number of the choices' values, with spaces between them.
    """
    choices: tuple[Choice, ...] = ()
    within: timedelta = timedelta(days=7)
    fallback: str | None = None
    """The answer that counts when the deadline passes. None gives up."""
    asked_by: str = audit.SAYSO
    context: dict[str, Any] = field(default_factory=dict)
    same_as: str = ""
    """What must be the same, besides the wording, for two questions to be one."""
    quiet: bool = False
    """It takes the place of one that was announced already."""

    def likeness(self) -> str | None:
        """A bank's, a tool's or another agent's question always reaches the person by itself."""
        if self.asked_by != audit.SAYSO or self.style == "secret":
            return None
        wording = (self.title, self.text, self.style, self.choices, self.same_as)
        return hashlib.sha256(ascii(wording).encode()).hexdigest()


class Questions:
    def __init__(self, database: Database, events: Events) -> None:
        self._database = database
        self._events = events
        self._secrets: dict[int, str] = {}
        self._closed = threading.Condition()

    def add(self, session: Session, ask: Ask, run_id: int | None = None, step: str = "") -> Question:
        question = Question(
            run_id=run_id,
            step=step,
            style=ask.style,
            title=valid(ask.title),
            text=valid(ask.text),
            choices=[asdict(choice) for choice in ask.choices],
            asked_by=ask.asked_by,
            likeness=ask.likeness() if run_id else None,
            context=ask.context,
            state=QuestionState.OPEN,
            deadline=clock.now() + ask.within,
            fallback=ask.fallback,
            created_at=clock.now(),
        )
        session.add(question)
        session.flush()
        audit.record(session, "asked", ask.asked_by, ask.title, run_id=run_id, question=question.id)
        return question

    def alike(self, session: Session, question: Question) -> list[Question]:
        """The open questions that are one with this, itself included."""
        same = select(Question).where(
            Question.state == QuestionState.OPEN, Question.likeness == question.likeness
        )
        return list(session.exec(same)) if question.likeness else [question]

    def announce(self, question: Question) -> None:
        self._events.changed.emit("queue")
        pressing = question.deadline - clock.now() < timedelta(hours=1)
        self._events.notice.emit(Notice("A question for you", question.title, review=True, urgent=pressing))

    def open(self, ask: Ask, step: str = "") -> Question:
        """A question that belongs to no run. Its asker reads the answer with `get`."""
        with self._database.write() as session:
            question = self.add(session, ask, step=step)
        self.announce(question)
        return question

    def wait_for_answer(self, ask: Ask, asker_gone: threading.Event | None = None) -> str | None:
        """Blocks until the deadline at most, for a caller that holds a connection open, such as a bank's."""
        question_id = self.open(ask, _BLOCKING_CALL).id
        while (question := self.get(question_id)).state == QuestionState.OPEN:
            with self._closed:
                self._closed.wait(0.5)
            if asker_gone and asker_gone.is_set():
                self._expire(question, "Whoever asked is no longer waiting.")
            self.expire_overdue()
        return self.result(question)

    def get(self, question_id: int) -> Question:
        with self._database.read() as session:
            return session.get_one(Question, question_id)

    def unanswered(self) -> list[Question]:
        with self._database.read() as session:
            query = select(Question).where(Question.state == QuestionState.OPEN).order_by(col(Question.id))
            return list(session.exec(query))

    def result(self, question: Question) -> str | None:
        """What a closed question yields. A secret is given out once, and only by this process."""
        if question.state == QuestionState.EXPIRED:
            return question.fallback
        return self._secrets.pop(question.id, None) if question.style == "secret" else question.answer

    def answer(self, question_id: int, text: str) -> None:
        question = self.get(question_id)
        picked = {"choice": [text], "several": text.split()}.get(question.style, [])
        if not {choice["value"] for choice in question.choices}.issuperset(picked):
            raise SaysoError("That is not one of the choices.")
        if question.style != "secret":
            self._close(question_id, QuestionState.ANSWERED, audit.PERSON, text, answer=text)
            return
        self._secrets[question_id] = text
        try:
            self._close(question_id, QuestionState.ANSWERED, audit.PERSON, "(a secret, not stored)")
        except SaysoError:
            self._secrets.pop(question_id, None)
            raise

    def dismiss(self, question_id: int, actor: str = audit.PERSON, note: str = "") -> None:
        self._close(question_id, QuestionState.DISMISSED, actor, note)

    def withdraw(self, question_id: int, actor: str, note: str) -> None:
        """Its asker no longer needs it. Others that ask the same still do."""
        self._close(question_id, QuestionState.WITHDRAWN, actor, note)

    def expire_overdue(self) -> datetime | None:
        """Returns the next deadline."""
        now, questions = clock.now(), self.unanswered()
        for question in questions:
            if question.deadline <= now and self._expire(question, "Nobody answered in time."):
                self._events.notice.emit(Notice("A question ran out of time", question.title))
        return min((question.deadline for question in questions if question.deadline > now), default=None)

    def recover(self) -> None:
        """At start: whoever was blocked on a question ended with the last process."""
        for question in self.unanswered():
            if question.step == _BLOCKING_CALL:
                self._expire(question, "Sayso was restarted.")

    def _expire(self, question: Question, note: str) -> bool:
        try:
            self._close(question.id, QuestionState.EXPIRED, audit.SAYSO, note)
        except Changed:
            return False
        return True

    def _close(
        self, question_id: int, state: QuestionState, actor: str, note: str, answer: str | None = None
    ) -> None:
        with self._database.write() as session:
            question = session.get_one(Question, question_id)
            if question.state != QuestionState.OPEN:
                raise Changed("This question is no longer open.", "See Activity for what happened.")
            by_person = state in (QuestionState.ANSWERED, QuestionState.DISMISSED)
            for one in self.alike(session, question) if by_person else [question]:
                one.state, one.answer, one.closed_at = state, answer, clock.now()
                run = session.get(Run, one.run_id) if one.run_id else None
                if run and run.state == RunState.ASKING:
                    run.state, run.urgent = RunState.READY, state == QuestionState.ANSWERED
                text = f"{one.title} {note}".strip()
                audit.record(session, state.value, actor, text, run_id=one.run_id, question=one.id)
        with self._closed:
            self._closed.notify_all()
        self._events.changed.emit("queue")
