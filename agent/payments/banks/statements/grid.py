"""Finds the table in a CSV file: its separator, its headings and its rows."""

import csv
import hashlib
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from agent.payments.banks.statements import headings
from agent.payments.banks.statements.figures import figure
from agent.text.dates import by_order
from connectors.banks.statements.model import broken

MAX_TITLE_ROWS = 50
MAX_COLUMNS = 200
START = 60_000
_SEPARATORS = ";\t,|"


@dataclass(frozen=True)
class Row:
    number: int
    """The line of the file on which it starts."""
    cells: list[str]

    def __getitem__(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True)
class Shape:
    separator: str
    first: Row
    """The headings, or the first entry if no known heading was found."""
    roles: dict[str, list[int]]

    @property
    def layout(self) -> str:
        kinds = ("date" if by_order(cell) else "number" if figure(cell) else "" for cell in self.first.cells)
        parts = filter(None, map(headings.key, self.first.cells)) if self.roles else kinds
        return hashlib.sha256(",".join(parts).encode()).hexdigest()[:16]


def rows(text: str, separator: str) -> Iterator[Row]:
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


def shape_of(text: str, insist: bool) -> Shape | None:
    start = "\n".join(line[:4000] for line in text[:START].split("\n"))
    tops = {separator: _top(start, separator) for separator in _SEPARATORS}
    found = [
        Shape(separator, row, roles)
        for separator, top in tops.items()
        for row in top
        if (roles := headings.roles(row.cells)).keys() & {"day", "value_day"}
        and ("amount" in roles or {"debit", "credit"} <= roles.keys())
    ]
    if found:
        best = max(found, key=lambda shape: (len(shape.roles), -shape.first.number))
        return None if "no_statement" in best.roles else best
    for separator, top in tops.items():
        for row in top if insist else top[:1]:
            has_money = any(figure(cell) and re.search(r"[.,]\d\d?\b", cell) for cell in row.cells)
            if len(row.cells) > 2 and has_money and any(by_order(c) and not c.isdigit() for c in row.cells):
                return Shape(separator, row, {})
    return None


def _top(start: str, separator: str) -> list[Row]:
    """Line by line, so that a stray quote in a title cannot hide the headings."""
    lines = islice(((n, line) for n, line in enumerate(start.split("\n"), 1) if line), MAX_TITLE_ROWS + 1)
    return [
        Row(number, row.cells)
        for number, line in lines
        if 0 < line.count(separator) < MAX_COLUMNS
        for row in rows(line, separator)
    ]
