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
        filed: dict[str, str] = {}
        with self._one_at_a_time:
            made_folder = False
            try:
                made_folder = _provide(folder)
                for paper in papers:
                    digest = hashlib.sha256(paper.data).hexdigest()
                    if not _holds(folder, len(paper.data), digest):
                        filed[_write(folder, _name_of(paper), paper.data)] = digest
                if not filed:
                    return None
                what = f"“{next(iter(filed))}”" if len(filed) == 1 else counted(len(filed), "file")
                data = {"folder": str(folder), "files": filed, "made_folder": made_folder}
                return self._journal.record(FILED, shown(f"Filed {what} in {folder}."), data, actor)
            except (OSError, SaysoError) as error:
                with suppress(OSError):
                    for name in filed:
                        (folder / name).unlink()
                    if made_folder:
                        folder.rmdir()
                if isinstance(error, OSError):
                    raise _unusable(folder, str(error.strerror)) from error
                raise

    def undo(self, data: dict[str, Any]) -> None:
        folder = Path(data["folder"])
        with self._one_at_a_time:
            try:
                for name, digest in data["files"].items():
                    path = folder / name
                    if path.is_symlink() or not path.is_file():
                        raise SaysoError(f"“{name}” has been moved or deleted since.", "Nothing was undone.")
                    if disk.digest_of(path) != digest:
                        raise SaysoError(f"“{name}” has been changed since.", "Nothing was undone.")
                # The mail may be gone by now, so this could be the last copy.
                for name, digest in data["files"].items():
                    shutil.move(folder / name, private(self._home / SET_ASIDE / digest[:16]) / name)
            except OSError as error:
                raise _unusable(folder, str(error.strerror)) from error
            if data["made_folder"]:
                with suppress(OSError):
                    folder.rmdir()


def _provide(folder: Path) -> bool:
    """Makes a missing folder, but not in an empty one: that is how an unplugged disk's mount point looks."""
    if folder.is_dir():
        return False
    if not any(folder.parent.iterdir()):
        raise _unusable(folder, "it is not there")
    folder.mkdir()
    return True


def _name_of(paper: Paper) -> str:
    name = safe_filename(paper.name)
    if not paper.good_name:
        return name
    # An invoice number such as 2027/014 is no path, and the kind of file never comes from the new name.
    good, suffix = paper.good_name.replace("/", "-").replace("\\", "-"), Path(name).suffix
    return safe_filename(good.removesuffix(suffix) + suffix if suffix else good.replace(".", "_"))


def _holds(folder: Path, size: int, digest: str) -> bool:
    for path in folder.iterdir():
        with suppress(OSError):
            if path.is_file() and path.stat().st_size == size and disk.digest_of(path) == digest:
                return True
    return False


def _write(folder: Path, name: str, data: bytes) -> str:
    disk.need_room(folder, len(data))
    taken = {path.name.casefold() for path in folder.iterdir()}
    numbered = (f"{Path(name).stem} ({number}){Path(name).suffix}" for number in itertools.count(2))
    free = (each for each in itertools.chain([name], numbered) if each.casefold() not in taken)
    while True:
        with suppress(FileExistsError):
            disk.write_new(folder / (chosen := next(free)), [data])
            return chosen


def _unusable(folder: Path, reason: str) -> SaysoError:
    return SaysoError(
        shown(f"Sayso could not use the folder {folder}: {reason}."), "Check that its disk is plugged in."
    )
