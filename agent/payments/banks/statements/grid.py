"""Finds the table in a CSV file or a sheet: its separator, its headings and its rows."""

import csv
import hashlib
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from agent.payments.banks.statements import headings
from agent.payments.banks.statements.figures import figure, is_date
from agent.payments.banks.statements.model import MAX_LINES, Row, broken, too_long
from agent.text.dates import by_order
from connectors.decoding import as_text

MAX_TITLE_ROWS = 50
MAX_COLUMNS = 200
START = 60_000
_SEPARATORS = ";\t,|"


@dataclass(frozen=True)
class Shape:
    separator: str
    heading: Row | None
    start: int
    """The first line after the titles and the headings."""
    top: list[Row]

    @property
    def titles(self) -> list[Row]:
        return [row for row in self.top if row.number < self.start and row != self.heading]

    @property
    def layout(self) -> str:
        """Tells one bank's files from another's: by the headings, or else by what each column holds."""
        if self.heading:
            parts = list(filter(None, map(headings.key, self.heading.cells))) or self.heading.cells
        else:
            body = [row for row in self.top if row.number >= self.start]
            firsts = (next((row[n] for row in body if row[n]), "") for n in range(len(body[0].cells)))
            parts = ["date" if is_date(cell) else "number" if figure(cell) else "" for cell in firsts]
        return hashlib.sha256(",".join(parts).encode(errors="replace")).hexdigest()[:16]


@dataclass(frozen=True)
class Grid:
    shape: Shape
    rows: list[Row]
    data: bytes = b""
    """Of a CSV file, which may have to be decoded again."""

    @cached_property
    def width(self) -> int:
        widths = Counter(len(row.cells) for row in self.rows).most_common(1)
        return len(self.shape.heading.cells) if self.shape.heading else widths[0][0] if widths else 0


def of_csv(data: bytes, insist: bool, encoding: str = "") -> Grid | None:
    text = _text(data, encoding)
    if not (shape := _shape_of_text(text, insist)):
        return None
    # The titles are blanked, not removed, so that messages give the file's own line numbers.
    skipped = shape.start - 1
    body = "\n" * skipped + "".join(text.split("\n", skipped)[skipped:])
    return Grid(shape, _limited(_csv_rows(body, shape.separator)), data)


def is_csv(data: bytes, insist: bool) -> bool:
    return _shape_of_text(_text(data[:START]), insist) is not None


def of_sheet(cells: Iterable[list[str]], insist: bool) -> Grid | None:
    cleaned = (Row(number, [_clean(cell) for cell in row]) for number, row in enumerate(cells, 1))
    rows = (row for row in cleaned if any(row.cells))
    top = list(islice(rows, MAX_TITLE_ROWS + 1))
    if not (shape := _shape({"": [row for row in top if len(row.cells) <= MAX_COLUMNS]}, insist)):
        return None
    return Grid(shape, _limited(row for part in (top, rows) for row in part if row.number >= shape.start))


def is_entry(cells: list[str]) -> bool:
    """Whether it has a date and, in another cell, a figure."""
    dates = [n for n, cell in enumerate(cells) if is_date(cell)]
    return bool(dates) and any(figure(cell) for n, cell in enumerate(cells) if n != dates[0])


def _limited(rows: Iterable[Row]) -> list[Row]:
    if len(kept := list(islice(rows, MAX_LINES + 1))) > MAX_LINES:
        raise too_long()
    return kept


def _text(data: bytes, encoding: str = "") -> str:
    return as_text(data, encoding).replace("\r\n", "\n").replace("\r", "\n")


def _csv_rows(text: str, separator: str) -> Iterator[Row]:
    """Those that are not empty."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            if len(cells) > MAX_COLUMNS:
                raise csv.Error
            cleaned = [_clean(cell) for cell in cells]
            if any(cleaned):
                yield Row(number, cleaned)
            number = reader.line_num + 1
    except csv.Error as error:
        raise broken(f"line {number} has an unclosed quote, or more than {MAX_COLUMNS} columns") from error


def _clean(cell: str) -> str:
    cell = (
        unicodedata.normalize("NFKC", cell).replace("\ufeff", "").replace("\u200b", "").strip(" \x1a").strip()
    )
    # Exports wrap long numbers like this to keep a spreadsheet from rounding them.
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell


def _shape_of_text(text: str, insist: bool) -> Shape | None:
    """Line by line, so that a stray quote in a title cannot hide the headings."""
    numbered = ((n, line[:4000]) for n, line in enumerate(text[:START].split("\n"), 1) if line)
    lines = list(islice(numbered, MAX_TITLE_ROWS + 1))
    tops = {
        separator: [
            Row(number, row.cells)
            for number, line in lines
            if 0 < line.count(separator) < MAX_COLUMNS
            for row in _csv_rows(line, separator)
        ]
        for separator in _SEPARATORS
    }
    return _shape(tops, insist)


def _shape(tops: dict[str, list[Row]], insist: bool) -> Shape | None:
    """`tops` holds the first rows, as each separator cuts them."""
    known = [
        (len(roles), -row.number, Shape(separator, row, row.number + 1, top))
        for separator, top in tops.items()
        for row in top
        if (roles := headings.roles(row.cells)).keys() & {"day", "value_day"}
        and headings.name_money(roles)
        and not is_entry(row.cells)
    ]
    shape = max(known, key=lambda each: each[:2])[2] if known else _shape_by_content(tops)
    if shape is None:
        return None
    roles = headings.roles(shape.heading.cells) if shape.heading else {}
    if "no_statement" in roles:
        return None
    if insist or headings.name_money(roles):
        return shape
    first = shape.top[0]
    has_cents = any(figure(cell) and re.search(r"[.,]\d\d?\b", cell) for cell in first.cells)
    return shape if first.number == shape.start and len(first.cells) > 2 and has_cents else None


def _shape_by_content(tops: dict[str, list[Row]]) -> Shape | None:
    """The table starts at the first row that is built like most of those with a date and a figure."""
    built = [
        ((separator, len(row.cells), next(n for n, cell in enumerate(row.cells) if by_order(cell))), row)
        for separator, top in tops.items()
        for row in top
        if is_entry(row.cells)
    ]
    if not built:
        return None
    counts = Counter(build for build, _ in built)
    separator, width, column = max(counts, key=lambda build: (counts[build], build[1]))
    start = next(
        row.number for build, row in built if build[::2] == (separator, column) and build[1] >= width - 1
    )
    above = [row for row in reversed(tops[separator]) if row.number < start]
    heading = None
    for row in above:
        is_wide = sum(map(bool, row.cells)) * 2 > width
        if is_wide and not any(figure(cell) or by_order(cell) for cell in row.cells):
            is_better = not heading or len(headings.roles(row.cells)) > len(headings.roles(heading.cells))
            heading = row if is_better and row.number > start - 4 else heading
        elif not heading and is_date(row[column]):
            start = row.number  # it has a damaged amount, or a text of several lines
    return Shape(separator, heading, heading.number + 1 if heading else start, tops[separator])
