"""The daily summary: five lists, in which each line opens its source."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from agent.oversight.summary import ANNOUNCE, Line, Summaries, Summary
from desktop_app.widgets.basic import Banner, Label, button, column, heading, row
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.options import Options, Switch
from desktop_app.widgets.rows import Row, RowList
from desktop_app.widgets.text import full_time, short_time
from desktop_app.widgets.watcher import Watcher

_PARTS = {
    # a field of the summary: its title, its icon, and what to say when it is empty
    "waiting": ("Waiting", "waiting", "Nothing waits for you."),
    "bills": ("Bills due", "payment", "No bill is due in the next seven days."),
    "unanswered": ("No answer yet", "question", "Nobody owes you an answer."),
    "arrived": ("Arrived", "mail", "No new mail has been sorted."),
    "done": ("Sayso did", "activity", "Nothing so far."),
}


class SummaryPage(QWidget):
    def __init__(
        self, summaries: Summaries, navigation: Navigation, options: Options, watcher: Watcher
    ) -> None:
        super().__init__()
        self._navigation = navigation
        self._headline, self._since = heading(scale=1.1), Label(muted=True)
        self._error = Banner()
        self._titles = {part: heading(title, 1.0) for part, (title, _, _) in _PARTS.items()}
        self.lists = {part: RowList(title, empty) for part, (title, _, empty) in _PARTS.items()}
        self._open = button("&Open", lambda: self._open_source(self._selected()))
        for rows in self.lists.values():
            rows.opened.connect(self._open_source)
            rows.selected.connect(partial(self._select_only, rows))
        sides = [
            column(*(each for part in side for each in (self._titles[part], self.lists[part])), spacing=5)
            for side in (("waiting", "arrived"), ("bills", "unanswered", "done"))
        ]
        footer = row(Switch(options, ANNOUNCE, "Notify me each morning at eight"), None, self._open)
        top = column(self._headline, self._since, spacing=2)
        column(heading("Summary"), top, self._error, row(*sides, spacing=14), footer, on=self)
        topics = {"queue", "bills", "sorting", "mail", "activity"}
        watcher.watch(self, topics, summaries.current, self._show, self._error.error)
        self._open.setEnabled(False)

    def _show(self, summary: Summary) -> None:
        self._error.say("")
        self._headline.setText(f"{summary.headline() or 'Nothing needs you'}.")
        self._since.setText(f"Since {full_time(summary.since)}: {summary.sorted_as or 'no new mail'}.")
        for part, (title, icon, _) in _PARTS.items():
            lines: list[Line] = getattr(summary, part)
            self.lists[part].show_rows([_row(place, line, icon) for place, line in enumerate(lines)])
            self._titles[part].setText(f"{title} ({len(lines):,})" if lines else title)

    def _selected(self) -> Any:
        return next((key for rows in self.lists.values() if (key := rows.current_key())), None)

    def _select_only(self, chosen: RowList, key: object) -> None:
        for rows in self.lists.values():
            if key and rows is not chosen:
                rows.selectionModel().clear()
        self._open.setEnabled(self._selected() is not None)

    def _open_source(self, key: tuple[int, dict[str, Any]]) -> None:
        if key[1]["type"] == "activity":
            self._navigation.show_main("Activity")
        else:
            self._navigation.open_source(key[1])


def _row(place: int, line: Line, icon: str) -> Row:
    when = short_time(line.at) if line.at else ""
    return Row(
        (place, line.source), line.title, line.detail, when, "alert" if line.alert else icon, line.alert
    )
