"""The times that replies agree to or offer. They are read from the gate, so they keep in step with it."""

from datetime import timedelta

from sqlmodel import col, func, select

from agent.base import clock
from agent.base.events import Events
from agent.calendar.entry import Entry, Span
from agent.calendar.promise import KEY, Promise, promise_in
from agent.gate import states
from agent.store.database import Database
from agent.store.settings import Option, Settings
from agent.store.tables import LIVE, MAYBE_HAPPENED, Action, State

_RELEASED = Option("released_times", list[int]())
_OFFERS_HOLD_FOR = timedelta(days=3)
_LOOKS_BACK = timedelta(days=400)


class AgreedTimes:
    def __init__(self, database: Database, settings: Settings, events: Events) -> None:
        self._database = database
        self._settings = settings
        self._events = events
        self._promises: dict[tuple[str, str], Promise] = {}

    def between(self, span: Span, before: Action | None = None) -> list[Entry]:
        """With `before`, those that have a prior claim to that action."""
        released = self._settings.get(_RELEASED)
        query = select(Action).where(
            Action.kind == "mail",
            col(Action.state).in_((*LIVE, *MAYBE_HAPPENED)),
            Action.created_at > clock.now() - _LOOKS_BACK,
            func.json_type(Action.context, f"$.{KEY}").is_not(None),
        )
        entries = []
        with self._database.read() as session:
            for action in session.exec(query):
                if action.id in released or (before and not _comes_first(action, before)):
                    continue
                if (version := (action.digest, action.context[KEY]["sentence"])) not in self._promises:
                    self._promises[version] = promise_in(action, states.content_of(session, action))
                entries += _entries(action, self._promises[version], span)
        return entries

    def release(self, entry: Entry) -> None:
        """The meeting is off, so its hour is free again."""
        self._settings.set(_RELEASED, [*self._settings.get(_RELEASED), entry.action_id])
        self._events.changed.emit("calendar")


def _comes_first(action: Action, other: Action) -> bool:
    if action.intent == other.intent or action.state == State.WAITING:
        return False
    if action.state == State.APPROVED and action.approved_at and other.approved_at:
        return (action.approved_at, action.id) < (other.approved_at, other.id)
    return True


def _entries(action: Action, promise: Promise, within: Span) -> list[Entry]:
    said, waits = action.context[KEY], action.state == State.WAITING
    still_offered = waits or clock.now() - action.changed_at < _OFFERS_HOLD_FOR
    notes = dict.fromkeys(promise.offered if still_offered else (), "offered")
    notes |= dict.fromkeys(promise.agreed, "in a draft" if waits else "")
    return [
        Entry(
            span, f"{said['who']}: {said['subject']}".rstrip(": "), "reply", "pencilled" if note else "busy",
            note, uid=f"{action.digest[:32]}@sayso", people=frozenset([said["address"]]),
            mail_key=action.context.get("answers", {}).get("key", ""), action_id=action.id,
        )
        for span, note in notes.items()
        if span.overlaps(within)
    ]  # fmt: skip
