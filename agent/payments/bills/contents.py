"""The bills in one mail: in its attachments, or else in what its author wrote."""

import threading
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from agent.gate.kind import File
from agent.payments.bills.covering import compared, source_of, with_covering_mail
from agent.payments.bills.intake import SAYS_PAID, is_payable
from agent.payments.bills.names import number_key
from agent.payments.reading.bill import Bill, NeedsOcr, Own
from agent.payments.reading.reader import MAX_BYTES, BillReader
from agent.payments.reading.second_reader import Second
from connectors.child import ChildFailed
from connectors.documents.archives import files_in, is_zip
from connectors.errors import Cancelled, SaysoError
from connectors.mail.message import Address, Mail

DOCUMENTS = (".pdf", ".xml")
PICTURES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp")
BILL_WORDS = (
    "invoice", "bill", "rechnung", "mahnung", "zahlungserinnerung", "factu", "fattur", "honorai",
    "declaratie", "recibo", "bolletta", "faktur", "fatura",
)  # fmt: skip
# Anything smaller is a logo.
_SMALLEST_PHOTO = 10_000
_MOST_ATTACHMENTS = 100
_MOST_FORWARDS = 5


@dataclass(frozen=True)
class ReadOptions:
    reader: BillReader
    own: Own
    ocr: bool
    second: Second | None = None
    cancel: threading.Event | None = None


@dataclass
class Contents:
    bills: list[tuple[Bill, File | None]] = field(default_factory=list)
    awaits_ocr: bool = False
    reader_crashed: bool = False
    problems: list[str] = field(default_factory=list)
    """Why something that seems to be a bill could not be read."""


def mentions_a_bill(text: str) -> bool:
    lowered = text.lower()
    return any(word in lowered for word in BILL_WORDS)


def contents_of(source: Mail | File, how: ReadOptions) -> Contents:
    """Raises if it is a file that cannot be read."""
    return _in_file(source, how) if isinstance(source, File) else _in_mail(source, how)


def _in_mail(mail: Mail, how: ReadOptions) -> Contents:
    contents = _in_files(_files(mail), how, mentions_a_bill(f"{mail.subject} {mail.new_text[:5000]}"))
    if contents.bills:
        bills, files = zip(*contents.bills, strict=True)
        contents.bills = list(zip(with_covering_mail(list(bills), mail, how.own), files, strict=True))
    elif not contents.awaits_ocr:
        letter = how.reader.read_text(
            mail.new_text,
            how.own,
            sender=mail.sender,
            subject=mail.subject,
            second=how.second,
            cancel=how.cancel,
        )
        contents.bills = [(letter, None)] if letter else []
    return contents


def _in_file(file: File, how: ReadOptions) -> Contents:
    """One bill at most, unless it is a zip."""
    if is_zip(file.name, file.data):
        packed = (
            File(PurePath(name).name, data)
            for name, data in files_in(file.data, _MOST_ATTACHMENTS, MAX_BYTES)
        )
        return _in_files([one for one in packed if _may_be_a_bill(one, False)], how, True)
    try:
        bill = how.reader.read_file(
            file.name, file.data, how.own, ocr=how.ocr, second=how.second, cancel=how.cancel
        )
    except NeedsOcr:
        return Contents(awaits_ocr=True)
    return Contents([(bill, file)] if bill else [])


def _in_files(files: list[File], how: ReadOptions, about_a_bill: bool) -> Contents:
    contents = Contents()
    for file in files[:_MOST_ATTACHMENTS]:
        is_worth_telling = about_a_bill or mentions_a_bill(file.name)
        try:
            found = _in_file(file, how)
        except Cancelled:
            raise
        except SaysoError as error:
            contents.reader_crashed |= isinstance(error, ChildFailed)
            if is_worth_telling:
                contents.problems.append(str(error) if file.name in str(error) else f"{file.name}: {error}")
            continue
        for bill, part in found.bills:
            _add(contents.bills, bill, part or file)
        contents.awaits_ocr |= found.awaits_ocr
        contents.reader_crashed |= found.reader_crashed
        contents.problems += found.problems if is_worth_telling else []
    return contents


def _may_be_a_bill(file: File, about_a_bill: bool) -> bool:
    suffix = PurePath(file.name).suffix.lower()
    if suffix in PICTURES:
        return mentions_a_bill(file.name) or (about_a_bill and len(file.data) >= _SMALLEST_PHOTO)
    return suffix in DOCUMENTS or (file.data.startswith(b"%PDF") and suffix != ".zip")


def seller_of(mail: Mail, own: Own) -> Address:
    """Empty for a mail that the person forwarded, whose sender says nothing about the seller."""
    return Address("", "") if mail.sender.address.lower() in own.addresses else mail.sender


def _files(mail: Mail, depth: int = 0) -> list[File]:
    from connectors.mail.parse import UnreadableMail, parse  # late: the parser is large

    files = []
    # Each holiday photo would otherwise cost seconds of text recognition.
    about_a_bill = mentions_a_bill(f"{mail.subject} {mail.new_text[:5000]}") or len(mail.new_text) < 40
    for name, content_type, data in mail.attachments:
        if _may_be_a_bill(file := File(name, data), about_a_bill) or is_zip(name, data):
            files.append(file)
        elif content_type == "message/rfc822" and depth < _MOST_FORWARDS and mail.nature != "bounce":
            try:
                files += _files(parse(data), depth + 1)
            except UnreadableMail:
                continue
    return files


def _add(found: list[tuple[Bill, File | None]], bill: Bill, file: File) -> None:
    """One invoice often comes as both a page and XML, or with its receipt."""
    for at, (other, other_file) in enumerate(found):
        same_kind = bill.why == other.why or "credit_note" not in (bill.why, other.why)
        if bill.number and number_key(bill.number) == number_key(other.number) and same_kind:
            (best, _), (rest, _) = pair = sorted([(other, other_file), (bill, file)], key=_rank)
            page, shown = next((one for one in pair if source_of(one[0]) != "xml"), pair[0])
            places = {
                name: [*best.places.get(name, []), *(page.places.get(name, []) if page is not best else [])]
                for name in {*best.places, *page.places}
            }
            best = replace(best, places=places, phones=best.phones or rest.phones)
            found[at] = compared(best, rest, ("amount", "iban"), source_of(rest)), shown
            return
    found.append((bill, file))


def _rank(found: tuple[Bill, File | None]) -> tuple[bool, ...]:
    bill = found[0]
    return (
        bill.why not in SAYS_PAID,
        bill.verdict != "no",
        not is_payable(bill),
        bill.is_reminder,
        source_of(bill) != "xml",
    )
