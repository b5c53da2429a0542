"""Content is cut into chunks, and each chunk is stored once, under its SHA-256.

A pack holds chunks end to end, then their index as JSON, then the length of that index in eight bytes. In a
`.sealed` pack, each chunk and the index are compressed and encrypted.
Syncing a few large files is much quicker than syncing thousands of small ones, above all on a USB disk.
"""

import json
import os
import sys
import uuid
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from connectors import disk
from connectors.backup.key import Sealer
from connectors.backup.store import Damaged, Store

CHUNK = 2**20
PACK = 16 * CHUNK
_MOST_CHUNKS = 20_000
_SEALED, _PLAIN = ".sealed", ".pack"
_LARGEST_INDEX = 120 * _MOST_CHUNKS
_Index = dict[str, tuple[int, int, int]]
Place = tuple[str, int, int, int]
"""A pack's name (with its suffix if sealed), an offset, the length stored, and the chunk's own length."""


class Packs:
    def __init__(self, store: Store) -> None:
        self.folder = store.path / "packs"
        self._marks = store.path / "damaged"
        self._sealer = Sealer(store.key) if store.key else None
        self.trusted: dict[str, Place] = {}
        self.spare: dict[str, list[Place]] = defaultdict(list)
        """Second copies, and those that once failed to read. A loose cable must not hide them for good.

        With a key, so is all that is not encrypted: it can be read, and no new snapshot relies on it.
        """
        self.modified: dict[str, int] = {}
        """The time of each pack whose index could be read."""
        self.found_damaged: set[str] = set()
        self.written: list[Path] = []
        self.bytes_written = 0
        self._gathered: dict[str, bytes] = {}
        self._gathered_bytes = 0
        self._being_written: dict[str, bytes] = {}
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future[tuple[Path, _Index]] | None = None
        marked = {mark.name for mark in self._marks.glob("*")}
        for path in sorted(path for end in (_PLAIN, _SEALED) for path in self.folder.glob(f"*{end}")):
            with suppress(
                OSError, ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError
            ):
                self._load(path, marked)

    def path_of(self, name: str) -> Path:
        return self.folder / (name if name.endswith(_SEALED) else name + _PLAIN)

    def read(self, digest: str) -> bytes:
        trusted = self.trusted.get(digest)
        for place in ([trusted] if trusted else []) + self.spare.get(digest, []):
            name, offset, length, _ = place
            with suppress(OSError, ValueError, TypeError, OverflowError):
                with self.path_of(name).open("rb") as file:
                    file.seek(offset)
                    chunk = self._opened(name, file.read(max(0, min(length, 2 * CHUNK))), CHUNK)
                if sha256(chunk).hexdigest() == digest:
                    return chunk
            if place is trusted:
                self._distrust(digest)
        raise Damaged("Its copy in the backup is damaged.")

    def read_all(self, content: str) -> Iterator[bytes]:
        return map(self.read, content.split())

    def holds(self, content: str) -> bool:
        return content in self.trusted or all(digest in self.trusted for digest in content.split())

    def chunks_in(self, names: set[str]) -> list[str]:
        return [digest for digest, place in self.trusted.items() if place[0] in names] if names else []

    def put(self, chunk: bytes) -> str:
        digest = sha256(chunk).hexdigest()
        if digest in self.trusted or digest in self._gathered or digest in self._being_written:
            return digest
        self._gathered[digest] = chunk
        self._gathered_bytes += len(chunk)
        if self._gathered_bytes >= PACK or len(self._gathered) >= _MOST_CHUNKS:
            self._hand_over()
        return digest

    def put_all(self, data: bytes) -> str:
        return " ".join(self.put(data[start : start + CHUNK]) for start in range(0, len(data), CHUNK))

    def flush(self) -> None:
        """Makes all that was put durable, and readable."""
        self._hand_over()
        self._await_writer()

    def abandon(self) -> None:
        """Drops what is not being written yet, and leaves no thread behind."""
        self._writer.shutdown()

    def _hand_over(self) -> None:
        """One pack is sealed and written while the files for the next are read."""
        self._await_writer()
        if self._gathered:
            self._being_written, self._gathered, self._gathered_bytes = self._gathered, {}, 0
            self._writing = self._writer.submit(self._write, self._being_written)

    def _await_writer(self) -> None:
        writing, self._writing, self._being_written = self._writing, None, {}
        if writing:
            path, index = writing.result()
            name = path.name.removesuffix(_PLAIN)
            self.modified[name] = path.stat().st_mtime_ns
            self.trusted.update({digest: (name, *span) for digest, span in index.items()})
            self.bytes_written += sum(length for _, length, _ in index.values())

    def _write(self, chunks: dict[str, bytes]) -> tuple[Path, _Index]:
        disk.need_room(self.folder, PACK + CHUNK + _LARGEST_INDEX)
        seal = self._sealer.seal if self._sealer else bytes
        part, offset, index = self.folder / f"{uuid.uuid4().hex}.part", 0, _Index()
        try:
            with part.open("xb", buffering=CHUNK) as file:
                for digest, chunk in chunks.items():
                    index[digest] = offset, (length := file.write(seal(chunk))), len(chunk)
                    offset += length
                stored = seal(json.dumps(index, separators=(",", ":")).encode())
                file.write(stored + len(stored).to_bytes(8))
                disk.sync_file(file)
                if sys.platform == "linux":  # so that the test restore reads the disk and not the cache
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            self.written.append(path := part.rename(part.with_suffix(_SEALED if self._sealer else _PLAIN)))
        finally:
            with suppress(OSError):
                part.unlink(missing_ok=True)
        disk.sync_folder(self.folder)
        return path, index

    def _opened(self, name: str, stored: bytes, largest: int) -> bytes:
        return self._sealer.open(stored, largest) if self._sealer and name.endswith(_SEALED) else stored

    def _load(self, path: Path, marked: set[str]) -> None:
        name = path.name.removesuffix(_PLAIN)
        if not path.is_file():
            return
        with path.open("rb") as file:
            file.seek(-8, os.SEEK_END)
            length = min(int.from_bytes(file.read(8)), _LARGEST_INDEX)
            file.seek(-8 - length, os.SEEK_END)
            index = json.loads(self._opened(name, file.read(length), _LARGEST_INDEX))
        places = {digest: (name, int(at[0]), int(at[1]), int(at[-1])) for digest, at in index.items()}
        if self._sealer and not name.endswith(_SEALED):
            spare = set(places)
        else:
            bad = (
                {digest for digest, at in places.items() if _mark(digest, at) in marked} if marked else set()
            )
            spare = (places.keys() & self.trusted.keys()) | bad
        for digest in spare:
            self.spare[digest].append(places.pop(digest))
        self.trusted.update(places)
        self.modified[name] = path.stat().st_mtime_ns

    def _distrust(self, digest: str) -> None:
        """Leaves a mark, so that the next backup stores this chunk again."""
        place = self.trusted.pop(digest)
        self.spare[digest].append(place)
        self.found_damaged.add(digest)
        if digest.isalnum():
            with suppress(OSError):
                (self._marks / _mark(digest, place)).touch(exist_ok=False)


def _mark(digest: str, place: Place) -> str:
    """A digest would tell which file an encrypted pack holds."""
    name, offset, *_ = place
    return f"{name}-{offset if name.endswith(_SEALED) else digest}"
