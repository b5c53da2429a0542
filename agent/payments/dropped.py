"""Files that the person gives Sayso on the Bills page: bills, mails with bills, and bank statements."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agent.base import clock
from agent.gate.kind import File
from agent.mailbox.originals import Originals
from agent.payments.banks.banks import Banks
from agent.payments.banks.statements.model import Ambiguous
from agent.payments.bills.bills import Bills
from agent.payments.bills.contents import seller_of
from agent.payments.bills.intake import Find
from agent.payments.bills.searches import explained
from connectors.errors import Cancelled, SaysoError
from connectors.progress import Progress

_LARGEST = 100_000_000
_NEWS = {
    "copy": "is already listed.",
    "reminder": "is a reminder, and has joined its invoice.",
    "debit": "says that the payee collects a bill that was open.",
    "receipt": "shows that a bill is paid.",
}


@dataclass
class Report:
    lines: list[str] = field(default_factory=list)
    bill_ids: list[int] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    doubts: list[tuple[Path, Ambiguous]] = field(default_factory=list)
    """Statements that need an answer from the person."""


def load(path: Path) -> File:
    try:
        if path.exists() and not path.is_file():
            raise SaysoError("It is not a file.", "To have a folder read, add it in Settings, under Folders.")
        if path.stat().st_size > _LARGEST:
            raise SaysoError("It is larger than the 100 MB that Sayso reads.")
        return File(path.name, path.read_bytes())
    except OSError as error:
        raise SaysoError(f"It could not be read: {error.strerror}.") from error


class DroppedFiles:
    def __init__(self, originals: Originals, bills: Bills, banks: Banks) -> None:
        self._originals = originals
        self._bills = bills
        self._banks = banks

    def add_files(self, paths: Sequence[Path], progress: Progress, *, are_statements: bool = False) -> Report:
        report = Report()
        for done, path in enumerate(paths):
            progress.update(f"Reading {path.name}", done, len(paths))
            try:
                self._add(path, report, progress, are_statements)
            except Cancelled:
                raise
            except Ambiguous as doubt:
                report.doubts.append((path, doubt))
            except Exception as error:
                report.problems.append(explained(error, path.name))
        return report

    def _add(self, path: Path, report: Report, progress: Progress, are_statements: bool) -> None:
        file, bills, own = load(path), self._bills, self._bills.own()
        if path.suffix.lower() == ".eml" and not are_statements:
            key = self._originals.adopt(file.data)
            mail = self._originals.read(key)
            contents = bills.read_now(mail, progress.cancel)
            sender = seller_of(mail, own)
            finds = [
                Find(bill, clock.now(), part, key, sender=sender, by_hand=True)
                for bill, part in contents.bills
            ]
        elif are_statements or self._banks.read_statement(file.name, file.data):
            report.lines.append(
                f"{path.name}: {self._banks.import_statement(file.name, file.data, progress)}"
            )
            return
        else:
            contents = bills.read_now(file, progress.cancel)
            finds = [
                Find(bill, clock.now(), part, path=str(path), by_hand=True) for bill, part in contents.bills
            ]
        if contents.problems and not finds:
            raise SaysoError(" ".join(contents.problems))
        report.problems += contents.problems
        if not finds:
            raise SaysoError("Sayso found neither a bill nor a bank statement in it.")
        for find in finds:
            entered = bills.enter(find)
            news = _NEWS.get(entered.what, f"was added. {entered.bill.note}")
            if entered.bill.to_queue:
                bills.queue(entered.bill.id)
                news = "waits for your say-so."
            report.lines.append(f"{path.name} {news}".strip())
            report.bill_ids.append(entered.bill.id)
