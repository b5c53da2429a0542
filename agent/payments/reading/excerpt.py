"""What the second reader is shown of a bill, and the values that it may pick. Each stands on the page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Generic, NamedTuple, TypeVar

from agent.payments.reading.bill import Place
from agent.payments.reading.names import POSTCODE, customers_on
from agent.payments.reading.page import PageReading
from agent.payments.reading.printed import month_first
from agent.payments.reading.reading import Reading
from agent.payments.reading.sheet import Cell, Sheet
from agent.payments.reading.standing import kind_in
from agent.payments.reading.words import says, words
from agent.text.dates import find_dates
from agent.text.letters import fold
from agent.text.names import legal_form

T = TypeVar("T")
# Reading the prompt is what takes time: about ten seconds for this much, on two cores.
_LONGEST = 950
_ENOUGH = 600  # items and small talk only fill up to this
_LONGEST_ROW = 150
_HEAD_ROWS = 9
_MOST_ROWS = 400
_ON_PAYING = ("paying", "transfer", "holder", "due_label")
_PARTIES = ("buyer", "seller")
_ON_STANDING = (
    *("debited", "debit_hint", "debit_failed", "by_itself", "means_label", "instalments", "refunded"),
    *("settled", "paid_hint", "paid_stamp", "not_an_invoice", "ask"),
)
_VALUE = re.compile(r"\D{0,10}\d[\d.,/' -]{3,}\D{0,12}(?:20\d\d)?")
_STREET = re.compile(
    r"\d[\d/]*[a-z]?,? [a-z .'-]+|[a-z .:'-]*[\d ()+/-]{7,}|.*(?:stra(?:ß|ss)e|str\.|weg|straat) \d+[a-z]?"
)
_LONG_NUMBER = re.compile(r"\b([A-Z]{2}\d\d)(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3}\b)?|\b\d{7,}\b")
_LINK = re.compile(r"<?(?:https?://|www\.)([^/\s>]+)\S*")
_WORD = re.compile(r"[^\s|·•:;<>()\"“”]+")
_JOINERS = ("&", "+", "-", "–")
_MOST_NAME_WORDS = 7


class Candidate(NamedTuple, Generic[T]):
    value: T
    place: Place


@dataclass(frozen=True)
class Excerpt:
    """The candidates are keyed by their spelling in `text`."""

    text: str
    reader_name: str
    names: dict[str, Candidate[str]]
    sums: dict[str, Candidate[Decimal]]
    currencies: dict[str, str | None]
    dates: dict[str, Candidate[date]]


def excerpt_of(page: PageReading) -> Excerpt:
    sheet, sums, sender, subject = page.sheet, page.reading.sums, page.sender, page.subject
    rows = _fitting(sheet, page.reading)
    shown = {row[0].row for row in rows}
    lines = [_shortened(sheet, row) for row in rows]
    names = {name.value: name for row in reversed(rows) for cell in row for name in _names_in(sheet, cell)}
    # Taking the customer for the seller is the commonest mistake of a small model.
    may_be_own = page.reading.objections & {"own_invoice", "maybe_own", "own_account"}
    buyers = [
        set(fold(name).split()) for name in (*customers_on(sheet), *(() if may_be_own else page.own.names))
    ]
    names = {
        name: one for name, one in names.items() if not any(set(fold(name).split()) <= b for b in buyers)
    }
    if sender:
        lines = [f"From: {sender.name} {sender.address}", f"Subject: {subject[:_LONGEST_ROW]}", *lines]
        heading = Sheet.of_text(f"{sender.name}\n{subject[:_LONGEST_ROW]}", "mail")
        names = {name.value: name for cell in heading.cells for name in _names_in(heading, cell)} | names
    monies = {
        re.sub(r"^\D+|\D+$", "", sheet.text[each.money.start : each.money.end]): each.money
        for each in sums
        if each.cell.row in shown
    }
    dates = {
        sheet.text[found.start : found.end]: Candidate(found.value, sheet.place(found.start, found.end))
        for found in find_dates(sheet.folded, month_first(page.reading))
        if sheet.cell_at(found.start).row in shown
    }
    return Excerpt(
        "\n".join(lines),
        next(iter(page.own.names), ""),
        names,
        {text: Candidate(abs(one.value), sheet.place(one.start, one.end)) for text, one in monies.items()},
        {text: one.currency for text, one in monies.items()},
        dates,
    )


def _fitting(sheet: Sheet, reading: Reading) -> list[list[Cell]]:
    """The rows that say most about paying, in the order of the page."""
    kinds: dict[int, set[str]] = {}
    for each in reading.sums:
        kinds.setdefault(each.cell.row, set()).add(each.kind)
    rows = [sheet.row(cell) for cell in sheet.cells if cell == sheet.row(cell)[0]]
    rows = rows[: _MOST_ROWS // 2] + rows[_MOST_ROWS // 2 :][-_MOST_ROWS // 2 :]
    weights = {row[0].row: _weight(sheet, row, kinds) for row in rows}
    # The model can only agree with what it is shown.
    for name in ("payee", "amount", "due"):
        quote = reading.places[name].quote if name in reading.places else ""
        if quote and (at := sheet.text.find(quote)) >= 0 and (number := sheet.cell_at(at).row) in weights:
            weights[number] = max(weights[number], 8.5)
    # A sum or a date may stand under its label, and half a sentence can say the opposite of the whole.
    for cell in (cell for row in rows for cell in row[:8]):
        below = sheet.continuation(cell)
        if not below and not re.search(r"\d", sheet.says(cell)) and sheet.under(cell):
            below = sheet.under(cell) if _VALUE.fullmatch(sheet.says(sheet.under(cell))) else None
        if below and below.row in weights:
            weights[cell.row] = weights[below.row] = max(weights[cell.row], weights[below.row])
    chosen, room = [], _LONGEST
    for row in sorted(rows, key=lambda row: -weights[row[0].row]):
        length, weight = len(_shortened(sheet, row)) + 1, weights[row[0].row]
        if weight > 0 and length <= room - (_LONGEST - _ENOUGH) * (weight < 3):
            chosen.append(row)
            room -= length
    return sorted(chosen)


def _weight(sheet: Sheet, row: list[Cell], kinds: dict[int, set[str]]) -> float:
    first, text = row[0], sheet.folded[row[0].start : row[-1].end][: 4 * _LONGEST_ROW]
    here, is_dated = kinds.get(first.row, set()), bool(find_dates(text, False))
    is_firm = bool(legal_form(" {}").search(text))
    if not (here or is_dated or is_firm) and all(_is_address(sheet.says(cell)) for cell in row):
        return 0
    is_last_sum = bool(here) and first.row + 1 not in kinds
    signs = (
        (9, "due" in here or (is_dated and says("due_label", text))),
        (8, any(cell.height > 1.3 * sheet.usual_height for cell in row)),
        (8, any(says(name, text) for name in _ON_STANDING)),
        (7, first.row < _HEAD_ROWS),
        (7, bool(here & {"gross", "paid", "previous"}) or is_last_sum),
        (6, any(says(name, text) for name in _ON_PAYING) or "iban" in text),
        (6, any(words(name).fullmatch(sheet.says(cell).strip(" :")) for name in _PARTIES for cell in row)),
        (5, bool(here & {"total", "deduction"})),
        (4, is_firm or "@" in text or "www." in text),
        (3, not here and is_dated),
        (2, not here),
        (1, bool(here)),
    )
    return max(weight for weight, applies in signs if applies) - min(first.page, 3) / 2


def _is_address(cell: str) -> bool:
    """Or a telephone or customer number: it takes long to read, and decides nothing."""
    return len(cell) < 32 and bool(POSTCODE.search(cell) or _STREET.fullmatch(cell)) and not kind_in(cell)


def _shortened(sheet: Sheet, row: list[Cell]) -> str:
    text = sheet.text[row[0].start : row[-1].end][: 4 * _LONGEST_ROW].replace("\t", " | ")
    text = _LONG_NUMBER.sub(lambda number: f"{number[1] or ''}…", _LINK.sub(r"\1", text))
    return text[:_LONGEST_ROW]


def _names_in(sheet: Sheet, cell: Cell) -> Iterator[Candidate[str]]:
    """Each run of words that could be a name, wherever it starts and ends: the model tells which is one."""
    parts = list(_WORD.finditer(sheet.text, cell.start, min(cell.end, cell.start + _LONGEST_ROW)))
    for at, first in enumerate(parts):
        if (first[0].islower() and at) or not any(map(str.isalpha, first[0])):
            continue
        for last in parts[at : at + _MOST_NAME_WORDS]:
            name = sheet.text[first.start() : last.end()].rstrip(",")
            if re.search(r"[|·•:;<>@]|\d{3}", name):
                break
            is_shortened = "." in last[0].rstrip(".,") or legal_form(r" {}\.$").search(name.lower())
            name = name if is_shortened else name.rstrip(".")
            if len(name) > 2 and last[0] not in _JOINERS:
                yield Candidate(name, sheet.place(first.start(), first.start() + len(name)))
