"""All that takes up the person's time, from calendars, invitations and replies together."""

from datetime import date, timedelta
from pathlib import Path

from agent.base import clock
from agent.calendar.agreed import KEY, AgreedTimes, promise_in
from agent.calendar.calendars import Calendars
from agent.calendar.entry import Entry, Span, in_words
from agent.calendar.free import clashes
from agent.calendar.invitations import Invitations
from agent.gate.gate import Review
from agent.gate.kind import Caution
from agent.store.tables import Action
from agent.text.time_zones import own_zone
from connectors.calendar import reader
from connectors.folders import private

_ANYWAY = "Send it anyway"


class Agenda:
    def __init__(
        self, calendars: Calendars, invitations: Invitations, agreed: AgreedTimes, folder: Path
    ) -> None:
        self._calendars = calendars
        self._invitations = invitations
        self._agreed = agreed
        self._folder = folder

    def between(self, span: Span, before: Action | None = None) -> list[Entry]:
        """In the order of time. A meeting that is known in two ways is listed once."""
        entries = [entry for entry in self._calendars.between(span) if entry.span.overlaps(span)]
        for entry in [*self._invitations.between(span), *self._agreed.between(span, before)]:
            same = [one for one in entries if _same_meeting(one, entry)]
            if not any(one.hold == "busy" or entry.hold != "busy" for one in same):
                entries = [*(one for one in entries if one not in same), entry]
        return sorted(entries, key=lambda entry: (not entry.all_day, entry.span))

    def on(self, day: date) -> list[Entry]:
        return self.between(Span.day(day))

    def today(self) -> list[Entry]:
        """What takes place, without what was merely offered."""
        entries = self.on(clock.now().astimezone(own_zone()).date())
        return [entry for entry in entries if entry.source != "reply" or entry.hold == "busy"]

    def doubt(self, about: Span | None = None) -> str:
        return self._calendars.doubt(about)

    def has_calendar(self) -> bool:
        return bool(self._calendars.all())

    def agreed_by_mail(self) -> list[Entry]:
        """The coming ones that no calendar has yet. Of a series, the next."""
        entries = self.between(Span(clock.now(), clock.now() + timedelta(days=400)))
        firsts = {
            entry.uid: entry
            for entry in reversed(entries)
            if entry.source != "calendar" and entry.hold == "busy"
        }
        return sorted(firsts.values(), key=lambda entry: entry.span)

    def as_file(self, entry: Entry) -> Path:
        """For the person's calendar program to open. Blocks."""
        if invitation := self._invitations.behind(entry):
            text = reader.invitation_file(invitation.ics)
        else:
            text = reader.event_file(entry.uid, *entry.span, entry.title, clock.now())
        path = private(self._folder) / f"{entry.span.start.astimezone(own_zone()):%Y-%m-%d %H%M}.ics"
        path.write_bytes(text.encode())
        return path

    def release(self, entry: Entry) -> None:
        if entry.source == "reply":
            self._agreed.release(entry)
        elif invitation := self._invitations.behind(entry):
            self._invitations.note_answer(invitation, "DECLINED")

    def freshen_for(self, action: Action) -> None:
        """Just before a mail about a time is sent. Blocks."""
        if KEY in action.context:
            self._calendars.freshen()

    def check(self, review: Review) -> list[Caution]:
        """The gate runs this when a mail is drawn, and again before it is sent."""
        if KEY not in review.action.context:
            return []
        promise, cautions = promise_in(review.action, review.content), []
        whom = review.action.context[KEY]["address"]
        for span in promise.agreed + promise.offered:
            when = in_words(span.start)
            if span.start < clock.now():
                cautions.append(Caution("time_passed", f"{when} has passed.", "body", tick=_ANYWAY))
            others = [one for one in self.between(span, review.action) if not is_with(one, span, whom)]
            if busy := clashes(span, others, "busy"):
                text = f"{when} is not free: {'; '.join(entry.line() for entry in busy)}."
                cautions.append(Caution("time_taken", text, "body", tick=_ANYWAY))
            elif pencilled := clashes(span, others, "pencilled"):
                text = f"{when} may not be free: {'; '.join(entry.line() for entry in pencilled)}."
                cautions.append(Caution("time_pencilled", text, "body"))
        if (spans := promise.agreed + promise.offered) and (doubt := self.doubt(max(spans))):
            cautions.append(Caution("calendar_stale", doubt, "body"))
        return cautions


def is_with(entry: Entry, span: Span, address: str) -> bool:
    """Whether it is the very meeting that is being arranged, or a time that was offered for it."""
    is_for_it = entry.span.start == span.start or (entry.source == "reply" and entry.hold == "pencilled")
    return address in entry.people and is_for_it


def _same_meeting(one: Entry, other: Entry) -> bool:
    if one.span.start != other.span.start or (one.span.end < other.span.end and one.uid != other.uid):
        return False
    return one.uid == other.uid or (other.source == "reply" and other.people <= one.people)
