"""The calls into the child process that parses calendars.

Each has a process of its own. The library keeps every time zone that it has seen, and a zone from a
stranger's mail must not move the person's events.
"""

import threading
from datetime import datetime
from typing import Any

from connectors.calendar.events import BadCalendar, Message, Reading, Scope, Source
from connectors.child import ChildFailed, ParserChild, TooMuchMemory

SILENCE_SECONDS = 20
_LARGEST_INVITATION = 2_000_000


def read_calendar(source: Source, scope: Scope, cancel: threading.Event | None = None) -> Reading:
    reading: Reading = _call("fetch:read", source, scope, cancel=cancel)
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


def _call(function: str, *arguments: Any, cancel: threading.Event | None = None) -> Any:
    at_event = [""]
    try:
        with ParserChild("calendar reader") as child:
            return child.call(
                f"connectors.calendar.{function}", *arguments, timeout=SILENCE_SECONDS,
                on_report=lambda title: at_event.__setitem__(0, title), cancel=cancel,
            )  # fmt: skip
    except (ChildFailed, TooMuchMemory) as error:
        if at_event[0]:
            raise BadCalendar(
                f"The repeats of the event “{at_event[0]}” have no end that Sayso can work out.",
                "Change or remove it in your calendar program.",
            ) from error
        raise BadCalendar(f"Sayso could not read the calendar. {error.headline}") from error
