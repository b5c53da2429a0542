"""What one backup holds, a folder at a time, and restoring any of it."""

from collections import defaultdict
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog, QFileDialog, QWidget

from agent.backups.backups import Backups
from agent.text.sizes import counted
from connectors.backup.restore import FOLDERS, Restored
from connectors.backup.snapshots import FOLDER, KIND, LINK, OWN, SIZE, Snapshot
from connectors.progress import Progress
from desktop_app.widgets.basic import (
    Banner,
    Label,
    TaskBar,
    button,
    column,
    confirm,
    fit_to_screen,
    heading,
    row,
    scrolling,
)
from desktop_app.widgets.buttons import on_key
from desktop_app.widgets.rows import Row, RowList
from desktop_app.widgets.text import file_size, full_time
from desktop_app.widgets.text_box import TextBox

_LISTED = 3
_TAKEOVER = (
    "At its next start, Sayso goes back to the accounts, rules and history in this backup, and sets the "
    "current ones aside. It starts paused: what was unfinished then may have been sent or paid since."
)


def listed(lines: list[str]) -> str:
    """Few enough for a banner."""
    more = [f"And {len(lines) - _LISTED:,} more."] if len(lines) > _LISTED else []
    return "\n".join([line[:400] for line in lines[:_LISTED]] + more)


class BackupBrowser(QDialog):
    def __init__(self, backups: Backups, place: Path, snapshot: Snapshot, parent: QWidget) -> None:
        super().__init__(parent)
        self._backups = backups
        self._place, self._snapshot = place, snapshot
        self._rows: dict[str, list[Row]] = {}
        self._here = FOLDERS
        self.setWindowTitle("Sayso: restore")
        fit_to_screen(self, 780, 600)
        self.task = TaskBar()
        self.list = RowList("Files in this backup", "")
        self.list.opened.connect(self._enter)
        self._where = Label(muted=True)
        self._up = button("&Up", lambda: self._enter(self._here.rpartition("/")[0]))
        self._selected = button(
            "&Restore selected…", lambda: self._restore(self.list.current_key()), primary=True
        )
        self.list.selected.connect(lambda key: self._selected.setEnabled(key is not None))
        self._problem_count, self._problems = Banner(), TextBox("Problems", style="note")
        self._problem_area = scrolling(self._problems, "Problems")
        self._problem_area.setMaximumHeight(110)
        everything = button("Restore &everything…", partial(self._restore, None))
        own = button("Restore Sayso's own data…", self._take_over)
        footer = row(own, None, button("Close", self.reject), everything, self._selected)
        on_key(self, "Backspace", self._up.click)
        where = row(self._up, self._where)
        where.setStretch(1, 1)
        title = heading(f"Backup of {full_time(snapshot.at)}")
        parts = (title, where, self.list, self._problem_count, self._problem_area, self.task, footer)
        column(*parts, on=self, margin=18).setStretch(2, 1)
        self.finished.connect(self._close)
        self._tell_problems(snapshot.problems)
        self._enter(FOLDERS)
        self.task.start("Reading the backup", self._load, self._loaded)

    def _load(self, progress: Progress) -> tuple[dict[str, list[Row]], list[str]]:
        listing, problems = self._backups.contents(self._place, self._snapshot.name, progress)
        sizes: dict[str, int] = defaultdict(int)
        files: dict[str, int] = defaultdict(int)
        for path, entry in listing.items():
            while path:
                sizes[path] += entry[SIZE]
                files[path] += entry[KIND] != FOLDER
                path = path.rpartition("/")[0]
        rows: dict[str, list[Row]] = defaultdict(list)
        for path in sorted(listing, key=lambda path: (listing[path][KIND] != FOLDER, path.casefold())):
            above, _, name = path.rpartition("/")
            kind = listing[path][KIND]
            detail = {FOLDER: counted(files[path], "file"), LINK: "Link"}.get(kind, "")
            size = file_size(min(max(sizes[path], 0), 2**62))
            rows[above].append(Row(path, name, detail, size, "folder" if kind == FOLDER else "file"))
        return dict(rows), problems

    def _loaded(self, loaded: tuple[dict[str, list[Row]], list[str]]) -> None:
        self._rows, problems = loaded
        self.list.when_empty = "Only Sayso's own data\nAdd folders under Settings, Folders."
        self._tell_problems(problems + self._snapshot.problems)
        self._enter(FOLDERS)

    def _enter(self, folder: str) -> None:
        if folder == FOLDERS or folder in self._rows:
            came_from, self._here = self._here, folder
            self._where.setText(folder.partition("/")[2] or "Your folders")
            self._up.setEnabled(folder != FOLDERS)
            self.list.show_rows(rows := self._rows.get(folder, []))
            self._selected.setEnabled(
                bool(rows) and (self.list.select(came_from) or self.list.select(rows[0].key))
            )

    def _restore(self, part: str | None) -> None:
        def done(target: str, result: Restored) -> None:
            text = f"Restored {counted(result.files, 'file')} to {target}."
            if result.already_there:
                text += f" Already there and identical: {result.already_there:,}."
            if result.problems:
                text += f" Not restored: {len(result.problems):,}, listed above."
            self._tell_problems(result.problems)
            self.task.banner.say(text, "warning" if result.problems else "success")

        if target := QFileDialog.getExistingDirectory(self, "Restore into (nothing there is overwritten)"):
            work = partial(self._backups.restore, self._place, self._snapshot.name, Path(target), part=part)
            self.task.start("Restoring", work, partial(done, target))

    def _take_over(self) -> None:
        question = f"Go back to Sayso's data of {full_time(self._snapshot.at)}?"
        if OWN in self._snapshot.folders and confirm(self, question, _TAKEOVER, "Go back"):
            stage = partial(self._backups.stage_takeover, self._place, self._snapshot.name)
            self.task.start("Restoring Sayso's data", stage, lambda _: self.accept())

    def _tell_problems(self, problems: list[str]) -> None:
        self._problems.display("\n".join(problems[:1000]))
        self._problem_count.say(f"{counted(len(problems), 'problem')}:" if problems else "", "warning")
        self._problem_area.setVisible(bool(problems))

    def _close(self) -> None:
        self.task.cancel()
        self.deleteLater()
