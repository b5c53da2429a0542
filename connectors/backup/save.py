"""Makes a snapshot. Nothing that an earlier one needs is ever changed, so it may be killed at any point."""

import os
import random
import stat
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from connectors import disk
from connectors.backup import snapshots
from connectors.backup.check import check_chunks
from connectors.backup.packs import CHUNK, Packs
from connectors.backup.scan import scan, totals
from connectors.backup.snapshots import (
    CHANGED,
    CONTENT,
    FILE,
    KIND,
    OWN,
    SIZE,
    Entry,
    Listing,
    Snapshot,
)
from connectors.backup.store import Damaged, Store, changing
from connectors.errors import SaysoError
from connectors.progress import Progress
from connectors.visible import visible

_TRIES = 3
_SAMPLE_FILES = 12
_SAMPLE_CHUNKS_A_FILE = 4
_PROBLEMS_KEPT = 200
# FAT keeps times to two seconds, so a file this fresh can change again and look the same.
_TOO_FRESH_NS = 2 * 10**9
# Neither a link nor a pipe that has taken a file's place since the scan is opened.
_READING = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_BINARY", "O_NOFOLLOW", "O_NONBLOCK"))


@dataclass(frozen=True)
class Source:
    key: str
    root: Path
    leave_out: Callable[[str], bool]
    stand_ins: dict[str, Path] = field(default_factory=dict)
    """Files to read from elsewhere, such as the settled copy of a live database."""


@dataclass(frozen=True)
class Saved:
    snapshot: Snapshot
    added: int
    """Bytes."""
    tested: int
    healed: int
    """Files whose stored copy was damaged and has been replaced."""
    follows_interruption: bool = False


class _Unread(Exception):
    """Says why a file could not be read, as against the store not be written."""


def save(store: Store, sources: Collection[Source], at: datetime, progress: Progress) -> Saved:
    with changing(store.path):
        packs = Packs(store)
        try:
            return _Saving(store, packs, progress).run(sources, at)
        except disk.NoRoom:
            # No snapshot names these yet. After any other failure they give the next run a head start.
            for path in packs.written:
                path.unlink()
            raise
        finally:
            packs.abandon()


