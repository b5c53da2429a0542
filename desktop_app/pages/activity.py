"""What Sayso and the person did, newest first, with Undo for what ran unattended."""

from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from agent.gate import audit
from agent.oversight.activity import Activity, Line
from agent.runs.journal import Journal
from agent.store.database import Database
from desktop_app.widgets.basic import TaskBar, button, column, row, search_field
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.rows import Row, RowList
from desktop_app.widgets.text import short_time
from desktop_app.widgets.watcher import Watcher

_BAD_NEWS = ("failed", "unknown", "lapsed", "bounced", "missed")
_DECISIONS = (
    "asked",
    "answered",
    "proposed",
    "edited",
    "approved",
    "denied",
    "withdrawn",
    "stopped",
    "remembered",
)
_ICONS = {"done": "sent", "asked": "question", "answered": "question", "proposed": "waiting"}


class ActivityPage(QWidget):
    def __init__(
        self,
        activity: Activity,
        database: Database,
        journal: Journal,
        navigation: Navigation,
        watcher: Watcher,
    ) -> None:
        super().__init__()
        self._activity = activity
        self._database = database
        self._journal = journal
        self._navigation = navigation
        self._words = ""
        self._lines: dict[int, Line] = {}
        self.list = RowList("Activity", "Nothing to show\nWhat you and Sayso do is listed here.", "activity")
        self.list.opened.connect(self._open)
        self.list.selected.connect(self._offer)
        self.search = search_field("Search the activity", "Search the activity")
        self.search.textChanged.connect(self._search)
        self.task = TaskBar()
        self._open_button = button("&Open", lambda: self._open(self.list.current_key()))
        self._undo_button = button("&Undo", self._undo)
        whole_log = (button("Check the log", self._verify), button("Export…", self._export))
        top = row(self.search, self._undo_button, self._open_button)
        column(top, self.list, self.task, row(*whole_log, None), on=self)
        self.setFocusProxy(self.list)
        self._offer(None)
        topics = {"queue", "runs", "activity", "settings"}
        self._loader = watcher.watch(self, topics, self._load, self._show, self.task.banner.error)

    def _search(self, words: str) -> None:
        self._words = words
        self._loader.reload()

    def _load(self) -> list[Line]:
        return self._activity.search(self._words)

    def _show(self, lines: list[Line]) -> None:
        self._lines = {line.entry.id: line for line in lines}
        self.list.show_rows([_row(line) for line in lines])
        self._offer(self.list.current_key())

    def _offer(self, key: int | None) -> None:
        line = self._lines.get(key or 0)
        self._undo_button.setVisible(bool(line and line.undoable))
        self._open_button.setVisible(bool(line and (line.entry.action_id or line.entry.run_id)))

    def _open(self, key: int) -> None:
        entry = self._lines[key].entry
        if entry.action_id:
            self._navigation.review(f"a{entry.action_id}")
        elif entry.run_id:
            self._navigation.open_source({"type": "run", "id": entry.run_id})

    def _undo(self) -> None:
        if deed := self._lines[self.list.current_key()].undoable:
            self.task.start("Undoing", lambda _: self._journal.undo(deed), lambda _: self._say("Undone."))

    def _verify(self) -> None:
        told = "The log is intact: none of its {} entries was changed or removed.".format
        self.task.start("Checking", lambda _: told(audit.verify(self._database)), self._say)

    def _export(self) -> None:
        if name := QFileDialog.getSaveFileName(self, "Export the log", "sayso-log.jsonl")[0]:
            export = partial(self._activity.export, Path(name))
            self.task.start("Exporting", export, lambda count: self._say(f"Exported {count} entries."))

    def _say(self, text: str) -> None:
        self.task.banner.say(text, "success")


def _row(line: Line) -> Row:
    entry = line.entry
    bad = entry.event.endswith(_BAD_NEWS)
    event = entry.event.replace("_", " ").capitalize()
    facts = [f"{event} by {entry.actor}"] if entry.event in _DECISIONS else [event, entry.actor]
    facts += ["can be undone"] * bool(line.undoable)
    icon = "alert" if bad else _ICONS.get(entry.event, "activity")
    return Row(
        entry.id, entry.text, " · ".join(facts), short_time(datetime.fromisoformat(entry.at)), icon, bad
    )
