"""The rows of the mail list: headings, conversations, and the mail of one sender folded together."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from agent.base import clock
from agent.inbox.lines import Line, Sections, State
from desktop_app.widgets.text import coming_day, coming_time

_QUIET, _READY, _YOURS, _BAD = (
    ("muted", "hover"),
    ("accent", "success"),
    ("caution", "warning"),
    ("alert", "error"),
)
_STATES: dict[State, tuple[str, tuple[str, str]]] = {
    "attention": ("Needs a look", _BAD),
    "draft": ("Draft ready", _READY),
    "answer": ("Pick an answer", _QUIET),
    "drafting": ("Drafting…", _QUIET),
    "reply": ("Needs a reply", _QUIET),
    "pay": ("To pay", _YOURS),
    "suspect": ("May be forged", _BAD),
    "review": ("To review", _QUIET),
    "promise": ("Remind me?", _QUIET),
    "back": ("Back from snooze", _YOURS),
    "sending": ("Sending…", _QUIET),
    "replied": ("Replied", _QUIET),
    "paid": ("Paid", _QUIET),
    "follow_up": ("Follow-up ready", _READY),
}


@dataclass(frozen=True, slots=True)
class Entry:
    key: str
    kind: Literal["heading", "task", "mail", "sender", "folded", "more"]
    """A task has three lines of text and a mail has two. A folded mail is one of its sender's."""
    lines: Sequence[Line] = ()
    text: str = ""
    count: int = 0
    is_open: bool = False

    @property
    def title(self) -> str:
        return self.text or self.lines[0].subject or "(no subject)"


def badge(line: Line) -> tuple[str, str, str]:
    """The line's state in words, their colour, and the colour behind them."""
    if line.state == "snoozed" and line.remind_at:
        return f"Until {coming_time(line.remind_at)}", *_QUIET
    if line.imitates:
        return "Check the sender", *_BAD
    if line.state == "pay" and (due := deadline(line)):
        return due, *_YOURS
    if line.state == "overdue":
        return f"Waiting {(clock.now() - line.at).days} days", *_YOURS
    words, colours = _STATES.get(line.state, ("", _QUIET))
    return words, *colours


def gist(line: Line) -> str:
    """What is wanted. Where that only repeats the subject, how the mail begins."""
    return line.mail.preview if line.mail and line.detail == line.subject else line.detail


def deadline(line: Line) -> str:
    """Only a bill's is certain enough to show."""
    if not line.due or not line.bill_id:
        return ""
    return "Overdue" if line.due < clock.now().astimezone().date() else f"Pay by {coming_day(line.due)}"


def plain(lines: Sequence[Line], has_more: bool) -> list[Entry]:
    return [Entry(line.key, "mail", [line]) for line in lines] + _more(has_more)


def of_inbox(sections: Sections, unfolded: Collection[str], hidden: Collection[str]) -> list[Entry]:
    entries: list[Entry] = []

    def shown(lines: Sequence[Line]) -> list[Line]:
        return [line for line in lines if line.key not in hidden]

    def add(title: str, count: int, rows: list[Entry]) -> None:
        if count:
            entries.extend([Entry(f"heading:{title}", "heading", text=title, count=count), *rows])

    for title, lines in (
        ("Needs you", shown(sections.needs_you)),
        ("Waiting on others", shown(sections.awaited)),
    ):
        add(title, len(lines), [Entry(line.key, "task", [line]) for line in lines])
    add("To read", len(to_read := shown(sections.to_read)), plain(to_read, False))
    senders, rest = [lines for lines in map(shown, sections.rest) if lines], []
    for lines in senders:
        key = f"sender:{lines[0].mail.sender if lines[0].mail else ''}"
        if len(lines) == 1:
            rest += plain(lines, False)
            continue
        rest.append(Entry(key, "sender", lines, count=len(lines), is_open=key in unfolded))
        rest += [Entry(line.key, "folded", [line]) for line in lines if key in unfolded]
    add("Everything else", sum(map(len, senders)), rest)
    return entries + _more(sections.has_older)


def _more(has_more: bool) -> list[Entry]:
    return [Entry("more", "more", text="Show older mail")] if has_more else []
