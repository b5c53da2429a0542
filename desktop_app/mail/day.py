"""The day's summary, shown beside the list while no mail is chosen. Each line opens its source."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from agent.base import clock
from agent.inbox.lines import PAYMENTS, Sections
from agent.oversight.summary import Line, Summaries, Summary
from agent.text.sizes import counted
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Banner, Label, button, card, clear, column, heading, row, scrolling
from desktop_app.widgets.buttons import with_key
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.rows import Row, RowList
from desktop_app.widgets.text import long_day, short_time
from desktop_app.widgets.watcher import Watcher

_MOST_LINES = 4
_WIDEST = 720


class Day(QWidget):
    def __init__(self, summaries: Summaries, navigation: Navigation, watcher: Watcher) -> None:
        super().__init__()
        self._navigation = navigation
        self._drawn: object = None
        self._date, self._greeting = Label(muted=True), heading(scale=theme.DISPLAY)
        self._needs, self._prepared = heading(scale=theme.SUBTITLE), Label(muted=True)
        self._start = with_key(button("Go through them", navigation.review, primary=True), "G")
        self._add_account = button("Add an account", navigation.welcome, primary=True)
        self._error = Banner()
        self._lists = column(spacing=theme.TIGHT)
        offer = row(column(self._needs, self._prepared, spacing=2), self._start, self._add_account)
        self._add_account.hide()
        offer.setStretch(0, 1)
        content = QWidget()
        content.setMaximumWidth(_WIDEST)
        top = column(self._date, self._greeting, spacing=2)
        self._keys = keys = Label("J and K go through the list. Press ? for all keys.", muted=True)
        keys.setFont(theme.font(theme.SMALL))
        parts = (top, card(offer, role="tinted"), self._error, self._lists, None, keys)
        column(*parts, on=content, margin=theme.MARGIN, spacing=theme.WIDE).setStretch(4, 1)
        column(scrolling(content, "Today"), on=self)
        topics = {"queue", "bills", "sorting", "activity", "inbox", "calendar"}
        watcher.watch(self, topics, summaries.current, self._show, self._error.error)

    def count(self, sections: Sections, has_account: bool) -> None:
        has_account = has_account or bool(sections.needs_you)
        self._keys.setVisible(has_account)
        states = [line.state for line in sections.needs_you]
        payments = sum(state in PAYMENTS for state in states)
        numbers = {"draft": states.count("draft"), "question": states.count("answer"), "payment": payments}
        told = ", ".join(counted(number, noun) for noun, number in numbers.items() if number)
        if told and (others := len(states) - sum(numbers.values())):
            told += f" and {others} more"
        if not has_account:
            title, told = (
                "Sayso has no mail account yet",
                "Add one, and it prepares your replies and payments.",
            )
        elif states:
            title = f"{counted(len(states), 'thing')} need{'s' * (len(states) == 1)} you"
        else:
            title, told = "Nothing needs you", "Sayso will tell you when something does."
        self._needs.setText(title)
        self._prepared.setText(told)
        self._prepared.setVisible(bool(told))
        self._start.setVisible(any(line.items for line in sections.needs_you))
        self._add_account.setHidden(has_account)
        now = clock.now().astimezone()
        self._date.setText(long_day(now.date()))
        self._greeting.setText(
            f"Good {'morning' if now.hour < 12 else 'afternoon' if now.hour < 18 else 'evening'}"
        )

    def _show(self, summary: Summary) -> None:
        self._error.say("")
        parts = (
            ("Today", "today", summary.events),
            ("Agreed by mail", "today", summary.agreed),
            ("Bills due this week", "payment", summary.bills),
            ("No answer yet", "clock", summary.unanswered),
            ("Done", "check", summary.done),
        )
        if parts != self._drawn:
            self._drawn = parts
            clear(self._lists)
            for title, icon, lines in parts:
                if lines:
                    self._add(title, icon, lines)

    def _add(self, title: str, icon: str, lines: Sequence[Line]) -> None:
        most = len(lines) if icon == "today" else _MOST_LINES
        rows = [
            Row(
                (place, line.source),
                line.title,
                line.detail,
                short_time(line.at) if line.at else "",
                icon,
                line.forged,
                late=line.alert,
            )
            for place, line in enumerate(lines[:most])
        ]
        listed = RowList(title, "", bare=True)
        listed.show_rows(rows)
        listed.setFixedHeight(len(rows) * listed.sizeHintForRow(0) + 2)
        listed.opened.connect(lambda key: self._open(key[1]))
        listed.clicked.connect(lambda: self._open(listed.current_key()[1]))
        top = row(heading(title, theme.BODY))
        top.setContentsMargins(0, theme.WIDE, 0, theme.TIGHT)
        top.setStretch(0, 1)
        if lines[most:] and icon != "clock":
            page = "Bills" if icon == "payment" else "Activity"
            top.addWidget(more := button(f"All {len(lines):,}", partial(self._navigation.show_main, page)))
            more.setProperty("role", "link")
        self._lists.addLayout(top)
        self._lists.addWidget(card(listed, margin=2))

    def _open(self, source: dict[str, Any]) -> None:
        if source["type"] == "activity":
            self._navigation.show_main("Activity")
        else:
            self._navigation.open_source(source)
