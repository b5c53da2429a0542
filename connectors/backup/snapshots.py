"""A snapshot is a small manifest, written last, that names a listing of each folder in the packs."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

from connectors import disk
from connectors.backup.key import Sealer
from connectors.backup.packs import CHUNK, Packs
from connectors.backup.store import Damaged, Store, using

OWN = ""
"""The key of Sayso's own data among a snapshot's folders. The others are under their paths."""
FILE, FOLDER, LINK = "file", "folder", "link"
KIND, SIZE, MODIFIED, CHANGED, MODE, CONTENT = range(6)
Entry = list[Any]
"""A plain list, for speed. CONTENT is the digests of a file's chunks, or the target of a link."""
Listing = dict[str, Entry]
"""Under paths with "/", relative to the folder. Bytes that are not text are kept as lone surrogates."""

_SHAPE = (str, int, int, int, int, str)
# Numbered, since a clock can go backwards. The end of the name is the manifest's checksum.
_NAME = re.compile(r"(\d{8})-([0-9a-f]{16})\.(json|sealed|undone)")
# An encrypted manifest begins with the id of its key.
_SEALED = re.compile(rb"Sayso sealed ([0-9a-f]{16})\n")
_LARGEST_MANIFEST = 64 * 2**20
_MOST_LISTING_CHUNKS = 2**30 // CHUNK
_MALFORMED = (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError)


@dataclass(frozen=True)
class Snapshot:
    at: datetime
    folders: dict[str, str]
    """The content of each folder's listing."""
    files: int
    size: int
    problems: list[str]
    packs: dict[str, int]
    """When each pack was last modified. One that has been touched since is checked by the next backup."""
    name: str = ""
    encrypted: bool = False


def names(store: Path) -> list[str]:
    """Of all manifests, newest first, with those that are damaged or undone."""
    with using(store):
        found = (path.name for path in (store / "snapshots").glob("*"))
        return sorted(filter(_NAME.fullmatch, found), reverse=True)


def is_undone(name: str) -> bool:
    return name.endswith(".undone")


def key_id(store: Path) -> str | None:
    """Of the key that the newest encrypted snapshot needs."""
    for name in names(store):
        with suppress(Damaged):
            if sealed := _SEALED.match(_manifest(store, name)):
                return sealed[1].decode()
    return None


def _damaged(name: str) -> Damaged:
    return Damaged(f"The record of backup {name[:8].lstrip('0')} is missing or damaged.")


def _manifest(store: Path, name: str) -> bytes:
    path, parts = store / "snapshots" / name, _NAME.fullmatch(name)
    with suppress(OSError):
        fits = parts and path.is_file() and path.stat().st_size <= _LARGEST_MANIFEST
        if parts and fits and _checksum(raw := path.read_bytes()) == parts[2]:
            return raw
    raise _damaged(name)


def load(store: Store, name: str) -> Snapshot:
    raw = _manifest(store.path, name)
    try:
        if (sealed := _SEALED.match(raw)) and store.key:
            raw = Sealer(store.key).open(raw[sealed.end() :], _LARGEST_MANIFEST)
        stored = json.loads(raw)
        return Snapshot(
            datetime.fromisoformat(stored["at"]).astimezone(),
            {folder: str(content) for folder, content in stored["folders"].items()},
            int(stored["files"]),
            int(stored["size"]),
            [str(problem) for problem in stored["problems"]],
            dict(stored["packs"]),
            name,
            bool(sealed),
        )
    except _MALFORMED as error:
        raise _damaged(name) from error


def usable(store: Store, limit: int | None = None) -> tuple[list[Snapshot], list[str]]:
    """The snapshots that count, newest first, and what is wrong with those that were passed over."""
    found: list[Snapshot] = []
    problems = []
    for name in names(store.path):
        if len(found) != limit and not is_undone(name):
            try:
                found.append(load(store, name))
            except Damaged as error:
                problems.append(str(error))
    return found, problems


def write(store: Store, snapshot: Snapshot) -> str:
    fields = asdict(snapshot) | {"at": snapshot.at.isoformat()}
    del fields["name"], fields["encrypted"]
    raw = json.dumps(fields).encode()
    if store.key:
        raw = f"Sayso sealed {store.key.id}\n".encode() + Sealer(store.key).seal(raw)
    number = max((int(name[:8]) for name in names(store.path)), default=0) + 1
    name = f"{number:08}-{_checksum(raw)}.{'sealed' if store.key else 'json'}"
    disk.need_room(store.path, len(raw))
    disk.write_new(store.path / "snapshots" / name, [raw])
    return name


def undo(store: Path, name: str) -> None:
    """It stops counting. Its content stays until the person agrees to delete it."""
    _manifest(store, name)
    (path := store / "snapshots" / name).rename(path.with_suffix(".undone"))


def read_listing(packs: Packs, content: str) -> Listing:
    damaged = Damaged("Its list of files in the backup is damaged.")
    try:
        if content.count(" ") >= _MOST_LISTING_CHUNKS:
            raise damaged
        listing: Listing = json.loads(b"".join(packs.read_all(content)))
        if {tuple(map(type, entry)) for entry in listing.values()} - {_SHAPE}:
            raise damaged
    except (Damaged, *_MALFORMED):
        raise damaged from None
    return listing


def write_listing(packs: Packs, listing: Listing) -> str:
    return packs.put_all(json.dumps(listing, separators=(",", ":"), sort_keys=True).encode())


def _checksum(raw: bytes) -> str:
    return sha256(raw).hexdigest()[:16]
