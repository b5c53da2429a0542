"""Opens a file and reads every source in it. Runs in the reader's child process."""

import re
from dataclasses import replace
from pathlib import PurePath

from agent.payments.reading.account_numbers import valid_iban
from agent.payments.reading.bill import Bill, NeedsOcr, Own, Place
from agent.payments.reading.page import PageReading, for_second_reading
from agent.payments.reading.payment_codes import read_code
from agent.payments.reading.printed import read_printed
from agent.payments.reading.reading import Reading
from agent.payments.reading.sheet import Sheet
from agent.payments.reading.structured import read_structured
from agent.payments.reading.verdict import decide
from agent.payments.reading.words import says
from agent.text.letters import fold
from agent.text.money import find_money
from connectors import child
from connectors.decoding import as_text
from connectors.documents.codes import qr_codes
from connectors.documents.einvoice import read_einvoice
from connectors.documents.ocr import recognise
from connectors.documents.pages import Page
from connectors.documents.pdf import Area, Pdf, open_pdf
from connectors.documents.pictures import as_png, open_picture
from connectors.errors import Cancelled, SaysoError

MAX_PAGES = 60
MAX_SCANNED_PAGES = 6
MAX_XML_BYTES = 30_000_000
MAX_TEXT_BYTES = 200_000
_PICTURE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"GIF8")
_PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".gif", ".bmp", ".heic"}
_FEWEST_WORDS = 12
_FEWEST_PIXELS = 100


def read_file(name: str, data: bytes, own: Own, ocr: bool) -> Bill | PageReading | None:
    """A PageReading still needs its second reader."""
    if not data:
        raise SaysoError(f"{name} is empty.", "Ask the sender for a new copy.")
    match _format(name, data):
        case "pdf":
            with open_pdf(name, data) as pdf:
                return _read_pdf(name, pdf, own, ocr)
        case "picture":
            return _read_picture(name, data, own, ocr)
        case "xml":
            fields = read_einvoice(name, data)
            return _bill([read_structured(fields, own)], Sheet.of_text("", "text"), own) if fields else None
        case "text" if len(data) <= MAX_TEXT_BYTES:
            return _bill([], Sheet.of_text(as_text(data), "text"), own)
    return None


def page_count(name: str, data: bytes) -> int:
    if (kind := _format(name, data)) != "pdf":
        return int(kind == "picture")
    with open_pdf(name, data) as pdf:
        return len(pdf)


def render_page(name: str, data: bytes, page: int, width: int) -> bytes:
    if not 0 <= page < page_count(name, data):
        raise SaysoError(f"{name} has no page {page + 1} to show.")
    width = min(max(width, 16), 3000)
    if _format(name, data) == "picture":
        return as_png(open_picture(name, data), width)
    with open_pdf(name, data) as pdf:
        return as_png(pdf.picture(page, width / pdf.size(page)[0]), width)


def _format(name: str, data: bytes) -> str | None:
    suffix = PurePath(name).suffix.lower()
    if b"%PDF-" in data[:1024]:
        return "pdf"
    if data.startswith(_PICTURE_STARTS) or suffix in _PICTURE_SUFFIXES:
        return "picture"
    if suffix == ".xml" or b"<?xml" in data[:16]:
        return "xml"
    return {".pdf": "pdf", ".txt": "text", ".text": "text", ".md": "text", "": "text"}.get(suffix)


