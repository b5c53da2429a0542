"""Writes the mail cache. Plain SQL in few, large statements, since a first sync spends its time here.

Each change is one transaction and can be repeated, so any number of syncs may run or die at once.
"""

import json
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from agent.base import clock
from agent.mailbox.entries import ANSWERED, DELETED, WITHHELD, Entry, marks_of
from agent.store.search import IDS_PER_DAY, first_id_of_day, stored_time
from connectors.mail.imap import Fetched
from connectors.mail.roles import Role

_SETTINGS = (
    "foreign_keys = ON",
    "synchronous = NORMAL",
    "temp_store = MEMORY",
    "journal_size_limit = 80000000",
)
_LISTED = "(SELECT value FROM json_each(?))"
_PLACES = "FROM place JOIN folder ON folder.id = folder_id WHERE mail_id = mail.id"
_RESTATE = f"""
    UPDATE mail SET
        in_inbox = EXISTS (SELECT 1 {_PLACES} AND role = 'inbox' AND NOT marks & {DELETED}),
        in_sent = EXISTS (SELECT 1 {_PLACES} AND role = 'sent'),
        from_me = from_me OR EXISTS (SELECT 1 {_PLACES} AND role = 'sent'),
        answered = EXISTS (SELECT 1 {_PLACES} AND marks & {ANSWERED}),
        gone = NOT EXISTS (SELECT 1 {_PLACES})
    WHERE id IN {_LISTED}"""
_SPLIT_THREADS = " UNION ".join(
    f"""SELECT child.thread, parent.thread FROM mail {new} CROSS JOIN mail {other}
        ON parent.message_id = child.in_reply_to AND parent.account_id = child.account_id
        WHERE {new}.id IN {_LISTED} AND child.thread != parent.thread"""
    for new, other in (("child", "parent"), ("parent", "child"))
)


class FolderState(NamedTuple):
    id: int
    name: str
    role: Role
    uidvalidity: int | None
    recent_up_to: int | None
    listed_uidnext: int | None


class Renumbered(Exception):
    """The folder was renumbered or removed, so the UIDs in hand mean nothing."""


