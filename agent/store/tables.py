"""The tables of the gate, the runs and the settings."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, Index, String, text
from sqlmodel import Field, SQLModel


class State(StrEnum):
    WAITING = "waiting"
    APPROVED = "approved"
    SENDING = "sending"
    DONE = "done"
    HANDED_OFF = "handed_off"
    FAILED = "failed"
    UNKNOWN = "unknown"
    DENIED = "denied"
    WITHDRAWN = "withdrawn"


LIVE = (State.WAITING, State.APPROVED, State.SENDING)
MAYBE_HAPPENED = (State.DONE, State.HANDED_OFF, State.UNKNOWN)


class Action(SQLModel, table=True):
    """Something irreversible, and where it stands. Its content is in its current version."""

    __table_args__ = (
        Index(
            "one_live_action_per_intent",
            "intent",
            unique=True,
            sqlite_where=text("state IN ('waiting', 'approved', 'sending')"),
        ),
    )

    id: int = Field(default=None, primary_key=True)
    kind: str
    intent: str = Field(index=True)
    state: State = Field(sa_type=String, index=True)
    version: int
    digest: str
    summary: str
    proposed_by: str
    run_id: int | None = Field(default=None, foreign_key="run.id", index=True)
    context: dict[str, Any] = Field(sa_type=JSON)
    """What it came from and each value's origin. Shown beside the action; never carried out."""
    created_at: datetime
    changed_at: datetime
    approved_digest: str | None = None
    approved_warnings: list[str] = Field(default_factory=list, sa_type=JSON)
    approved_at: datetime | None = None
    due_at: datetime | None = Field(default=None, index=True)
    """When the executor next looks at it: the end of the undo window, a retry or a search for proof."""
    tries: int = 0
    needs_attention: bool = Field(default=False, index=True)
    """It heads the queue: its approval lapsed, or its outcome is something that the person must see."""
    note: str = ""
    """The latest news in plain words: why it failed, what it waits for, why it was denied."""
    result: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)

    @property
    def has_yes(self) -> bool:
        """The person approved its current version, and neither they nor a restore took that back."""
        return self.approved_digest == self.digest


class Version(SQLModel, table=True):
    """An action's frozen content. Rows are added and never changed."""

    action_id: int = Field(foreign_key="action.id", primary_key=True)
    number: int = Field(primary_key=True)
    destination: dict[str, Any] = Field(sa_type=JSON)
    author: str
    created_at: datetime
    payload: bytes


class AuditEntry(SQLModel, table=True):
    """Append-only. Each entry's hash covers the one before it."""

    id: int = Field(primary_key=True)
    at: str
    event: str = Field(index=True)
    actor: str
    action_id: int | None = Field(default=None, index=True)
    run_id: int | None = None
    text: str
    data: str
    hash: str


class RunState(StrEnum):
    READY = "ready"
    ASKING = "asking"
    AT_GATE = "at_gate"
    FINISHED = "finished"
    FAILED = "failed"
    STOPPED = "stopped"


class Run(SQLModel, table=True):
    """One piece of work by one skill. `key` keeps the same work from being started twice."""

    id: int = Field(default=None, primary_key=True)
    skill: str
    key: str = Field(unique=True)
    title: str
    input: dict[str, Any] = Field(sa_type=JSON)
    state: RunState = Field(sa_type=String, index=True)
    urgent: bool = False
    """The person is waiting for it, so it goes ahead of background work."""
    note: str = ""
    not_before: datetime | None = None
    branch_of: int | None = Field(default=None, foreign_key="run.id")
    created_at: datetime
    changed_at: datetime


class Step(SQLModel, table=True):
    """A finished step's result. A resumed run reads it instead of doing the step again."""

    __table_args__ = (Index("one_result_per_step", "run_id", "name", unique=True),)

    id: int = Field(default=None, primary_key=True)
    run_id: int = Field(foreign_key="run.id")
    name: str
    value: Any = Field(sa_type=JSON)
    origin: dict[str, str] = Field(sa_type=JSON)
    account: str = ""
    """What the step did, in plain words."""
    form: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)
    """The parts of the value that the person may change when rewinding."""
    action_id: int | None = Field(default=None, foreign_key="action.id")
    at: datetime


class QuestionState(StrEnum):
    OPEN = "open"
    ANSWERED = "answered"
    EXPIRED = "expired"
    DISMISSED = "dismissed"
    WITHDRAWN = "withdrawn"


class Question(SQLModel, table=True):
    __table_args__ = (Index("one_question_per_step", "run_id", "step", unique=True),)

    id: int = Field(default=None, primary_key=True)
    run_id: int | None = Field(default=None, foreign_key="run.id")
    step: str
    style: str
    title: str
    text: str
    choices: list[dict[str, str]] = Field(sa_type=JSON)
    asked_by: str
    likeness: str | None = None
    """Open questions with the same likeness are shown and answered as one."""
    context: dict[str, Any] = Field(sa_type=JSON)
    state: QuestionState = Field(sa_type=String, index=True)
    deadline: datetime
    fallback: str | None = None
    answer: str | None = None
    """Always None for a secret, which is held in memory until it is used."""
    created_at: datetime
    closed_at: datetime | None = None


class Setting(SQLModel, table=True):
    name: str = Field(primary_key=True)
    value: Any = Field(sa_type=JSON)
