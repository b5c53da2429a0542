"""What one outgoing mail says of the person's time, following its text however that was changed."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Any

from agent.calendar.cues import cue
from agent.calendar.entry import Span
from agent.calendar.free import lasting
from agent.calendar.offers import offers_in
from agent.gate.kind import Content
from agent.mailbox.sending import letter_in
from agent.store.tables import Action
from agent.text.letters import fold
from agent.text.spoken_times import Spoken
from agent.text.time_zones import own_zone

KEY = "times"
"""In an outgoing mail's context. See `context_for`."""
_FEW_WORDS = 5


@dataclass(frozen=True)
class Promise:
    agreed: tuple[Span, ...] = ()
    offered: tuple[Span, ...] = ()


def context_for(about: dict[str, Any], promise: Promise, sentence: str) -> dict[str, Any]:
    """`about` has `who`, `address`, `subject`, `language`, `minutes`, `theirs` (the times that were put
    forward) and `offset` (the minutes ahead of UTC in which the reply gives its times)."""
    spans = {name: [span.stored() for span in getattr(promise, name)] for name in ("agreed", "offered")}
    return {KEY: about | spans | {"sentence": sentence}}


def promise_in(action: Action, content: Content) -> Promise:
    written = action.created_at.astimezone(timezone(timedelta(minutes=action.context[KEY]["offset"])))
    if written.utcoffset() == written.astimezone(own_zone()).utcoffset():
        written = written.astimezone(own_zone())
    return promise_of(letter_in(content).body, written, action.context[KEY])


def promise_of(body: str, written: datetime, said: dict[str, Any]) -> Promise:
    agreed, offered, theirs = (
        tuple(map(Span.of, said.get(name, []))) for name in ("agreed", "offered", "theirs")
    )
    if said["sentence"] and said["sentence"] in " ".join(body.split()):
        return Promise(agreed, offered)
    at_issue = agreed or theirs
    # In "4pm is better", the day is the one that was asked about.
    day = at_issue[0].start.astimezone(written.tzinfo).date().isoformat() if at_issue else ""
    offers = offers_in(body, day, written, said["language"], [(0, len(body))])
    lengths = {span.start: span.end - span.start for span in (*theirs, *offered, *agreed)}
    usual = timedelta(minutes=said["minutes"])
    spans = [span for one in offers.offered if (span := _span(one, written, lengths, usual))]
    taken = [span for span in spans if span in (*agreed, *theirs)]
    if len(taken) == 1:
        return Promise(agreed=tuple(taken))
    if spans:
        is_question = any("?" in body[start:end] for start, end in offers.sentences)
        return Promise(offered=tuple(spans)) if is_question or spans[1:] else Promise(agreed=tuple(spans))
    # "Yes, see you then", or "Thursday works".
    days = {one.day for one in offers.offered}
    meant = [span for span in at_issue if not days or span.start.astimezone(written.tzinfo).date() in days]
    folded, language = fold(body), offers.language
    says_yes = bool(agreed or cue("yes", language).search(folded)) and not _refuses(folded, language)
    return Promise(agreed=tuple(meant)) if says_yes and len(meant) == 1 else Promise()


def _span(
    one: Spoken, written: datetime, lengths: dict[datetime, timedelta], usual: timedelta
) -> Span | None:
    if not (one.day and one.at) or one.loose:
        return None
    start, end = (
        datetime.combine(one.day, at, one.zone or written.tzinfo) for at in (one.at, one.until or one.at)
    )
    return Span(start, end) if end > start else lasting(start, lengths.get(start, usual))


def _refuses(folded: str, language: str) -> bool:
    """A "not" counts in a sentence about the time, or in one as short as "Sorry, I can't"."""
    for sentence in re.split(r"[.!?\n]", folded):
        no, not_no, *about_it = (
            cue(name, language).search(sentence) for name in ("no", "not_no", "frame", "meeting", "yes")
        )
        if no and not not_no and (any(about_it) or len(sentence.split()) <= _FEW_WORDS):
            return True
    return False