class Index:
    """For one thread at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # A cached statement would keep its values, which are whole batches of mail.
        self._db = sqlite3.connect(
            path, timeout=30, isolation_level=None, check_same_thread=False, cached_statements=0
        )
        try:
            for setting in _SETTINGS:
                self._db.execute(f"PRAGMA {setting}")
        except sqlite3.Error:
            self._db.close()  # Windows cannot replace a damaged file while it is open
            raise
        self._turn = FileLock(path.with_suffix(".turn"))

    def __enter__(self) -> "Index":
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def tune_for_bulk(self) -> None:
        self._db.execute("PRAGMA cache_size = -32000")
        self._db.execute("PRAGMA wal_autocheckpoint = 16000")

    def folders(self, account_id: int) -> list[FolderState]:
        """Sent first, so that no mail looks unanswered only because its answer has not been fetched."""
        sql = (
            f"SELECT {', '.join(FolderState._fields)} FROM folder WHERE account_id = ? ORDER BY role DESC, id"
        )
        return [FolderState(*row) for row in self._db.execute(sql, [account_id])]

    def set_folders(self, account_id: int, roles: dict[str, Role]) -> bool:
        if roles == {folder.name: folder.role for folder in self.folders(account_id)}:
            return False
        with self._writing():
            for folder in self.folders(account_id):
                if roles.get(folder.name) != folder.role:
                    self._unplace("folder_id = ?", folder.id)
                    self._db.execute("DELETE FROM folder WHERE id = ?", [folder.id])
            self._db.executemany(
                "INSERT OR IGNORE INTO folder (account_id, name, role) VALUES (?, ?, ?)",
                [(account_id, name, role) for name, role in roles.items()],
            )
        return True

    def renumber(self, folder: FolderState, uidvalidity: int) -> FolderState:
        """Voids the folder's UIDs. Its mails stay as they are until they are found again, or not."""
        with self._writing():
            if self._db.execute(
                """UPDATE folder SET uidvalidity = :new, recent_up_to = NULL, listed_uidnext = NULL
                   WHERE id = :id AND uidvalidity IS NOT :new""",
                {"new": uidvalidity, "id": folder.id},
            ).rowcount:
                self._db.execute(
                    "UPDATE OR REPLACE place SET uid = -mail_id WHERE folder_id = ?", [folder.id]
                )
        return FolderState(folder.id, folder.name, folder.role, uidvalidity, None, None)

    def note(self, folder: FolderState, **columns: int | None) -> None:
        for column, value in columns.items():
            if getattr(folder, column) != value:
                with self._writing(folder):
                    self._db.execute(f"UPDATE folder SET {column} = ? WHERE id = ?", [value, folder.id])

    def uids(self, folder: FolderState, lowest: int = 1) -> set[int]:
        sql = "SELECT json_group_array(uid) FROM place WHERE folder_id = ? AND uid >= ?"
        return set(json.loads(self._value(sql, folder.id, lowest)))

    def count(self, folder: FolderState, lowest: int = 1) -> int:
        sql = "SELECT count(*) FROM place WHERE folder_id = ? AND uid >= ?"
        return int(self._value(sql, folder.id, lowest))

    def uid_from_top(self, folder: FolderState, position: int) -> int:
        sql = "SELECT uid FROM place WHERE folder_id = ? AND uid > 0 ORDER BY uid DESC LIMIT 1 OFFSET ?"
        return int(self._value(sql, folder.id, position) or 1)

    def marks(self, folder: FolderState, lowest: int = 1) -> dict[int, int]:
        sql = "SELECT uid, marks FROM place WHERE folder_id = ? AND uid >= ? AND marks != 0"
        return dict(self._db.execute(sql, [folder.id, lowest]))

    def fetched_today(self, account_id: int) -> int:
        sql = "SELECT total(fetched_bytes) FROM folder WHERE account_id = ? AND fetched_on = ?"
        return int(self._value(sql, account_id, clock.now().date().isoformat()))

    def set_marks(self, folder: FolderState, marks: dict[int, int]) -> None:
        sql = "UPDATE place SET marks = ? WHERE folder_id = ? AND uid = ? RETURNING mail_id"
        with self._writing(folder):
            self._restate(
                [row[0] for uid, new in marks.items() for row in self._db.execute(sql, [new, folder.id, uid])]
            )

    def remove(self, folder: FolderState, uids: Collection[int]) -> None:
        with self._writing(folder):
            self._unplace(f"folder_id = ? AND uid IN {_LISTED}", folder.id, json.dumps(list(uids)))

    def drop_void(self, folder: FolderState) -> bool:
        if found := self._value("SELECT 1 FROM place WHERE folder_id = ? AND uid < 0", folder.id):
            with self._writing(folder):
                self._unplace("folder_id = ? AND uid < 0", folder.id)
        return bool(found)

    def drop_gone(self, account_id: int) -> bool:
        gone = "SELECT id FROM mail WHERE account_id = ? AND gone = 1"
        dropped = False
        while self._value(gone, account_id):
            with self._writing():
                self._db.execute(f"DELETE FROM mail WHERE id IN ({gone} LIMIT 500)", [account_id])
            dropped = True
        return dropped

    def forget(self, account_id: int) -> None:
        """Leaves nothing of the account's mail in the file."""
        self._db.execute("PRAGMA secure_delete = ON")
        self.set_folders(account_id, {})
        if self.drop_gone(account_id):
            with self._writing():
                self._db.execute("INSERT INTO search (search) VALUES ('optimize')")
                self._db.execute("INSERT INTO passage_search (passage_search) VALUES ('optimize')")
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def set_own_addresses(self, account_id: int, addresses: set[str]) -> None:
        mine = f"(in_sent OR sender IN {_LISTED})"
        listed = json.dumps(list(addresses))
        with self._writing():
            self._db.execute(
                f"UPDATE mail SET from_me = NOT from_me WHERE account_id = ? AND from_me != {mine}",
                [account_id, listed],
            )

    def keep_body(self, key: str, raw: bytes) -> None:
        with self._writing():
            self._db.execute(
                "INSERT OR IGNORE INTO body (mail_id, raw) SELECT id, ? FROM mail WHERE key = ?", [raw, key]
            )

    def place_known(self, account_id: int, folder: FolderState, headers: list[Fetched]) -> set[int]:
        """Notes the folder as one more place of each cached mail with the same Message-ID and second of
        arrival. Returns the UIDs of those."""
        sql = """SELECT id FROM mail INDEXED BY ix_mail_message_id
                 WHERE message_id = ? AND arrived = ? AND account_id = ? LIMIT 2"""
        places = []
        with self._writing(folder):
            for header in headers:
                message_id = header.raw.partition(b":")[2].strip().decode("ascii", "replace")
                arrived = stored_time(header.arrived) if header.arrived else None
                if len(found := self._db.execute(sql, [message_id, arrived, account_id]).fetchall()) == 1:
                    places.append((folder.id, header.uid, found[0][0], marks_of(header)))
            uids = [place[1] for place in places]
            self._unplace(f"folder_id = ? AND uid IN {_LISTED}", folder.id, json.dumps(uids))
            self._insert("place", places)
            self._restate([place[2] for place in places])
        return set(uids)

    def store(self, folder: FolderState, entries: list[Entry], fetched_bytes: int) -> int:
        """Returns how many of the mails were new to the cache."""
        with self._writing(folder):
            keys = json.dumps([entry.row["key"] for entry in entries])
            sql = f"SELECT json_group_object(key, id) FROM mail WHERE key IN {_LISTED}"
            ids: dict[str, int] = json.loads(self._value(sql, keys))
            touched = list(ids.values())
            uids = json.dumps([entry.uid for entry in entries])
            self._unplace(f"folder_id = ? AND uid IN {_LISTED}", folder.id, uids)
            new = self._number(entries, ids, touched)
            self._add(folder, new)
            self._insert("place", [(folder.id, e.uid, ids[e.row["key"]], e.marks) for e in entries])
            if folder.role == "sent":
                rows = [(a.address.lower(), ids[e.row["key"]], a.name) for e in entries for a in e.recipients]
                self._db.executemany("INSERT OR IGNORE INTO recipient VALUES (?, ?, ?)", rows)
            self._restate(touched)
            self._db.execute(
                """UPDATE folder SET fetched_on = :today,
                   fetched_bytes = :more + iif(fetched_on = :today, fetched_bytes, 0) WHERE id = :id""",
                {"today": clock.now().date().isoformat(), "more": fetched_bytes, "id": folder.id},
            )
        return sum(not entry.marks & WITHHELD for entry in new.values())

    def _number(self, entries: list[Entry], ids: dict[str, int], touched: list[int]) -> dict[int, Entry]:
        """Gives the unknown mails ids, in rising order: the search index starts a segment at each fall."""
        days = sorted({first_id_of_day(entry.date) for entry in entries})
        sql = f"""SELECT json_group_array(ifnull(
                      (SELECT max(id) FROM mail WHERE id > value AND id < value + {IDS_PER_DAY}), value))
                  FROM json_each(?)"""
        last = dict(zip(days, json.loads(self._value(sql, json.dumps(days))), strict=True))
        new = {}
        for entry in sorted(entries, key=lambda entry: entry.date):
            key, day = entry.row["key"], first_id_of_day(entry.date)
            if key in ids:
                touched.append(ids[key])
            else:
                ids[key] = last[day] = last[day] + 1
                new[ids[key]] = entry
        return new

    def _add(self, folder: FolderState, new: dict[int, Entry]) -> None:
        if not new:
            return
        sent = folder.role == "sent"
        rows = [
            entry.row
            | {
                "id": mail_id,
                "from_me": sent or entry.row["from_me"],
                "in_inbox": folder.role == "inbox" and not entry.marks & DELETED,
                "in_sent": sent,
                "answered": bool(entry.marks & ANSWERED),
                "gone": False,
            }
            for mail_id, entry in new.items()
        ]
        self._insert(f"mail ({', '.join(rows[0])})", [tuple(row.values()) for row in rows])
        self._insert("body (mail_id, raw)", [(i, e.raw) for i, e in new.items() if e.raw is not None])
        self._join_threads(json.dumps(list(new)))
        columns = "rowid, subject, sender, recipients, body"
        self._insert(f"search ({columns})", [(mail_id, *entry.words) for mail_id, entry in new.items()])

    def _join_threads(self, new_ids: str) -> None:
        renamed: dict[str, str] = {}
        for child, parent in self._db.execute(_SPLIT_THREADS, [new_ids, new_ids]).fetchall():
            while child in renamed:
                child = renamed[child]
            while parent in renamed:
                parent = renamed[parent]
            if child != parent:
                renamed[child] = parent
                self._db.execute("UPDATE mail SET thread = ? WHERE thread = ?", [parent, child])

    def _insert(self, table: str, rows: Sequence[tuple[Any, ...]]) -> None:
        # One statement: executemany would queue for Python's lock again after each row.
        if rows:
            values = ", ".join([f"({', '.join('?' * len(rows[0]))})"] * len(rows))
            self._db.execute(f"INSERT OR FAIL INTO {table} VALUES {values}", [v for row in rows for v in row])

    def _unplace(self, where: str, *values: object) -> None:
        self._restate(
            [row[0] for row in self._db.execute(f"DELETE FROM place WHERE {where} RETURNING mail_id", values)]
        )

    def _restate(self, ids: list[int]) -> None:
        if ids:
            self._db.execute(_RESTATE, [json.dumps(ids)])

    def _value(self, sql: str, *values: object) -> Any:
        rows = self._db.execute(f"{sql} LIMIT 1" if " LIMIT " not in sql else sql, values).fetchall()
        return rows[0][0] if rows else None

    @contextmanager
    def _writing(self, folder: FolderState | None = None) -> Iterator[None]:
        # SQLite's lock has no queue. Whoever waits holds this one, so a long sync cannot starve new mail.
        with self._turn.acquire(poll_interval=0.005):
            self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            sql = "SELECT uidvalidity FROM folder WHERE id = ?"
            if folder and self._value(sql, folder.id) != folder.uidvalidity:
                raise Renumbered
            yield
