"""The daily summary. Every line and figure is read from the database; no model writes any of it."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from sqlmodel import col, select

from agent.base import clock
from agent.base.events import Events, Notice
from agent.calendar.agenda import Agenda
from agent.gate.gate import Gate
from agent.mailbox.mailbox import Mailbox
from agent.payments.bills.bills import Bills
from agent.payments.bills.ledger import today
from agent.replies.follow_ups import FollowUps
from agent.runs.journal import Journal
from agent.runs.queue import waiting
from agent.sorting.triage import Triage
from agent.store.database import Database
from agent.store.jobs import JournalEntry
from agent.store.settings import Option, Settings
from agent.store.tables import Action, State
from agent.text.dates import day
from agent.text.money import money
from agent.text.sizes import counted
from agent.tidying.filing import FILED
from connectors.errors import SaysoError
from connectors.progress import Progress

JOB = "summary"
ANNOUNCE = Option("announce_summary", True)
_DAY = timedelta(days=1)
_MOST_AGREED = 3
_DUE_WITHIN = timedelta(days=7)
_BILL_NOTES = {"due": "", "overdue": "", "waiting": "", "possibly_paid": "Possibly paid already. "}
_FORGED = "May be forged. "
_SORTED_AS = {"reply": "to answer", "pay": "to pay", "read": "to read", "skip": "to skip"}


@dataclass(frozen=True)
class Line:
    title: str
    detail: str
    source: dict[str, Any]
    """For `ui.open_source`, or of the type "activity"."""
    at: datetime | None = None
    alert: bool = False
    forged: bool = False


@dataclass(frozen=True)
class Summary:
    since: datetime
    events: list[Line]
    """Today's. A calendar that is stale comes first, as an alert."""
    agreed: list[Line]
    """The next few meetings that were agreed by mail, and are in no calendar."""
    waiting: list[Line]
    bills: list[Line]
    unanswered: list[Line]
    arrived: list[Line]
    done: list[Line]
    sorted_as: str
    """Of what arrived: "2 to answer, 5 to read"."""

    def headline(self) -> str:
        """Figures only, so that it may stand on a locked screen."""
        events = [line for line in self.events if not line.alert]
        parts = [
            (events, f"{counted(len(events), 'event')} today"),
            (len(events) < len(self.events), "calendar not up to date"),
            (self.waiting, f"{len(self.waiting):,} waiting for you"),
            (self.bills, f"{counted(len(self.bills), 'bill')} due"),
            (self.unanswered, f"{counted(len(self.unanswered), 'mail')} of yours unanswered"),
            (self.arrived, counted(len(self.arrived), "new mail")),
        ]
        said = ", ".join(words for lines, words in parts if lines)
        return said[:1].upper() + said[1:]


