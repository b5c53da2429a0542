"""The answer to a mail about meeting: which of its times are free, which others are, and how to say so."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, tzinfo
from email.utils import parsedate_to_datetime
from typing import Any, Literal, Protocol

from agent.base import clock
from agent.calendar.agenda import Agenda, is_with
from agent.calendar.agreed import Promise, context_for
from agent.calendar.entry import Entry, Span, day_in_words, in_words
from agent.calendar.free import WorkingHours, clashes, free_within, lasting, spread
from agent.calendar.offers import Offers, offers_in
from agent.calendar.sentences import Wording
from agent.store.settings import Settings
from agent.text.spoken_times import Spoken
from agent.text.time_words import TIME_LANGUAGES
from agent.text.time_zones import own_zone
from connectors.mail.compose import bare_subject
from connectors.mail.message import Mail

_USUAL_MINUTES = 60
_NOTICE = timedelta(hours=1)
_DAYS_SEARCHED = 21
_WAKING_HOURS = range(8, 20)
_LIKED_HOURS = (10, 14, 11)


class Ask(Protocol):
    @property
    def kind(self) -> str: ...
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


@dataclass(frozen=True)
class Offered:
    quote: str
    span: Span
    free: Span | None
    """All of it, or the time to take within "Thursday morning". None on a clash."""
    doubt: str
    """Why the person should look before it is taken."""
    spoken: Spoken


@dataclass(frozen=True)
class TimeAnswer:
    label: str
    sentence: str
    context: dict[str, Any]
    """For the outgoing mail's context."""


@dataclass(frozen=True)
class Times:
    covers: tuple[int, ...]
    """Which of the mail's asks this answers."""
    offered: list[Offered]
    verdict: Literal["accept", "clash", "offer"]
    answers: list[TimeAnswer]
    """The best first."""
    sure: bool
    """Whether the first may be taken unasked, for a sender whom the person knows."""
    source: str
    day: list[str]
    """The events of the day in question. For the person alone, never for a draft."""
    stale: str
    context: dict[str, Any]
    """For a reply in the person's own words."""


class Scheduling:
    def __init__(self, settings: Settings, agenda: Agenda) -> None:
        self._settings = settings
        self._agenda = agenda

    def times_for(self, mail: Mail, asks: Sequence[Ask], language: str, formal: bool) -> Times | None:
        """None if the mail is not about finding a time to meet. Uses local data only."""
        written, zone_is_sure = _written(mail)
        places = [(ask.start, ask.end) for ask in asks]
        offers = offers_in(mail.new_text, mail.subject, written, language, places)
        covers = tuple(
            number
            for number, ask in enumerate(asks)
            if any(ask.start < end and start < ask.end for start, end in offers.sentences)
        )
        about_time = [number for number, ask in enumerate(asks) if ask.kind == "time"]
        has_hour = any(not one.loose for one in offers.offered)
        if offers.about_meeting:
            if not (offers.offered or offers.asks_when or about_time):
                return None
        elif not has_hour and not (offers.offered and set(covers) & set(about_time)):
            return None
        if not covers:  # "I have Monday at 3 open. Does that work?"
            last = max((end for _, end in offers.sentences), default=0)
            following = [n for n, ask in enumerate(asks) if ask.kind != "open" and 0 <= ask.start - last < 3]
            covers = tuple(about_time or following)
        planner = _Planner(self._agenda, WorkingHours.of(self._settings), mail, offers, written, zone_is_sure)
        times = planner.times(language if language in TIME_LANGUAGES else offers.language, formal)
        is_plain = (offers.about_meeting or has_hour) and bool(offers.sentences and covers)
        return replace(times, covers=covers, sure=times.sure and is_plain)


def _written(mail: Mail) -> tuple[datetime, bool]:
    """When, in the sender's zone, and whether the mail shows that zone. Outlook dates all mail in UTC."""
    dated = mail.date or clock.now()
    with suppress(KeyError, ValueError):
        if (stated := parsedate_to_datetime(mail.headers["date"][0])).tzinfo and mail.date:
            dated = stated
    local = dated.astimezone(own_zone())
    if dated.utcoffset() == local.utcoffset():
        return local, True
    return (dated, True) if dated.utcoffset() else (local, False)


