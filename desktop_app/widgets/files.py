"""An action's attachments: each can be opened as it would be sent, and added or removed while editing."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path, PureWindowsPath

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QWidget

from agent.gate.kind import File
from connectors.errors import SaysoError
from desktop_app.widgets.basic import Banner, button, clear, column, row
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text import file_size
from desktop_app.widgets.text_box import TextBox

_LARGEST = 25 * 10**6
# Anything else could be a program, so the system is only shown the folder that it is in.
_SAFE_TO_OPEN = {".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".txt", ".md", ".docx", ".xlsx", ".odt"}
_SAFE_TO_OPEN |= {".ods", ".csv", ".tsv", ".markdown"}
_opened: list[tempfile.TemporaryDirectory[str]] = []
"""Removed when Sayso quits."""


def open_file(owner: QWidget, file: File, banner: Banner) -> None:
    def write() -> Path:
        _opened.append(tempfile.TemporaryDirectory(prefix="sayso-", ignore_cleanup_errors=True))
        path = Path(_opened[-1].name) / (
            PureWindowsPath(file.name).name.replace(":", "_").strip(".") or "file"
        )
        path.write_bytes(file.data)
        return path

    in_background(owner, write, open_path, banner.error)


def open_path(path: Path) -> None:
    safe = path.suffix.lower() in _SAFE_TO_OPEN
    QDesktopServices.openUrl(QUrl.fromLocalFile(path if safe else path.parent))


class FileList(QWidget):
    def __init__(self, files: tuple[File, ...]) -> None:
        super().__init__()
        self.files = files
        self._editing = False
        self._banner = Banner()
        self._rows = column(spacing=3)
        column(self._rows, self._banner, on=self, spacing=3)
        self._draw()

    def begin_editing(self) -> None:
        self._editing = True
        self._draw()

    def add(self, paths: Sequence[Path]) -> None:
        self._banner.say("")
        for path in paths:
            in_background(
                self, partial(_read, path), lambda file: self._set((*self.files, file)), self._banner.error
            )

    def _choose(self) -> None:
        self.add([Path(name) for name in QFileDialog.getOpenFileNames(self, "Attach files")[0]])

    def _set(self, files: tuple[File, ...]) -> None:
        self.files = files
        self._draw()

    def _draw(self) -> None:
        clear(self._rows)
        for number, file in enumerate(self.files):
            if self._editing:
                act = button("Remove", partial(self._set, self.files[:number] + self.files[number + 1 :]))
            else:
                act = button("Open", partial(open_file, self, file, self._banner))
            act.setAccessibleName(f"{act.text()} {file.name}")
            name = TextBox("File", f"{file.name}  ({file_size(len(file.data))})", "line")
            self._rows.addLayout(row(name, act))
        if self._editing:
            self._rows.addLayout(row(button("&Attach a file…", self._choose), None))


def _read(path: Path) -> File:
    try:
        if not path.is_file() or path.stat().st_size > _LARGEST:
            raise SaysoError(f"{path.name} cannot be attached.", "Choose a file of less than 25 MB.")
        return File(path.name, path.read_bytes())
    except OSError as error:
        raise SaysoError(f"{path.name} could not be read: {error.strerror}.") from error
