"""What a skill can do inside a run.

A skill is a plain function that is run again from its top each time the run resumes. Finished steps
return their stored results, so it arrives where it stopped without doing anything twice.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, TypeVar

from sqlmodel import Session, select

from agent.base import clock
from agent.base.origin import CODE, PERSON, Origin, Value
from agent.gate.gate import Gate, Proposal
from agent.runs.questions import Ask, Questions
from agent.store.tables import LIVE, Action, Question, QuestionState, Run, RunState, Step
from connectors.errors import Cancelled
from connectors.visible import valid

T = TypeVar("T")


class Suspended(Exception):
    """The run waits for the person. Its state is already on disk."""


@dataclass(frozen=True)
class EditablePart:
    """A part of a step's value that the person may change: a text, or a list of lines."""

    name: str
    """Its key in the value, or nothing for the whole value."""
    label: str
    choices: dict[str, str] = field(default_factory=dict)


class Steps:
    def __init__(self, run: Run, gate: Gate, questions: Questions, cancel: threading.Event) -> None:
        self.run = run
        self.cancel = cancel
        self._gate = gate
        self._questions = questions

    def do(
        self,
        name: str,
        work: Callable[[], T],
        origin: Origin,
        account: Callable[[T], str],
        form: Sequence[EditablePart] = (),
    ) -> Value[T]:
        """A step that is safe to repeat, whose result is JSON. `account` tells it in plain words."""
        with self._gate.database.read() as session:
            step = self._stored(session, name)
        if step is None:
            value = work()
            with self._gate.database.write() as session:
                self._still_running(session)
                step = self._stored(session, name) or self._store(
                    session, name, value, origin, account(value), form
                )
            self._gate.events.changed.emit("runs")
        return Value(step.value, Origin(**step.origin))  # type: ignore[arg-type]

    def ask(self, name: str, ask: Ask) -> Value[str | None]:
        """Suspends the run until the person answers or the deadline passes. None means: give up."""
        with self._gate.database.write() as session:
            run = self._still_running(session)
            if step := self._stored(session, name):
                return Value(step.value, Origin(**step.origin))  # type: ignore[arg-type]
            asked = select(Question).where(Question.run_id == run.id, Question.step == name)
            question = session.exec(asked).first()
            if question and question.state != QuestionState.OPEN:
                answered = question.state == QuestionState.ANSWERED
                answer = Value(self._questions.result(question), PERSON if answered else CODE)
                if not (answered and ask.style == "secret"):
                    told = f"You answered: {answer.value}" if answered else "You gave no answer."
                    choices = {choice.value: choice.label for choice in ask.choices if ask.style == "choice"}
                    form = [] if ask.style == "secret" else [EditablePart("", "Your answer", choices)]
                    self._store(
                        session, name, answer.value, answer.origin, f"Asked: {ask.title}\n{told}", form
                    )
                    return answer
                if answer.value is not None:
                    return answer
                # A secret does not outlive its use or a restart, so it is asked for again.
                session.delete(question)
                session.flush()
                question = None
            new = None if question else self._questions.add(session, ask, run.id, name)
            merged = new is not None and len(self._questions.alike(session, new)) > 1
            run.state = RunState.ASKING
        if new and ask.quiet:
            self._gate.events.changed.emit("queue")
        elif new and not merged:
            self._questions.announce(new)
        raise Suspended

    def propose(self, name: str, proposal: Proposal) -> Action | None:
        """The fixed breakpoint: queues an irreversible action and suspends the run until it has ended.

        Returns None if another run's action already has the same intent.
        """
        is_new = False
        with self._gate.change() as session:
            run = self._still_running(session)
            step = self._stored(session, name)
            if step is None:
                action, is_new = self._gate.add(session, proposal, run.id)
                step = self._store(session, name, None, CODE, f"Queued for you: {action.summary}.")
                step.action_id = action.id
            action = session.get_one(Action, step.action_id)
            if action.state not in LIVE:
                return action
            if action.run_id != run.id:
                return None
            run.state = RunState.AT_GATE
        if is_new and not self.run.urgent:
            self._gate.announce(action)
        raise Suspended

    def ended(self, name: str) -> Action | None:
        """The action of this `propose` step if it has ended, for a skill that cannot rebuild its proposal."""
        with self._gate.database.read() as session:
            step = self._stored(session, name)
            action = session.get_one(Action, step.action_id) if step else None
        return action if action and action.state not in LIVE else None

    def show_draft(self, text: str) -> None:
        self._gate.events.drafting.emit(self.run.id, text)

    def _still_running(self, session: Session) -> Run:
        run = session.get_one(Run, self.run.id)
        if run.state in (RunState.STOPPED, RunState.FINISHED, RunState.FAILED):
            raise Cancelled()
        run.changed_at = clock.now()
        return run

    def _stored(self, session: Session, name: str) -> Step | None:
        return session.exec(select(Step).where(Step.run_id == self.run.id, Step.name == name)).first()

    def _store(
        self,
        session: Session,
        name: str,
        value: Any,
        origin: Origin,
        account: str,
        form: Sequence[EditablePart] = (),
    ) -> Step:
        step = Step(run_id=self.run.id, name=name, value=value, origin=asdict(origin), at=clock.now())
        step.account, step.form = valid(account), [asdict(blank) for blank in form]
        session.add(step)
        return step