class Summaries:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        events: Events,
        gate: Gate,
        journal: Journal,
        mailbox: Mailbox,
        bills: Bills,
        triage: Triage,
        follow_ups: FollowUps,
        agenda: Agenda,
    ) -> None:
        self._database = database
        self._settings = settings
        self._events = events
        self._gate = gate
        self._journal = journal
        self._mailbox = mailbox
        self._bills = bills
        self._triage = triage
        self._follow_ups = follow_ups
        self._agenda = agenda

    def current(self) -> Summary:
        """What the last notification covered, and all that has happened since."""
        last = self._last()
        if last and timedelta() <= clock.now() - last.at < _DAY:
            return self.since(datetime.fromisoformat(last.data["since"]))
        return self.since(self._next_starts())

    def since(self, when: datetime) -> Summary:
        arrived = self._triage.since(when)
        labels = Counter(sorting.label for _, sorting in arrived)
        return Summary(
            when,
            self._todays_events(),
            [
                Line(entry.dated_line(), "Open in my calendar", {"type": "event", "entry": entry})
                for entry in self._agenda.agreed_by_mail()[:_MOST_AGREED]
            ],
            [
                Line(item.title, item.detail, {"type": "item", "name": item.name}, item.since, item.pressing)
                for item in waiting(self._database)
            ],
            self._bills_due(),
            [
                Line(self._recipients(mail.key), mail.subject, _mail(mail.key), mail.date)
                for mail in self._follow_ups.unanswered()
            ],
            [
                Line(
                    mail.sender_name or mail.sender,
                    f"{words.capitalize()}: {mail.subject}",
                    _mail(mail.key),
                    mail.arrived,
                )
                for label, words in _SORTED_AS.items()
                for mail, sorting in arrived
                if sorting.label == label
            ],
            self._done(when),
            ", ".join(f"{labels[label]:,} {words}" for label, words in _SORTED_AS.items() if label in labels),  # type: ignore[index]
        )

    def _todays_events(self) -> list[Line]:
        calendar = {"type": "settings", "section": "Calendar"}
        doubt = self._agenda.doubt()
        return [Line("Some events may be missing", doubt, calendar, alert=True)] * bool(doubt) + [
            Line(
                f"{entry.hours(today())} {entry.title}",
                entry.note[:1].upper() + entry.note[1:],
                _mail(entry.mail_key) if entry.mail_key else calendar,
            )
            for entry in self._agenda.today()
        ]

    def _bills_due(self) -> list[Line]:
        soon = today() + _DUE_WITHIN
        due = [(bill.due, bill) for bill in self._bills.all() if bill.due and bill.status in _BILL_NOTES]
        forged = {bill.id for when, bill in due if when <= soon and self._bills.signs_of_forgery(bill.id)}
        return [
            Line(
                f"{money(bill.amount, bill.currency)} to {bill.payee}",
                f"{_FORGED if bill.id in forged else _BILL_NOTES[bill.status]}"
                f"{'Was due' if when < today() else 'Due'} on {day(when)}",
                {"type": "bill", "id": bill.id},
                alert=bill.is_late,
                forged=bill.id in forged,
            )
            for when, bill in sorted(due, key=lambda pair: pair[0])
            if when <= soon
        ]

    def _recipients(self, key: str) -> str:
        try:
            return ", ".join(to.name or to.address for to in self._mailbox.read(key).to)
        except SaysoError:
            return "Your mail"

    def _done(self, since: datetime) -> list[Line]:
        ended = (State.DONE, State.HANDED_OFF)
        actions = select(Action).where(col(Action.state).in_(ended), Action.changed_at >= since)
        deeds = select(JournalEntry).where(
            JournalEntry.at >= since, col(JournalEntry.undone_at).is_(None), JournalEntry.kind != JOB
        )
        with self._database.read() as session:
            lines = [
                Line(
                    action.summary,
                    self._ending(action),
                    {"type": "item", "name": f"a{action.id}"},
                    action.changed_at,
                )
                for action in session.exec(actions)
            ]
            lines += [
                Line(deed.text, "See Activity to undo it", _source_of(deed), deed.at)
                for deed in session.exec(deeds)
            ]
        return sorted(lines, key=lambda line: line.at or since, reverse=True)

    def _ending(self, action: Action) -> str:
        past = self._gate.kinds[action.kind].past if action.state == State.DONE else "handed over"
        return f"{past.capitalize()} with your say-so"

    def _last(self) -> JournalEntry | None:
        query = (
            select(JournalEntry)
            .where(JournalEntry.kind == JOB, col(JournalEntry.undone_at).is_(None))
            .order_by(col(JournalEntry.id).desc())
        )
        with self._database.read() as session:
            return session.exec(query.limit(1)).first()

    def _next_starts(self) -> datetime:
        last = self._last()
        return last.at if last and last.at < clock.now() else clock.now() - _DAY

    def announce(self, _: Progress) -> str:
        if self._settings.get(ANNOUNCE):
            self._agenda.catch_up()
            summary = self.since(self._next_starts())
            if headline := summary.headline():
                self._journal.record(JOB, f"Daily summary: {headline}.", {"since": summary.since.isoformat()})
                self._events.notice.emit(Notice("Your daily summary", f"{headline}.", page="Inbox"))
        return ""  # the journal has it

    def undo(self, data: dict[str, Any]) -> None:
        """Once it is marked as undone, the next summary covers its time again."""
        last = self._last()
        if not last or last.data != data:
            raise SaysoError("There has been a newer summary since.", "Nothing was undone.")


def _mail(key: str) -> dict[str, Any]:
    return {"type": "mail", "key": key}


def _source_of(deed: JournalEntry) -> dict[str, Any]:
    if deed.kind == FILED:
        return {"type": "file", "path": str(Path(deed.data["folder"], next(iter(deed.data["files"]))))}
    return {"type": "activity"}
