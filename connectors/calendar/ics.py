"""iCalendar text, made into the occurrences within a span of time. Runs in a child process.

The text is cut into events before any is parsed. So a damaged one costs only itself, and the years
that are over cost almost nothing.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any

import icalendar
import recurring_ical_events

from connectors import child
from connectors.calendar.events import BadCalendar, Event, Reading, Scope
from connectors.decoding import as_text

MOST_OCCURRENCES = 100_000
_LONGEST_LINE = 200
_FOLD = re.compile(rb"\r?\n[ \t]")
_REPEATS = re.compile(r"^(?:RRULE|RDATE|RECURRENCE-ID)", re.M | re.I)
_END_DAY = re.compile(r"^DTEND[^\n]*:(\d{8})", re.M | re.I)
_EXPORT_AGAIN = "Export it again from your calendar program."


@dataclass
class Parts:
    properties: dict[str, str] = field(default_factory=dict)
    zones: dict[str, None] = field(default_factory=dict)
    events: dict[str, list[str]] = field(default_factory=dict)
    """By UID: a repeating event and its exceptions belong together."""

    def text_of(self, events: list[str], *, zones: bool = True) -> str:
        zone = self.properties.get("X-WR-TIMEZONE")
        head = ["BEGIN:VCALENDAR", "VERSION:2.0", *([f"X-WR-TIMEZONE:{zone}"] if zone else [])]
        return "\n".join([*head, *(self.zones if zones else ()), *events, "END:VCALENDAR", ""])


def read(parts: Parts, scope: Scope) -> Reading:
    events, unreadable = list[Event](), []
    for zone in parts.zones:
        child.report("")
        _remember(zone)
    over = f"{scope.since - timedelta(days=2):%Y%m%d}"
    for texts in parts.events.values():
        if all(_ended_before(text, over) for text in texts):
            continue
        title = line_of(property_in(texts[0], "SUMMARY")) or "(no title)"
        child.report(title)
        try:
            events += occurrences(icalendar.Calendar.from_ical(parts.text_of(texts, zones=False)), scope)
        except BadCalendar:
            raise
        except Exception:  # the libraries raise errors of many kinds for a damaged event
            unreadable.append(title)
        if len(events) > MOST_OCCURRENCES:
            raise BadCalendar(
                f"This calendar has more than {MOST_OCCURRENCES:,} events in the coming year.",
                "Look for an event that repeats far too often.",
            )
    if unreadable and len(unreadable) == len(parts.events):
        raise BadCalendar("This calendar is damaged: none of its events can be read.", _EXPORT_AGAIN)
    return Reading(line_of(parts.properties.get("X-WR-CALNAME", "")), events, unreadable)


def cut(data: bytes) -> Parts:
    # Some programs fold a line in the middle of a character, so unfolding comes before decoding.
    is_wide = b"\0" in data[:8]
    text = as_text(_FOLD.sub(b"", as_text(data).encode() if is_wide else data))
    lines = [line.strip("\ufeff \t") for line in re.split(r"[\r\n]+", text.strip())]
    if lines[0].upper() != "BEGIN:VCALENDAR":
        raise BadCalendar("This is not a calendar.", "Sayso needs an .ics file, or the address of one.")
    parts, block, is_open = Parts(), list[str](), False
    for line in lines:
        if (mark := line[:16].upper()) in ("", "RRULE:", "EXDATE:", "RDATE:"):
            continue  # some feeds write these empty
        if mark in ("BEGIN:VEVENT", "BEGIN:VTIMEZONE", "END:VCALENDAR") and block:
            break
        if mark in ("BEGIN:VCALENDAR", "END:VCALENDAR"):
            is_open = mark == "BEGIN:VCALENDAR"
        elif block or mark in ("BEGIN:VEVENT", "BEGIN:VTIMEZONE"):
            block.append(line)
        elif mark.startswith(("METHOD:", "X-WR-")):
            name, _, value = line.partition(":")
            parts.properties[name.partition(";")[0].upper()] = value
        if block and mark in ("END:VEVENT", "END:VTIMEZONE"):
            whole, block = "\n".join(block), []
            if mark == "END:VTIMEZONE":
                parts.zones[whole] = None
            else:
                parts.events.setdefault(property_in(whole, "UID") or whole, []).append(whole)
    if block or is_open:
        raise BadCalendar("This calendar is damaged: it breaks off in the middle.", _EXPORT_AGAIN)
    return parts


def occurrences(calendar: Any, scope: Scope) -> list[Event]:
    for event in calendar.events:
        _check(event)
    found = recurring_ical_events.of(calendar).between(scope.since, scope.until)
    return [_event(one, scope) for one in found if str(one.get("STATUS", "")).upper() != "CANCELLED"]


def property_in(text: str, name: str) -> str:
    found = re.search(rf"^{name}(?:;[^:\n]*)?:(.*)", text, re.M | re.I)
    return found[1] if found else ""


def line_of(value: object) -> str:
    line = " ".join(str(value or "").split())
    return line if len(line) <= _LONGEST_LINE else f"{line[: _LONGEST_LINE - 1]}…"


def listed(component: Any, name: str) -> list[Any]:
    value = component.get(name, [])
    return value if isinstance(value, list) else [value]


def address_of(person: Any) -> str:
    """iCloud names people by a path, and gives the address beside it."""
    address = str(person).lower()
    if not address.startswith("mailto:"):
        address = str(person.params.get("EMAIL", address)).lower()
    return address.removeprefix("mailto:").strip()


def in_utc(when: date, zone: tzinfo) -> datetime:
    moment = when if isinstance(when, datetime) else datetime.combine(when, time())
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


def _remember(zone: str) -> None:
    """The library keeps each zone that it has parsed. Events in a damaged one are reported by `_check`."""
    try:
        icalendar.Calendar.from_ical(f"BEGIN:VCALENDAR\n{zone}\nEND:VCALENDAR\n")
    except Exception:
        return


def _ended_before(text: str, day: str) -> bool:
    end = _END_DAY.search(text)
    return bool(end and end[1] < day and not _REPEATS.search(text))


def _check(event: Any) -> None:
    timing = {"DTSTART", "DTEND", "DURATION", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID"}
    if any(name in timing for name, _ in event.errors):
        raise ValueError("its times are damaged")
    start = event["DTSTART"]
    if "TZID" in start.params and isinstance(start.dt, datetime) and not start.dt.tzinfo:
        raise ValueError("its time zone is unknown")
    for rule in listed(event, "RRULE"):
        if int(rule.get("INTERVAL", [1])[0]) < 1:
            raise ValueError("it repeats without moving on")
        if _too_often(rule):
            raise BadCalendar(
                f"The event “{line_of(event.get('SUMMARY'))}” repeats too often to be read.",
                "Change or remove it in your calendar program.",
            )


def _too_often(rule: Any) -> bool:
    in_an_hour = len(rule.get("BYSECOND", [0])) * len(rule.get("BYMINUTE", [0]))
    is_few = 0 < int(rule.get("COUNT", [0])[0]) <= 1000
    return not is_few and (rule["FREQ"][0].upper() in ("SECONDLY", "MINUTELY") or in_an_hour > 4)


def _people(event: Any) -> Iterator[Any]:
    yield from listed(event, "ORGANIZER")
    yield from listed(event, "ATTENDEE")


def _own_answer(event: Any, scope: Scope) -> str:
    own = (guest for guest in listed(event, "ATTENDEE") if address_of(guest) in scope.own)
    return next((str(guest.params.get("PARTSTAT", "")).upper() for guest in own), "")


def _blocks(event: Any) -> bool:
    transparency, shown_as, meant_as = (
        str(event.get(name, "")).upper()
        for name in ("TRANSP", "X-MICROSOFT-CDO-BUSYSTATUS", "X-MICROSOFT-CDO-INTENDEDSTATUS")
    )
    # Outlook's feeds show a series as free until its invitation is answered.
    return transparency != "TRANSPARENT" and (shown_as != "FREE" or meant_as == "BUSY")


def _event(event: Any, scope: Scope) -> Event:
    start, end = event["DTSTART"].dt, event["DTEND"].dt
    all_day = not isinstance(start, datetime)
    if all_day and end <= start:
        end = start + timedelta(days=1)
    return Event(
        in_utc(start, scope.zone),
        in_utc(end, scope.zone),
        line_of(event.get("SUMMARY")),
        line_of(event.get("LOCATION")),
        all_day,
        _blocks(event),
        str(event.get("UID", "")),
        " ".join(dict.fromkeys(map(address_of, _people(event))))[:2000],
        _own_answer(event, scope),
    )
