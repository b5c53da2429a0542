"""Questions about the person's own files and sent mail in the cache: what there is, and who was given it."""

from collections.abc import Sequence
from datetime import UTC, datetime

from agent.store.files import PassageIndex, any_of
from agent.store.search import PRESENT, fold

_SENT = f"search CROSS JOIN mail ON mail.id = search.rowid WHERE search MATCH ? AND in_sent AND {PRESENT}"


class OwnIndex(PassageIndex):
    def files_named_like(self, stems: Sequence[str], limit: int) -> list[str]:
        """With any of these stems in their name or folder, best first."""
        sql = """
            SELECT path FROM passage_search JOIN passage ON passage.id = passage_search.rowid
            JOIN document ON document.id = document_id WHERE passage_search MATCH ? ORDER BY rank LIMIT ?"""
        return [row[0] for row in self._rows(sql, f"name: ({any_of(stems)})", limit)] if stems else []

    def newest_files(self, limit: int) -> list[str]:
        sql = "SELECT path FROM document WHERE path NOTNULL ORDER BY json_extract(stamp, '$[1]') DESC LIMIT ?"
        return [row[0] for row in self._rows(sql, limit)]

    def text_of(self, path: str, passages: int) -> str:
        sql = """
            SELECT text FROM passage JOIN document ON document.id = document_id
            WHERE path = ? ORDER BY passage.id LIMIT ?"""
        return "\n".join(row[0] for row in self._rows(sql, path, passages))

    def sent_with_files(self, stems: Sequence[str], limit: int) -> list[str]:
        """The keys of sent mails with an attachment, and any of these stems in its name or their text."""
        sql = f"SELECT key FROM {_SENT} AND has_attachment ORDER BY rank LIMIT ?"
        return [row[0] for row in self._rows(sql, f"body: ({any_of(stems)})", limit)] if stems else []

    def given_to(self, phrases: Sequence[str], *, attached: bool = False) -> list[frozenset[str]]:
        """The recipients of each sent mail that holds all of these, word for word."""
        match = " AND ".join('body: "{}"'.format(fold(one).replace('"', " ")) for one in phrases)
        sql = f"""
            SELECT group_concat(address, ' ') FROM recipient WHERE mail_id IN (
                SELECT mail.id FROM {_SENT} AND has_attachment >= ? ORDER BY search.rowid DESC LIMIT 100
            ) GROUP BY mail_id"""
        return [frozenset(row[0].split()) for row in self._rows(sql, match, attached)] if phrases else []

    def readers_of(self, key: str) -> frozenset[str]:
        sql = "SELECT address FROM recipient JOIN mail ON mail.id = mail_id WHERE key = ?"
        return frozenset(row[0] for row in self._rows(sql, key))

    def sent(self, key: str) -> tuple[datetime, str]:
        """Its date and subject."""
        [(date, subject)] = self._rows("SELECT date, subject FROM mail WHERE key = ?", key)
        return datetime.fromisoformat(date).replace(tzinfo=UTC), subject
