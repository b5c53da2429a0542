"""Puts each conversation of the inbox where it belongs. It reads only the databases, and never a mail."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any

from sqlalchemy import text
from sqlmodel import col, func, select

from agent.base import clock
from agent.inbox.lines import Line, Sections, State
from agent.inbox.promises import Promises
from agent.inbox.snoozes import Snoozes
from agent.mailbox.accounts import Accounts
from agent.mailbox.lookalike import imitated
from agent.mailbox.mailbox import Mailbox
from agent.payments.bills import ledger
from agent.replies.awaited import AwaitedAnswers, is_overdue
from agent.replies.reply import SKILL, run_key
from agent.runs.queue import Item, waiting
from agent.store import tables
from agent.store.bills import StoredBill
from agent.store.cache import Recipient, StoredMail
from agent.store.database import Database
from agent.store.tables import Action, Question, QuestionState, Run, RunState
from agent.store.triage import SortedMail
from agent.text.moments import take
from connectors.mail.message import Address

PAGE = 200
"""How many of the newest mails are listed at first. What needs the person is listed however old it is."""
_MOST_CHECKED = 25
"""Checking a bill or a sender takes a moment. The dialog checks each one in any case."""
_SOON = timedelta(days=7)
_JUST_ARRIVED = timedelta(days=7)
_UNDER_WAY = (tables.State.APPROVED, tables.State.SENDING)


class Overview:
    def __init__(
        self,
        database: Database,
        cache: Database,
        accounts: Accounts,
        mailbox: Mailbox,
        snoozes: Snoozes,
        awaited: AwaitedAnswers,
        promises: Promises,
        signs_of_forgery: Callable[[int], str],
    ) -> None:
        self._database = database
        self._cache = cache
        self._accounts = accounts
        self._mailbox = mailbox
        self._snoozes = snoozes
        self._awaited = awaited
        self._promises = promises
        self._places: dict[str, int] = {}
        self._imitates: dict[tuple[str, int], Address | None] = {}
        self._signs_of_forgery = signs_of_forgery

    def sections(self, limit: int = PAGE) -> Sections:
        mails, snoozes = self._newest(limit), self._snoozes.all()
        listed = {mail.key for mail in mails}
        older = [mail for mail in self._mailbox.some(snoozes, len(snoozes)) if mail.key not in listed]
        conversations = self._conversations([*mails, *(mail for mail in older if mail.in_inbox)])
        awaited = {line.key: line for line in self._awaited_lines()}
        needs_you = self._queued(conversations, awaited)
        asked_in = {line.mail.thread: line for line in awaited.values() if line.mail}
        to_read, by_sender, snoozed = [], defaultdict(list), []

        def is_snoozed(line: Line) -> bool:
            snooze = next((snoozes[key] for key in (line.key, *line.in_inbox) if key in snoozes), None)
            if snooze and snooze.until > clock.now() and line.state != "attention":
                line.state, line.remind_at = "snoozed", snooze.until
                snoozed.append(line)
            elif snooze and not line.state:
                line.state = "back"
            return line.state == "snoozed"

        needs_you = [line for line in needs_you if not is_snoozed(line)]
        for thread, line in conversations.items():
            assert line.mail
            if thread in asked_in:
                asked_in[thread].in_inbox, asked_in[thread].size = line.in_inbox, line.size
            elif is_snoozed(line):
                continue
            elif line.state in ("reply", "drafting", "back"):
                needs_you.append(line)
            elif line.state in ("", "unreadable") and _is_to_read(line, line.mail):
                to_read.append(line)
            else:
                by_sender[line.mail.sender].append(line)
        waiting_on = [line for line in awaited.values() if not is_snoozed(line)]
        snoozed.sort(key=lambda line: line.remind_at or line.at)
        needs_you = self._most_pressing_first(needs_you) + self._promise_lines()
        self._places = {item: place for place, line in enumerate(needs_you) for item in line.items}
        return Sections(
            needs_you, waiting_on, to_read, list(by_sender.values()), snoozed, len(mails) == limit
        )

    def queue(self) -> list[Item]:
        """What waits, in the order in which the inbox last listed it. What came since then goes last."""
        places = self._places
        return sorted(
            waiting(self._database), key=lambda one: (not one.pressing, places.get(one.name, len(places)))
        )

    def lines_of(self, mails: list[StoredMail]) -> list[Line]:
        """A line for each mail, outside the inbox's sections. A sent mail stands under whom it went to."""
        sent = [mail.id for mail in mails if mail.in_sent]
        names: dict[int, list[str]] = defaultdict(list)
        with self._cache.read() as session:
            for one in session.exec(select(Recipient).where(col(Recipient.mail_id).in_(sent))):
                names[one.mail_id].append(one.name or one.address)
        lines = {mail.key: Line.of(mail) for mail in mails}
        for mail in mails:
            if mail.id in names:
                lines[mail.key].who = f"To {', '.join(names[mail.id])}"
        return list((lines | {one.key: one for one in self._queued({}, {}) if one.key in lines}).values())

    def _newest(self, limit: int) -> list[StoredMail]:
        """As plain rows with a mail's fields, which load and are freed several times as fast."""
        mails: list[Any] = []
        with self._cache.read() as session:
            for account in self._accounts.all():  # each by itself, as the index is
                query = select(StoredMail).where(text("in_inbox = 1"), StoredMail.account_id == account.id)
                mails += session.connection().execute(
                    query.order_by(col(StoredMail.arrived).desc()).limit(limit)
                )
        return sorted(mails, key=lambda mail: (mail.date, mail.id), reverse=True)[:limit]

    def _conversations(self, mails: list[StoredMail]) -> dict[str, Line]:
        """By thread, each under its newest mail in the inbox."""
        lines: dict[str, Line] = {}
        for mail in mails:
            if mail.thread in lines:
                lines[mail.thread].in_inbox.append(mail.key)
            else:
                lines[mail.thread] = Line.of(mail)
        last_sent = func.max(StoredMail.date).filter(
            col(StoredMail.in_sent), col(StoredMail.nature) == "personal"
        )
        threads = select(StoredMail.thread, func.count(), last_sent).where(col(StoredMail.thread).in_(lines))
        with self._cache.read() as session:
            for thread, size, sent in session.exec(threads.group_by(StoredMail.thread)):
                lines[thread].size = size
                if sent and sent >= lines[thread].at and self._mailbox.is_answered(lines[thread].key):
                    lines[thread].state = "replied"
        self._add_states({line.key: line for line in lines.values()})
        return lines

    def _add_states(self, lines: dict[str, Line]) -> None:
        answered = col(Action.context)[("answers", "key")].as_string()
        lately = Action.changed_at > clock.now() - _SOON
        with self._database.read() as session:
            sortings = select(SortedMail.key, SortedMail.label).where(col(SortedMail.key).in_(lines))
            for key, label in session.exec(sortings):
                lines[key].label = label  # type: ignore[assignment]
            to_answer = {run_key(key): line for key, line in lines.items() if line.label == "reply"}
            runs = dict(session.exec(select(Run.key, Run.state).where(col(Run.key).in_(to_answer))).all())
            for key, line in to_answer.items():
                if not line.state and runs.get(key) in (None, RunState.FAILED):
                    line.state = "reply"
            for given in session.exec(
                select(Run.input).where(Run.skill == SKILL, Run.state == RunState.READY)
            ):
                if given["mail"] in lines and lines[given["mail"]].state != "replied":
                    lines[given["mail"]].state = "drafting"
            gone = col(Action.state).in_([*_UNDER_WAY, tables.State.DONE])
            for key, state in session.exec(select(answered, Action.state).where(gone, lately)):
                if key in lines:
                    lines[key].state = "sending" if state in _UNDER_WAY else "replied"
            for bill in ledger.entries(session, col(StoredBill.mail_key).in_(lines)):
                line = lines[bill.mail_key or ""]
                line.bill_id = bill.id
                if bill.status in ("paid", "sent"):
                    line.state = "paid"

    def _queued(self, conversations: dict[str, Line], awaited: dict[str, Line]) -> list[Line]:
        """A line for each item in the queue. It takes its conversation out of `conversations`."""
        items = waiting(self._database, with_snoozed=True)
        contexts, bills = self._contexts()
        keys = {item.name: _mail_key(contexts.get(item.name, {}), bills) for item in items}
        mails = {mail.key: mail for mail in self._mailbox.some(list(filter(None, keys.values())), len(keys))}
        lines: dict[str, Line] = {}
        for item in items:
            context, mail = contexts.get(item.name, {}), mails.get(keys[item.name] or "")
            if not item.pressing and (chased := awaited.get(context.get("follows", ""))):
                chased.state, chased.items = "follow_up", [item.name]
                continue
            line = Line(item.name, "Sayso", item.title, item.detail, item.since)
            if mail and mail.key not in lines:
                line = Line.of(mail)
                if conversation := conversations.pop(mail.thread, None):
                    line.in_inbox, line.size, line.label = (
                        conversation.in_inbox,
                        conversation.size,
                        conversation.label,
                    )
            line.items, line.state = [item.name], _state_of(item)
            _say_what_is_wanted(line, item, context, bills.get(context.get("bill", 0)))
            lines[line.key] = line
        self._look_for_fraud(lines.values())
        return list(lines.values())

    def _look_for_fraud(self, lines: Collection[Line]) -> None:
        for line in [line for line in lines if line.state == "pay"][:_MOST_CHECKED]:
            if line.bill_id and (signs := self._signs_of_forgery(line.bill_id)):
                line.state, line.detail = "suspect", signs
        known: list[Address] = []
        for line in [line for line in lines if line.state in ("answer", "draft")][:_MOST_CHECKED]:
            if (mail := line.mail) and not mail.from_me and not self._mailbox.has_written_to(mail.sender):
                known = known or self._mailbox.known_correspondents()
                if (asked := (mail.key, len(known))) not in self._imitates:
                    self._imitates[asked] = imitated(Address(mail.sender_name, mail.sender), known)
                if model := self._imitates[asked]:
                    line.imitates = model.address

    def _contexts(self) -> tuple[dict[str, dict[str, Any]], dict[int, StoredBill]]:
        """Of what waits, by name, and the bills that they name."""
        waits = (col(Action.state) == tables.State.WAITING) | col(Action.needs_attention)
        asked = select(Question.id, Question.context).where(Question.state == QuestionState.OPEN)
        with self._database.read() as session:
            contexts = {
                f"a{n}": dict(one) for n, one in session.exec(select(Action.id, Action.context).where(waits))
            }
            contexts |= {f"q{n}": dict(one) for n, one in session.exec(asked)}
            named = [one["bill"] for one in contexts.values() if "bill" in one]
            return contexts, {
                bill.id: bill for bill in ledger.bills_where(session, col(StoredBill.id).in_(named))
            }

    def _awaited_lines(self) -> Iterable[Line]:
        for one, mail in self._awaited.open():
            state: State = "overdue" if is_overdue(one) else "waiting"
            yield Line(mail.key, one.who, mail.subject, one.question, mail.date, state, mail)

    def _promise_lines(self) -> list[Line]:
        return [
            Line(
                f"promise:{one.key}", one.who, mail.subject, f"You wrote: “{one.sentence}”",
                mail.date, "promise", mail, remind_at=one.due,
            )
            for one in self._promises.offers()
            if (mail := self._mailbox.get(one.key))
        ]  # fmt: skip

    def _most_pressing_first(self, lines: list[Line]) -> list[Line]:
        """What went wrong, then what is due soon, then people whom the person writes to, then by age."""
        senders = {line.mail.sender for line in lines if line.mail}
        with self._cache.read() as session:
            known = set(
                session.exec(select(Recipient.address).where(col(Recipient.address).in_(senders)).distinct())
            )
        soon = ledger.today() + _SOON

        def rank(line: Line) -> tuple[bool, date, bool, datetime]:
            is_stranger = line.mail is not None and line.mail.sender not in known
            return line.state != "attention", min(line.due or soon, soon), is_stranger, line.at

        return sorted(lines, key=rank)


