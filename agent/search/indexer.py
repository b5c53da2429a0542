"""Keeps the passages in step with the folders and the mail. It can stop after any document."""

import json
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic

from agent.base.events import Events
from agent.mailbox.mailbox import FORWARD
from agent.policy.folders import Folders
from agent.search.cutting import about_file, pieces
from agent.search.reader import DocumentReader
from agent.store.files import CachedMail, PassageIndex, Stamp
from agent.store.passage import Piece
from agent.text.sizes import counted, shown
from connectors import cloud_files
from connectors.child import ChildFailed
from connectors.documents.sections import MAX_BYTES, Section, is_readable
from connectors.errors import Cancelled, SaysoError
from connectors.models.embedding import Embedder
from connectors.progress import Progress

NEWEST_MAILS = 2000
_WHOLE, _TEXT_ONLY = "with attachments", "text only"
_LONGEST_MAIL = 50_000
_MOST_ATTACHMENTS = 5
_VECTORS_AT_ONCE = 16
_PROBLEMS_TOLD = 3
_QUICK_BYTES = 2_000_000
_ONLINE_ONLY = 0
"""In place of a mode, so that the file is read once it has been downloaded."""


class Indexer:
    def __init__(
        self,
        events: Events,
        embedder: Embedder,
        folders: Folders,
        index: PassageIndex,
        for_requests: DocumentReader,
    ) -> None:
        self._events = events
        self._embedder = embedder
        self._folders = folders
        self._index = index
        self._for_requests = for_requests
        self._in_background = DocumentReader(low_priority=True)

    def close(self) -> None:
        self._in_background.close()

    def update(self, progress: Progress) -> str:
        told = self.read_files(progress)
        unread = self._index.newest_mails_without(_WHOLE, NEWEST_MAILS)
        for done, mail_id in enumerate(unread):
            progress.update("Reading mail for your questions", done, len(unread))
            self._read_mail(mail_id, self._in_background, progress.cancel)
        if self._embedder.ready():
            missing = self._index.without_vector()
            for done in range(0, len(missing), _VECTORS_AT_ONCE):
                progress.update("Indexing by meaning", done, len(missing))
                self._embed(missing[done : done + _VECTORS_AT_ONCE], progress.cancel)
        return told

    def read_files(self, progress: Progress) -> str:
        changed, problems = self._changed(), []
        for done, (path, stamp) in enumerate(changed):
            progress.update("Reading your files", done, len(changed))
            problems.append(self._read_file(path, stamp, self._in_background, progress.cancel))
        if changed:
            self._events.changed.emit("library")
        if not (problems := list(filter(None, problems))):
            return ""
        told = " ".join(map(shown, problems[:_PROBLEMS_TOLD]))
        return f"{counted(len(problems), 'file')} can be found by name only. {told}"

    def catch_up(self, seconds: float, cancel: threading.Event | None) -> int:
        """For somebody who is waiting: the newest small changes first. Returns how many files are left."""
        changed = self._changed()
        left, deadline = len(changed), monotonic() + seconds
        for path, stamp in changed:
            is_quick = not stamp.crashed and (stamp.size < _QUICK_BYTES or not is_readable(path.name))
            if is_quick and monotonic() < deadline:
                self._read_file(path, stamp, self._for_requests, cancel)
                left -= 1
        return left

    def add_mails(self, ids: Sequence[int]) -> None:
        for mail_id in ids:
            self._read_mail(mail_id, None, None)

    def _embed(self, ids: Sequence[int], cancel: threading.Event | None) -> None:
        stored = self._index.get(ids)
        texts = [one.piece.in_context for one in stored]
        vectors = self._embedder.embed(texts, cancel, in_background=True)
        self._index.keep_vectors({one.id: vector for one, vector in zip(stored, vectors, strict=True)})

    def _changed(self) -> list[tuple[Path, Stamp]]:
        """Newest first. Also forgets what is gone, unless its whole disk is unplugged."""
        known = self._index.file_stamps()
        present = dict(self._stamps(known))
        # Path.is_dir raises for want of permission.
        unplugged = [one.path for one in self._folders.all() if not os.path.isdir(one.path)]  # noqa: PTH112
        self._index.forget([p for p in known if p not in present and not is_within(p, unplugged)])
        changed = [
            (Path(path), crashed if known.get(path) == (crashed := stamp._replace(crashed=True)) else stamp)
            for path, stamp in present.items()
            if known.get(path) != stamp
        ]
        return sorted(changed, key=lambda one: -one[1].changed_ns)

    def _stamps(self, known: dict[str, Stamp]) -> Iterator[tuple[str, Stamp]]:
        for path in self._folders.files():
            with suppress(OSError):
                status = path.stat()
                stamp = Stamp(status.st_size, status.st_mtime_ns, status.st_mode)
                # What was read before a file went online stays true until the file changes.
                if cloud_files.is_online_only(status) and known.get(str(path)) != stamp:
                    stamp = stamp._replace(mode=_ONLINE_ONLY)
                yield str(path), stamp

    def _read_file(
        self, path: Path, stamp: Stamp, reader: DocumentReader, cancel: threading.Event | None
    ) -> str:
        """Returns what went wrong. A reader also stops when Sayso quits, so a crash gets a second try."""
        roots = [folder.path for folder in self._folders.all() if path.is_relative_to(folder.path)]
        if not roots:
            return ""
        about, found, problem, crashed = about_file(path.relative_to(roots[0])), [], "", False
        try:
            if is_readable(path.name) and stamp.mode != _ONLINE_ONLY:
                found = reader.file(path, about, cancel)
        except Cancelled:
            raise
        except SaysoError as error:
            problem = str(error) if path.name in str(error) else f"{path.name}: {error.headline}"
            crashed = isinstance(error, ChildFailed) and not stamp.crashed
        stored = json.dumps(stamp._replace(crashed=crashed))
        self._index.put(str(path), path.name, stored, found or [Piece("", about, "")], problem, about)
        return problem

    def _read_mail(self, mail_id: int, reader: DocumentReader | None, cancel: threading.Event | None) -> None:
        """From the cache alone. With a reader, its attachments too."""
        from connectors.mail.parse import parse  # late: the parser is large
        from connectors.mail.quotes import new_text

        if not (cached := self._index.mail(mail_id)):
            return
        who = (cached.sent_to or f"{cached.sender_name} {cached.sender.partition('@')[2]}")[:80].strip()
        about, attachments = f"{who}: {cached.subject[:100]}", []
        text = new_text(cached.indexed_text[:_LONGEST_MAIL], cached.sender_name)
        with suppress(SaysoError):
            if cached.raw:
                mail = parse(cached.raw, attachment_data=bool(reader))
                # What was forwarded is a quotation too, but the only copy here.
                text = mail.text if FORWARD.match(mail.subject) else mail.new_text or mail.text
                attachments = [a for a in mail.attachments if is_readable(a.filename)]
        found = pieces([Section(text[:_LONGEST_MAIL])], about)
        for name, _, data in attachments[:_MOST_ATTACHMENTS]:
            try:
                if reader and len(data) <= MAX_BYTES:
                    found += reader.data(name, data, f"{who}: {about_file(Path(name))}", name, cancel)
            except Cancelled:
                raise
            except SaysoError:
                continue
        self._index.put(mail_id, _title(cached), _TEXT_ONLY if attachments and not reader else _WHOLE, found)


def _title(mail: CachedMail) -> str:
    day = datetime.fromisoformat(mail.date).replace(tzinfo=UTC).astimezone().date()
    whose = "your" if mail.sent_to else f"{mail.sender_name or mail.sender}'s"
    return f"{whose} mail “{mail.subject[:100] or '(no subject)'}” of {day}"


def is_within(path: str, roots: Sequence[Path]) -> bool:
    return any(Path(path).is_relative_to(root) for root in roots)
