"""The folders that Sayso reads, and the choice to back each of them up."""

import os
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QWidget

from agent.backups.backups import JOB, Backups
from agent.base.origin import PERSON
from agent.policy.folders import Folder, Folders
from agent.runs.scheduler import Scheduler
from agent.text.sizes import counted
from agent.tidying.filing import FileFiling
from connectors.progress import Progress
from desktop_app.widgets.basic import (
    Banner,
    Label,
    TaskBar,
    button,
    card,
    clear,
    column,
    confirm,
    heading,
    row,
)
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.painting import Emptiness
from desktop_app.widgets.text import file_size
from desktop_app.widgets.watcher import Watcher

_MOST_SKIPPED = 5
_NONE_YET = "No folders yet\nAdd the one with your price lists, contracts or bills."
_ABOUT = (
    "Sayso reads these folders to find bills and to answer your questions. "
    "It deletes nothing in them without your say-so."
)


class FolderSettings(QWidget):
    def __init__(
        self,
        backups: Backups,
        filing: FileFiling,
        folders: Folders,
        scheduler: Scheduler,
        navigation: Navigation,
        watcher: Watcher,
    ) -> None:
        super().__init__()
        self._backups = backups
        self._filing = filing
        self._folders = folders
        self._scheduler = scheduler
        self._navigation = navigation
        self._shown: list[tuple[Folder, bool]] | None = None
        self._cards = column()
        self.task = TaskBar()
        add = button("&Add a folder…", self._choose)
        self.skipped = Banner("", "warning")
        column(Label(_ABOUT, muted=True), self.task, self.skipped, self._cards, row(add, None), None, on=self)
        watcher.watch(self, {"folders"}, self._load, self._show, self.task.banner.error)
        watcher.watch(self, {"skipped files"}, folders.skipped, self._show_skipped, self.task.banner.error)

    def _show_skipped(self, skipped: list[str]) -> None:
        more = [f"And {len(skipped) - _MOST_SKIPPED} more."] if len(skipped) > _MOST_SKIPPED else []
        self.skipped.say("\n".join(skipped[:_MOST_SKIPPED] + more), "warning")

    def _load(self) -> list[tuple[Folder, bool]]:
        # Path.is_dir raises for want of permission.
        return [(folder, os.path.isdir(folder.path)) for folder in self._folders.all()]  # noqa: PTH112

    def _show(self, folders: list[tuple[Folder, bool]]) -> None:
        if folders != self._shown:
            self._shown = folders
            clear(self._cards)
            if not folders:
                self._cards.addWidget(card(Emptiness("folder", _NONE_YET)))
            for folder, is_there in folders:
                self._cards.addWidget(self._card(folder, is_there))

    def _card(self, folder: Folder, is_there: bool) -> QWidget:
        path = folder.path
        back_up = QCheckBox("Back it up")
        back_up.setChecked(folder.backed_up)
        back_up.clicked.connect(lambda: self._toggle(folder, back_up))
        delete = button("Delete files…", partial(self._delete_files, path))
        remove = button("Remove…", partial(self._remove, path))
        for control in (back_up, delete, remove):
            control.setAccessibleName(f"{control.text().rstrip('…')}: {path.name}")
        missing = Banner("" if is_there else "This folder is not there. Is its disk plugged in?", "warning")
        title, where = heading(path.name or str(path), 1.1), Label(str(path), muted=True)
        return card(title, where, missing, row(back_up, None, delete, remove))

    def _choose(self) -> None:
        folders = self._folders

        def add(path: Path, _: Progress) -> None:
            if all(folder.path != path.resolve() for folder in folders.all()):
                folders.add(path)

        if chosen := QFileDialog.getExistingDirectory(self, "Let Sayso read a folder"):
            self.task.start("Adding", partial(add, Path(chosen)))

    def _toggle(self, folder: Folder, box: QCheckBox) -> None:
        box.setChecked(folder.backed_up)  # until the choice is stored
        if not folder.backed_up:
            measure = partial(self._backups.measure, folder.path)
            self.task.start("Measuring the folder", measure, partial(self._offer, folder.path))
        else:
            self._store(folder.path, False)

    def _offer(self, path: Path, measured: tuple[int, int, int | None]) -> None:
        files, size, room = measured
        detail = f"It holds {counted(files, 'file')}, {file_size(size)} in all. "
        if room is None:
            detail += "The backup disk is not plugged in."
        elif size > room:
            detail += (
                f"The backup disk only has room for {file_size(room)}: choose a larger one under Backups."
            )
        else:
            detail += f"The backup disk has room for {file_size(room)}."
        if confirm(self, f"Back up {path.name} every day?", detail, "Back it up"):
            self._store(path, True)

    def _store(self, path: Path, backed_up: bool) -> None:
        def store(_: Progress) -> None:
            self._folders.set_backed_up(path, backed_up)
            if backed_up:
                self._scheduler.run_soon(JOB)

        self.task.start("Saving", store)

    def _delete_files(self, folder: Path) -> None:
        if names := QFileDialog.getOpenFileNames(self, "Choose files to delete", str(folder))[0]:
            self.task.start(
                "Listing the files",
                lambda _: self._filing.propose_deleting(map(Path, names), PERSON),
                lambda action: self._navigation.review(f"a{action.id}"),
            )

    def _remove(self, path: Path) -> None:
        detail = "Sayso stops reading it and backing it up. Its files and earlier backups stay."
        if confirm(self, f"Remove {path.name} from Sayso?", detail, "Remove"):
            self.task.start("Removing", lambda _: self._folders.remove(path))
