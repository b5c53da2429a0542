"""Starts, resumes and stops runs."""

import logging
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import timedelta
from itertools import dropwhile
from typing import Any

from sqlmodel import col, or_, select

from agent.base import clock
from agent.base.events import Notice
from agent.gate import audit
from agent.gate.gate import Gate
from agent.gate.states import Changed
from agent.runs.questions import Questions
from agent.runs.steps import Steps, Suspended
from agent.store.tables import Action, Question, QuestionState, Run, RunState, State, Step
from connectors.errors import Cancelled, SaysoError, Unavailable
from connectors.visible import valid

log = logging.getLogger(__name__)
Skill = Callable[[Steps], str]
"""Returns how the run ended, in plain words."""
UNFINISHED = (RunState.READY, RunState.ASKING, RunState.AT_GATE)
_TRY_AGAIN_AFTER = timedelta(seconds=30)


class Runner:
    def __init__(self, gate: Gate, questions: Questions) -> None:
        self._gate = gate
        self._database = gate.database
        self._questions = questions
        self.skills: dict[str, Skill] = {}
        self._active: dict[int, threading.Event] = {}
        self._claims = threading.Condition()

    @property
    def busy(self) -> bool:
        return bool(self._active)

    def start(self, skill: str, key: str, title: str, values: dict[str, Any], *, urgent: bool = False) -> Run:
        """Returns the existing run if one has this key."""
        with self._database.write() as session:
            run = session.exec(select(Run).where(Run.key == key)).first() or Run(
                skill=skill,
                key=key,
                title=valid(title),
                input=values,
                state=RunState.READY,
                urgent=urgent,
                created_at=clock.now(),
                changed_at=clock.now(),
            )
            session.add(run)
        self._gate.events.changed.emit("runs")
        return run

    def get(self, run_id: int) -> Run:
        with self._database.read() as session:
            return session.get_one(Run, run_id)

    def latest(self, limit: int) -> list[Run]:
        with self._database.read() as session:
            return list(session.exec(select(Run).order_by(col(Run.id).desc()).limit(limit)))

    def started(self, keys: Collection[str]) -> set[str]:
        with self._database.read() as session:
            return set(session.exec(select(Run.key).where(col(Run.key).in_(keys))))

    def unfinished(self, skill: str | None = None) -> list[Run]:
        query = select(Run).where(col(Run.state).in_(UNFINISHED)).order_by(col(Run.id))
        with self._database.read() as session:
            return list(session.exec(query.where(Run.skill == skill) if skill else query))

    def ready(self, *, urgent: bool | None = None) -> list[Run]:
        # A longer wait than any that is set means that the clock was set back.
        now, start = clock.now(), col(Run.not_before)
        due = or_(start.is_(None), start <= now, start > now + _TRY_AGAIN_AFTER)
        query = select(Run).where(Run.state == RunState.READY, due).order_by(col(Run.id))
        with self._database.read() as session:
            return list(session.exec(query if urgent is None else query.where(Run.urgent == urgent)))

    def obstacles(self) -> list[str]:
        """Why runs that are ready cannot go on."""
        with self._database.read() as session:
            return list(
                session.exec(select(Run.note).where(Run.state == RunState.READY, Run.note != "").distinct())
            )

    def advance(self, run_id: int) -> Run:
        """Takes a run as far as it goes without the person. Waits if another thread is at it already."""
        with self._claims:
            self._claims.wait_for(lambda: run_id not in self._active)
            cancel = self._active[run_id] = threading.Event()
        try:
            run = self.get(run_id)
            if run.state == RunState.READY:
                self._clear_note(run)
                self._gate.events.changed.emit("status")
                self._resume(run, cancel)
        finally:
            with self._claims:
                del self._active[run_id]
                self._claims.notify_all()
            self._gate.events.changed.emit("runs")
        return self.get(run_id)

    def retry_now(self) -> None:
        """Something that runs were waiting for has arrived: the model, the network, a password."""
        with self._database.write() as session:
            for run in session.exec(select(Run).where(Run.state == RunState.READY)):
                run.not_before = None
        self._gate.events.changed.emit("runs")

    def interrupt_background(self) -> None:
        """Breaks off unattended runs where they are. They resume from their last step."""
        for run_id, cancel in list(self._active.items()):
            if not self.get(run_id).urgent:
                cancel.set()

    def stop(self, run_id: int, reason: str, actor: str = audit.PERSON) -> None:
        """Ends a run, with its open question and whatever it has waiting."""
        with self._database.write() as session:
            run = session.get_one(Run, run_id)
            if run.state not in UNFINISHED:
                return
            run.state, run.note, run.changed_at = RunState.STOPPED, reason, clock.now()
            audit.record(session, "stopped", actor, f"{run.title}. {reason}", run_id=run_id)
            waiting = select(Action.id).where(Action.run_id == run_id, Action.state == State.WAITING)
            action_ids = list(session.exec(waiting))
        if cancel := self._active.get(run_id):
            cancel.set()
        for action_id in action_ids:
            self._gate.withdraw(action_id, reason)
        for question in self._questions.unanswered():
            if question.run_id == run_id:
                with suppress(Changed):
                    self._questions.withdraw(question.id, actor, reason)
        self._gate.events.changed.emit("runs")

    def has_answer(self, run_id: int) -> bool:
        """Whether the person has answered or dismissed a question of this run."""
        by_person = col(Question.state).in_((QuestionState.ANSWERED, QuestionState.DISMISSED))
        with self._database.read() as session:
            return bool(session.exec(select(Question.id).where(Question.run_id == run_id, by_person)).first())

    def reopen_early_lapses(self) -> None:
        """A question that ran out of time before its deadline met a wrong clock. It is asked again."""
        now = clock.now()
        early = (
            Question.state == QuestionState.EXPIRED,
            Question.deadline > now,
            col(Question.closed_at) > now,
        )
        with self._database.read() as session:
            lapsed = session.exec(
                select(Question).where(*early, Question.deadline <= col(Question.closed_at))
            ).all()
        for question in lapsed:
            with self._claims:
                if question.run_id not in self._active:
                    self._reopen(question.id)

    def _reopen(self, question_id: int) -> None:
        """Takes its run back to it, unless the person has acted on what followed."""
        with self._gate.change() as session:
            question = session.get_one(Question, question_id)
            question.closed_at = clock.now()  # so that it is looked at once
            if run := session.get(Run, question.run_id or 0):
                steps = session.exec(select(Step).where(Step.run_id == run.id).order_by(col(Step.id))).all()
                after = list(dropwhile(lambda step: step.name != question.step, steps))
                actions = [session.get_one(Action, step.action_id) for step in after if step.action_id]
                if run.state == RunState.STOPPED or any(one.state != State.WAITING for one in actions):
                    return
                for action in actions:
                    if action.run_id == run.id:
                        self._gate.withdraw_in(session, action, "The computer's clock was wrong.")
                for step in after:
                    session.delete(step)
                run.state, run.note = RunState.ASKING, ""
            question.state, question.closed_at = QuestionState.OPEN, None
            text = f"{question.title} The computer's clock was wrong."
            audit.record(session, "asked", audit.SAYSO, text, run_id=question.run_id, question=question.id)

    def _clear_note(self, run: Run) -> None:
        if run.note:
            with self._database.write() as session:
                session.get_one(Run, run.id).note = ""
            self._gate.events.changed.emit("runs")

    def _resume(self, run: Run, cancel: threading.Event) -> None:
        try:
            note = self.skills[run.skill](Steps(run, self._gate, self._questions, cancel))
        except (Suspended, Cancelled):
            return
        except Unavailable as error:
            self._end(run, RunState.READY, str(error))
        except SaysoError as error:
            self._end(run, RunState.FAILED, str(error))
        except Exception:
            log.exception("Run %d raised", run.id)
            self._end(run, RunState.FAILED, "Something unexpected went wrong. Nothing was sent.")
        else:
            self._end(run, RunState.FINISHED, note)

    def _end(self, run: Run, state: RunState, note: str) -> None:
        with self._database.write() as session:
            current = session.get_one(Run, run.id)
            if current.state != RunState.READY:
                return
            current.state, current.note, current.changed_at = state, valid(note), clock.now()
            current.not_before = clock.now() + _TRY_AGAIN_AFTER if state == RunState.READY else None
            if state == RunState.FAILED:
                audit.record(session, "run_failed", audit.SAYSO, f"{run.title}. {note}", run_id=run.id)
        if state == RunState.FAILED:
            self._gate.events.notice.emit(Notice(f"Could not finish: {run.title}", note, urgent=True))
