"""The invitations that have come by mail, with their updates, cancellations and answers."""

import hashlib
import re
from datetime import datetime, timedelta
from typing import Literal

from sqlmodel import Session, select

from agent.base import clock
from agent.base.events import Events
from agent.calendar.entry import Entry, Span, day_in_words, in_words
from agent.store.calendar import Invitation
from agent.store.database import Database
from connectors.calendar.events import Message

Name = tuple[str, str, str]
"""Organiser, UID and occurrence: an event's UID alone could be copied by any of its guests."""
IGNORED = "IGNORED"
"""In place of an answer: the person has waved it away, and it holds no time."""


def name_of(invitation: Invitation) -> Name:
    return invitation.organiser, invitation.uid, invitation.occurrence


class Invitations:
    """It emits the topic "calendar"."""

    def __init__(self, database: Database, events: Events) -> None:
        self._database = database
        self._events = events

    def get(self, name: Name) -> Invitation | None:
        with self._database.read() as session:
            return session.get(Invitation, tuple(name))

    def take(self, message: Message, mail_key: str, sender: str, invited_as: str) -> Invitation | None:
        """Ignores old news, and senders who have no say in this event.

        Returns the event if the person meant to go and it has been called off.
        """
        new = _row(message, mail_key, sender, invited_as)
        with self._database.write() as session:
            family = _family(session, new.organiser, new.uid)
            old, series = family.get(new.occurrence), family.get("")
            # An assistant or a booking service may write for the organiser, but not take over later.
            if family and sender not in (new.organiser, *(one.sender for one in family.values())):
                return None
            if old and (new.sequence, new.stamp) <= (old.sequence, old.stamp):
                return None
            if series and not old and new.sequence < series.sequence and new.stamp < series.stamp:
                return None
            earlier = old or series
            was_going = bool(
                earlier and not earlier.cancelled and earlier.answer in ("ACCEPTED", "TENTATIVE")
            )
            is_same_time = bool(earlier and not earlier.cancelled and _same_times(earlier, new))
            if earlier and new.cancelled:
                new.title, new.ends = new.title or earlier.title, max(new.ends, earlier.ends)
                new.times = [one for one in earlier.times if old or one[0] == new.occurrence]
            elif earlier and is_same_time:
                new.answer = earlier.answer
            if not new.occurrence and not is_same_time:
                # Exceptions to the old series end with it.
                for one in family.values():
                    if one.occurrence and (new.cancelled or (old and one.stamp < new.stamp)):
                        session.delete(one)
            session.merge(new)
        self._events.changed.emit("calendar")
        return new if new.cancelled and was_going and coming(new) else None

    def unanswered(self) -> list[Invitation]:
        query = select(Invitation).where(Invitation.ends > clock.now(), Invitation.answer == "")
        with self._database.read() as session:
            return [row for row in session.exec(query) if not row.cancelled and coming(row)]

    def note_answer(self, invitation: Invitation, answer: str) -> None:
        """Unless the event has been moved since."""
        with self._database.write() as session:
            stored = session.get(Invitation, name_of(invitation))
            if stored and stored.times == invitation.times:
                stored.answer = answer
        self._events.changed.emit("calendar")

    def between(self, span: Span) -> list[Entry]:
        with self._database.read() as session:
            rows = session.exec(select(Invitation).where(Invitation.ends >= span.start)).all()
        exceptions = {name_of(row) for row in rows if row.occurrence}
        return [
            _entry(row, one)
            for row in rows
            if not row.cancelled and row.answer not in ("DECLINED", IGNORED)
            for stored in row.times
            if (one := Span.of(stored)).overlaps(span)
            and (row.occurrence or (row.organiser, row.uid, stored[0]) not in exceptions)
        ]

    def behind(self, entry: Entry) -> Invitation | None:
        query = select(Invitation).where(Invitation.uid == entry.uid, Invitation.mail_key == entry.mail_key)
        with self._database.read() as session:
            return next((row for row in session.exec(query) if entry.span.stored() in row.times), None)


def coming(invitation: Invitation) -> list[Span]:
    return [span for span in map(Span.of, invitation.times) if span.end > clock.now()]


def version_of(invitation: Invitation) -> str:
    """Changes with all that an answer depends on, and not with the list of guests."""
    facts = [
        *name_of(invitation),
        invitation.sequence,
        invitation.cancelled,
        invitation.title,
        invitation.place,
    ]
    start = re.findall(
        r"^(?:DTSTART|DTEND|DURATION|RRULE)\b.*", invitation.ics.rpartition("BEGIN:VEVENT")[2], re.M
    )
    return hashlib.sha256(ascii([facts, start]).encode()).hexdigest()[:40]


def when_of(invitation: Invitation) -> str:
    spans = coming(invitation)
    first, last = spans[0], spans[0].end - timedelta(seconds=1)
    hours = _entry(invitation, first).hours()
    when = f"{day_in_words(first.start)}, {hours[0].lower()}{hours[1:]}"
    if day_in_words(last) != day_in_words(first.start):
        when += f" until {day_in_words(last) if invitation.all_day else in_words(first.end)}"
    return f"{when}. It repeats, next on {day_in_words(spans[1].start)}" if len(spans) > 1 else when


def _family(session: Session, organiser: str, uid: str) -> dict[str, Invitation]:
    query = select(Invitation).where(Invitation.organiser == organiser, Invitation.uid == uid)
    return {row.occurrence: row for row in session.exec(query)}


def _same_times(earlier: Invitation, new: Invitation) -> bool:
    """Compares what is to come, as far as both were worked out."""
    before, after = ([span for span in coming(one) if span.end <= earlier.ends] for one in (earlier, new))
    return bool(after) and set(after) <= set(before) and (earlier.repeats or not new.repeats)


def _row(message: Message, mail_key: str, sender: str, invited_as: str) -> Invitation:
    events = sorted(message.events)
    # An exception must outlast the occurrence that it replaces.
    replaced = [datetime.fromisoformat(message.occurrence) + timedelta(days=31)] if message.occurrence else []
    return Invitation(
        organiser=message.organiser or sender,
        uid=message.uid,
        occurrence=message.occurrence,
        sequence=message.sequence,
        stamp=message.stamp or clock.now(),
        mail_key=mail_key,
        sender=sender,
        organiser_name=message.organiser_name,
        invited_as=invited_as,
        guests=[
            name or address
            for address, name in message.guests.items()
            if address not in (invited_as, message.organiser)
        ],
        title=message.title,
        place=message.place,
        repeats=message.repeats,
        all_day=any(event.all_day for event in events),
        blocks=all(event.blocks for event in events),
        cancelled=message.method == "CANCEL",
        answer="",  # what the sender claims of the person's answer counts for nothing
        ends=max([*(event.end for event in events), *replaced], default=clock.now()),
        times=[Span(event.start, event.end).stored() for event in events],
        ics=message.ics,
    )


def _entry(row: Invitation, span: Span) -> Entry:
    note = {"": "invitation, not answered", "TENTATIVE": "you said maybe"}.get(row.answer, row.place)
    hold: Literal["busy", "pencilled"] = "busy" if row.answer == "ACCEPTED" else "pencilled"
    return Entry(
        span, row.title, "invitation", hold if row.blocks else "free", note, row.all_day, row.uid,
        frozenset([row.organiser, row.sender]), row.mail_key,
    )  # fmt: skip
