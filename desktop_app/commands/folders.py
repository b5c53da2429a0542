"""`folder add`."""

from pathlib import Path

from agent.text.sizes import counted, size_in_words
from desktop_app.commands import Call


def add(call: Call) -> None:
    folders, path = call.core.folders, Path(call.arguments.folder).resolve()
    was_backed_up = any(folder.backed_up for folder in folders.all() if folder.path == path)
    folder = folders.add(path, backed_up=call.arguments.backup or was_backed_up)
    row, text = {"folder": str(folder.path), "backup": folder.backed_up}, f"Sayso now reads {folder.path}."
    if folder.backed_up:
        files, size, room = call.core.backups.measure(folder.path, call.progress)
        row |= {"files": files, "bytes": size}
        text = f"Sayso now reads and backs up {folder.path}: {counted(files, 'file')}, {size_in_words(size)}."
        if room is not None and size > room:
            call.note(f"The backup disk only has room for {size_in_words(room)}.")
    call.row(row, text)
