"""What the second reader is shown of a bill, and the values that it may pick. Each stands on the page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Generic, NamedTuple, TypeVar

from agent.payments.reading.bill import Own, Place
from agent.payments.reading.names import customers_on
from agent.payments.reading.sheet import Cell, Sheet
from agent.payments.reading.sums import Sum, labelled_sums
from agent.payments.reading.words import says, words
from agent.text.dates import find_dates
from agent.text.names import legal_form
from connectors.mail.message import Address

T = TypeVar("T")
# Reading the prompt is what takes time: about ten seconds for this much, on two cores.
_LONGEST = 950
_LONGEST_ROW = 150
_HEAD_ROWS = 7
_MOST_ROWS = 400
_ON_PAYING = ("paying", "transfer", "holder", "due_label")
_PARTIES = ("buyer", "seller")
_ON_STANDING = ("debited", "debit_hint", "settled", "paid_hint", "paid_stamp", "means_label", "instalments")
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


def excerpt_of(
    sheet: Sheet, own: Own, month_first: bool | None, sender: Address | None = None, subject: str = ""
) -> Excerpt:
    sums = labelled_sums(sheet)
    rows = _fitting(sheet, sums)
    shown = {row[0].row for row in rows}
    lines = [_shortened(sheet, row) for row in rows]
    names = {name.value: name for row in reversed(rows) for cell in row for name in _names_in(sheet, cell)}
    customers = [set(name.split()) for name in customers_on(sheet)]
    names = {name: one for name, one in names.items() if not any(set(name.split()) <= c for c in customers)}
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
        for found in find_dates(sheet.folded, month_first)
        if sheet.cell_at(found.start).row in shown
    }
    return Excerpt(
        "\n".join(lines),
        next(iter(own.names), ""),
        names,
        {text: Candidate(abs(one.value), sheet.place(one.start, one.end)) for text, one in monies.items()},
        {text: one.currency for text, one in monies.items()},
        dates,
    )


def _fitting(sheet: Sheet, sums: list[Sum]) -> list[list[Cell]]:
    """The rows that say most about paying, in the order of the page."""
    kinds: dict[int, set[str]] = {}
    for each in sums:
        kinds.setdefault(each.cell.row, set()).add(each.kind)
    rows = [sheet.row(cell) for cell in sheet.cells if cell == sheet.row(cell)[0]]
    rows = rows[: _MOST_ROWS // 2] + rows[_MOST_ROWS // 2 :][-_MOST_ROWS // 2 :]
    # A sum or a date may stand under its label, so a row lends its weight to the next.
    own = [_weight(sheet, row, kinds) for row in rows]
    is_label = [not re.search(r"\d", sheet.text[row[0].start : row[-1].end]) for row in rows]
    weights = [
        max(weight, own[at - 1] - 0.5 if at and is_label[at - 1] else 0) for at, weight in enumerate(own)
    ]
    chosen, room = [], _LONGEST
    for weight, row in sorted(zip(weights, rows, strict=True), key=lambda pair: -pair[0]):
        if weight > 0 and (length := len(_shortened(sheet, row)) + 1) <= room:
            chosen.append(row)
            room -= length
    return sorted(chosen)


def _weight(sheet: Sheet, row: list[Cell], kinds: dict[int, set[str]]) -> float:
    first, text = row[0], sheet.folded[row[0].start : row[-1].end][: 4 * _LONGEST_ROW]
    here = kinds.get(first.row, set())
    is_last_sum = bool(here) and first.row + 1 not in kinds
    signs = (
        (9, "due" in here),
        (8, any(cell.height > 1.3 * sheet.usual_height for cell in row)),
        (8, any(says(name, text) for name in _ON_STANDING)),
        (7, first.row < _HEAD_ROWS),
        (7, bool(here & {"gross", "paid", "previous"}) or is_last_sum),
        (6, any(says(name, text) for name in _ON_PAYING) or "iban" in text),
        (6, any(words(name).fullmatch(sheet.says(cell).strip(" :")) for name in _PARTIES for cell in row)),
        (5, bool(here & {"total", "deduction"})),
        (4, bool(legal_form(" {}").search(text)) or "@" in text or "www." in text),
        (3, not here and bool(find_dates(text, False))),
        (2, not here and first.row < 3 * _HEAD_ROWS),
        (1, not here),
    )
    return max((weight for weight, applies in signs if applies), default=0) - min(first.page, 3) / 2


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
            name = name if legal_form(r" {}\.$").search(name.lower()) else name.rstrip(".")
            if len(name) > 2 and last[0] not in _JOINERS:
                yield Candidate(name, sheet.place(first.start(), first.start() + len(name)))
