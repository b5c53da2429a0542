"""Full-text search: how text is indexed, and how anything typed becomes a valid query."""

import re
import sqlite3
import unicodedata
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import groupby

# Only this many matches are ranked, the newest, so a common word costs no more than a rare one.
_CANDIDATES = 400
_MAX_TERMS = 32
_MAX_QUERY_LENGTH = 2000
IDS_PER_DAY = 1 << 21
# A server without UIDPLUS keeps a moved or deleted mail, with the mark 2, until a mail program clears it.
PRESENT = "EXISTS (SELECT 1 FROM place WHERE mail_id = mail.id AND NOT marks & 2)"

# SQLite itself folds case and the accents of Latin letters, but not these.
_LETTERS = str.maketrans({"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "ς": "σ"})
_NEEDS_FOLDING = re.compile("[ßæÆœŒøØłŁđĐı\u0300-\u1dffẞ\u1f00-\u1fff\u2e80-\uffef\U00020000-\U0003ffff]+")
_ACCENT = re.compile("[\u0300-\u036f]")
# Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean: each character is a word, and a word a phrase.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]"
)
_TERM = re.compile(r'(?:(from|to|subject|after|before|has):\s*)?(?:["“„]([^"“”]*)["“”]?|(\S+))', re.I)
_UNFINISHED = re.compile(r"(?<!\S)(?:from|to|subject|after|before|has):\s*\Z", re.I)
_COLUMNS = {"from": "sender", "to": "recipients", "subject": "subject"}
_Pick = Callable[[sqlite3.Connection, str, list[str], int], list[int]]


def fold(text: str) -> str:
    """The form in which text is indexed and searched for."""
    return text if text.isascii() else _NEEDS_FOLDING.sub(_fold_run, text)


def _fold_run(run: re.Match[str]) -> str:
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", run[0])).lower().translate(_LETTERS)
    bare = unicodedata.normalize("NFC", bare)
    return f" {' '.join(bare)} " if _UNSPACED.search(bare) else bare


def first_id_of_day(moment: datetime) -> int:
    """Mail ids rise with the day, so the index yields the newest matches first, without sorting."""
    return max(0, int(moment.timestamp()) // 86400) * IDS_PER_DAY


def stored_time(moment: datetime) -> str:
    """As SQLModel writes it."""
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(" ", "microseconds")


def find_ids(connection: sqlite3.Connection, typed: str, limit: int) -> list[int]:
    """Best first: whole words before a last word that is only begun, and subject or sender before text."""
    query = _parse(typed)
    where = " AND ".join(["NOT gone", *query.conditions])
    limit = max(0, min(limit, 1_000_000))
    if not query.phrases:
        sql = f"SELECT id FROM mail WHERE {where} AND {PRESENT} ORDER BY date DESC LIMIT ?"
        return [row[0] for row in connection.execute(sql, [*query.values, limit])] if query.conditions else []
    matching = f"FROM search CROSS JOIN mail ON mail.id = search.rowid WHERE search MATCH ? AND {where}"
    found: dict[int, None] = {}
    for match, pick in _matches(query).items():
        if len(found) < limit:
            found |= dict.fromkeys(pick(connection, matching, [match, *query.values], limit))
    return list(found)[:limit]


def _newest(connection: sqlite3.Connection, matching: str, values: list[str], limit: int) -> list[int]:
    """Ids rise only from day to day, so this reads on to the end of the day that fills the limit."""
    sql = f"SELECT date, id {matching} AND {PRESENT} ORDER BY search.rowid DESC LIMIT ?"
    rows: list[tuple[str, int]] = []
    with closing(connection.execute(sql, [*values, max(limit, _CANDIDATES)])) as cursor:
        for _, of_one_day in groupby(cursor, lambda row: row[1] // IDS_PER_DAY):
            rows += of_one_day
            if len(rows) >= limit:
                break
    return [mail_id for _, mail_id in sorted(rows, reverse=True)[:limit]]


def _ranked(connection: sqlite3.Connection, matching: str, values: list[str], limit: int) -> list[int]:
    sql = f"""
        SELECT id FROM (
            SELECT id, date, bm25(search, 6.0, 4.0, 2.0, 1.0) AS score {matching}
            ORDER BY search.rowid DESC LIMIT ?
        ) AS mail WHERE {PRESENT} ORDER BY score, date DESC LIMIT ?"""
    return [row[0] for row in connection.execute(sql, [*values, max(limit, _CANDIDATES), limit])]


def file_phrases(typed: str) -> list[str]:
    """Full-text queries that a file must all match. None if an operator shows that mail is meant."""
    query = _parse(typed)
    if query.conditions or any(column for column, _ in query.phrases):
        return []
    phrases = [f'"{words}"' for _, words in query.phrases]
    return [*phrases[:-1], f"{phrases[-1]} *"] if query.ends_open else phrases


@dataclass
class _Query:
    phrases: list[tuple[str | None, str]] = field(default_factory=list)
    """Each with the column that it is bound to."""
    conditions: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    ends_open: bool = False


def _matches(query: _Query) -> dict[str, _Pick]:
    """Full-text queries from the best kind of match down, each with how it is ranked.

    Each has candidates of its own, so many new mentions cannot crowd out an old subject or sender. Among
    mails with the same sender the newest is wanted, where BM25 would prefer the shortest.
    """
    matches: dict[str, _Pick] = {}
    for ending in ("", " *") if query.ends_open else ("",):
        for scope, pick in (("{subject sender}: ", _newest), ("", _ranked)):
            terms = [
                f'{column}: "{words}"' if column else f'{scope}"{words}"' for column, words in query.phrases
            ]
            matches.setdefault(" AND ".join(terms) + ending, pick)
    return matches


def _parse(typed: str) -> _Query:
    query = _Query()
    for operator, quoted, word in _TERM.findall(_UNFINISHED.sub("", typed[:_MAX_QUERY_LENGTH]))[:_MAX_TERMS]:
        operator, value = operator.lower(), quoted or word
        if operator == "has" and value and "attachments".startswith(value.lower()):
            query.conditions.append("has_attachment")
        elif operator in ("after", "before") and (day := _day(value.rstrip("-/"))):
            query.conditions.append("date >= ?" if operator == "after" else "date < ?")
            query.values.append(day)
        else:
            column = _COLUMNS.get(operator)
            words = re.sub('["\0\ud800-\udfff]', " ", fold(value if column else f"{operator} {value}"))
            if any(character.isalnum() for character in words):
                query.phrases.append((column, words))
                query.ends_open = not quoted or not typed.rstrip().endswith(('"', "”", "“"))
    return query


def _day(typed: str) -> str | None:
    """Local midnight at the start of a day, month or year."""
    for form in ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%Y-%m", "%Y"):
        with suppress(ValueError, OverflowError, OSError):
            return stored_time(datetime.strptime(typed, form).astimezone())
    return None
