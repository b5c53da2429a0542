"""Invitations and the answers to them (iTIP, RFC 5546), and an event as a file. Runs in a child process."""

from datetime import UTC, datetime
from typing import Any

import icalendar

from connectors.calendar import ics
from connectors.calendar.events import BadCalendar, Message, Scope

_PRODUCT = "-//Sayso//Sayso//EN"
_MOST_PARTS = 200
# RFC 5546, 3.2.3 requires the first of these where they exist. The others help a person who reads it.
_REPEATED_IN_A_REPLY = (
    "UID",
    "SEQUENCE",
    "RECURRENCE-ID",
    "ORGANIZER",
    "DTSTART",
    "DTEND",
    "DURATION",
    "SUMMARY",
)


def read(data: bytes, scope: Scope) -> list[Message]:
    """One for the event, and one for each of its exceptions."""
    parts = ics.cut(data)
    method = parts.properties.get("METHOD", "").strip().upper()
    if method not in ("REQUEST", "CANCEL", "REPLY"):
        return []
    texts = [text for texts in parts.events.values() for text in texts][:_MOST_PARTS]
    try:
        return [_message(method, parts.text_of([text]), scope) for text in texts]
    except BadCalendar:
        raise
    except Exception as error:  # the libraries raise errors of many kinds for a damaged event
        raise BadCalendar(
            "The invitation in this mail is damaged.", "Ask its sender for it again."
        ) from error


def reply(invitation: str, address: str, name: str, answer: str, now: datetime) -> str:
    asked = icalendar.Calendar.from_ical(invitation)
    event = icalendar.Event(
        {key: asked.events[0][key] for key in _REPEATED_IN_A_REPLY if key in asked.events[0]}
    )
    event.add("DTSTAMP", now.astimezone(UTC).replace(microsecond=0))
    event.add("ATTENDEE", f"mailto:{address}", {"PARTSTAT": answer} | ({"CN": name} if name else {}))
    return _text([*asked.walk("VTIMEZONE"), event], "REPLY")


def as_file(uid: str, start: datetime, end: datetime, title: str, now: datetime) -> str:
    """It has no guests and no method, so that the calendar program mails nobody."""
    event = icalendar.Event()
    times = {"DTSTAMP": now, "DTSTART": start, "DTEND": end}
    event.add("UID", uid)
    event.add("SUMMARY", title)
    for key, moment in times.items():
        event.add(key, moment.astimezone(UTC).replace(microsecond=0))
    return _text([event])


def without_guests(invitation: str) -> str:
    """The invited event with its repeats, for a calendar program that must not answer it again."""
    asked = icalendar.Calendar.from_ical(invitation)
    event = asked.events[0]
    for key in ("ORGANIZER", "ATTENDEE", "ATTACH"):
        event.pop(key, None)
    event.subcomponents = []  # an alarm can send mail or run a program
    return _text([*asked.walk("VTIMEZONE"), event])


def _text(components: list[Any], method: str = "") -> str:
    calendar = icalendar.Calendar(
        {"PRODID": _PRODUCT, "VERSION": "2.0"} | ({"METHOD": method} if method else {})
    )
    calendar.subcomponents = components
    return str(calendar.to_ical().decode())


def _message(method: str, text: str, scope: Scope) -> Message:
    calendar = icalendar.Calendar.from_ical(text)
    event = calendar.events[0]
    organiser, guests = event.get("ORGANIZER"), ics.listed(event, "ATTENDEE")
    is_off = method == "REQUEST" and str(event.get("STATUS", "")).upper() == "CANCELLED"
    original, stamp = event.get("RECURRENCE-ID"), event.get("DTSTAMP")
    return Message(
        method="CANCEL" if is_off else method,
        uid=str(event["UID"]),
        occurrence=ics.in_utc(original.dt, scope.zone).isoformat() if original else "",
        sequence=min(int(event.get("SEQUENCE", 0)), 2**31),
        stamp=ics.in_utc(stamp.dt, UTC) if stamp else None,
        organiser=ics.address_of(organiser) if organiser else "",
        organiser_name=ics.line_of(organiser.params.get("CN")) if organiser else "",
        guests={ics.address_of(guest): ics.line_of(guest.params.get("CN")) for guest in guests},
        answers={ics.address_of(guest): str(guest.params.get("PARTSTAT", "")).upper() for guest in guests},
        title=ics.line_of(event.get("SUMMARY")),
        place=ics.line_of(event.get("LOCATION")),
        repeats="RRULE" in event or "RDATE" in event,
        events=ics.occurrences(calendar, scope) if method == "REQUEST" else [],
        ics=text,
    )