def _read_pdf(name: str, pdf: Pdf, own: Own, ocr: bool) -> Bill | PageReading | None:
    embedded = (read_einvoice(name, xml) for xml in pdf.attachments(".xml", MAX_XML_BYTES))
    readings = [read_structured(fields, own) for fields in embedded if fields]
    numbers = range(min(len(pdf), MAX_PAGES))
    pages = [pdf.words(number) for number in numbers]
    scans = [n for n in numbers if _is_drawn(pdf, n, pages[n]) or _is_scrambled(pages[n])]
    sheet = Sheet.of_pages(pages, "ocr" if pdf.has_hidden_text(0) and pdf.is_scan(0) else "text")
    announced = {
        cell.page
        for cell in sheet.cells
        if len(cell_text := sheet.says(cell)) < 200 and says("qr", cell_text)
    }
    for number in numbers:
        whole = (0, 0, *pdf.size(number))
        if area := whole if number in announced else pdf.code_area(number):
            readings += _codes_in(pdf, number, area)
    # A picture among pages of text is an advertisement or an enclosure; on the first page it is the bill.
    if 0 in scans and not any(each.source == "xml" for each in readings):
        _check_ocr(name, ocr, len(scans))
        for number in scans:
            if child.stop_requested.is_set():
                raise Cancelled()
            child.report(number)
            pages[number] = recognise(pdf.picture(number, 1800 / max(pdf.size(number))))
        sheet = Sheet.of_pages(pages, "ocr")
    return _bill(readings, sheet, own, "too_long") if len(pdf) > MAX_PAGES else _bill(readings, sheet, own)


def _bill(exact: list[Reading], sheet: Sheet, own: Own, *objections: str) -> Bill | PageReading | None:
    printed = read_printed(sheet, own)
    printed.objections.update(objections)
    if any(iban in map(valid_iban, own.ibans) for each in exact for iban in each.ibans):
        printed.objections.add("own_account")
    return decide(exact, printed, sheet) if exact else for_second_reading(PageReading(printed, sheet, own))


def _is_drawn(pdf: Pdf, number: int, page: Page) -> bool:
    if len(page.words) >= _FEWEST_WORDS:
        return False
    return pdf.is_scan(number) or (not page.words and pdf.code_area(number) is not None)


def _is_scrambled(page: Page) -> bool:
    """A font with a broken character map draws well, and gives other letters or signs that are none."""
    text = fold(" ".join(word.text for word in page.words))
    if len(page.words) < _FEWEST_WORDS or any(find_money(text)):
        return False
    latin = re.findall("[a-z]", text)
    lacks_vowels = len(latin) > len(text) / 3 and sum(letter in "aeiouy" for letter in latin) < 0.3 * len(
        latin
    )
    return lacks_vowels or sum(map(str.isalnum, text)) < 0.4 * len(text.replace(" ", ""))


def _codes_in(pdf: Pdf, number: int, area: Area) -> list[Reading]:
    width, height = pdf.size(number)
    x0, y0, x1, y1 = area
    # A small area is cheap to draw finely, and a code in it may be dense.
    scale = 4 if (x1 - x0) * (y1 - y0) < 40_000 else 3
    readings = []
    for content, (left, top, right, bottom) in qr_codes(pdf.picture(number, scale, area, grey=True)):
        left, right = ((x0 + edge * (x1 - x0)) / width for edge in (left, right))
        top, bottom = ((y0 + edge * (y1 - y0)) / height for edge in (top, bottom))
        readings += _code(content, Place("qr", number, (left, top, right, bottom)))
    return readings


def _code(content: bytes, where: Place) -> list[Reading]:
    if not (reading := read_code(content)):
        return []
    reading.places = {name: replace(where, quote=place.quote) for name, place in reading.places.items()}
    return [reading]


def _read_picture(name: str, data: bytes, own: Own, ocr: bool) -> Bill | PageReading | None:
    picture = open_picture(name, data)
    if min(picture.size) < _FEWEST_PIXELS:
        return None
    readings = [each for code in qr_codes(picture) for each in _code(code.content, Place("qr", 0, code.box))]
    # Even with a code, only the words tell that the bill was paid or will be debited.
    _check_ocr(name, ocr, 1)
    return _bill(readings, Sheet.of_pages([recognise(picture)], "ocr"), own)


def _check_ocr(name: str, allowed: bool, pages: int) -> None:
    if pages > MAX_SCANNED_PAGES:
        raise SaysoError(
            f"{name} is a scan of more than {MAX_SCANNED_PAGES} pages.", "Save only the invoice's pages."
        )
    if not allowed:
        raise NeedsOcr(f"{name} is a scan or photo, and its text has not been recognised yet.")
