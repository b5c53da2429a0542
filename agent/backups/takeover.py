"""Puts restored data in the place of the current data. It needs no database, since that may be damaged."""

import os
import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from agent.backups.keys import Keys
from agent.base import clock
from agent.store.database import DamagedData, Database
from connectors import disk
from connectors.backup import snapshots
from connectors.backup.home import (
    CACHE,
    DATABASE,
    DEFAULT_STORE,
    KNOWN_PLACES,
    RESTORED,
    RESTORING,
    SET_ASIDE,
    is_replaceable,
)
from connectors.backup.restore import Restored, restore
from connectors.backup.store import Store, is_store, store_in
from connectors.errors import SaysoError
from connectors.folders import private
from connectors.progress import Progress


class NotWhole(SaysoError):
    """Another backup may do."""


class Backup(NamedTuple):
    store: Store
    snapshot: snapshots.Snapshot

    def stage(self, home: Path, progress: Progress) -> None:
        stage(home, lambda into: restore(self.store, self.snapshot.name, into, snapshots.OWN, progress))


def note_place(home: Path, place: Path) -> None:
    """Outside the database, so that the backups can be found without it."""
    written = os.fsencode(place)
    note = home / KNOWN_PLACES / f"{sha256(written).hexdigest()[:16]}.place"
    if not note.exists():
        with suppress(OSError):  # the backup itself has been made
            private(note.parent)
            disk.write_new(note, [written])


def known_places(home: Path) -> set[Path]:
    """Also those whose disk is not plugged in."""
    noted = {Path(os.fsdecode(note.read_bytes())) for note in (home / KNOWN_PLACES).glob("*.place")}
    return noted | set(filter(is_store, [home.resolve() / DEFAULT_STORE]))


def store_meant_by(folder: Path) -> Path:
    for candidate in (store_in(folder), folder / DEFAULT_STORE):
        if is_store(candidate):
            return candidate.resolve()
    raise SaysoError(f"There are no Sayso backups in {folder}.", "Check that their disk is plugged in.")


def backups_in(places: set[Path], keys: Keys) -> tuple[list[Backup], list[SaysoError]]:
    """Newest first, and why the other places cannot be read."""
    found, problems = [], []
    for place in sorted(places):
        try:
            store = keys.opening(place)
            found += [Backup(store, snapshot) for snapshot in snapshots.usable(store)[0]]
        except SaysoError as error:
            problems.append(error)
    return sorted(found, key=lambda backup: backup.snapshot.at, reverse=True), problems


def refuse_emptied(home: Path) -> None:
    """SQLite takes a file that has lost all its content for a new database."""
    database = home / DATABASE
    if database.is_file() and not database.stat().st_size and known_places(home):
        raise DamagedData.in_folder(home)


def stage(home: Path, fill: Callable[[Path], Restored]) -> None:
    """What `fill` puts into its folder replaces the current data at the next start."""
    unfinished = home / RESTORING
    not_whole = NotWhole("Sayso's data in that backup is not whole.", "Choose an earlier backup.")
    shutil.rmtree(unfinished, ignore_errors=True)
    try:
        if fill(unfinished).problems or not (unfinished / DATABASE).is_file():
            raise not_whole
        if _holds_foreign(unfinished):
            raise NotWhole("That backup holds things that Sayso did not put there.", "Choose another.")
        # One from a newer Sayso is refused now, and not at every start from now on.
        Database(unfinished / DATABASE, "main").close()
        with (unfinished / DATABASE).open("r+b") as file:
            disk.sync_file(file)
        cancel(home)
        unfinished.rename(home / RESTORED)
    except DamagedData:
        raise not_whole from None
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)


def stage_nothing(home: Path) -> None:
    """The next start begins afresh."""

    def empty(folder: Path) -> Restored:
        (private(folder) / DATABASE).touch(mode=0o600)
        return Restored()

    stage(home, empty)


def is_staged(home: Path) -> bool:
    return (home / RESTORED / DATABASE).exists()


def cancel(home: Path) -> None:
    (home / RESTORED / DATABASE).unlink(missing_ok=True)
    shutil.rmtree(home / RESTORED, ignore_errors=True)


def take_over_restored(home: Path) -> Path | None:
    """Call before the databases open. Returns where the old data was set aside, if anything was taken over.

    The database moves last, so a start that is interrupted here is finished by the next.
    """
    staged = home / RESTORED
    if not staged.is_dir():
        return None
    from filelock import FileLock

    with FileLock(home / "takeover.lock"):
        if not (staged / DATABASE).exists() or _is_open_elsewhere(home / DATABASE):
            return None
        aside = home / SET_ASIDE / f"{clock.now().astimezone():%Y-%m-%d %H.%M.%S.%f}"
        aside.mkdir(parents=True)
        incoming = sorted((path.name for path in staged.iterdir()), key=lambda name: name == DATABASE)
        # The mail cache goes too: it belongs to the old database's accounts.
        databases = [f"{name}{end}" for name in (CACHE, DATABASE) for end in ("-wal", "-shm", "")]
        for name in databases + incoming:
            if (home / name).exists():
                (home / name).rename(aside / name)
        for name in incoming:
            (staged / name).rename(home / name)
        staged.rmdir()
    return aside


def _holds_foreign(data: Path) -> bool:
    """Links, or names such as "backups", would let a backup from elsewhere steer where Sayso writes."""
    names = {path.name for path in data.iterdir()} - {DATABASE}
    return any(map(is_replaceable, names)) or any(path.is_symlink() for path in data.rglob("*"))


def _is_open_elsewhere(database: Path) -> bool:
    if not database.exists():
        return False
    try:
        with closing(sqlite3.connect(database, timeout=0, isolation_level=None)) as connection:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            connection.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        return error.sqlite_errorname.startswith("SQLITE_BUSY")
    return False
