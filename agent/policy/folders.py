"""The folders that the person lets Sayso read."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from agent.base.events import Events
from agent.store.settings import Option, Settings
from connectors.errors import SaysoError

_FOLDERS: Option[dict[str, bool]] = Option("folders", {})


@dataclass(frozen=True)
class Folder:
    path: Path
    backed_up: bool


class Folders:
    def __init__(self, settings: Settings, events: Events, home: Path) -> None:
        self._settings = settings
        self._events = events
        self._home = home.resolve()

    def all(self) -> list[Folder]:
        return [Folder(Path(path), backed_up) for path, backed_up in self._settings.get(_FOLDERS).items()]

    def add(self, path: Path, *, backed_up: bool = False) -> Folder:
        path = path.resolve()
        if not path.is_dir():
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
        """Each file once, without hidden ones and without following a link out of the folders."""
        roots = [folder.path for folder in self.all()]
        for root in roots:
            for folder, inner, names in os.walk(root):
                here = Path(folder)
                inner[:] = [
                    n for n in inner if not n.startswith(".") and here / n not in (*roots, self._home)
                ]
                paths = (here / name for name in names if not name.startswith((".", "~$")))
                yield from (path for path in paths if not path.is_symlink() and path.is_file())

    def _store(self, folders: dict[str, bool]) -> None:
        self._settings.set(_FOLDERS, folders)
        self._events.changed.emit("folders")
