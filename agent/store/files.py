"""The passages of files and mails in the cache. Plain SQL, as for the mail's own index."""

import json
import math
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, cast

from agent.store.database import Database
from agent.store.passage import Piece
from agent.store.search import PRESENT, file_phrases, fold

# A passage's id is its document's id and then its number, so a match names its document without a join.
_BITS = 20
_EMBEDDED_FOR_EACH = 400
# A longer mail is mostly a newsletter or a forwarded thread.
_EMBEDDED_OF_RECEIVED_TEXT = 16
_LISTED = "(SELECT value FROM json_each(?))"
_MATCHING = f"SELECT rowid >> {_BITS} FROM passage_search WHERE passage_search MATCH ?"
_OWN = "(SELECT document.id FROM document LEFT JOIN mail ON mail.id = mail_id WHERE path NOTNULL OR in_sent)"
OWN_PASSAGE = f"rowid >> {_BITS} IN {_OWN}"
"""Of a file or a sent mail, and not of what somebody else has mailed."""
_INDEXED_MAIL = f"NOT gone AND unreadable ISNULL AND {PRESENT}"


class Stored(NamedTuple):
    id: int
    piece: Piece
    title: str
    path: str | None
    mail_key: str | None
    vector: bytes | None


class CachedMail(NamedTuple):
    subject: str
    sender_name: str
    sender: str
    sent_to: str
    """Empty unless it is the person's own."""
    date: str
    raw: bytes | None
    indexed_text: str
    """All that is left of a large old mail."""


class Stamp(NamedTuple):
    """How a file was when it was read. The mode is here so that a new permission brings a new try."""

    size: int
    changed_ns: int
    mode: int
    crashed: bool = False

    @classmethod
    def of(cls, stored: str) -> "Stamp":
        return cls(*json.loads(stored))


class FileHit(NamedTuple):
    path: str
    changed: float
    excerpt: str
    problem: str
    """Why only its name could be read."""


