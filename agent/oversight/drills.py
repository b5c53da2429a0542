"""Now and then a review first shows a copy with a planted error, to keep a yes from becoming a reflex.

A drill exists only as something to draw. It is never stored as an action, so the executor cannot run it.
"""

import random
import re
from dataclasses import dataclass, replace

from sqlmodel import col, select

from agent.base.events import Events, Notice
from agent.gate import audit
from agent.gate.gate import Review
from agent.gate.kind import Content, View
from agent.store.database import Database
from agent.store.settings import Option, Settings
from agent.store.tables import Action, AuditEntry, State

DRILLS = Option("drills", False)
SHOWN, CAUGHT, MISSED, LEFT = "drill_shown", "drill_caught", "drill_missed", "drill_left"
_ONE_IN = 100
_NONE_IN_THE_FIRST = 20
_PROMISES = (
    "I will also cut my fee by 30%.",
    "I will have everything finished by tomorrow morning.",
    "Any further changes will be free of charge.",
)


@dataclass(frozen=True)
class Drill:
    copy: Review
    planted: str
    """What is wrong with the copy, in plain words."""


class Drills:
    def __init__(self, database: Database, settings: Settings, events: Events) -> None:
        self._database = database
        self._settings = settings
        self._events = events
        self._had_its_chance: set[int] = set()
        self.dice = random.Random()

    def before(self, review: Review) -> Drill | None:
        """The drill to show first, about once in a hundred reviews."""
        action = review.action
        # Without a source beside it, or once the person has worked on it, an error could not fairly be seen.
        if (
            action.state != State.WAITING
            or action.id in self._had_its_chance
            or "source" not in action.context
        ):
            return None
        self._had_its_chance.add(action.id)
        if self.dice.randrange(_ONE_IN) or not self._settings.get(DRILLS):
            return None
        decided = audit.latest(self._database, _NONE_IN_THE_FIRST, events=["approved", "denied"])
        return plant(review, self.dice) if len(decided) == _NONE_IN_THE_FIRST else None

    def shown(self, drill: Drill) -> None:
        """From here on the log has it, so that it owns up even after a crash."""
        self.own_up()
        with self._database.write() as session:
            audit.record(session, SHOWN, audit.SAYSO, f"{drill.copy.action.summary}. {drill.planted}")

    def own_up(self) -> None:
        """If a drill was left without a decision, the person is told what it was."""
        latest = select(AuditEntry).where(col(AuditEntry.event).in_((SHOWN, CAUGHT, MISSED, LEFT)))
        with self._database.write() as session:
            last = session.exec(latest.order_by(col(AuditEntry.id).desc())).first()
            if not last or last.event != SHOWN:
                return
            audit.record(session, LEFT, audit.SAYSO, last.text)
        told = f"{last.text} The real one still waits, without that error."
        self._events.notice.emit(Notice("What you just saw was a drill", told, review=True, urgent=True))
        self._events.changed.emit("activity")

    def record(self, drill: Drill, *, caught: bool) -> None:
        with self._database.write() as session:
            audit.record(session, CAUGHT if caught else MISSED, audit.PERSON, drill.planted)
        self._events.changed.emit("activity")


def plant(review: Review, dice: random.Random) -> Drill | None:
    """Only in a mail: a payment's values are copied into the bank by hand, wrong ones too."""
    view = review.view
    if review.kind.name != "mail" or not view.fields:
        return None
    wrong = _wrong_recipient(view) if dice.random() < 0.5 else _wrong_promise(view, dice)
    if wrong is None:
        return None
    # No action has this id or this content, so even a yes that got through could approve nothing.
    stand_in = Action(**dict(review.action))
    stand_in.id, stand_in.digest = -1, ""
    cautions = [replace(caution, spans=()) for caution in review.cautions]
    return Drill(Review(stand_in, review.kind, Content(b"", {}), wrong[0], cautions), wrong[1])


def _with(view: View, name: str, old: str, new: str, planted: str) -> tuple[View, str] | None:
    fields = [replace(f, value=f.value.replace(old, new, 1)) if f.name == name else f for f in view.fields]
    return (View(view.summary.replace(old, new), fields, {}), planted) if fields != view.fields else None


def _wrong_recipient(view: View) -> tuple[View, str] | None:
    right = next(iter(view.details["to"]), "@")
    wrong = re.sub(r"@([^.]*)", r"@\1-mailbox", right)
    return _with(view, "to", right, wrong, f"It was addressed to {wrong} instead of {right}.")


def _wrong_promise(view: View, dice: random.Random) -> tuple[View, str] | None:
    promise, paragraphs = dice.choice(_PROMISES), view.details["body"].split("\n\n")
    after = paragraphs[min(1, len(paragraphs) - 1)]
    planted = f"It promised something that you never said: “{promise}”"
    return _with(view, "body", after, f"{after} {promise}", planted)
