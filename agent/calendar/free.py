"""Finding free time, by plain arithmetic."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from agent.calendar.entry import Entry, Span
from agent.store.settings import Option, Settings
from connectors.errors import SaysoError

_HOURS = Option("working_hours", ["09:00", "17:00"])
_DAYS = Option("working_days", [0, 1, 2, 3, 4])
_STEP = timedelta(minutes=30)


@dataclass(frozen=True)
class WorkingHours:
    opens: time
    closes: time
    days: tuple[int, ...]
    """From 0 for Monday."""

    @classmethod
    def of(cls, settings: Settings) -> "WorkingHours":
        opens, closes = map(time.fromisoformat, settings.get(_HOURS))
        return cls(opens, closes, tuple(settings.get(_DAYS)))

    def save(self, settings: Settings) -> None:
        if self.closes <= self.opens or not self.days:
            raise SaysoError(
                "Working hours need a day, and must end after they begin.", "They were not changed."
            )
        settings.set(_HOURS, [f"{self.opens:%H:%M}", f"{self.closes:%H:%M}"])
        settings.set(_DAYS, sorted(self.days))

    def on(self, day: date, zone: tzinfo) -> Span:
        return Span(datetime.combine(day, self.opens, zone), datetime.combine(day, self.closes, zone))

    def hold(self, span: Span, zone: tzinfo) -> bool:
        day = span.start.astimezone(zone).date()
        hours = self.on(day, zone)
        return day.weekday() in self.days and hours.start <= span.start and span.end <= hours.end


def lasting(start: datetime, length: timedelta) -> Span:
    # In UTC, since adding to a local time ignores a change of the clocks.
    return Span(start, (start.astimezone(UTC) + length).astimezone(start.tzinfo))


def clashes(span: Span, entries: Sequence[Entry], *holds: str) -> list[Entry]:
    return [entry for entry in entries if entry.hold in holds and entry.span.overlaps(span)]


def free_within(
    window: Span, length: timedelta, taken: Sequence[Entry], earliest: datetime
) -> Iterator[Span]:
    """At the window's start, and on each half hour after it."""
    taken = [entry for entry in taken if entry.span.overlaps(window)]
    start = window.start
    while (span := lasting(start, length)).end <= window.end:
        if start >= earliest and not any(entry.span.overlaps(span) for entry in taken):
            yield span
        start += _STEP - timedelta(minutes=start.minute % 30)


def spread(spans: Sequence[Span], cost: Callable[[Span], float], count: int) -> list[Span]:
    """The best, on different days as far as there are any, in the order of time."""
    ranked, chosen = sorted(spans, key=cost), list[Span]()
    for apart in (lambda a, b: a.start.date() != b.start.date(), lambda a, b: not a.overlaps(b)):
        for span in ranked:
            if len(chosen) < count and all(apart(span, other) for other in chosen):
                chosen.append(span)
    return sorted(chosen)
