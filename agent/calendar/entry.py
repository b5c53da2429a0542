"""A span of time, and what takes one up."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Literal, NamedTuple

from agent.text.time_zones import own_zone


class Span(NamedTuple):
    start: datetime
    end: datetime

    def overlaps(self, other: "Span") -> bool:
        # An event without length still takes its moment.
        return (self.start < other.end and other.start < self.end) or self.start == other.start

    @property
    def first_day(self) -> date:
        return self.start.astimezone(own_zone()).date()

    def stored(self) -> list[str]:
        return [self.start.isoformat(), self.end.isoformat()]

    @classmethod
    def of(cls, stored: list[str]) -> "Span":
        return cls(datetime.fromisoformat(stored[0]), datetime.fromisoformat(stored[1]))

    @classmethod
    def day(cls, day: date) -> "Span":
        zone = own_zone()
        return cls(datetime.combine(day, time(), zone), datetime.combine(day + timedelta(1), time(), zone))


@dataclass(frozen=True)
class Entry:
    span: Span
    title: str
    source: Literal["calendar", "invitation", "reply"]
    hold: Literal["busy", "pencilled", "free"] = "busy"
    """Pencilled in is what is not settled: an unanswered invitation, a time that a draft names."""
    note: str = ""
    """Why it is pencilled in, or where it takes place."""
    all_day: bool = False
    uid: str = ""
    people: frozenset[str] = frozenset()
    mail_key: str = ""
    action_id: int = 0

    def hours(self, day: date | None = None) -> str:
        """As seen on `day`: an event can begin before it and end after it."""
        start, end = (moment.astimezone(own_zone()) for moment in self.span)
        whole = Span.day(day or start.date())
        if self.all_day or (start <= whole.start and end >= whole.end):
            return "All day"
        if start < whole.start:
            return f"Until {end:%H:%M}"
        return f"From {start:%H:%M}" if end > whole.end else f"{start:%H:%M}–{end:%H:%M}"

    def line(self, day: date | None = None) -> str:
        note = f" ({self.note})" if self.hold == "pencilled" else ""
        return f"{self.hours(day)} {self.title or '(no title)'}{note}"

    def dated_line(self) -> str:
        return f"{day_in_words(self.span.start)}, {self.line()}"


def day_in_words(moment: datetime) -> str:
    local = moment.astimezone(own_zone())
    return f"{local:%a} {local.day} {local:%b}"


def in_words(moment: datetime) -> str:
    """For the person, in their own zone."""
    return f"{day_in_words(moment)}, {moment.astimezone(own_zone()):%H:%M}"
