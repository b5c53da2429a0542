"""An action's attachments: each can be opened as it would be sent."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path, PureWindowsPath

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from agent.gate.kind import File
from desktop_app.widgets.basic import Banner, button, column, row
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text import file_size
from desktop_app.widgets.text_box import TextBox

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
    def __init__(self, files: Sequence[File]) -> None:
        super().__init__()
        banner, rows = Banner(), []
        for file in files:
            act = button("Open", partial(open_file, self, file, banner))
            act.setAccessibleName(f"Open {file.name}")
            rows.append(row(TextBox("File", f"{file.name}  ({file_size(len(file.data))})", "line"), act))
        column(*rows, banner, on=self, spacing=3)
