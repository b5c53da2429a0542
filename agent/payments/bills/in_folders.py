"""Looks through the watched folders for bills."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from agent.base import clock
from agent.gate.kind import File
from agent.payments.bills.bills import Bills
from agent.payments.bills.contents import DOCUMENTS, PICTURES, ReadOptions, contents_of, mentions_a_bill
from agent.payments.bills.intake import RECENT, Find
from agent.payments.bills.searches import Searches, explained
from agent.payments.reading.reader import MAX_BYTES, BillReader
from agent.policy.folders import Folders
from agent.policy.policy import Policy
from agent.store.bills import BillSearch
from connectors import cloud_files
from connectors.child import ChildFailed
from connectors.errors import Cancelled, Unavailable
from connectors.progress import Progress


class _Unread(NamedTuple):
    path: Path
    stamp: str
    came: datetime
    is_old: bool


class FolderFinder:
    def __init__(
        self, policy: Policy, folders: Folders, searches: Searches, bills: Bills, reader: BillReader
    ) -> None:
        self._policy = policy
        self._folders = folders
        self._searches = searches
        self._bills = bills
        self._reader = reader

    def read_all(self, progress: Progress) -> str:
        """New files in the order in which they came, then old ones from the newest back."""
        unread = sorted(self._unread(), key=lambda one: one.came)
        ordered = [one for one in unread if not one.is_old] + [one for one in reversed(unread) if one.is_old]
        for done, one in enumerate(ordered):
            progress.update("Looking for bills in your folders", done, len(ordered))
            self._read(one, progress)
            self._bills.queue_new()
        return ""

    def _unread(self) -> Iterator[_Unread]:
        if not (starts := self._searches.folder_starts()):
            return
        finished = self._searches.finished(with_ocr=not self._policy.reason_to_wait())
        for path in self._folders.files():
            suffix = path.suffix.lower()
            if not (suffix in DOCUMENTS or (suffix in (*PICTURES, ".zip") and _is_named_like_a_bill(path))):
                continue
            try:
                status = path.stat()
            except OSError:
                continue
            if cloud_files.is_online_only(status):
                continue
            stamp = f"{status.st_size} {status.st_mtime_ns}"
            if status.st_size <= MAX_BYTES and finished.get(str(path)) != stamp:
                # A copy or a move keeps the first of these times and renews the second.
                came = datetime.fromtimestamp(max(status.st_mtime, status.st_ctime), UTC)
                is_old = any(came < start for folder, start in starts.items() if path.is_relative_to(folder))
                yield _Unread(path, stamp, came, is_old)

    def _read(self, one: _Unread, progress: Progress) -> None:
        bills, path = self._bills, one.path
        search = BillSearch(place=str(path), stamp=one.stamp)
        # Recognising each old scan in a large folder would take days.
        worth_ocr = not one.is_old or one.came > clock.now() - RECENT or _is_named_like_a_bill(path)
        ocr = worth_ocr and not self._policy.reason_to_wait()
        try:
            file = File(path.name, path.read_bytes())
            second = None if one.is_old else bills.second_reader.opinion
            found = contents_of(file, ReadOptions(self._reader, bills.own(), ocr, second, progress.cancel))
            search.awaits_ocr = found.awaits_ocr and worth_ocr
            search.problem = "" if one.is_old else " ".join(found.problems)
            for bill, part in found.bills:
                bills.enter(Find(bill, one.came, part, path=str(path), before_sayso=one.is_old))
        except OSError:
            return
        except (Cancelled, Unavailable):
            raise
        except Exception as error:
            search.crashes = int(isinstance(error, ChildFailed))
            if not one.is_old and _is_named_like_a_bill(path):
                search.problem = explained(error, path.name)
        self._searches.record([search])


def _is_named_like_a_bill(path: Path) -> bool:
    name = f"{path.parent.name} {path.name}"
    return mentions_a_bill(name) or "scan" in name.lower()
