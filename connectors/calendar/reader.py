"""The calls into the child process that parses calendars.

Each has a process of its own. The library keeps every time zone that it has seen, and a zone from a
stranger's mail must not move the person's events.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from typing import Any

from connectors.calendar.events import BadCalendar, Message, Reading, Scope, Source
from connectors.child import Child, ChildFailed, ParserChild, TooMuchMemory

SECONDS_FOR_AN_EVENT = 5
_SILENCE_SECONDS = 20
_HERE = "connectors.calendar"
_LARGEST_INVITATION = 2_000_000


def read_calendar(source: Source, scope: Scope, cancel: threading.Event | None = None) -> Reading:
    at_event = [""]
    with _child(at_event) as child:
        call = partial(child.call, on_report=at_event.append, cancel=cancel)
        call(f"{_HERE}.fetch:fetch", source, scope, timeout=_SILENCE_SECONDS)
        reading: Reading = call(f"{_HERE}.fetch:read", source, scope, timeout=SECONDS_FOR_AN_EVENT)
    return reading


def read_invitation(data: bytes, scope: Scope) -> list[Message]:
    if len(data) > _LARGEST_INVITATION:
        raise BadCalendar("The invitation in this mail is larger than 2 MB.", "Open it in your mail program.")
    return list(_call("itip:read", data, scope))


def reply(invitation: str, address: str, name: str, answer: str, now: datetime) -> str:
    return str(_call("itip:reply", invitation, address, name, answer, now))


def event_file(uid: str, start: datetime, end: datetime, title: str, now: datetime) -> str:
    return str(_call("itip:as_file", uid, start, end, title, now))


def invitation_file(invitation: str) -> str:
    return str(_call("itip:without_guests", invitation))


def _call(function: str, *arguments: Any) -> Any:
    with _child([""]) as child:
        return child.call(f"{_HERE}.{function}", *arguments, timeout=_SILENCE_SECONDS)


@contextmanager
def _child(at_event: list[str]) -> Iterator[Child]:
    """The last of `at_event` is the title of the event that the child has begun."""
    try:
        with ParserChild("calendar reader") as child:
            yield child
    except (ChildFailed, TooMuchMemory) as error:
        if at_event[-1]:
            raise BadCalendar(
                f"The repeats of the event “{at_event[-1]}” have no end that Sayso can work out.",
                "Change or remove it in your calendar program.",
            ) from error
        raise BadCalendar(f"Sayso could not read the calendar. {error.headline}") from error