def _is_to_read(line: Line, mail: StoredMail) -> bool:
    if line.label:
        return line.label == "read" or (line.label == "pay" and line.bill_id is None)
    return mail.nature == "personal" and clock.now() - mail.arrived < _JUST_ARRIVED


def _mail_key(context: dict[str, Any], bills: dict[int, StoredBill]) -> str | None:
    bill = bills.get(context.get("bill", 0))
    return bill.mail_key if bill else context.get("source", {}).get("key")


def _state_of(item: Item) -> State:
    if item.pressing:
        return "attention"
    states: dict[str, State] = {"question": "answer", "mail": "draft", "payment": "pay"}
    return states.get(item.kind, "review")


@lru_cache(maxsize=2000)
def _day_named(asks: str, written: datetime) -> date | None:
    moment = take(asks, written)[0]
    return moment.astimezone().date() if moment else None


def _say_what_is_wanted(line: Line, item: Item, context: dict[str, Any], bill: StoredBill | None) -> None:
    if not line.mail:
        line.who = (bill and bill.payee) or line.who
    elif item.pressing:
        line.detail = f"{item.title}. {item.detail}"
    elif item.kind == "question" or "answers" in context:
        asks = " ".join(ask["text"] for ask in context.get("asks", [])) or item.detail * (
            item.kind == "question"
        )
        if len(asks.split()) > 1:
            line.detail = asks
        line.due = _day_named(asks[:500], line.at) if asks else None
    else:
        line.detail = item.title
    if bill:
        line.bill_id, line.due = bill.id, bill.due
