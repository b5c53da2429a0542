"""What can be done with the chosen mails. Each deed waits for the one before, so no key press is lost."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from agent.inbox.handling import Handled, Handling
from agent.inbox.lines import AWAITED, PAYMENTS, Line
from agent.inbox.marking import Marking
from agent.inbox.promises import Promises
from agent.replies.follow_ups import FollowUps
from agent.replies.reply import Replies
from agent.replies.starting import ReplyStarter
from agent.runs.journal import Journal
from agent.store.jobs import JournalEntry
from agent.store.tables import Action
from agent.store.triage import Label
from agent.tidying.mail_actions import MailActions
from agent.tidying.moving import folder_title
from connectors.errors import SaysoError
from desktop_app.mail.snooze_menu import ask_until
from desktop_app.widgets.buttons import pop_up
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text import coming_time, menu_text
from desktop_app.widgets.toast import Toast

T = TypeVar("T")
Lines = Sequence[Line]


@dataclass(frozen=True)
class ActionParts:
    follow_ups: FollowUps
    handling: Handling
    journal: Journal
    mail_actions: MailActions
    marking: Marking
    navigation: Navigation
    promises: Promises
    replies: Replies
    reply_starter: ReplyStarter


def keys_of(lines: Lines) -> list[str]:
    return [key for line in lines if line.mail for key in line.in_inbox or [line.mail.key]]


def from_lists(lines: Lines) -> list[str]:
    mails = [line.mail for line in lines if line.mail and not line.mail.unreadable]
    return [mail.key for mail in mails if mail.nature in ("bulk", "automatic")]


class Actions(QObject):
    leaving = Signal(list)
    """The keys of lines that are about to leave the list."""
    settled = Signal()
    """Nothing is under way any more."""

    def __init__(self, parts: ActionParts, toast: Toast) -> None:
        super().__init__(toast)
        self._parts, self._toast, self._navigation = parts, toast, parts.navigation
        self._queue: deque[tuple[Callable[[], Any], Callable[[Any], object]]] = deque()
        self._undoable: list[Callable[[], object]] = []

    @property
    def busy(self) -> bool:
        return bool(self._queue)

    def proceed(self, line: Line) -> None:
        """The step that the line waits for."""
        parts, mail = self._parts, line.mail
        if line.items:
            wake = partial(parts.handling.wake, [line] if line.state == "snoozed" else [])
            self._do(wake, lambda _: self._navigation.review(line.items[0]))
        elif mail and line.state in ("waiting", "overdue"):
            self._do(partial(parts.follow_ups.draft_for, mail.key), lambda action: self._review([action]))
        elif mail and line.state == "promise":
            remind = partial(parts.promises.remind, mail.key)
            self._do(remind, lambda one: self._toast.say(f"Sayso will remind you {coming_time(one.due)}."))
        else:
            self.reply(line)

    def reply(self, line: Line) -> None:
        if line.state in ("draft", "answer", *AWAITED):
            self.proceed(line)
        elif line.mail:
            self._do(partial(self._parts.handling.wake, [line]), lambda _: None)
            self._do(
                partial(self._parts.replies.start, line.mail.key, None),
                lambda run: self._navigation.follow(run.id),
            )

    def archive(self, lines: Lines) -> None:
        def done(handled: Handled) -> None:
            self._offer_undo(handled.text, handled.undo)

        self.leaving.emit(
            [
                line.key
                for line in lines
                if line.state not in (*PAYMENTS, "attention", "review") and not (line.items and not line.mail)
            ]
        )
        self._do(partial(self._parts.handling.archive, lines), done)

    def snooze(self, lines: Lines, at: QWidget) -> None:
        def snooze(until: datetime) -> None:
            self.leaving.emit([line.key for line in lines])
            told = f"Snoozed until {coming_time(until)}."
            self._do(partial(self._parts.handling.snooze, lines, until), partial(self._offer_undo, told))

        if all(line.state == "snoozed" for line in lines):
            self._do(
                partial(self._parts.handling.wake, lines),
                lambda _: self._toast.say("It is back in your inbox."),
            )
        else:
            ask_until(at, snooze)

    def flag(self, lines: Lines, on: bool) -> None:
        self._do(partial(self._parts.mail_actions.flag, keys_of(lines), on), self._noted)

    def set_read(self, keys: Sequence[str], read: bool) -> None:
        self._do(partial(self._parts.marking.set_read, keys, read), lambda _: None)

    def move(self, lines: Lines, at: QWidget) -> None:
        actions, keys = self._parts.mail_actions, keys_of(lines)

        def offer(folders: list[str]) -> None:
            moves = {
                name: partial(self._do, partial(actions.move, keys, name), self._noted) for name in folders
            }
            pop_up(at, "Folders", {menu_text(folder_title(name), 200): move for name, move in moves.items()})

        self._do(partial(actions.folders, next(line.mail.account_id for line in lines if line.mail)), offer)

    def delete(self, lines: Lines) -> None:
        self._do(partial(self._parts.mail_actions.delete, keys_of(lines)), self._review)

    def unsubscribe(self, lines: Lines) -> None:
        def queued(result: tuple[list[Action], str]) -> None:
            self._toast.say(result[1])
            self._review(result[0])

        newest = {line.mail.sender: line for line in reversed(lines) if line.mail}
        self._do(partial(self._parts.mail_actions.unsubscribe, from_lists(list(newest.values()))), queued)

    def sort_as(self, line: Line, label: Label) -> None:
        told = f"Sorted as {label.capitalize()}. Sayso learns from that."
        if label == "pay" and not line.bill_id:
            told += " It found nothing in this mail to prepare a payment from."
        elif label != "pay" and line.bill_id:
            told += " The bill stays on the Bills page."
        self._do(partial(self._parts.reply_starter.correct, line.key, label), lambda _: self._toast.say(told))

    def undo(self) -> None:
        def step_back() -> str:
            if not self._undoable:
                return "There is nothing to undo."
            self._undoable.pop()()
            return "Undone."

        self._do(step_back, self._toast.say)

    def _review(self, actions: list[Action]) -> None:
        self._navigation.review(f"a{actions[0].id}")

    def _noted(self, entry: JournalEntry) -> None:
        self._offer_undo(entry.text, partial(self._parts.journal.undo, entry.id))

    def _offer_undo(self, text: str, undo: Callable[[], object]) -> None:
        self._undoable.append(undo)
        self._toast.say(text, "Undo  (Z)", self.undo)

    def _do(self, work: Callable[[], T], done: Callable[[T], object]) -> None:
        self._queue.append((work, done))
        if len(self._queue) == 1:
            self._start_next()

    def _start_next(self) -> None:
        def end(then: Callable[[Any], object], result: object | SaysoError) -> None:
            then(result)
            self._queue.popleft()
            self._start_next() if self._queue else self.settled.emit()

        work, done = self._queue[0]
        in_background(self, work, partial(end, done), partial(end, self._toast.error))
