"""The times that replies agree to or offer. They are read from the gate, so they keep in step with it."""

from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import lru_cache
from typing import Any

from sqlmodel import col, func, select

from agent.base import clock
from agent.base.events import Events
from agent.calendar.cues import cue
from agent.calendar.entry import Entry, Span
from agent.calendar.free import lasting
from agent.calendar.offers import offers_in
from agent.gate import states
from agent.gate.kind import Content
from agent.mailbox.sending import letter_in
from agent.store.database import Database
from agent.store.settings import Option, Settings
from agent.store.tables import LIVE, MAYBE_HAPPENED, Action, State
from agent.text.letters import fold
from agent.text.time_zones import own_zone

KEY = "times"
"""In an outgoing mail's context. See `context_for`."""
_RELEASED = Option("released_times", list[int]())
_OFFERS_HOLD_FOR = timedelta(days=3)
_LOOKS_BACK = timedelta(days=400)


@dataclass(frozen=True)
class Promise:
    """What one mail says of the person's time."""

    agreed: tuple[Span, ...] = ()
    offered: tuple[Span, ...] = ()


def context_for(about: dict[str, Any], promise: Promise, sentence: str) -> dict[str, Any]:
    """`about` has `who`, `address`, `subject`, `language`, `minutes`, and `offset`: the minutes
    ahead of UTC in which the reply gives its times."""
    spans = {name: [span.stored() for span in getattr(promise, name)] for name in ("agreed", "offered")}
    return {KEY: about | spans | {"sentence": sentence}}


def promise_in(action: Action, content: Content) -> Promise:
    """Follows the text as it stands, which the person may have changed."""
    said, body = action.context[KEY], letter_in(content).body
    drafted = Promise(tuple(map(Span.of, said["agreed"])), tuple(map(Span.of, said["offered"])))
    if said["sentence"] and said["sentence"] in " ".join(body.split()):
        return drafted
    written = action.created_at.astimezone(timezone(timedelta(minutes=said["offset"])))
    if written.utcoffset() == written.astimezone(own_zone()).utcoffset():
        written = written.astimezone(own_zone())
    return _typed(body, written, written.utcoffset(), said["language"], said["minutes"], drafted)


@lru_cache(maxsize=1000)
def _typed(body: str, written: datetime, _: object, language: str, minutes: int, drafted: Promise) -> Promise:
    """The third argument keeps apart, in the cache, one moment in two zones."""
    offers = offers_in(body, "", written, language, [(0, len(body))])
    lengths = {span.start: span.end - span.start for span in drafted.agreed + drafted.offered}
    spans = []
    for one in offers.offered:
        if one.day and one.at and not one.loose:
            start = datetime.combine(one.day, one.at, one.zone or written.tzinfo)
            end = datetime.combine(one.day, one.until or one.at, start.tzinfo)
            usual = lengths.get(start, timedelta(minutes=minutes))
            spans.append(Span(start, end) if end > start else lasting(start, usual))
    if not spans:
        # "Yes, see you then" keeps the drafted time.
        days = {span.start.astimezone(written.tzinfo).date() for span in drafted.agreed}
        is_other_day = any(one.day not in days for one in offers.offered)
        return (
            Promise() if is_other_day or cue("no", language).search(fold(body)) else Promise(drafted.agreed)
        )
    is_question = any("?" in body[start:end] for start, end in offers.sentences)
    if spans == list(drafted.agreed) or (len(spans) == 1 and not is_question):
        return Promise(agreed=tuple(spans))
    return Promise(offered=tuple(spans))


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
