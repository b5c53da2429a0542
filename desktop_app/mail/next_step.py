"""Above a mail: what Sayso has prepared for it, and the one button that goes on from there."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from agent.gate.gate import Gate
from agent.inbox.lines import PAYMENTS, Line, State
from desktop_app.mail.entries import deadline, gist
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Banner, Label, button, column, heading, restyle, row
from desktop_app.widgets.buttons import with_key
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text import coming_time, one_line, sentence, short_date
from desktop_app.widgets.text_box import TextBox

_WORDS: dict[State, tuple[str, str]] = {
    # state: the heading, and the button
    "attention": ("This needs a look", "Open"),
    "draft": ("Your reply is drafted", "Review and send"),
    "answer": ("Only you can answer this", "Answer"),
    "drafting": ("Sayso is drafting a reply", "Watch"),
    "reply": ("This looks as if it needs a reply", "Reply"),
    "pay": ("The payment is prepared", "Review and pay"),
    "suspect": ("This bill may be forged", "Look closer"),
    "review": ("This waits for your say-so", "Review"),
    "promise": ("You made a promise", "Remind me"),
    "waiting": ("No answer yet", "Follow up"),
    "overdue": ("No answer yet", "Follow up"),
    "follow_up": ("A follow-up is drafted", "Review and send"),
}
_LONGEST_DRAFT, _MOST_LINES = 500, 10


def has_next_step(line: Line) -> bool:
    return line.state in _WORDS or bool(line.items)


@dataclass(frozen=True)
class _Prepared:
    text: str
    warnings: list[str]
    headline: str = ""


class NextStep(QFrame):
    taken = Signal()

    def __init__(self, gate: Gate) -> None:
        super().__init__()
        self._gate = gate
        self._line: Line | None = None
        self.setProperty("role", "tinted")
        self._title, self._text, self._warning = Label(), Label(), Banner()
        self._title.setFont(theme.font(strong=True))
        self._go = with_key(button("", self.taken.emit, primary=True), "Return")
        top = row(self._title, self._go)
        top.setStretch(0, 1)
        self._addresses = TextBox("The two addresses", style="code")
        self._headline = heading(scale=theme.SUBTITLE)
        column(
            top, self._addresses, self._headline, self._text, self._warning, on=self, spacing=theme.GAP
        ).setContentsMargins(16, 12, 12, 14)

    def describe(self, line: Line | None) -> None:
        before, self._line = self._line, line
        self.setVisible(bool(line and has_next_step(line)))
        if not line or not has_next_step(line):
            return
        title, act = _WORDS.get(line.state, ("This is snoozed", "Open now"))
        if line.imitates:
            title, act = f"This may not be {one_line(line.who, 60)}", "Look closer"
        is_grave = bool(line.imitates) or line.state in ("suspect", "attention")
        self._title.setText(title)
        restyle(self._title, "role", "alert" if is_grave else "accent")
        restyle(self, "role", "alarm" if is_grave else "tinted")
        restyle(self._go, "role", "" if is_grave else "primary")
        self._go.setText(act)
        self._addresses.setVisible(bool(line.imitates))
        if line.imitates and line.mail:
            self._addresses.display(*_compared(line.mail.sender[:200], line.imitates[:200]))
        if not before or (before.key, before.items, before.state) != (line.key, line.items, line.state):
            self._show(line, _Prepared(_in_short(line), []))
        if line.state in ("draft", "follow_up", *PAYMENTS):
            in_background(self, partial(self._load, line), partial(self._show, line))

    def _load(self, line: Line) -> _Prepared:
        review = self._gate.review(int(line.items[0][1:]))
        details, warnings = review.view.details, [one_line(one.text, 240) for one in review.cautions[:3]]
        if line.state == "suspect":
            return _Prepared("\n\n".join(warnings), [])
        if line.state in PAYMENTS:
            account = f"IBAN ending {details['iban'][-4:]}" if details.get("iban") else ""
            return _Prepared(
                " · ".join(filter(None, (deadline(line), account))), warnings, review.view.summary
            )
        text = "\n".join(details["body"].partition("\n-- \n")[0].strip().split("\n")[:_MOST_LINES])
        cut = len(text) > _LONGEST_DRAFT or text.count("\n") == _MOST_LINES - 1
        return _Prepared(text[:_LONGEST_DRAFT].rstrip() + "…" * cut, warnings)

    def _show(self, line: Line, prepared: _Prepared) -> None:
        if line is self._line:
            self._text.setText(prepared.text)
            self._text.setVisible(bool(prepared.text))
            self._headline.setText(one_line(prepared.headline, 120))
            self._headline.setVisible(bool(prepared.headline))
            self._warning.say("\n".join(prepared.warnings), "warning")


def _compared(theirs: str, known: str) -> tuple[str, list[tuple[int, int]]]:
    """One above the other, and where they differ."""
    first, second = "This is from  ", f"{theirs}\nYou know      "
    changes = [
        change for change in SequenceMatcher(None, theirs, known).get_opcodes() if change[0] != "equal"
    ]
    spans = [(len(first) + start, len(first) + end) for _, start, end, _, _ in changes]
    spans += [(len(first + second) + start, len(first + second) + end) for _, _, _, start, end in changes]
    return first + second + known, spans


def _in_short(line: Line) -> str:
    detail = sentence(one_line(gist(line), _LONGEST_DRAFT))
    if line.state in ("waiting", "overdue"):
        return f"On {short_date(line.at.astimezone().date())} you asked: “{detail}”"
    if line.state == "promise" and line.remind_at:
        return f"{detail}\nSayso can remind you {coming_time(line.remind_at)}."
    is_in_sight = line.mail is not None and detail.casefold() in line.mail.preview.casefold()
    return "" if is_in_sight or line.state in ("draft", "follow_up", "drafting", "reply") else detail
