"""Moving files to the system's trash. A yes covers each file as it was when it was listed."""

import hashlib
import json
import stat
from collections.abc import Iterable
from pathlib import Path

from agent.base.origin import Origin
from agent.gate.gate import Proposal
from agent.gate.kind import Attempt, Caution, Content, Field, Kind, Outcome, View
from agent.store.tables import Action, State
from agent.text.sizes import counted, shown, size_in_words
from connectors.errors import SaysoError

_MOST_FILES = 1000


class DeleteFilesKind(Kind):
    name, category, verb, past = "delete", "delete", "Delete", "deleted"
    copied_fields = ("files",)

    def show(self, content: Content) -> View:
        files = _files_in(content)
        what = f"“{shown(next(iter(files)).name)}”" if len(files) == 1 else counted(len(files), "file")
        lines = [f"{shown(path)}  ({size_in_words(mark[0])})" for path, mark in files.items()]
        fields = [
            Field("files", "Files", "\n".join(lines), "text", editable=False),
            Field("where", "They go to", "Your computer's trash", editable=False),
        ]
        return View(f"Move {what} to the trash", fields, {"files": [str(path) for path in files]})

    def check(self, action: Action, content: Content) -> list[Caution]:
        changed = [path for path, mark in _files_in(content).items() if _mark(path) != mark]
        text = "{} has changed or gone since it was listed, so it will be left alone."
        return [Caution("stale", text.format(shown(path)), "files") for path in changed]

    def carry_out(self, attempt: Attempt) -> Outcome:
        files, problems = _files_in(attempt.content), []
        for path, mark in files.items():
            try:
                if _mark(path) != mark:
                    raise SaysoError(f"{path} had changed or gone, and was left alone.")
                attempt.effects.files.move_to_trash(path)
            except SaysoError as error:
                problems.append(shown(error))
        if len(problems) == len(files):
            raise SaysoError(" ".join(problems))
        moved = f"{counted(len(files) - len(problems), 'file')} went to the trash."
        return Outcome(State.DONE, " ".join([moved, *problems]), needs_attention=bool(problems))

    def reconcile(self, action: Action, content: Content) -> Outcome | None:
        # With its folder missing too, a file may just be on another disk or computer.
        if all(path.parent.is_dir() and not _mark(path) for path in _files_in(content)):
            return Outcome(State.DONE, "The files are gone.")
        return None


def deleting_files(paths: Iterable[Path], origin: Origin, home: Path) -> Proposal:
    files = sorted({path.parent.resolve() / path.name for path in paths})
    if not 0 < len(files) <= _MOST_FILES:
        raise SaysoError(f"Choose between 1 and {_MOST_FILES:,} files to delete.")
    marks = {}
    for path in files:
        if path.is_relative_to(home.resolve()):
            raise SaysoError(f"{shown(path)} is part of Sayso's own data.", "It cannot be deleted from here.")
        if not (mark := _mark(path)):
            raise SaysoError(f"{shown(path)} is not a file.", "Sayso deletes files only, never folders.")
        marks[str(path)] = mark
    payload = json.dumps(marks).encode()
    intent = "delete:" + hashlib.sha256(payload).hexdigest()
    return Proposal(DeleteFilesKind.name, intent, Content(payload, {"to": "trash"}), {"files": origin})


def _files_in(content: Content) -> dict[Path, list[int]]:
    return {Path(path): mark for path, mark in json.loads(content.payload).items()}


def _mark(path: Path) -> list[int] | None:
    """Tells this file from a changed one, or another in its place. None for anything but a file."""
    try:
        status = path.lstat()
    except (OSError, ValueError):
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ino] if stat.S_ISREG(status.st_mode) else None
