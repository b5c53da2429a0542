"""One SQLite file: its connections, its transactions and its upgrades."""

import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

from sqlalchemy import Connection, QueuePool, create_engine, event
from sqlalchemy.exc import DatabaseError, IntegrityError
from sqlmodel import Session

from agent.base.events import Event
from connectors.disk import CannotSave
from connectors.errors import Blocked, SaysoError, Unavailable

T = TypeVar("T")
History = Literal["main", "cache"]
MIGRATIONS = Path(__file__).with_name("migrations")
# A failing disk must not have all mail fetched over and over.
_SECONDS_BETWEEN_RENEWALS = 3600
_RENEWAL_SECONDS = 30


class DamagedData(Blocked):
    """Of the main database. Work that meets this waits, and is not given up."""

    @classmethod
    def in_folder(cls, home: Path) -> "DamagedData":
        return cls(
            "Sayso’s data is damaged.",
            f'To restore the latest backup, open Sayso or run: sayso restore --to "{home}"',
        )


class CacheRenewed(Unavailable):
    """The cache was damaged and is empty now. The next sync fills it."""


class Database:
    """`main` holds what cannot be replaced and is synced at each commit; `cache` can be fetched again."""

    def __init__(self, path: Path, history: History) -> None:
        self.path = path
        self._history = history
        self.trouble: Event[[SaysoError]] = Event()
        """A full disk or damage, whichever thread met it."""
        self._renewing = threading.Lock()
        self._renewed_at = -float("inf")
        self._watching = threading.Lock()
        self._watcher: sqlite3.Connection | None = None
        self._reopenings = 0
        self._held = threading.local()
        self._remembered: tuple[object, dict[Hashable, Any]] = (None, {})
        path.touch(mode=0o600)
        self.engine = create_engine("sqlite://", creator=self.connect, poolclass=QueuePool, max_overflow=-1)
        event.listen(self.engine, "begin", _begin)
        self._writer = self.engine.execution_options(begin="BEGIN IMMEDIATE")
        try:
            with self.explaining():
                self._upgrade()
        except CacheRenewed:
            pass
        except SaysoError:
            self.close()
            raise

    def connect(self) -> sqlite3.Connection:
        """A plain connection in autocommit mode, for bulk work."""
        connection = sqlite3.connect(self.path, timeout=30, isolation_level=None, check_same_thread=False)
        if self._history == "main":
            # JSON can hold half a character, which SQLite hands out as invalid UTF-8.
            connection.text_factory = partial(str, encoding="utf-8", errors="replace")
        try:
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute(f"PRAGMA synchronous = {'FULL' if self._history == 'main' else 'NORMAL'}")
            connection.execute("PRAGMA fullfsync = ON")  # macOS alone needs this for a sync to reach the disk
        except sqlite3.Error:
            connection.close()  # Windows cannot replace a damaged file while it is open
            raise
        return connection

    @contextmanager
    def read(self) -> Iterator[Session]:
        with self.explaining(), Session(self.engine, expire_on_commit=False) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction that holds the write lock from its start, across threads and processes."""
        with self.explaining(), Session(self._writer, expire_on_commit=False) as session, session.begin():
            yield session

    def rows(self, sql: str, *values: object) -> list[Any]:
        """Plain SQL, which costs a tenth of a session."""
        with self.explaining(), closing(self.engine.raw_connection()) as connection:
            return list(connection.cursor().execute(sql, values).fetchall())

    def generation(self) -> tuple[int, int]:
        """Differs after each change by any thread or process."""
        if held := getattr(self._held, "generation", None):
            return cast(tuple[int, int], held)
        with self.explaining(), self._watching:
            self._watcher = self._watcher or self.connect()
            return self._reopenings, self._watcher.execute("PRAGMA data_version").fetchone()[0]

    @contextmanager
    def holding_generation(self) -> Iterator[tuple[int, int]]:
        """Until it ends, `remember` looks for no changes on this thread. Only for what is merely shown."""
        self._held.generation = self.generation()
        try:
            yield self._held.generation
        finally:
            self._held.generation = None

    def remember(self, work: Callable[..., T], *arguments: Hashable) -> T:
        """`work(session, *arguments)`, done once until the next change. Callers must not alter the result."""
        generation, results = self._remembered
        if generation != (current := self.generation()):
            self._remembered = current, (results := {})
        if (work, arguments) not in results:
            with self.read() as session:
                results[work, arguments] = work(session, *arguments)
        return cast(T, results[work, arguments])

    def free_memory(self) -> None:
        """Drops what is remembered, and the spare connections with up to 2 MB of pages each."""
        self._remembered = (None, {})
        self.engine.pool.dispose()

    def scrub(self) -> None:
        """Leaves nothing that was deleted or overwritten in the file's free pages or its write-ahead log."""
        with self.explaining(), closing(self.connect()) as connection:
            connection.execute("VACUUM")
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def check(self) -> None:
        """Reads the whole file, to find damage before any work depends on it."""
        with self.explaining(), closing(self.connect()) as connection:
            verdict = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
        if verdict != "ok":
            raise self._told(self._on_damage())

    def close(self) -> None:
        with self._watching:
            if self._watcher:
                self._watcher.close()
            self._watcher, self._reopenings = None, self._reopenings + 1
        self.engine.dispose()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turns a full disk or a damaged file into an error for people."""
        try:
            yield
        except IntegrityError:
            raise
        except (DatabaseError, sqlite3.DatabaseError) as error:
            name = getattr(getattr(error, "orig", error), "sqlite_errorname", "")
            if name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")):
                raise self._told(CannotSave()) from error
            if name.startswith("SQLITE_BUSY"):
                raise Unavailable("Sayso's data is busy.", "Try again in a moment.") from error
            if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise self._told(self._on_damage()) from error
            raise

    def _told(self, error: SaysoError) -> SaysoError:
        self.trouble.emit(error)
        return error

    def _on_damage(self) -> SaysoError:
        if self._history == "main":
            return DamagedData.in_folder(self.path.parent)
        with self._renewing:
            since = time.monotonic() - self._renewed_at
            if _RENEWAL_SECONDS < since < _SECONDS_BETWEEN_RENEWALS:
                return Blocked(
                    "Sayso’s copy of your mail is damaged again, so the disk may be failing.",
                    "Back up to another disk. Sayso fetches your mail again within an hour.",
                )
            if since > _RENEWAL_SECONDS:  # else another thread met the same damage
                try:
                    self._renew()
                except (OSError, sqlite3.Error, CannotSave):
                    return CannotSave()
                self._renewed_at = time.monotonic()
        return CacheRenewed("Sayso’s copy of your mail was damaged.", "It is being fetched again.")

    def _renew(self) -> None:
        """Empties the cache, under SQLite's own locks if it can, since others may have it open."""
        deadline = time.monotonic() + _RENEWAL_SECONDS

        def give_up_in_time(status: int, *_: int) -> None:
            if status != sqlite3.SQLITE_DONE and time.monotonic() > deadline:
                raise TimeoutError

        self.close()
        with tempfile.TemporaryDirectory(".tmp", dir=self.path.parent) as folder:
            empty = Database(Path(folder) / self.path.name, self._history)
            empty.close()
            try:
                with closing(empty.connect()) as source, closing(sqlite3.connect(self.path)) as target:
                    # A sync that is under way must not take a new row for one that it knows.
                    source.execute(
                        """INSERT INTO sqlite_sequence SELECT name, ? FROM sqlite_master
                           WHERE sql LIKE '%AUTOINCREMENT%'""",
                        [int(time.time())],
                    )
                    source.backup(target, progress=give_up_in_time)
            except sqlite3.DatabaseError:
                # With no readable header, nobody can be writing to it.
                for end in ("-wal", "-shm"):
                    Path(f"{self.path}{end}").unlink(missing_ok=True)
                empty.path.replace(self.path)
        self.close()

    def _upgrade(self) -> None:
        known = sorted(file.name[:4] for file in (MIGRATIONS / self._history).glob("[0-9]*.py"))
        stored = self._stored_revision()
        if stored == known[-1]:
            return
        if stored is not None and stored not in known:
            raise SaysoError(
                f"The data in {self.path.parent} was written by a newer version of Sayso.",
                "Install the latest version to open it. Nothing was changed.",
            )
        # Imported late: an ordinary start has nothing to upgrade.
        from alembic import command
        from alembic.config import Config
        from filelock import FileLock

        config = Config()
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        config.set_main_option("path_separator", "newline")
        config.set_main_option("version_locations", str(MIGRATIONS / self._history).replace("%", "%%"))
        with FileLock(self.path.with_suffix(".upgrading")):
            plain = self.connect()
            plain.execute("PRAGMA journal_mode = WAL")
            plain.close()
            with self._writer.begin() as connection:
                config.attributes["connection"] = connection
                command.upgrade(config, "head")

    def _stored_revision(self) -> str | None:
        with self.engine.connect() as connection:
            ask = connection.exec_driver_sql
            if not ask("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").first():
                return None
            return ask("SELECT version_num FROM alembic_version").scalar()


def _begin(connection: Connection) -> None:
    connection.exec_driver_sql(connection.get_execution_options().get("begin", "BEGIN"))
