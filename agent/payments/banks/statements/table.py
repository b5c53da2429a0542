"""A table from a CSV file or a sheet, read into lines. What it does not settle is asked, never guessed."""

import hashlib
import re
from datetime import date
from decimal import Decimal

from agent.payments.banks.statements import columns, headings
from agent.payments.banks.statements.amounts import Amounts
from agent.payments.banks.statements.doubts import Doubts
from agent.payments.banks.statements.entries import NOT_BOOKED, sort_rows
from agent.payments.banks.statements.grid import Grid, of_csv
from agent.payments.banks.statements.model import (
    MONEY_ROLES,
    Ambiguous,
    Answers,
    Line,
    Preview,
    Row,
    Statement,
    broken,
)
from agent.text.dates import by_order
from agent.text.money import split_currency
from connectors.decoding import as_text, is_unicode
from connectors.errors import SaysoError

_ENCODINGS = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "mac_roman": "Older Mac",
    "cp850": "DOS",
    "cp1251": "Cyrillic",
}
# Windows writes these alike in Western and Central Europe, and no Mac or DOS text consists of them.
_BEYOND_DOUBT = "äöüßÄÖÜéÉçÇëîôâíóúá€£\xa0".encode("cp1252")
_WORD_IN_DOUBT = re.compile(rb"[A-Za-z]{0,12}[^\0-\x7f%b][A-Za-z\x80-\xff]{0,12}" % _BEYOND_DOUBT)
_SHOWN = 8


def read(grid: Grid, format: str, answers: Answers) -> Statement:
    try:
        return _Table(grid, Doubts(grid.shape.layout, answers, guessing=False)).read(format)
    except Ambiguous:
        raise
    except SaysoError as error:
        advice = "If the file is whole, choose “Set columns” in Settings, under Banks."
        raise SaysoError(error.headline, f"{error.advice} {advice}".strip()) from error


def preview(grid: Grid, answers: Answers) -> Preview:
    doubts = Doubts(grid.shape.layout, answers, guessing=True)
    table = _Table(grid, doubts)
    shown = Preview(table.layout, table.headings, columns=table.columns, doubts=doubts.met)
    shown.rows = [[cell[:200] for cell in row.cells] for row in table.grid.rows[:_SHOWN]]
    try:
        statement = table.read("")
        shown.lines, shown.count, shown.notes = (
            statement.lines[:_SHOWN],
            len(statement.lines),
            statement.notes,
        )
    except SaysoError as error:
        shown.problem = error.headline
    return shown


def _decoded(grid: Grid, doubts: Doubts) -> Grid:
    if is_unicode(grid.data) or not (word := _WORD_IN_DOUBT.search(grid.data)):
        return grid
    choices = {key: f"{as_text(word[0], key)} ({label})" for key, label in _ENCODINGS.items()}
    line = len(grid.data[: word.end()].splitlines())
    cause = f"Line {line} is not in UTF-8, and the file does not name its encoding."
    return of_csv(grid.data, True, doubts.settle("encoding", cause, choices)) or grid


class _Table:
    def __init__(self, grid: Grid, doubts: Doubts) -> None:
        self.layout, self._doubts = grid.shape.layout, doubts
        self.grid = _decoded(grid, doubts)
        self.headings = self.grid.shape.heading.cells if self.grid.shape.heading else []
        self.columns = columns.choose(self.grid, doubts)
        self._at = {role: column for column, role in enumerate(self.columns)}

    def read(self, format: str) -> Statement:
        columns.check(self.columns)
        day = self._at["day" if "day" in self._at else "value_day"]
        entries = sort_rows(self.grid, self.columns, day)
        dates = self._dates(entries.rows, day)
        amounts = Amounts(entries.rows, self.columns, "card" in headings.roles(self.headings), self._doubts)
        texts = [column for column, role in enumerate(self.columns) if role == "text"]
        money = next(n for n, role in enumerate(self.columns) if role in MONEY_ROLES)
        in_heading = split_currency(self.headings[money])[1] if self.headings else ""
        lines = []
        for row, (booked_on, value_day), (amount, in_cell) in zip(
            entries.rows, dates, amounts.read(), strict=True
        ):
            named = (
                split_currency(one)[1] or one for one in (in_cell, in_heading, self._cell(row, "currency"))
            )
            lines.append(
                Line(
                    booked_on or value_day,
                    amount,
                    next((code for code in named if re.fullmatch("[A-Za-z]{3}", code)), ""),
                    name=(amount > 0 and self._cell(row, "payer")) or self._cell(row, "name"),
                    iban=self._cell(row, "iban"),
                    text=" ".join([row[column] for column in texts] + entries.more_text[row.number]),
                    end_to_end_id=self._cell(row, "end_to_end_id"),
                    account=self._cell(row, "account"),
                    value_day=value_day,
                    booked=not any(map(NOT_BOOKED.fullmatch, (row[day], self._cell(row, "status")))),
                )
            )
        amounts.check_balance([line.amount if line.booked else Decimal(0) for line in lines])
        source = hashlib.sha256(ascii((self.layout, self.columns)).encode()).hexdigest()[:16]
        return Statement(format, lines, amounts.notes + entries.notes, self.layout, source)

    def _cell(self, row: Row, role: str) -> str:
        return row[self._at.get(role)]

    def _dates(self, entries: list[Row], day: int) -> list[tuple[date | None, date | None]]:
        cells = [(row, cell) for row in entries for cell in (row[day], self._cell(row, "value_day"))]
        for row, cell in cells[::2]:
            if not by_order(cell) and not NOT_BOOKED.fullmatch(cell or self._cell(row, "status")):
                raise broken(f"line {row.number} has “{cell[:40] or 'nothing'}” where a date belongs")
        readings = [(row, cell, each) for row, cell in cells if (each := by_order(cell))]
        spans = {
            order: max(days, default=date.min) - min(days, default=date.min)
            for order in ("dmy", "mdy", "ymd")
            if len(days := [each[order] for _, _, each in readings if order in each]) == len(readings)
        }
        if not spans:
            raise broken("some of its dates put the day first and others the month")
        # Read in the wrong order, the days of a month spread over a year.
        order = self._doubts.agree(
            "dates", readings, sorted(spans, key=spans.__getitem__), "{0.day} {0:%B %Y}"
        )
        chosen = [by_order(cell).get(order) for _, cell in cells]
        return list(zip(chosen[::2], chosen[1::2], strict=True))
