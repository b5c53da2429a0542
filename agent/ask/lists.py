"""The lists that code makes: what came in, what waits, what is due, who has not answered, the calendar."""

from calendar import monthrange
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from textwrap import shorten

from agent.ask.job import AskedJob
from agent.ask.mails import Mails
from agent.ask.reminders import Reminders
from agent.ask.vocabulary import pattern, told
from agent.base import clock
from agent.calendar.agenda import Agenda
from agent.calendar.entry import Span, day_in_words
from agent.inbox.lines import Line
from agent.inbox.overview import Overview
from agent.payments.bills.bills import Bills
from agent.payments.bills.ledger import Entry
from agent.store.passage import Answer, Passage
from agent.text import moments
from agent.text.dates import day
from agent.text.money import money
from agent.text.spoken_times import spoken_times
from connectors.errors import SaysoError

_MOST_LISTED, _MOST_LINKED = 25, 8
_LONGEST_DETAIL = 160
_A_WEEK = 7
_UNPAID = ("due", "overdue", "waiting")


class Lists:
    def __init__(
        self, bills: Bills, agenda: Agenda, overview: Overview, reminders: Reminders, mails: Mails
    ) -> None:
        self._bills = bills
        self._agenda = agenda
        self._overview = overview
        self._reminders = reminders
        self._mails = mails
        self.by_kind: dict[str, Callable[[AskedJob], Answer]] = {
            "inbox": self._inbox,
            "todo": self._todo,
            "due": self._due,
            "waiting": self._waiting,
            "calendar": self._calendar,
            "reminders": self._set_reminders,
        }

    def _inbox(self, job: AskedJob) -> Answer:
        parts, language = self._overview.sections(), job.language
        pay = [line for line in self._mails.inbox() if _asks_for_money(line)]
        answer, read = (
            [one for one in lines if one not in pay] for lines in (parts.needs_you, parts.to_read)
        )
        rest = sum(line not in pay for lines in parts.rest for line in lines)
        text = [told("inbox", language, answer=len(answer), pay=len(pay), read=len(read), rest=rest)]
        for name, lines in (("to_answer", answer), ("to_pay", pay), ("to_read", read)):
            rows = [f"{line.who}: {line.subject or line.detail}" for line in lines]
            text += [_listed(told(name, language), rows, language)] * bool(rows)
        return Answer("\n\n".join(text), [])

    def _todo(self, job: AskedJob) -> Answer:
        lines = [line for line in self._overview.sections().needs_you if not _asks_for_money(line)]
        return _of_lines("todo", lines, job.language)

    def _waiting(self, job: AskedJob) -> Answer:
        lines = self._overview.sections().awaited
        if not job.what or (lines := self._mails.named(job.what, lines, anywhere=True)):
            return _of_lines("waiting", lines, job.language)
        if not (theirs := self._mails.named(job.what, self._mails.inbox(), heads_only=True)):
            return _of_lines("waiting", [], job.language)
        last = max(theirs, key=lambda line: line.at)
        when = day(last.at.astimezone().date())
        head = told("last_wrote", job.language, who=last.who, day=when, subject=last.subject)
        return Answer(f"{head}\n{_short(last.mail.preview if last.mail else '')}", _links([last]))

    def _due(self, job: AskedJob) -> Answer:
        language, last = job.language, _days(job.when, job.language)[-1] if job.when else date.max
        known = self._bills.all()
        bills = sorted(
            (bill for bill in known if bill.status in _UNPAID), key=lambda bill: bill.due or date.min
        )
        bills = [one for one in bills if (one.is_late if job.mode else (one.due or date.min) <= last)]
        totals: dict[str, Decimal] = defaultdict(Decimal)
        for bill in bills:
            totals[bill.currency] += bill.amount or 0
        total = " + ".join(money(amount, currency) for currency, amount in totals.items())
        read = {bill.mail_key for bill in known}
        others = [line for line in self._mails.inbox() if _asks_for_money(line) and line.key not in read]
        # A total that leaves some out would mislead.
        head = told("to_pay", language) if others else told("due", language, total=total)
        text = [_listed(head, [_bill_row(bill, language) for bill in bills], language)] * bool(bills)
        if others:
            text.append(_listed(told("unread_bills", language), [_row(line) for line in others], language))
        return Answer("\n\n".join(text) or told("no_due", language), _links(others))

    def _calendar(self, job: AskedJob) -> Answer:
        language, days = job.language, _days(job.when, job.language)
        names = {one: day_in_words(Span.day(one).start) for one in days}
        span = " – ".join(dict.fromkeys([names[days[0]], names[days[-1]]]))
        rows = [
            f"{names[one]}, " * (len(days) > 1) + entry.line(one)
            for one in days
            for entry in self._agenda.on(one)
        ]
        head = told("calendar" if rows else "no_calendar", language, days=span)
        doubt = self._agenda.doubt() if self._agenda.has_calendar() else told("add_calendar", language)
        return Answer(f"{_listed(head, rows, language)}\n{doubt}".strip(), [])

    def _set_reminders(self, job: AskedJob) -> Answer:
        rows = [f"{moments.in_words(one.due)}: {_short(one.text)}" for one in self._reminders.all()]
        return Answer(_listed(told("reminders", job.language, count=len(rows)), rows, job.language), [])


def _days(when: str, language: str) -> list[date]:
    """The coming week if the words name no time."""
    now = clock.now().astimezone()
    if coming := pattern("coming_days").search(when):
        return [now.date() + timedelta(n) for n in range(int(coming[1]) + 1)]
    if pattern("this_month").search(when):
        return [now.date().replace(day=n) for n in range(now.day, monthrange(now.year, now.month)[1] + 1)]
    found = spoken_times(when, now, language, ahead=True)
    if when and (not found or any(one.impossible for one in found)):
        raise SaysoError(
            f"I cannot tell which days “{when}” means.", "Try “Friday”, “next week” or “15 March”."
        )
    days = [one.day + timedelta(n) for one in found if one.day for n in range(one.days)]
    return sorted(set(days)) or [now.date() + timedelta(n) for n in range(1 if when else _A_WEEK)]


def _asks_for_money(line: Line) -> bool:
    return line.state == "pay" or (line.label == "pay" and line.state != "paid")


def _of_lines(name: str, lines: Sequence[Line], language: str) -> Answer:
    head = told(name if lines else f"no_{name}", language, count=len(lines))
    return Answer(_listed(head, [_row(line) for line in lines], language), _links(lines))


def _listed(head: str, rows: Sequence[str], language: str) -> str:
    more = [told("more", language, count=len(rows) - _MOST_LISTED)] * (len(rows) > _MOST_LISTED)
    return "\n".join([head, *(f"• {row}" for row in rows[:_MOST_LISTED]), *more])


def _row(line: Line) -> str:
    return (
        f"{line.who}, “{line.subject}”: {_short(line.detail)}"
        if line.mail
        else f"{line.who}: {_short(line.subject or line.detail)}"
    )


def _bill_row(bill: Entry, language: str) -> str:
    due = told("due_on", language, day=day(bill.due)) if bill.due else ""
    late = told("late", language) * bill.is_late
    return ", ".join(filter(None, [bill.payee, money(bill.amount, bill.currency), bill.number, due, late]))


def _short(text: str) -> str:
    return shorten(text, _LONGEST_DETAIL, placeholder=" …")


def _links(lines: Sequence[Line]) -> list[Passage]:
    return [
        Passage(line.detail, f"{line.who}: {line.subject}", {"type": "mail", "key": line.mail.key})
        for line in lines[:_MOST_LINKED]
        if line.mail
    ]
