"""Puts files into the person's folders under good names, and takes them out again on Undo."""

import hashlib
import itertools
import shutil
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from agent.base import clock
from agent.base.origin import Origin
from agent.gate.audit import SAYSO
from agent.gate.gate import Gate
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.originals import Originals
from agent.payments.bills.bills import Bills
from agent.runs.journal import Journal
from agent.store.jobs import JournalEntry
from agent.store.tables import Action
from agent.text.sizes import counted, shown
from agent.tidying.delete_files import deleting_files
from connectors import disk
from connectors.backup.home import SET_ASIDE
from connectors.errors import SaysoError
from connectors.folders import private
from connectors.mail.filenames import safe_filename

FILED = "filed"
_BEGUN = "begun"
"""In an entry's data until all its files are written. After a crash, some may never have been."""
_LONGEST_PART = 50


class Paper(NamedTuple):
    name: str
    data: bytes
    good_name: str | None = None


class FileFiling:
    def __init__(
        self, home: Path, gate: Gate, journal: Journal, mailbox: Mailbox, originals: Originals, bills: Bills
    ) -> None:
        self._home = home
        self._gate = gate
        self._journal = journal
        self._mailbox = mailbox
        self._originals = originals
        self._bills = bills
        self._one_at_a_time = threading.Lock()

    def file_away(
        self, name: str, data: bytes, folder: Path, *, good_name: str | None = None, actor: str = SAYSO
    ) -> JournalEntry | None:
        """The file keeps the extension of `name`. None if the folder has this content already."""
        return self._file([Paper(name, data, good_name)], folder, actor)

    def file_attachments(self, mail_key: str, folder: Path, actor: str = SAYSO) -> JournalEntry | None:
        return self._file(self._attachments_of(mail_key), folder, actor)

    def propose_deleting(self, paths: Iterable[Path], origin: Origin) -> Action:
        return self._gate.propose(deleting_files(paths, origin, self._home))

    def _attachments_of(self, mail_key: str) -> list[Paper]:
        mail = self._originals.read(mail_key)
        files = [file for file in mail.attachments if file.data and file.filename not in mail.damaged]
        if not files:
            return []
        stored = self._mailbox.get(mail_key)
        day = (stored.date if stored else mail.date or clock.now()).astimezone().date()
        who, number = mail.sender.name or mail.sender.address, None
        with suppress(SaysoError):  # what cannot be read as a bill is still filed
            if bill := self._bills.bill_in(mail):
                day, who, number = bill.issued or day, bill.payee or who, bill.number
        papers = []
        for file in files:
            stem = Path(safe_filename(file.filename)).stem
            parts = [who, number] if number and len(files) == 1 else [who, number, stem]
            good_name = " ".join([day.isoformat(), *(part[:_LONGEST_PART] for part in parts if part)])
            papers.append(Paper(file.filename, file.data, good_name))
        return papers

    def _file(self, papers: list[Paper], folder: Path, actor: str) -> JournalEntry | None:
        """All of them or none. None if the folder has their content already."""
        folder = folder.resolve()
        if folder.is_relative_to(self._home.resolve()):
            raise SaysoError("That is Sayso's own data folder.", "Choose a folder for your documents.")
        if not papers:
            return None
        with self._one_at_a_time:
            try:
                if not (new := _named_anew(folder, papers)):
                    return None
            except OSError as error:
                raise _unusable(folder, str(error.strerror)) from error
            what = f"“{next(iter(new))}”" if len(new) == 1 else counted(len(new), "file")
            digests = {name: hashlib.sha256(content).hexdigest() for name, content in new.items()}
            data = {"folder": str(folder), "files": digests, "made_folder": not folder.is_dir()}
            entry = self._journal.record(
                FILED, shown(f"Filed {what} in {folder}."), data | {_BEGUN: True}, actor
            )
            try:
                _write_all(folder, new)
            except SaysoError as error:
                self._journal.cancel(entry, error.headline)
                raise
            return self._journal.revise(entry, entry.text, data)

    def undo(self, data: dict[str, Any]) -> None:
        folder = Path(data["folder"])
        with self._one_at_a_time:
            try:
                files = {
                    n: d for n, d in data["files"].items() if _BEGUN not in data or (folder / n).exists()
                }
                for name, digest in files.items():
                    path = folder / name
                    if path.is_symlink() or not path.is_file():
                        raise SaysoError(f"“{name}” has been moved or deleted since.", "Nothing was undone.")
                    if disk.digest_of(path) != digest:
                        raise SaysoError(f"“{name}” has been changed since.", "Nothing was undone.")
                # The mail may be gone by now, so this could be the last copy.
                for name, digest in files.items():
                    shutil.move(folder / name, private(self._home / SET_ASIDE / digest[:16]) / name)
            except OSError as error:
                raise _unusable(folder, str(error.strerror)) from error
            if data["made_folder"]:
                with suppress(OSError):
                    folder.rmdir()


def _named_anew(folder: Path, papers: list[Paper]) -> dict[str, bytes]:
    """What the folder lacks, under names that are free in it."""
    # A missing folder is made, but not in an empty one: that is how an unplugged disk's mount point looks.
    if not folder.is_dir() and not any(folder.parent.iterdir()):
        raise _unusable(folder, "it is not there")
    present = list(folder.iterdir()) if folder.is_dir() else []
    taken, new = {path.name.casefold() for path in present}, dict[str, bytes]()
    for paper in papers:
        if paper.data not in new.values() and not _holds(present, paper.data):
            name = Path(_name_of(paper))
            numbered = (f"{name.stem} ({number}){name.suffix}" for number in itertools.count(2))
            free = next(one for one in itertools.chain([name.name], numbered) if one.casefold() not in taken)
            taken.add(free.casefold())
            new[free] = paper.data
    return new


def _name_of(paper: Paper) -> str:
    name = safe_filename(paper.name)
    if not paper.good_name:
        return name
    # An invoice number such as 2027/014 is no path, and the kind of file never comes from the new name.
    good, suffix = paper.good_name.replace("/", "-").replace("\\", "-"), Path(name).suffix
    return safe_filename(good.removesuffix(suffix) + suffix if suffix else good.replace(".", "_"))


def _holds(paths: list[Path], data: bytes) -> bool:
    for path in paths:
        with suppress(OSError):
            if path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
                return True
    return False


def _write_all(folder: Path, files: dict[str, bytes]) -> None:
    """Or none of them."""
    was_there, written = folder.is_dir(), []
    try:
        folder.mkdir(exist_ok=True)
        for name, data in files.items():
            disk.need_room(folder, len(data))
            disk.write_new(folder / name, [data])
            written.append(folder / name)
    except (OSError, SaysoError) as error:
        with suppress(OSError):
            for path in written:
                path.unlink()
            if not was_there:
                folder.rmdir()
        if isinstance(error, OSError):
            raise _unusable(folder, str(error.strerror)) from error
        raise


def _unusable(folder: Path, reason: str) -> SaysoError:
    return SaysoError(
        shown(f"Sayso could not use the folder {folder}: {reason}."), "Check that its disk is plugged in."
    )