class PassageIndex:
    def __init__(self, cache: Database) -> None:
        self._cache = cache
        self._rows = cache.rows

    def file_stamps(self) -> dict[str, Stamp]:
        rows = self._rows("SELECT path, stamp FROM document WHERE path NOTNULL")
        return {path: Stamp.of(stamp) for path, stamp in rows}

    def problems(self) -> dict[str, str]:
        return dict(self._rows("SELECT path, problem FROM document WHERE path NOTNULL AND problem != ''"))

    def newest_mails_without(self, stamp: str, among: int) -> list[int]:
        sql = f"""
            SELECT new.id FROM (
                SELECT id FROM mail WHERE nature IN ('personal', 'automatic') AND {_INDEXED_MAIL}
                ORDER BY id DESC LIMIT ?
            ) AS new LEFT JOIN document ON mail_id = new.id WHERE stamp IS NOT ?"""
        return [row[0] for row in self._rows(sql, among, stamp)]

    def matching_mails_not_here(self, stems: Sequence[str], among: int, own: bool) -> list[int]:
        sql = f"""
            SELECT best.id FROM (
                SELECT id FROM search CROSS JOIN mail ON mail.id = search.rowid
                WHERE search MATCH ? AND in_sent >= ? AND {_INDEXED_MAIL}
                ORDER BY bm25(search, 3.0, 2.0, 1.0, 1.0) LIMIT ?
            ) AS best LEFT JOIN document ON mail_id = best.id WHERE mail_id ISNULL"""
        return [row[0] for row in self._rows(sql, any_of(stems), own, among)] if stems else []

    def mail(self, mail_id: int) -> CachedMail | None:
        sql = """
            SELECT mail.subject, sender_name, mail.sender, iif(in_sent, recipients, ''), date, raw,
            search.body FROM mail JOIN search ON search.rowid = mail.id
            LEFT JOIN body ON mail_id = mail.id WHERE mail.id = ?"""
        return next((CachedMail(*row) for row in self._rows(sql, mail_id)), None)

    def put(
        self,
        where: str | int,
        title: str,
        stamp: str,
        pieces: Sequence[Piece],
        problem: str = "",
        name: str = "",
    ) -> None:
        """Replaces the file at this path, or the mail with this id. `name` is a file's, as words."""
        column = "path" if isinstance(where, str) else "mail_id"
        with self._writing() as db:
            if column == "mail_id" and not db.execute("SELECT 1 FROM mail WHERE id = ?", [where]).fetchone():
                return
            db.execute(f"DELETE FROM document WHERE {column} = ?", [where])
            sql = f"INSERT INTO document ({column}, title, stamp, problem) VALUES (?, ?, ?, ?)"
            document = db.execute(sql, [where, title, stamp, problem]).lastrowid or 0
            first = document << _BITS
            numbered = list(enumerate(pieces[: 1 << _BITS], first))
            db.executemany(
                "INSERT INTO passage VALUES (?, ?, ?, ?, ?)", [(n, document, *one) for n, one in numbered]
            )
            db.executemany(
                "INSERT INTO passage_search (rowid, name, context, text) VALUES (?, ?, ?, ?)",
                [
                    (n, fold(name) * (n == first), fold(one.context) * bool(one.text), fold(one.text))
                    for n, one in numbered
                ],
            )

    def forget(self, paths: Sequence[str]) -> None:
        for start in range(0, len(paths), 200):  # short transactions, so that a sync never waits long
            with self._writing() as db:
                some = json.dumps(paths[start : start + 200])
                db.execute(f"DELETE FROM document WHERE path IN {_LISTED}", [some])

    def without_vector(self) -> list[int]:
        """The beginnings of all documents before the rest of any."""
        number = f"(id & {(1 << _BITS) - 1})"
        sql = f"""
            SELECT id FROM passage WHERE {number} < ? AND text != ''
            AND ({number} < ? OR place != '' OR {OWN_PASSAGE})
            AND id NOT IN (SELECT passage_id FROM meaning) ORDER BY {number} / 8, id"""
        return [row[0] for row in self._rows(sql, _EMBEDDED_FOR_EACH, _EMBEDDED_OF_RECEIVED_TEXT)]

    def keep_vectors(self, vectors: dict[int, bytes]) -> None:
        with self._writing() as db:
            sql = "INSERT OR IGNORE INTO meaning SELECT id, ?2 FROM passage WHERE id = ?1"
            db.executemany(sql, vectors.items())

    def has_any(self, own: bool) -> bool:
        return bool(self._rows(f"SELECT 1 FROM {_OWN if own else 'document'} LIMIT 1"))

    def get(self, ids: Sequence[int]) -> list[Stored]:
        sql = f"""
            SELECT passage.id, place, context, text, title, path, key, vector FROM passage
            JOIN document ON document.id = document_id LEFT JOIN mail ON mail.id = mail_id
            LEFT JOIN meaning ON passage_id = passage.id
            WHERE passage.id IN {_LISTED} AND text != '' AND (path NOTNULL OR {_INDEXED_MAIL})"""
        return [Stored(row[0], Piece(*row[1:4]), *row[4:]) for row in self._rows(sql, json.dumps(ids))]

    def matching(self, stems: Sequence[str], limit: int, own: bool) -> list[int]:
        """The passages with any of these beginnings of words, best first."""
        sql = f"""
            SELECT rowid FROM passage_search WHERE passage_search MATCH ? AND {OWN_PASSAGE if own else 1}
            ORDER BY rank LIMIT ?"""
        return [row[0] for row in self._rows(sql, f"-name: ({any_of(stems)})", limit)] if stems else []

    def rarities(self, stems: Sequence[str]) -> list[float]:
        """1 for a stem in one document, near 0 for one in all. A hundred more steady a small library."""
        count = f"SELECT count(DISTINCT rowid >> {_BITS}) FROM passage_search WHERE passage_search MATCH ?"
        [(total,)] = self._rows("SELECT count(*) + 100 FROM document")
        having = [self._rows(count, any_of([stem]))[0][0] for stem in stems]
        return [math.log(total / (some + 1), total / 2) for some in having]

    def files_with(self, typed: str, limit: int) -> list[FileHit]:
        """Files that hold all that was typed, anywhere. Those that have it in their name come first."""
        if not (phrases := file_phrases(typed)):
            return []
        sql = f"""
            WITH matches AS MATERIALIZED (
                SELECT rowid, bm25(passage_search, 3.0, 3.0, 1.0) AS score FROM passage_search
                WHERE passage_search MATCH ? AND rowid >> {_BITS} IN ({_in_all(phrases)})
            ), best AS (SELECT rowid AS id, min(score) AS score FROM matches GROUP BY rowid >> {_BITS})
            SELECT path, stamp, text, problem FROM best JOIN passage USING (id)
            JOIN document ON document.id = document_id WHERE path NOTNULL
            ORDER BY document_id IN ({_MATCHING}) DESC, score, path LIMIT ?"""
        named = f"name: ({' AND '.join(phrases)})"
        rows = self._rows(sql, " OR ".join(phrases), *phrases, named, max(0, min(limit, 1_000_000)))
        return [
            FileHit(path, Stamp.of(stamp).changed_ns / 1e9, _excerpt(text, phrases), problem)
            for path, stamp, text, problem in rows
        ]

    def files_called(self, stems: Sequence[str], limit: int) -> list[str]:
        """With each stem in their name or folder; if there are none, anywhere."""
        for column in ("name: ", "") if stems else ():
            sql = f"SELECT path FROM document WHERE path NOTNULL AND id IN ({_in_all(stems)})"
            matches = [column + any_of([stem]) for stem in stems]
            if rows := self._rows(f"{sql} ORDER BY length(title), path LIMIT ?", *matches, limit):
                return [row[0] for row in rows]
        return []

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._cache.write() as session:
            yield cast(sqlite3.Connection, session.connection().connection)


def _excerpt(text: str, phrases: Sequence[str]) -> str:
    """From the first line that has one of the phrases."""
    lines, wanted = text.splitlines(), [phrase.strip('" *').lower() for phrase in phrases]
    first = next((n for n, line in enumerate(lines) if any(w in fold(line).lower() for w in wanted)), 0)
    return " ".join(lines[first:])


def _in_all(matches: Sequence[str]) -> str:
    """The documents that have each match, in whichever passage."""
    return " INTERSECT ".join([_MATCHING] * len(matches))


def any_of(stems: Sequence[str]) -> str:
    """Stems hold only letters and digits. A short one, or a number, must be the whole word."""
    return " OR ".join(f'"{stem}"{" *" * (len(stem) > 3 and stem.isalpha())}' for stem in stems)
