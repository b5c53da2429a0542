"""Backups: where they go, what they hold, and getting it back."""

from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

from sqlmodel import col, select

from agent.backups import takeover
from agent.backups.deleting import DeleteBackupsKind, deleting_backups
from agent.backups.keys import Keys, NoKeyYet
from agent.backups.thinning import worth_keeping
from agent.base import clock
from agent.base.events import Events, Notice
from agent.gate import audit
from agent.gate.gate import Gate
from agent.mailbox.accounts import Accounts
from agent.policy.folders import Folders
from agent.runs.journal import Journal
from agent.runs.scheduler import Scheduler
from agent.store.database import Database
from agent.store.settings import Option, Settings
from agent.store.tables import Action, State
from agent.text.sizes import counted, shown, size_in_words
from connectors import disk
from connectors.backup import home, restore, snapshots, store
from connectors.backup.check import check
from connectors.backup.in_child import run_in_child, throttled
from connectors.backup.save import Saved
from connectors.backup.scan import measure
from connectors.errors import Cancelled, SaysoError
from connectors.progress import Progress

T = TypeVar("T")
JOB = "backup"
AUTOMATIC = Option("back_up_daily", True)
_PLACE = Option("backup_place", "")
_USED_PLACES: Option[list[str]] = Option("backup_places_used", [])
_SUGGEST_THINNING_FROM = 30
_SUGGEST_AT_MOST_EVERY = timedelta(days=30)


