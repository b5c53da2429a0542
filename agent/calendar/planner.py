"""Holds the times that one mail offers against the agenda, and finds others."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from email.utils import parsedate_to_datetime

from agent.base import clock
from agent.calendar.agenda import Agenda, is_with
from agent.calendar.entry import Entry, Span
from agent.calendar.free import WorkingHours, clashes, free_within, lasting, spread
from agent.calendar.offers import Offers
from agent.text.spoken_times import Spoken
from agent.text.time_zones import own_zone
from connectors.mail.message import Mail

_USUAL_MINUTES = 60
_NOTICE = timedelta(hours=1)
_DAYS_SEARCHED = 21
_WAKING_HOURS = range(8, 20)
_LIKED_HOURS = (10, 14, 11)


@dataclass(frozen=True)
class Offered:
    span: Span
    free: Span | None
    """All of it, or the time to take within "Thursday morning". None on a clash."""
    doubt: str
    """Why the person should look before it is answered."""
    quote: str
    spoken: Spoken


def when_written(mail: Mail) -> tuple[datetime, bool]:
    """In the sender's zone, and whether the mail shows that zone. Outlook dates all mail in UTC."""
    dated = mail.date or clock.now()
    with suppress(KeyError, ValueError):
        if (stated := parsedate_to_datetime(mail.headers["date"][0])).tzinfo and mail.date:
            dated = stated
    local = dated.astimezone(own_zone())
    if dated.utcoffset() == local.utcoffset():
        return local, True
    return (dated, True) if dated.utcoffset() else (local, False)


class Planner:
    def __init__(
        self, agenda: Agenda, hours: WorkingHours, mail: Mail, offers: Offers, their_zone: tzinfo
    ) -> None:
        self._agenda, self._hours, self._mail, self._offers = agenda, hours, mail, offers
        self._their_zone, self._zone, self._now = their_zone, own_zone(), clock.now()
        self.length = timedelta(minutes=offers.minutes or _USUAL_MINUTES)

    def zone_of(self, one: Spoken) -> tzinfo:
        return self._zone if one.readers_zone else one.zone or self._their_zone

    def offered(self) -> list[Offered]:
        """ "3pm ET, 8pm UK" is one time."""
        judged = [self._judged(one, one.day) for one in self._offers.offered if one.day and one.days == 1]
        return [one for n, one in enumerate(judged) if one.span not in (other.span for other in judged[:n])]

    def others(self, offered: list[Offered]) -> tuple[list[Span], str]:
        """The two nearest to what was offered, or three over the coming days, and any doubt about them."""
        tomorrow = self._now.astimezone(self._zone).date() + timedelta(1)
        period = next((one for one in self._offers.offered if one.days > 1 and not offered), None)
        near = max(offered[0].span.start, self._now).astimezone(self._zone) if offered else None
        first = near.date() if near else max(period.day if period and period.day else tomorrow, tomorrow)
        exact = [one.span.end - one.span.start for one in offered if not one.spoken.loose]
        spans = self._free_from(first, exact[0] if exact else self.length)
        spans = [span for span in spans if not any(span.overlaps(one.span) for one in offered)]
        fitting = [
            span
            for span in spans
            if span.start.astimezone(self._their_zone).hour in _WAKING_HOURS
            and (not period or self._lies_in(period, span))
        ]
        deadline = self._offers.deadline or date.max
        in_time = [span for span in fitting if span.first_day < deadline]

        def cost(span: Span) -> float:
            later = (span.first_day - first).days
            liked = near.hour + near.minute / 60 if near else _LIKED_HOURS[later % len(_LIKED_HOURS)]
            return later * 24 + abs(span.start.hour + span.start.minute / 60 - liked)

        chosen = spread(in_time or fitting or spans, cost, 2 if offered else 3)
        if not chosen:
            return [], "The three weeks from then have no free time."
        return chosen, "" if in_time else "None of your free times fits the days or hours that they need."

    def _taken(self, within: Span) -> list[Entry]:
        return [entry for entry in self._agenda.between(within) if entry.hold != "free"]

    def _free_from(self, first: date, length: timedelta) -> list[Span]:
        days = [first + timedelta(later) for later in range(_DAYS_SEARCHED)]
        taken = self._taken(Span(Span.day(days[0]).start, Span.day(days[-1]).end))
        taken = [entry for entry in taken if not self._is_theirs(entry)]
        return [
            span
            for day in days
            if day.weekday() in self._hours.days and day not in self._offers.ruled_out
            for span in free_within(self._hours.on(day, self._zone), length, taken, self._now + 2 * _NOTICE)
        ]

    def _is_theirs(self, entry: Entry) -> bool:
        """What was offered to this sender is theirs to take."""
        return (
            entry.hold == "pencilled"
            and entry.source == "reply"
            and self._mail.sender.address in entry.people
        )

    def _lies_in(self, period: Spoken, span: Span) -> bool:
        assert period.day
        window = self._span(period, span.first_day)
        is_that_day = period.day <= span.first_day < period.day + timedelta(period.days)
        return is_that_day and window.start <= span.start and span.end <= window.end

    def _span(self, one: Spoken, day: date) -> Span:
        zone, working = self.zone_of(one), self._hours.on(day, self._zone)
        start = datetime.combine(day, one.at, zone) if one.at else working.start
        if one.until:
            end = datetime.combine(day, one.until, zone)
            if not one.at:
                return Span(min(start, end - self.length), end)
            return Span(start, end if end > start else end + timedelta(days=1))
        return (
            Span(start, max(working.end, start + self.length)) if one.loose else lasting(start, self.length)
        )

    def _judged(self, one: Spoken, day: date) -> Offered:
        span, address = self._span(one, day), self._mail.sender.address
        taken = [entry for entry in self._taken(span) if not self._is_theirs(entry)]
        if not one.loose:
            taken = [entry for entry in taken if not is_with(entry, span, address)]
        busy = clashes(span, taken, "busy")
        if one.loose:
            liked = datetime.combine(day, max(one.usual or time(), time(10)), self.zone_of(one))
            free = min(
                free_within(span, self.length, busy, self._now + _NOTICE),
                key=lambda slot: (bool(self._doubt(slot, taken)), abs(slot.start - liked)),
                default=None,
            )
        else:
            free = span if span.start > self._now and not busy else None
        quote = " ".join(self._mail.new_text[one.start : one.end].split())
        if one.doubtful:
            doubt = f"“{quote}” can be read in more than one way."
        elif any(self._may_be_this(entry, span, one) for entry in busy):
            doubt = "Your calendar may have this very meeting."
        elif free:
            doubt = self._doubt(free, taken)
        else:
            doubt = "That time has passed." if (span.end if one.loose else span.start) <= self._now else ""
        return Offered(span, free, doubt, quote, one)

    def _may_be_this(self, entry: Entry, span: Span, one: Spoken) -> bool:
        sender = self._mail.sender
        names = {name.lower() for name in sender.name.split() if len(name) > 2}
        names_them = sender.address in entry.people or names & set(
            entry.title.lower().replace(":", " ").split()
        )
        return bool(names_them or self._offers.confirms) and (one.loose or entry.span.start == span.start)

    def _doubt(self, span: Span, taken: list[Entry]) -> str:
        if pencilled := clashes(span, taken, "pencilled"):
            return f"But there is {pencilled[0].line()}."
        return "" if self._hours.hold(span, self._zone) else "It is outside your working hours."
