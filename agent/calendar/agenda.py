"""All that takes up the person's time, from calendars, invitations and replies together."""

from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

from agent.base import clock
from agent.calendar.agreed import AgreedTimes
from agent.calendar.calendars import REACH, READ_EVERY, Calendars
from agent.calendar.entry import Entry, Span, in_words
from agent.calendar.free import clashes
from agent.calendar.invitations import IGNORED, Invitations, coming
from agent.calendar.promise import KEY, promise_in
from agent.gate.gate import Review
from agent.gate.kind import Caution
from agent.store.calendar import Invitation
from agent.store.tables import Action
from agent.text.time_zones import own_zone
from connectors.calendar import reader
from connectors.folders import private

_ANYWAY = "Send it anyway"
_MOST_CLASHES = 3
_FRESH_BEFORE_SENDING = timedelta(minutes=1)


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
        ahead = Span(clock.now(), clock.now() + REACH)
        by_mail = [*self._invitations.between(ahead), *self._agreed.between(ahead)]
        firsts: dict[str, Entry] = {}
        for entry in sorted(by_mail, key=lambda entry: entry.span):
            if entry.hold == "busy":
                firsts.setdefault(entry.uid, entry)
        return [entry for entry in firsts.values() if entry in self.between(entry.span)]

    def as_file(self, entry: Entry) -> Path:
        """For the person's calendar program to open. Blocks."""
        if invitation := self._invitations.behind(entry):
            text = reader.invitation_file(invitation.ics)
        else:
            text = reader.event_file(entry.uid, *entry.span, entry.title, clock.now())
        for earlier in self._folder.glob("*.ics"):
            with suppress(OSError):  # Windows keeps one that a program has open
                earlier.unlink()
        path = private(self._folder) / f"{entry.span.start.astimezone(own_zone()):%Y-%m-%d %H%M}.ics"
        path.write_bytes(text.encode())
        return path

    def release(self, entry: Entry) -> None:
        if entry.source == "reply":
            self._agreed.release(entry)
        elif invitation := self._invitations.behind(entry):
            self._invitations.note_answer(invitation, IGNORED)

    def answer_in_calendar(self, invitation: Invitation) -> str:
        return self._calendars.answer_to(invitation.uid, coming(invitation)[0].start)

    def catch_up(self) -> None:
        """After the computer has slept, mail can come before the calendars' turn. Blocks."""
        self._calendars.freshen(2 * READ_EVERY)

    def freshen_for(self, action: Action) -> None:
        """Just before a mail that gives time away is sent. Blocks."""
        if action.kind != "mail" or KEY in action.context:
            self._calendars.freshen(_FRESH_BEFORE_SENDING)

    def check(self, review: Review) -> list[Caution]:
        """The gate runs this when a mail is drawn, and again before it is sent."""
        if KEY not in review.action.context:
            return []
        promise = promise_in(review.action, review.content)
        spans = sorted(promise.agreed + promise.offered)
        passed = [
            Caution("time_passed", f"{in_words(span.start)} has passed.", "body", tick=_ANYWAY)
            for span in spans
            if span.start < clock.now()
        ]
        return passed + self._clashes(spans, review.action.context[KEY]["address"], "", review.action)

    def cautions_for(self, invitation: Invitation, action: Action | None = None) -> list[Caution]:
        """What stands against accepting it."""
        spans = coming(invitation) if invitation.blocks else []
        return self._clashes(spans, invitation.organiser, invitation.uid, action)

    def _clashes(self, spans: list[Span], whom: str, uid: str, action: Action | None) -> list[Caution]:
        if not spans:
            return []
        entries, cautions = self.between(Span(spans[0].start, spans[-1].end), action), list[Caution]()
        for span in spans:
            others = [
                one
                for one in clashes(span, entries, "busy", "pencilled")
                if not (uid and one.uid == uid) and not is_with(one, span, whom)
            ]
            if others:
                is_taken = any(one.hold == "busy" for one in others)
                listed = "; ".join(one.line(span.first_day) for one in others[:_MOST_CLASHES])
                text = f"{in_words(span.start)} {'is not' if is_taken else 'may not be'} free: {listed}."
                code, tick = ("time_taken", _ANYWAY) if is_taken else ("time_pencilled", "")
                cautions.append(Caution(code, text, "body", tick=tick))
        cautions = sorted(cautions, key=lambda caution: not caution.tick)[:_MOST_CLASHES]
        doubt = self.doubt(spans[0])
        return [*cautions, Caution("calendar_stale", doubt, "body")] if doubt else cautions


def is_with(entry: Entry, span: Span, address: str) -> bool:
    """Whether it is the very meeting that is being arranged, or a time that was offered for it."""
    is_open = entry.source == "reply" and entry.hold == "pencilled"
    # A calendar's event may be another meeting that they attend too.
    is_alone = len(entry.people) <= 2
    return address in entry.people and is_alone and (entry.span.start == span.start or is_open)


def _same_meeting(one: Entry, other: Entry) -> bool:
    if one.span.start != other.span.start or (one.span.end < other.span.end and one.uid != other.uid):
        return False
    return one.uid == other.uid or (other.source == "reply" and other.people <= one.people)
