"""Gets files back. A backup may come from anywhere, so nothing in it is trusted to stay in its folder."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path, PurePath, PureWindowsPath

from connectors import disk
from connectors.backup import snapshots
from connectors.backup.packs import CHUNK, Packs
from connectors.backup.scan import totals
from connectors.backup.snapshots import (
    CONTENT,
    FILE,
    FOLDER,
    KIND,
    LINK,
    MODE,
    MODIFIED,
    OWN,
    SIZE,
    Entry,
    Listing,
    Snapshot,
)
from connectors.backup.store import Damaged, Store, is_store, using
from connectors.errors import SaysoError
from connectors.progress import Progress

FOLDERS = "folders"
"""Where the person's folders go, beside Sayso's own data."""


@dataclass
class Restored:
    files: int = 0
    already_there: int = 0
    problems: list[str] = field(default_factory=list)


def folder_names(snapshot: Snapshot) -> dict[str, str]:
    """Each backed-up folder's name when restored: its own, numbered if two are called the same."""
    names: dict[str, str] = {}
    taken: dict[str, int] = {}
    for key in sorted(snapshot.folders.keys() - {OWN}):
        name = plain = PureWindowsPath(key).name or "disk"  # which splits at both kinds of slash
        while name.casefold() in taken:
            taken[plain.casefold()] += 1
            name = f"{plain} ({taken[plain.casefold()]})"
        names[key], taken[name.casefold()] = name, 1
    return names


def contents(store: Store, name: str, progress: Progress) -> tuple[Listing, list[str]]:
    """All of a snapshot as it would be restored, and what is wrong with the folders that are missing."""
    progress.update("Reading the backup")
    with using(store.path):
        return _contents(Packs(store), snapshots.load(store, name))


def restore(store: Store, name: str, target: Path, part: str | None, progress: Progress) -> Restored:
    """`part` is a path of `contents`, which then lands right in the target. OWN is all of Sayso's data."""
    with using(store.path):
        packs = Packs(store)
        listing, problems = _contents(packs, snapshots.load(store, name), part)
        if part:
            cut = part.rfind("/") + 1
            listing = {path[cut:]: e for path, e in listing.items() if f"{path}/".startswith(f"{part}/")}
        try:
            target.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise SaysoError(f"Sayso cannot restore to {target}: {error.strerror}.") from error
        return _Restoring(packs, target.resolve(), progress, Restored(problems=problems)).run(listing)


def _contents(packs: Packs, snapshot: Snapshot, part: str | None = None) -> tuple[Listing, list[str]]:
    prefixes = {key: f"{FOLDERS}/{name}/" for key, name in folder_names(snapshot).items()}
    everything: Listing = {}
    problems = []
    for key, content in snapshot.folders.items():
        prefix = prefixes.get(key, "")
        if prefix and part not in (None, FOLDERS) and not f"{part}/".startswith(prefix):
            continue
        try:
            listing = snapshots.read_listing(packs, content)
        except Damaged as error:
            problems.append(f"{key or 'Sayso’s data'} cannot be restored. {error}")
            continue
        if prefix:
            everything[prefix[:-1]] = [FOLDER, 0, 0, 0, 0o700, ""]
        everything |= {prefix + path: entry for path, entry in listing.items()}
    return everything, problems


class _Restoring:
    def __init__(self, packs: Packs, target: Path, progress: Progress, result: Restored) -> None:
        self._packs = packs
        self._target = target
        self._progress = progress
        self._result = result
        self._folders = {"": target}
        self._made: list[str] = []
        self._done = self._total = 0

    def run(self, listing: Listing) -> Restored:
        self._total = totals(listing)[1]
        # Links come last, so that nothing is written through one.
        for path in sorted(listing, key=lambda path: (listing[path][KIND] == LINK, path)):
            self._advance(0)
            try:
                self._restore(path, listing[path])
            except disk.NoRoom:
                raise
            except SaysoError as error:
                if not is_store(self._packs.folder.parent):
                    raise
                self._result.problems.append(f"{path} was not restored. {error}")
            except (OSError, ValueError, OverflowError) as error:
                if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                    raise disk.NoRoom(f"The disk of {self._target} is full.") from error
                reason = getattr(error, "strerror", "This computer does not allow its name")
                self._result.problems.append(f"{path} was not restored. {reason}.")
        for path in reversed(self._made):
            with suppress(KeyError, OSError):
                self._folders[path].chmod(listing[path][MODE] & 0o777 | 0o700)
        return self._result

    def _restore(self, path: str, entry: Entry) -> None:
        *above, name = parts = path.split("/")
        if not all(map(_is_plain_name, parts)):
            raise SaysoError("Its name is not safe on this computer.")
        if entry[KIND] == FOLDER:
            self._folder(parts)
            return
        place = self._folder(above) / name
        if os.path.lexists(place):
            if not _is_same(place, entry):
                raise SaysoError("A different file of that name is there, and was left as it is.")
            self._result.already_there += entry[KIND] == FILE
            self._advance(entry[SIZE])
        elif entry[KIND] == LINK:
            place.symlink_to(entry[CONTENT])
        else:
            if os.path.lexists(f"{place}-wal") and name == "sayso.db":
                raise SaysoError("Part of another database is there. Restore to an empty folder.")
            disk.need_room(place.parent, entry[SIZE])
            disk.write_new(place, self._pieces(entry), durable=False)
            with suppress(OSError, OverflowError):  # not every disk keeps these
                os.utime(place, ns=(entry[MODIFIED], entry[MODIFIED]))
                place.chmod(entry[MODE] & 0o777)
            self._result.files += 1

    def _folder(self, parts: list[str]) -> Path:
        folder, key = self._target, ""
        for part in parts:
            key = f"{key}/{part}" if key else part
            if key not in self._folders:
                with suppress(FileExistsError):
                    (folder / part).mkdir(mode=0o700)
                    self._made.append(key)
                inner = Path(os.path.realpath(folder / part))
                if (folder / part).is_symlink() or inner.parent != folder or not inner.is_dir():
                    raise SaysoError("A link or a file stands where its folder should be.")
                self._folders[key] = inner
            folder = self._folders[key]
        return folder

    def _pieces(self, entry: Entry) -> Iterator[bytes]:
        left = entry[SIZE]
        for chunk in self._packs.read_all(entry[CONTENT]):
            if (left := left - len(chunk)) < 0:
                break
            self._advance(len(chunk))
            yield chunk
        if left:
            raise Damaged("Its copy in the backup is damaged.")

    def _advance(self, size: int) -> None:
        self._done += size
        self._progress.update("Restoring", min(self._done, self._total), self._total)


def _is_plain_name(name: str) -> bool:
    if sys.platform == "win32" and (":" in name or name.endswith((".", " ")) or PurePath(name).is_reserved()):
        return False
    return name not in ("", ".", "..") and PurePath(name).name == name


def _is_same(place: Path, entry: Entry) -> bool:
    if place.is_symlink() or entry[KIND] == LINK:
        return entry[KIND] == LINK and place.is_symlink() and place.readlink() == Path(entry[CONTENT])
    if not place.is_file() or place.stat().st_size != entry[SIZE]:
        return False
    with place.open("rb") as file:
        return all(sha256(file.read(CHUNK)).hexdigest() == digest for digest in entry[CONTENT].split())