class Backups:
    def __init__(
        self,
        home: Path,
        database: Database,
        settings: Settings,
        events: Events,
        gate: Gate,
        journal: Journal,
        scheduler: Scheduler,
        accounts: Accounts,
        folders: Folders,
        keys: Keys,
    ) -> None:
        self.keys = keys
        self._home = home
        self._database = database
        self._settings = settings
        self._events = events
        self._gate = gate
        self._journal = journal
        self._scheduler = scheduler
        self._accounts = accounts
        self._folders = folders
        self.in_child = True
        """A command with no windows to keep quick can do without the child process."""

    def place(self) -> Path:
        return Path(self._settings.get(_PLACE) or self._default_place())

    def shares_disk_with_data(self) -> bool:
        place = self.place()
        with suppress(OSError):
            return (
                place.is_relative_to(self._home.resolve()) or place.stat().st_dev == self._home.stat().st_dev
            )
        return False

    def lacks_key_for(self, folder: Path | None) -> bool:
        """Whether the person must be shown a new recovery key before a backup goes there."""
        try:
            self._to_write(store.store_in(folder.resolve()) if folder else self.place())
        except NoKeyYet:
            return True
        return False

    def snapshots_in(
        self, place: Path, limit: int | None = None
    ) -> tuple[list[snapshots.Snapshot], list[str]]:
        return snapshots.usable(self.keys.opening(place), limit)

    def contents(self, place: Path, name: str, progress: Progress) -> tuple[snapshots.Listing, list[str]]:
        return self._run(restore.contents, self.keys.opening(place), name, progress=progress)

    def choose_place(self, folder: Path | None) -> None:
        """None is the default, in the data folder."""
        place = str(self._start_store(folder)) if folder else ""
        self._settings.set(_PLACE, place)
        self._events.changed.emit("backups")
        self._scheduler.run_soon(JOB)

    def find(self, folder: Path | None) -> Path:
        """The store that the person means by this folder."""
        if folder is None and not self._settings.get(_PLACE) and not store.is_store(self.place()):
            raise SaysoError("There is no backup yet.", "To use one from elsewhere, name its folder.")
        if folder is None:
            return self.place()
        return takeover.store_meant_by(folder)

    def measure(self, folder: Path, progress: Progress) -> tuple[int, int, int | None]:
        """A folder's files and bytes, and the room for backups if their disk is there."""
        place = self.place()
        files, size = self._run(measure, folder, {str(self._home.resolve()), str(place)}, progress=progress)
        with suppress(OSError):
            return (
                files,
                size,
                max(0, disk.room(self._home if place == self._default_place() else place)),
            )
        return files, size, None

    def back_up(self, progress: Progress, to: Path | None = None) -> Saved:
        """At the person's request, so also while paused. `to` is for this once."""
        try:
            place = self._store_for(to)
            saved = self._save(place, progress, audit.PERSON)
        except SaysoError as error:
            if not isinstance(error, Cancelled):
                with suppress(SaysoError):
                    self._log_failure(shown(error))
            raise
        if place == self.place():
            self._scheduler.count_as_run(JOB, clock.now())
        return saved

    def check(self, place: Path, progress: Progress) -> list[str]:
        if problems := self._run(check, self.keys.opening(place), progress=progress):
            self._scheduler.run_soon(JOB)
        return problems

    def restore(
        self, place: Path, name: str, target: Path, progress: Progress, part: str | None = None
    ) -> restore.Restored:
        if target.resolve().is_relative_to(place):
            raise SaysoError("That folder is part of the backups.", "Choose another one.")
        return self._run(restore.restore, self.keys.opening(place), name, target, part, progress=progress)

    def stage_takeover(self, place: Path, name: str, progress: Progress) -> None:
        """Sayso's data in this snapshot replaces the current data at the next start."""
        takeover.stage(self._home, lambda into: self.restore(place, name, into, progress, snapshots.OWN))
        self._events.changed.emit("backups")

    def takeover_is_staged(self) -> bool:
        return takeover.is_staged(self._home)

    def cancel_takeover(self) -> None:
        takeover.cancel(self._home)
        self._events.changed.emit("backups")

    def surplus(self, place: Path) -> set[str]:
        """The snapshots that thinning would delete."""
        usable = self.snapshots_in(place)[0]
        return set(snapshots.names(place)) - worth_keeping(usable, clock.now()) if usable else set()

    def propose_deleting(self, place: Path, names: Collection[str]) -> Action:
        if not names:
            raise SaysoError("There is nothing to thin out yet.", "All of these backups are worth keeping.")
        usable = {snapshot.name: snapshot for snapshot in self.snapshots_in(place)[0]}
        if not usable.keys() - set(names):
            raise SaysoError("That is the only backup, so it stays.", "Make a new one first.")
        described = {name: _describe(name, usable.get(name)) for name in snapshots.names(place)}
        return self._gate.propose(deleting_backups(place, described, names))

    def _log_failure(self, text: str) -> None:
        with self._database.write() as session:
            audit.record(session, "job_failed", audit.PERSON, f"Backup: {text}", job=JOB)

    def _default_place(self) -> Path:
        return self._home.resolve() / home.DEFAULT_STORE

    def _store_for(self, folder: Path | None) -> Path:
        """A store that was there before is never made anew: its disk is probably unplugged."""
        place = store.store_in(folder.resolve()) if folder else self.place()
        if place == self._default_place():
            store.create(place)
        elif folder and str(place) not in self._settings.get(_USED_PLACES):
            self._start_store(folder)
        return place

    def _to_write(self, place: Path) -> store.Store:
        """In the data folder, a backup reveals nothing that does not lie beside it, and needs no key."""
        return store.Store(place) if place == self._default_place() else self.keys.sealing(place)

    def _start_store(self, folder: Path) -> Path:
        place, settings = store.store_in(folder.resolve()), self._settings
        with suppress(OSError):  # `create` explains
            place.parent.mkdir(mode=0o700, exist_ok=True)
        store.create(place)
        settings.set(_USED_PLACES, sorted({*settings.get(_USED_PLACES), str(place)}))
        return place

    def _save(self, place: Path, progress: Progress, actor: str) -> Saved:
        folders = [folder.path for folder in self._folders.all() if folder.backed_up]
        self._database.check()
        target = self._to_write(place)
        saved = self._run(home.back_up, self._home.resolve(), folders, target, clock.now(), progress=progress)
        takeover.note_place(self._home, place)
        told = shown(" ".join([report(saved), *saved.snapshot.problems[:3]]))
        self._journal.record(JOB, told, {"store": str(place), "name": saved.snapshot.name}, actor)
        self._events.changed.emit("backups")
        return saved

    def daily(self, progress: Progress) -> str:
        if not self._settings.get(AUTOMATIC):
            return ""
        place = self._store_for(None)
        earlier = self.snapshots_in(place, 1)[0]
        # A fresh installation must not put its emptiness on top of the backup that is about to be restored.
        if earlier and not self._accounts.all() and not self._folders.all() and not self._has_history():
            return ""
        try:
            saved = self._save(place, progress, audit.SAYSO)
        except NoKeyYet as error:
            # Until the person has seen a key, at least Sayso's own data is saved, in the data folder.
            store.create(own := self._default_place())
            self._run(
                home.back_up, self._home.resolve(), [], store.Store(own), clock.now(), progress=progress
            )
            raise SaysoError(error.headline, "Choose Back up now under Backups, and keep its key.") from error
        except disk.NoRoom:
            self._suggest_thinning(place, 1)
            raise
        known = {problem for snapshot in earlier for problem in snapshot.problems}
        if news := [problem for problem in saved.snapshot.problems if problem not in known]:
            self._events.notice.emit(Notice("The backup is not complete", news[0], urgent=True))
        elif saved.healed:
            self._events.notice.emit(Notice("The backup disk may be failing", report(saved), urgent=True))
        self._suggest_thinning(place, _SUGGEST_THINNING_FROM)
        return ""  # the journal has it

    def _has_history(self) -> bool:
        with self._database.read() as session:
            return session.exec(select(Action.id)).first() is not None

    def _suggest_thinning(self, place: Path, least: int) -> None:
        recent = (col(Action.created_at) > clock.now() - _SUGGEST_AT_MOST_EVERY) | (
            Action.state == State.WAITING
        )
        with self._database.read() as session:
            if session.exec(select(Action.id).where(Action.kind == DeleteBackupsKind.name, recent)).first():
                return
        if len(names := self.surplus(place)) >= least:
            self.propose_deleting(place, names)

    def undo(self, data: dict[str, Any]) -> None:
        place = Path(data["store"])
        with store.changing(place):
            if data["name"] not in snapshots.names(place):
                raise SaysoError("That backup has been deleted since.", "There is nothing to undo.")
            snapshots.undo(place, data["name"])
        self._events.changed.emit("backups")

    def _run(self, function: Callable[..., T], *arguments: Any, progress: Progress) -> T:
        if self.in_child:
            return run_in_child(function, *arguments, progress=progress)
        return function(*arguments, throttled(progress.update, progress.cancel))


def report(saved: Saved) -> str:
    snapshot = saved.snapshot
    text = f"Backed up {counted(snapshot.files, 'file')} ({size_in_words(snapshot.size)}, "
    text += f"{size_in_words(saved.added)} new) and read {saved.tested:,} back as a test."
    if saved.healed:
        text += f" Found and repaired {counted(saved.healed, 'damaged file')} in the backups."
    if saved.follows_interruption:
        text += " The run before this one was interrupted and does not count."
    return text


def _describe(name: str, snapshot: snapshots.Snapshot | None) -> str:
    if snapshot:
        return (
            f"{snapshot.at:%Y-%m-%d %H:%M}: {counted(snapshot.files, 'file')}, {size_in_words(snapshot.size)}"
        )
    return f"Backup {int(name[:8])}, which {'you undid' if snapshots.is_undone(name) else 'is damaged'}"
