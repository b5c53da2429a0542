"""What of Sayso's data folder is backed up, and how the live database is copied."""

import json
import os
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from connectors import disk
from connectors.backup.restore import FOLDERS
from connectors.backup.save import Saved, Source, save
from connectors.backup.snapshots import OWN
from connectors.backup.store import Store
from connectors.errors import SaysoError, Unavailable
from connectors.progress import Progress

DATABASE = "sayso.db"
CACHE = "mail.db"
DEFAULT_STORE, RESTORING, RESTORED, SET_ASIDE = "backups", "restoring", "restored", "set-aside"
FROM_BACKUP = "from_backup"
"""A setting that only the copy has. It tells Sayso that things may have happened since."""

KNOWN_PLACES = "backup-receipts"
KEY_FILE = "backup-{}.key"

_COPY = "backup-copy.tmp"
_REPLACEABLE = {DEFAULT_STORE, RESTORING, RESTORED, SET_ASIDE, KNOWN_PLACES, FOLDERS}
_REPLACEABLE |= {"logs", "demo", "demo-documents", "post-office", "index", "cache", "tmp"}
_REPLACEABLE |= {"Cache"}  # where Windows keeps the models
_PASSING = re.compile(
    r"(sayso|mail)\.db.*|tray\..*|backup-\d+\.key|.*\.(lock|undone|upgrading|part|tmp|tmp-.*|index)"
)


def is_replaceable(name: str) -> bool:
    """Of a name in the data folder. Whatever is not known to be is backed up."""
    return name in _REPLACEABLE or bool(_PASSING.fullmatch(name))


def back_up(home: Path, folders: list[Path], store: Store, at: datetime, progress: Progress) -> Saved:
    from filelock import FileLock, Timeout

    apart = {str(home), str(store.path)}

    def not_own_data(path: str) -> bool:
        folder, name = os.path.split(path)
        return path in apart or (folder == str(home) and is_replaceable(name))

    sources = [Source(OWN, home, not_own_data, {DATABASE: home / _COPY})]
    sources += [Source(str(folder), folder, apart.__contains__) for folder in folders]
    try:
        held = FileLock(home / "backup.lock").acquire(blocking=False)
    except Timeout:
        raise Unavailable("A backup is already running.", "Wait for it to finish.") from None
    with held:
        was_killed = (home / _COPY).exists()
        try:
            _remove_copy(home)
            progress.update("Copying Sayso’s data")
            _copy_database(home, at)
            return replace(save(store, sources, at, progress), follows_interruption=was_killed)
        finally:
            _remove_copy(home)


def _copy_database(home: Path, at: datetime) -> None:
    disk.need_room(home, sum(file.stat().st_size for file in home.glob(f"{DATABASE}*")))
    try:
        (home / _COPY).touch(mode=0o600)
        with (
            closing(sqlite3.connect(home / DATABASE, timeout=30)) as live,
            closing(sqlite3.connect(home / _COPY, isolation_level=None)) as copy,
        ):
            copy.execute("PRAGMA synchronous = OFF")
            live.backup(copy)
            if copy.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError("it is damaged")
            marks = [(FROM_BACKUP, json.dumps(at.isoformat())), ("paused", "true")]
            copy.executemany("INSERT OR REPLACE INTO setting (name, value) VALUES (?, ?)", marks)
    except (OSError, sqlite3.Error) as error:
        raise SaysoError(
            f"Sayso could not copy its database: {error}.", "Earlier backups are as they were."
        ) from error


def _remove_copy(home: Path) -> None:
    for file in home.glob(f"{_COPY}*"):
        file.unlink()
