"""The folders that the person lets Sayso read."""

import errno
import os
import re
import stat
import threading
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from agent.base.events import Events, Notice
from agent.store.settings import Option, Settings
from connectors import cloud_files
from connectors.errors import SaysoError
from connectors.visible import visible

_FOLDERS: Option[dict[str, bool]] = Option("folders", {})
_SKIPPED: Option[list[str]] = Option("skipped_in_folders", [])
_MOST_TOLD = 3


@dataclass(frozen=True)
class Folder:
    path: Path
    backed_up: bool


class Folders:
    def __init__(self, settings: Settings, events: Events, home: Path) -> None:
        self._settings = settings
        self._events = events
        self._home = home.resolve()
        self._telling = threading.Lock()

    def all(self) -> list[Folder]:
        return [Folder(Path(path), backed_up) for path, backed_up in self._settings.get(_FOLDERS).items()]

    def add(self, path: Path, *, backed_up: bool = False) -> Folder:
        path = path.resolve()
        if not os.path.isdir(path):  # noqa: PTH112 (Path raises for want of permission)
            raise SaysoError(f"{path} is not a folder.", "Check its name, and that its disk is plugged in.")
        if path.is_relative_to(self._home):
            raise SaysoError("That is Sayso's own data folder.", "Choose a folder with your documents.")
        self._store(self._settings.get(_FOLDERS) | {str(path): backed_up})
        return Folder(path, backed_up)

    def set_backed_up(self, path: Path, backed_up: bool) -> None:
        """Also for a folder whose disk is not plugged in."""
        folders = self._settings.get(_FOLDERS)
        self._store({name: backed_up if name == str(path) else flag for name, flag in folders.items()})

    def remove(self, path: Path) -> None:
        self._store({name: flag for name, flag in self._settings.get(_FOLDERS).items() if name != str(path)})

    def files(self) -> Iterator[Path]:
        """Each file once, without hidden ones and without following a link out of the folders.

        The person is told once of whatever cannot be read.
        """
        roots = [folder.path for folder in self.all()]
        skipped: set[str] = set()
        for root in roots:
            yield from files_under(root, {*roots, self._home}, skipped.add)
        self._tell_of(skipped)

    def skipped(self) -> list[str]:
        """What the last look through the folders could not read, and why."""
        return self._settings.get(_SKIPPED)

    def _tell_of(self, skipped: set[str]) -> None:
        with self._telling:
            if (before := set(self.skipped())) != skipped:
                self._settings.set(_SKIPPED, sorted(skipped))
                self._events.changed.emit("skipped files")
        if new := sorted(skipped - before):
            more = f" And {len(new) - _MOST_TOLD} more." if len(new) > _MOST_TOLD else ""
            self._events.notice.emit(
                Notice("Sayso skips part of your folders", " ".join(new[:_MOST_TOLD]) + more)
            )

    def _store(self, folders: dict[str, bool]) -> None:
        self._settings.set(_FOLDERS, folders)
        self._events.changed.emit("folders")


def files_under(root: Path, leave_out: Collection[Path], skip: Callable[[str], None]) -> Iterator[Path]:
    """Also those that can be had by name only: files that are online, or that may not be read."""
    pending = [root]
    while pending:
        folder = pending.pop()
        try:
            for path, status in _entries(folder, skip):
                if stat.S_ISDIR(status.st_mode) and path not in leave_out:
                    pending.append(path)
                elif stat.S_ISREG(status.st_mode) and not path.name.startswith("~$"):
                    if cloud_files.is_online_only(status):
                        skip(
                            f"Some files in {_shown(root)} are online only, and Sayso does not download "
                            "them. Keep those that it should read on this computer."
                        )
                    elif not os.access(path, os.R_OK):
                        skip(f"{_shown(path)} could not be read: Permission denied.")
                    yield path
        except FileNotFoundError:  # an unplugged disk, or a folder removed just now
            continue
        except OSError as error:
            skip(f"The folder {_shown(folder)} could not be read: {error.strerror}.")


def _entries(folder: Path, skip: Callable[[str], None]) -> Iterator[tuple[Path, os.stat_result]]:
    """Raises if the folder cannot be listed, or may not be entered."""
    with os.scandir(folder) as listed:
        entries = [entry for entry in listed if not entry.name.startswith(".")]
    if not os.access(folder, os.X_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    for entry in entries:
        path = Path(entry.path)
        try:
            entry.path.encode()
            yield path, entry.stat(follow_symlinks=False)
        except UnicodeEncodeError:  # such a name could be neither stored nor put in a mail
            skip(f"The name of {_shown(path)} is in an old encoding. Rename it, and Sayso will read it.")
        except FileNotFoundError:
            continue
        except OSError as error:
            skip(f"{_shown(path)} could not be read: {error.strerror}.")


def _shown(path: Path) -> str:
    """A byte that is not UTF-8 is nearly always a Latin-1 letter."""
    return visible(re.sub("[\udc80-\udcff]", lambda byte: chr(ord(byte[0]) - 0xDC00), str(path)))
