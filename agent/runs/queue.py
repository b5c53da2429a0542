"""The queue as the person sees it: actions and questions in one list, the pressing ones first."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from sqlmodel import col, func, or_, select

from agent.base import clock
from agent.store.database import Database
from agent.store.inbox import Snooze
from agent.store.tables import Action, Question, QuestionState, Run, RunState, State


@dataclass(frozen=True)
class Item:
    table: Literal["action", "question"]
    id: int
    kind: str
    title: str
    detail: str
    since: datetime
    pressing: bool
    run_id: int | None

    @property
    def name(self) -> str:
        """The id on the command line."""
        return f"{self.table[0]}{self.id}"


def waiting(database: Database, *, with_snoozed: bool = False) -> list[Item]:
    """Reads only the listed columns, so that it stays quick with thousands of items."""
    soon = clock.now() + timedelta(hours=1)
    about = col(Action.context)["about"].as_string()
    actions = select(  # type: ignore[call-overload]
        Action.id, Action.kind, Action.summary, Action.note, about, Action.created_at,
        Action.needs_attention, Action.run_id,
    ).where(or_(Action.state == State.WAITING, col(Action.needs_attention).is_(True)))  # fmt: skip
    first_of_each = (
        select(func.min(Question.id))
        .where(Question.state == QuestionState.OPEN)
        .group_by(func.coalesce(Question.likeness, Question.id))
    )
    questions = select(  # type: ignore[call-overload]
        Question.id, Question.title, Question.text, Question.created_at, Question.deadline, Question.run_id
    ).where(col(Question.id).in_(first_of_each))
    with database.read() as session:
        items = [
            Item("action", number, kind, summary, note or subject or "", since, pressing, run_id)
            for number, kind, summary, note, subject, since, pressing, run_id in session.exec(actions)
        ]
        items += [
            Item("question", number, "question", title, text, since, deadline < soon, run_id)
            for number, title, text, since, deadline, run_id in session.exec(questions)
        ]
        snoozes = [] if with_snoozed else session.exec(select(Snooze).where(Snooze.until > clock.now())).all()
        names = {name for snooze in snoozes for name in snooze.items}
        # A reply may have been drafted only after its mail was snoozed.
        about_snoozed = col(Run.input)["mail"].as_string().in_([snooze.key for snooze in snoozes])
        waits = col(Run.state).in_([RunState.ASKING, RunState.AT_GATE])
        runs = set(session.exec(select(Run.id).where(waits, about_snoozed))) if snoozes else ()
    items = [item for item in items if item.pressing or not (item.name in names or item.run_id in runs)]
    return sorted(items, key=lambda item: (not item.pressing, item.since, item.id))
