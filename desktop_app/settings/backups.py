"""Backups: where they are kept, how the last one went, and the way back to any of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMenu, QPushButton, QWidget

from agent.backups.backups import AUTOMATIC, JOB, Backups, report
from agent.backups.keys import KeyNeeded
from agent.runs.scheduler import Scheduler
from agent.store.tables import Action
from agent.text.sizes import counted
from connectors.backup import snapshots, store
from connectors.backup.key import Key
from connectors.backup.save import Saved
from connectors.backup.snapshots import Snapshot
from connectors.errors import SaysoError
from desktop_app.settings.backup_browser import BackupBrowser, listed
from desktop_app.settings.recovery_key import EnterKey, ShowKey
from desktop_app.widgets.basic import Banner, Label, TaskBar, button, column, row
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.options import Options, Switch
from desktop_app.widgets.rows import Row, RowList
from desktop_app.widgets.text import file_size, full_time
from desktop_app.widgets.watcher import Watcher

_SAME_DISK = "These backups are on the same disk as Sayso's data. If that disk fails, both are lost."
_NONE_YET = "No backup yet\nEach backup is listed here, to browse and restore."
_PLAIN = "Some earlier backups here are not encrypted: anybody who has this disk can read them."
_STAGED = "Quit Sayso and start it again to carry on with the restored data."


@dataclass
class _Shown:
    place: Path
    staged: bool
    snapshots: list[Snapshot] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    same_disk: bool = False
    locked: str = ""
    """Why the backups cannot be read without a key."""


class BackupsPage(QWidget):
    def __init__(
        self,
        backups: Backups,
        home: Path,
        scheduler: Scheduler,
        navigation: Navigation,
        options: Options,
        watcher: Watcher,
    ) -> None:
        super().__init__()
        self._scheduler = scheduler
        self._navigation = navigation
        self._backups = backups
        self._visiting: Path | None = None
        self._shown = _Shown(home, staged=False)
        self.browser: BackupBrowser | None = None
        self.task = TaskBar()
        self.list = RowList("Backups", _NONE_YET, "backup")
        self.list.opened.connect(self._browse)
        self._where, self._problem = Label(muted=True), Banner()
        self._advice = Banner("", "info", button("Use a second disk…", self._choose_place))
        self._locked = Banner("", "warning", button("Enter the recovery key…", self._enter_key))
        self._plain = Banner("", "warning", button("Delete those…", self._delete_plain))
        self._visit = Banner("", "info", button("Back to my backups", partial(self._look_at, None)))
        keep = button(
            "Keep the current data", lambda: self.task.start("", lambda _: self._backups.cancel_takeover())
        )
        self._staged = Banner("", "warning", keep, button("Quit Sayso", navigation.quit))
        self._now = button("Back up &now", self._back_up, primary=True)
        self._open = button("&Browse and restore…", self._browse)
        self._open.setEnabled(False)
        top = row(self._where, self._now)
        top.setStretch(0, 1)
        footer = row(Switch(options, AUTOMATIC, "Back up every day"), None, self._more(), self._open)
        banners = (self._staged, self._visit, self._locked, self._problem, self._plain, self._advice)
        column(top, *banners, self.task, self.list, footer, on=self)
        self._loader = watcher.watch(
            self, {"backups", "activity", "queue"}, self._load, self._show, self._problem.error
        )

    def _more(self) -> QPushButton:
        self.menu = menu = QMenu(self)
        menu.addAction("Keep backups somewhere else…", self._choose_place)
        menu.addAction("Keep backups in the data folder", partial(self._set_place, None))
        menu.addAction("Open backups from another computer…", self._choose_visit)
        menu.addAction("Show the recovery key…", self._show_key)
        menu.addSeparator()
        self._needing_a_backup = [
            menu.addAction("Check all backups for damage", self._check),
            menu.addAction("Thin out old backups…", self._thin),
            menu.addAction("Delete the selected backup…", self._delete),
        ]
        more = QPushButton("&More")
        more.setMenu(menu)
        return more

    def _load(self) -> _Shown:
        backups, visiting = self._backups, self._visiting
        shown = _Shown(visiting or backups.place(), backups.takeover_is_staged())
        shown.same_disk = not visiting and backups.shares_disk_with_data()
        if not visiting and (failure := self._scheduler.state(JOB).failure):
            shown.problems.append(failure)
        if store.is_store(shown.place) or not shown.same_disk:
            try:
                shown.snapshots, damaged = backups.snapshots_in(shown.place)
                shown.problems += damaged
            except KeyNeeded as error:
                shown.locked, shown.problems = error.headline, []
            except SaysoError as error:
                shown.problems = [str(error)]
        return shown

    def _show(self, shown: _Shown) -> None:
        is_new = shown.snapshots[:1] != self._shown.snapshots[:1]
        self._shown = shown
        self._where.setText(f"Kept in {shown.place}")
        self._staged.say(_STAGED if shown.staged else "", "warning")
        self._visit.say("You are looking at backups from elsewhere." if self._visiting else "")
        self._advice.say(_SAME_DISK if shown.same_disk else "")
        self._locked.say(shown.locked, "warning")
        is_mixed = len({snapshot.encrypted for snapshot in shown.snapshots}) > 1
        self._plain.say(_PLAIN if is_mixed and not self._visiting else "", "warning")
        self.list.when_empty = "" if shown.locked else _NONE_YET
        self._problem.say(listed(shown.problems), "error")
        self.list.show_rows([_row(snapshot) for snapshot in shown.snapshots])
        if shown.snapshots and (is_new or not self.list.current_key()):
            self.list.select(shown.snapshots[0].name)
        self._now.setEnabled(not self._visiting)
        self._open.setEnabled(bool(shown.snapshots))
        for action in self._needing_a_backup:
            action.setEnabled(bool(shown.snapshots) and not self._visiting)

    def _back_up(self) -> None:
        def done(saved: Saved) -> None:
            problems = saved.snapshot.problems
            self.task.banner.say(listed([report(saved), *problems]), "warning" if problems else "success")

        self._with_key(None, lambda: self.task.start("Backing up", self._backups.back_up, done))

    def _with_key(self, folder: Path | None, then: Callable[[], object]) -> None:
        """Before the first encrypted backup, the person is shown its key."""

        def keep(key: Key) -> None:
            self.task.start("", lambda _: self._backups.keys.keep(key), lambda _: then())

        def go_on(lacks_key: bool) -> None:
            if lacks_key:
                ShowKey(self, key := Key.new(), partial(keep, key)).open()
            else:
                then()

        self.task.start("", lambda _: self._backups.lacks_key_for(folder), go_on, self._offer_to_enter_key)

    def _offer_to_enter_key(self, error: SaysoError) -> None:
        if isinstance(error, KeyNeeded):
            self._enter_key()

    def _enter_key(self) -> None:
        def keep(key: Key) -> None:
            self.task.start("Opening", lambda _: self._backups.keys.keep(key), kept)

        def kept(_: None) -> None:
            self.task.banner.say("This computer now has that key. Backups made with it can be opened.")
            self._loader.reload()

        EnterKey(self, keep).open()

    def _show_key(self) -> None:
        def show(found: store.Store) -> None:
            assert found.key
            ShowKey(self, found.key).open()

        place = self._shown.place
        self.task.start("", lambda _: self._backups.keys.sealing(place), show)

    def _browse(self, *_: object) -> None:
        for snapshot in self._shown.snapshots:
            if snapshot.name == self.list.current_key():
                self.browser = BackupBrowser(self._backups, self._shown.place, snapshot, self)
                self.browser.open()

    def _choose_place(self) -> None:
        if chosen := QFileDialog.getExistingDirectory(self, "Keep backups in"):
            self._with_key(Path(chosen), partial(self._set_place, Path(chosen)))

    def _set_place(self, folder: Path | None) -> None:
        def done(_: None) -> None:
            self._look_at(None)
            self.task.banner.say("New backups go here. Earlier ones stay where they were.", "success")

        self.task.start("Preparing the folder", lambda _: self._backups.choose_place(folder), done)

    def _choose_visit(self) -> None:
        if chosen := QFileDialog.getExistingDirectory(self, "The disk or folder with the backups"):
            self.task.start("Opening", lambda _: self._backups.find(Path(chosen)), self._look_at)

    def _look_at(self, place: Path | None) -> None:
        self._visiting = place
        self._loader.reload()

    def _check(self) -> None:
        def done(problems: list[str]) -> None:
            if problems:
                repair = "The next backup repairs what your folders still have."
                self.task.banner.say(f"{listed(problems)}\n{repair}", "error")
            else:
                self.task.banner.say("Every file in every backup can be restored.", "success")

        self.task.start("Checking the backups", partial(self._backups.check, self._shown.place), done)

    def _thin(self) -> None:
        backups, place = self._backups, self._shown.place
        self.task.start(
            "Listing", lambda _: backups.propose_deleting(place, backups.surplus(place)), self._review
        )

    def _delete(self) -> None:
        self._propose_deleting([self.list.current_key()])

    def _delete_plain(self) -> None:
        self._propose_deleting(
            [snapshot.name for snapshot in self._shown.snapshots if not snapshot.encrypted]
        )

    def _propose_deleting(self, names: list[str]) -> None:
        place = self._shown.place
        self.task.start("Listing", lambda _: self._backups.propose_deleting(place, names), self._review)

    def _review(self, action: Action) -> None:
        self._navigation.review(f"a{action.id}")


def _row(snapshot: Snapshot) -> Row:
    folders = [Path(folder).name for folder in snapshot.folders if folder != snapshots.OWN]
    holds = f"{counted(snapshot.files, 'file')}: {', '.join(['Sayso’s data', *folders])}"
    holds += ". Encrypted" if snapshot.encrypted else ""
    if problems := snapshot.problems:
        holds = f"{counted(len(problems), 'problem')}: {problems[0]}"
    icon = "alert" if problems else "backup"
    return Row(snapshot.name, full_time(snapshot.at), holds, file_size(snapshot.size), icon, bool(problems))
