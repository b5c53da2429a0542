"""What a kind of action must say: how it is shown, checked, carried out and reconciled."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar, cast

from agent.store.tables import Action, State
from connectors.errors import SaysoError

if TYPE_CHECKING:
    from connectors.irreversible import Effects

T = TypeVar("T")
UNDO_TIME = timedelta(seconds=10)


@dataclass(frozen=True)
class Content:
    """An action's final bytes and destination. The dialog is drawn from this, and nothing else is sent."""

    payload: bytes
    destination: dict[str, Any]
    _readings: dict[object, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def read_by(self, reader: "Callable[[Content], T]") -> T:
        """Done once, though showing and each check ask for it. Callers must not alter the result."""
        if reader not in self._readings:
            self._readings[reader] = reader(self)
        return cast(T, self._readings[reader])

    def digest(self, kind: str) -> str:
        heading = json.dumps([kind, self.destination], sort_keys=True).encode()
        return hashlib.sha256(heading + b"\n" + self.payload).hexdigest()


@dataclass(frozen=True)
class File:
    name: str
    data: bytes


@dataclass(frozen=True)
class Field:
    """One part of an action, as the dialog draws it. An empty one appears only while editing."""

    name: str
    label: str
    value: str = ""
    style: Literal["line", "text", "quote", "code", "choice", "files"] = "line"
    editable: bool = True
    choices: tuple[str, ...] = ()
    files: tuple[File, ...] = ()


Changes = Mapping[str, str | tuple[File, ...]]


@dataclass(frozen=True)
class View:
    summary: str
    """One sentence, made by code: "Send a reply to NAME"."""
    fields: list[Field]
    details: dict[str, Any]
    """The same, for `--json`."""
    verb: str = ""
    """For the button, where this content is not done by the kind's usual verb."""


@dataclass(frozen=True)
class Caution:
    """A warning, drawn at the field it concerns. It may demand something before a yes counts."""

    code: str
    text: str
    field: str = ""
    spans: tuple[tuple[int, int], ...] = ()
    """The parts of that field's value to mark."""
    tick: str = ""
    """The label of a box that must be ticked."""
    prompt: str = ""
    expects: str = ""
    """What must be typed at `prompt`."""
    blocks: bool = False
    """No yes counts while this stands."""
    choices: tuple[str, ...] = ()
    """Values for its field, each one key away."""

    @property
    def key(self) -> str:
        return f"{self.code}: {self.text}"

    def satisfied_by(self, response: "Response | None") -> bool:
        response = response or Response()
        typed_right = "".join(response.typed.split()).casefold() == self.expects.casefold()
        return not self.blocks and (response.ticked or not self.tick) and (typed_right or not self.expects)


@dataclass(frozen=True)
class Response:
    ticked: bool = False
    typed: str = ""


@dataclass(frozen=True)
class Outcome:
    state: Literal[State.DONE, State.HANDED_OFF, State.FAILED]
    note: str = ""
    result: dict[str, Any] = field(default_factory=dict)
    needs_attention: bool = False


@dataclass(frozen=True)
class Attempt:
    action: Action
    content: Content
    effects: "type[Effects]"
    commit: Callable[[], None]
    """Puts the attempt on disk, or raises if the approval is gone. See `Kind.commits_itself`."""


class Kind(ABC):
    name: ClassVar[str]
    category: ClassVar[Literal["mail", "payment", "delete", "tool"]]
    verb: ClassVar[str]
    """On the button: "Send"."""
    past: ClassVar[str]
    """As in "not sent yet"."""
    approval_lasts: ClassVar[timedelta] = timedelta(minutes=15)
    copied_fields: ClassVar[tuple[str, ...]] = ()
    """Fields that need an origin other than a model."""
    commits_itself: ClassVar[bool] = False
    """True if the connector calls `attempt.commit` at its point of no return. Until then the person can
    still undo, and a crash costs nothing. Otherwise the executor commits before `carry_out`."""

    @abstractmethod
    def show(self, content: Content) -> View:
        """Everything that would happen, read from the content alone."""

    def edit(self, content: Content, changes: Changes) -> Content:
        """Validates the changed fields and freezes the result."""
        raise SaysoError("This cannot be edited.", "Deny it and ask for a new one.")

    def freshen(self, content: Content) -> Content:
        """Called before it is drawn, to renew what ages while it waits, such as a date."""
        return content

    def undo_time(self, content: Content) -> timedelta:
        """How long after the yes it is carried out."""
        return UNDO_TIME

    def check(self, action: Action, content: Content) -> list[Caution]:
        """Uses local data only."""
        return []

    def obsolete(self, action: Action) -> str | None:
        """The reason, if it should no longer happen at all. Uses local data only."""
        return None

    def refresh(self, action: Action, content: Content) -> None:
        """Brings local data up to date for the last run of `obsolete` and `check`."""
        return

    def lane(self, content: Content) -> str:
        """Actions in one lane run one at a time, so a hung server holds up only its own."""
        return self.name

    @abstractmethod
    def carry_out(self, attempt: Attempt) -> Outcome:
        """Raises Unavailable if nothing happened and a retry may work, OutcomeUnknown if it may have
        happened, and any other SaysoError if it certainly did not."""

    def finish(self, action: Action, content: Content) -> None:
        """Repeatable work after success, such as filing a copy. It is retried until it returns."""
        return

    def reconcile(self, action: Action, content: Content) -> Outcome | None:
        """Looks for proof of an unknown outcome, without acting."""
        return None