class _Planner:
    def __init__(
        self, agenda: Agenda, hours: WorkingHours, mail: Mail, offers: Offers, written: datetime, sure: bool
    ) -> None:
        self._agenda, self._hours, self._mail, self._offers = agenda, hours, mail, offers
        self._written, self._zone_is_sure = written, sure
        self._zone, self._now = own_zone(), clock.now()
        self._length = timedelta(minutes=offers.minutes or _USUAL_MINUTES)

    def times(self, language: str, formal: bool) -> Times:
        on_one_day = [one for one in self._offers.offered if one.days == 1]
        offered = list({one.span: one for one in map(self._judged, on_one_day)}.values())
        free = sorted((one for one in offered if one.free), key=lambda one: bool(one.doubt))
        others = self._others(offered)
        wording = self._wording(language if language in TIME_LANGUAGES else "en", formal, offered)
        answers = [self._yes(one, wording) for one in free[:3]]
        if offered:
            answers += self._no(offered, others, wording)
        elif others:
            label = "Offer " + _listed(others)
            answers.append(self._answer(label, wording.offer(others), wording, offered=others))
        first = free[0].free if free else offered[0].span if offered else next(iter(others), None)
        stale = self._agenda.doubt(first)
        source, doubt = self._source(offered, free, others)
        if not self._agenda.has_calendar() and (free or not offered):
            doubt = f"{doubt} No calendar is set up, so Sayso knows only what you agreed to by mail.".strip()
        day = first.start.astimezone(self._zone).date() if first else None
        return Times(
            (), offered, "accept" if free else "clash" if offered else "offer", answers,
            bool(answers) and not doubt and not stale, " ".join(filter(None, (source, doubt, stale))),
            [entry.line(day) for entry in self._agenda.on(day)] if day else [], stale,
            self._answer("", "", wording).context,
        )  # fmt: skip

    def _taken(self, span: Span) -> list[Entry]:
        """What was offered to this sender is theirs to take."""
        address = self._mail.sender.address
        return [entry for entry in self._agenda.between(span) if not is_with(entry, span, address)]

    def _zone_of(self, one: Spoken) -> tzinfo:
        return self._zone if one.readers_zone else one.zone or self._written.tzinfo or self._zone

    def _span(self, one: Spoken, day: date) -> Span:
        zone, working = self._zone_of(one), self._hours.on(day, self._zone)
        start = datetime.combine(day, one.at, zone) if one.at else working.start
        if one.until:
            end = datetime.combine(day, one.until, zone)
            return Span(start, end if end > start or not one.at else end + timedelta(days=1))
        return (
            Span(start, max(working.end, start + self._length)) if one.loose else lasting(start, self._length)
        )

    def _judged(self, one: Spoken) -> Offered:
        assert one.day
        span = self._span(one, one.day)
        taken, quote = self._taken(span), " ".join(self._mail.new_text[one.start : one.end].split())
        busy = [entry for entry in taken if entry.hold == "busy"]
        if one.loose:
            liked = datetime.combine(one.day, max(one.usual or time(), time(10)), self._zone_of(one))
            free = min(
                free_within(span, self._length, busy, self._now + _NOTICE),
                key=lambda slot: (bool(self._doubt(slot, taken)), abs(slot.start - liked)),
                default=None,
            )
        else:
            free = span if span.start > self._now and not clashes(span, busy, "busy") else None
        doubt = self._doubt(free, taken) if free else ""
        if not free and (span.end if one.loose else span.start) <= self._now:
            doubt = "That time has passed."
        elif not free and any(self._names_sender(entry) for entry in busy if entry.span.start == span.start):
            doubt = "That may be this very meeting."
        return Offered(
            quote, span, free, f"“{quote}” can be read in more than one way." if one.doubtful else doubt, one
        )

    def _names_sender(self, entry: Entry) -> bool:
        names = {name.lower() for name in self._mail.sender.name.split() if len(name) > 2}
        return bool(names & set(entry.title.lower().replace(":", " ").split()))

    def _doubt(self, span: Span, taken: list[Entry]) -> str:
        if pencilled := clashes(span, taken, "pencilled"):
            return f"But there is {pencilled[0].line()}."
        return "" if self._hours.hold(span, self._zone) else "It is outside your working hours."

    def _others(self, offered: list[Offered]) -> list[Span]:
        """The nearest to what was offered, or three over the coming days."""
        today = self._now.astimezone(self._zone).date()
        period = next((one for one in self._offers.offered if one.days > 1 and not offered), None)
        near = max(offered[0].span.start, self._now).astimezone(self._zone) if offered else None
        first = (
            near.date() if near else max(period.day if period and period.day else today, today + timedelta(1))
        )
        days = [first + timedelta(n) for n in range(_DAYS_SEARCHED)]
        taken = self._taken(Span(Span.day(days[0]).start, Span.day(days[-1]).end))
        taken = [entry for entry in taken if entry.hold != "free"]
        exact = [one.span for one in offered if not one.spoken.loose]
        length = exact[0].end - exact[0].start if exact else self._length
        spans = [
            span
            for day in days
            if day.weekday() in self._hours.days and day not in self._offers.ruled_out
            for span in free_within(self._hours.on(day, self._zone), length, taken, self._now + 2 * _NOTICE)
            if not any(span.overlaps(one.span) for one in offered)
        ]
        last = period.day + timedelta(period.days) if period and period.day else self._offers.deadline
        spans = [span for span in spans if last and span.start.date() < last] or spans
        if period and period.at:  # "next week, in the afternoon"
            spans = [one for one in spans if one.overlaps(self._span(period, one.start.date()))] or spans
        awake = [span for span in spans if span.start.astimezone(self._written.tzinfo).hour in _WAKING_HOURS]

        def cost(span: Span) -> float:
            later = (span.start.date() - first).days
            liked = near.hour + near.minute / 60 if near else _LIKED_HOURS[later % len(_LIKED_HOURS)]
            return later * 24 + abs(span.start.hour + span.start.minute / 60 - liked)

        return spread(awake or spans, cost, 2 if offered else 3)

    def _wording(self, language: str, formal: bool, offered: list[Offered]) -> Wording:
        """In the zone that the sender used, which is named wherever the two may differ."""
        zone = self._zone_of(offered[0].spoken) if offered else self._zone
        moment = offered[0].span.start if offered else self._now
        zones = (zone, self._zone, self._written.tzinfo)
        differ = len({moment.astimezone(one).utcoffset() for one in zones}) > 1
        return Wording(language, formal, zone, differ or not self._zone_is_sure)

    def _yes(self, one: Offered, wording: Wording) -> TimeAnswer:
        assert one.free
        sentence = wording.yes(one.free, with_end=bool(one.spoken.until) and not one.spoken.loose)
        return self._answer(f"Yes, {in_words(one.free.start)}", sentence, wording, agreed=[one.free])

    def _no(self, offered: list[Offered], others: list[Span], wording: Wording) -> list[TimeAnswer]:
        no = wording.no([one.span for one in offered], loose=offered[0].spoken.loose)
        answers = [self._answer("No", no, wording)]
        if others:
            sentence = f"{no} {wording.others(others)}"
            answers.insert(0, self._answer(f"No, offer {_listed(others)}", sentence, wording, offered=others))
        return answers

    def _answer(
        self,
        label: str,
        sentence: str,
        wording: Wording,
        agreed: Sequence[Span] = (),
        offered: Sequence[Span] = (),
    ) -> TimeAnswer:
        sender = self._mail.sender
        about = {
            "who": sender.name or sender.address,
            "address": sender.address,
            "subject": bare_subject(self._mail.subject),
            "language": wording.language,
            "minutes": self._length // timedelta(minutes=1),
            "offset": (self._now.astimezone(wording.zone).utcoffset() or timedelta()) // timedelta(minutes=1),
        }
        return TimeAnswer(
            label, sentence, context_for(about, Promise(tuple(agreed), tuple(offered)), sentence)
        )

    def _source(self, offered: list[Offered], free: list[Offered], others: list[Span]) -> tuple[str, str]:
        """What was found, and why the person should look."""
        if free and free[0].free:
            return f"{in_words(free[0].free.start)} is free.", free[0].doubt
        no_room = "" if others else "The three weeks from then have no free time."
        if not offered:
            return "These times are free." if others else "", no_room
        named = [
            day_in_words(one.span.start) if one.spoken.loose else in_words(one.span.start) for one in offered
        ]
        doubt = next((one.doubt for one in offered if one.doubt), no_room)
        return f"Not free: {'; '.join(named)}.", doubt


def _listed(spans: list[Span]) -> str:
    return " or ".join(in_words(span.start) for span in spans)