class _Saving:
    def __init__(self, store: Store, packs: Packs, progress: Progress) -> None:
        self._store = store
        self._packs = packs
        self._progress = progress
        self._healed = 0
        self._problems: list[str] = []
        self._listings: dict[str, Listing] = {}
        self._contents: dict[str, str] = {}

    def run(self, sources: Collection[Source], at: datetime) -> Saved:
        packs = self._packs
        latest, notes = snapshots.usable(self._store, 1)
        encrypted = self._store.key is not None
        if latest and latest[0].encrypted == encrypted:
            notes += self._start_from(latest[0], sources)
        self._save_all(sources)
        tested, failed_packs = self._test_restore()
        if failed_packs:
            check_chunks(packs, packs.chunks_in(failed_packs), self._progress)
            self._save_all(sources)
            if self._test_restore()[1]:
                raise SaysoError(
                    f"The disk of {self._store.path} does not give back what was written to it.",
                    "It may be failing. Choose another disk for backups.",
                )
        if packs.found_damaged - packs.trusted.keys():
            notes.append("An earlier backup is damaged, and the originals are gone. Check the backups.")
        counts = [totals(listing) for listing in self._listings.values()]
        problems = [visible(problem) for problem in notes + self._problems]
        if (more := len(problems) - _PROBLEMS_KEPT) > 0:
            problems[_PROBLEMS_KEPT:] = [f"There were {more:,} more problems."]
        files, size = sum(count[0] for count in counts), sum(count[1] for count in counts)
        snapshot = Snapshot(at, self._contents, files, size, problems, packs.modified)
        self._progress.update("Finishing")
        name = snapshots.write(self._store, snapshot)
        return Saved(
            replace(snapshot, name=name, encrypted=encrypted), packs.bytes_written, tested, self._healed
        )

    def _start_from(self, earlier: Snapshot, sources: Collection[Source]) -> list[str]:
        packs = self._packs
        touched = {name for name, time in packs.modified.items() if earlier.packs.get(name) != time}
        check_chunks(packs, packs.chunks_in(touched), self._progress)
        notes = []
        for key in earlier.folders.keys() & {source.key for source in sources}:
            try:
                self._listings[key] = snapshots.read_listing(packs, earlier.folders[key])
                self._contents[key] = earlier.folders[key]
            except Damaged:
                notes.append(
                    f"The last backup of {key or 'Sayso’s data'} was damaged, so it was made afresh."
                )
        return notes

    def _save_all(self, sources: Collection[Source]) -> None:
        self._problems = []
        for source in sources:
            before = self._listings.get(source.key)
            listing = self._save_folder(source, before or {})
            if listing != before or not self._packs.holds(self._contents[source.key]):
                self._listings[source.key] = listing
                self._contents[source.key] = snapshots.write_listing(self._packs, listing)
        self._packs.flush()

    def _save_folder(self, source: Source, before: Listing) -> Listing:
        listing, unread = scan(source.root, source.leave_out, self._progress)
        listing |= {path: [FILE, file.stat().st_size, 0, 0, 0, ""] for path, file in source.stand_ins.items()}
        if before and not listing and not unread:
            self._problems.append(f"{source.root} is empty now. Is its disk plugged in?")
        changed = self._reuse(listing, before)
        if changed and source.key != OWN and not self._could_fit(listing):
            self._problems.append(f"{source.root} was not backed up: it is too large for the backup disk.")
            return before
        done, total, label = 0, sum(listing[path][SIZE] for path in changed), f"Backing up {source.root.name}"

        def advance(size: int) -> None:
            nonlocal done
            done += size
            self._progress.update(label, min(done, total), total)

        for path in changed:
            try:
                listing[path] = self._save_file(
                    source.stand_ins.get(path) or f"{source.root}/{path}", advance
                )
            except _Unread as reason:
                if path in source.stand_ins:
                    raise SaysoError(f"Sayso could not copy its own data: {reason}.") from None
                del listing[path]
                if str(reason):
                    unread[path] = str(reason)
        self._keep_earlier(source, unread, before, listing)
        return listing

    def _reuse(self, listing: Listing, before: Listing) -> list[str]:
        """Takes over the content of unchanged files, and returns the others."""
        changed, holds = [], self._packs.holds
        for path, entry in listing.items():
            if entry[KIND] == FILE:
                old = before.get(path)
                if old and holds(old[CONTENT]) and old[:CONTENT] == entry[:CONTENT]:
                    listing[path] = old
                else:
                    changed.append(path)
                    self._healed += bool(old and old[:CHANGED] == entry[:CHANGED] and not holds(old[CONTENT]))
        return changed

    def _could_fit(self, listing: Listing) -> bool:
        """At best, files of one size are copies of each other and all that is stored can be used again."""
        least = sum({entry[SIZE] for entry in listing.values()})
        return least - sum(place[3] for place in self._packs.trusted.values()) <= disk.room(self._store.path)

    def _keep_earlier(
        self, source: Source, unread: dict[str, str], before: Listing, listing: Listing
    ) -> None:
        if not unread:
            return
        kept = set()
        for path, entry in before.items():
            above = path
            while above and above not in unread:
                above = above.rpartition("/")[0]
            if above in unread:
                listing.setdefault(path, entry)
                kept.add(above)
        for path, reason in unread.items():
            then = "Its earlier copy is kept." if path in kept else "It is not in this backup."
            self._problems.append(f"{source.root / path} could not be read: {reason}. {then}")

    def _save_file(self, path: Path | str, advance: Callable[[int], None]) -> Entry:
        try:
            handle = os.open(path, _READING)
        except FileNotFoundError as error:
            # A file that was deleted meanwhile is no problem, but its whole disk may have gone.
            raise _Unread("" if Path(path).parent.exists() else error.strerror) from None
        except OSError as error:
            raise _Unread(error.strerror) from None
        try:
            for _ in range(_TRIES):
                if entry := self._read_once(handle, advance):
                    return entry
        finally:
            os.close(handle)
        raise _Unread("it kept changing")

    def _read_once(self, handle: int, advance: Callable[[int], None]) -> Entry | None:
        first, digests, size = _status(handle), [], 0
        while size < first.st_size and (chunk := _read(handle, size, first.st_size)):
            digests.append(self._packs.put(chunk))
            size += len(chunk)
            advance(len(chunk))
        last = _status(handle)
        modified, changed = last.st_mtime_ns, last.st_ctime_ns
        if (size, first.st_mtime_ns, first.st_ctime_ns) != (last.st_size, modified, changed):
            return None
        is_fresh = abs(time.time_ns() - modified) < _TOO_FRESH_NS
        return [FILE, size, modified, 0 if is_fresh else changed, last.st_mode, " ".join(digests)]

    def _test_restore(self) -> tuple[int, set[str]]:
        """Reads back the listings and a sample of files. Returns how many, and the packs that failed."""
        packs = self._packs
        sample = []
        for listing in self._listings.values():
            files = [entry[CONTENT] for entry in listing.values() if entry[SIZE]]
            sample += random.sample(files, min(len(files), _SAMPLE_FILES))
        wanted = " ".join(self._contents.values()).split()
        for digests in map(str.split, sample):
            wanted += random.sample(digests, min(len(digests), _SAMPLE_CHUNKS_A_FILE))
        failed = set()
        for digest in wanted:
            self._progress.update("Testing the backup")
            if place := packs.trusted.get(digest):
                with suppress(Damaged):
                    packs.read(digest)
                if digest not in packs.trusted:
                    failed.add(place[0])
        return len(sample), failed


def _status(handle: int) -> os.stat_result:
    try:
        status = os.fstat(handle)
    except OSError as error:
        raise _Unread(error.strerror) from None
    if not stat.S_ISREG(status.st_mode):
        raise _Unread("it is no longer a file")
    return status


def _read(handle: int, offset: int, size: int) -> bytes:
    try:
        os.lseek(handle, offset, os.SEEK_SET)
        return os.read(handle, min(CHUNK, size - offset))
    except OSError as error:
        raise _Unread(error.strerror) from None
