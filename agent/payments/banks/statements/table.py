"""Bank CSV. What the file itself does not settle is asked, never guessed."""

import re
from datetime import date
from itertools import islice

from agent.payments.banks.statements import grid, headings
from agent.payments.banks.statements.amounts import Amounts
from agent.payments.banks.statements.doubts import Doubts
from agent.payments.banks.statements.figures import figure
from agent.payments.banks.statements.grid import Row, Shape
from agent.text.dates import by_order
from agent.text.money import split_currency
from connectors.banks.statements.model import MAX_LINES, Answers, Line, Statement, broken, too_long
from connectors.decoding import as_text, is_unicode

_ENCODINGS = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "mac_roman": "Older Mac",
    "cp850": "DOS",
    "cp1251": "Cyrillic",
}
_BALANCE = re.compile(
    r"(alter|neuer) kontostand|(anfangs|end|begin|eind)saldo|(opening|closing|beginning|ending) balance"
    r"|balance (brought|carried) forward",
    re.IGNORECASE,
)
_SUMMARY = re.compile(
    rf"({_BALANCE.pattern}|(grand |sub)?total[se]?|sum|summe|gesamt\w*|totaal|kontostand|saldo|solde"
    r"|balance)\b",
    re.IGNORECASE,
)
_NOT_BOOKED = re.compile(
    r"(umsatz )?(pending|vorgemerkt|offen|declined|denied|reverted|failed|rejected|cancell?ed"
    r"|abgelehnt|storniert|scheduled|en attente|pendiente|in attesa|in behandeling)",
    re.IGNORECASE,
)


def is_statement(data: bytes, insist: bool) -> bool:
    return grid.shape_of(_decode(data[: grid.START]), insist) is not None


def read(data: bytes, answers: Answers, insist: bool) -> Statement | None:
    text = _decode(data)
    shape = grid.shape_of(text, insist)
    if shape is None:
        return None
    table = _Table(text, shape, answers)
    if not is_unicode(data) and (row := table.row_with_accents()):
        raw = b"".join(data.splitlines()[row.number - 1 : row.number])
        if word := re.search(rb"[A-Za-z]{0,12}[\x80-\xff][A-Za-z\x80-\xff]{0,12}", raw + data):
            choices = {key: f"{as_text(word[0], key)} ({label})" for key, label in _ENCODINGS.items()}
            cause = f"Line {row.number} is not in UTF-8, and the file does not name its encoding."
            table = _Table(_decode(data, table.doubts.settle("encoding", cause, choices)), shape, answers)
    return Statement("csv", table.lines(), shape.layout)


def _decode(data: bytes, encoding: str = "") -> str:
    return as_text(data, encoding).replace("\r\n", "\n").replace("\r", "\n")


class _Table:
    def __init__(self, text: str, shape: Shape, answers: Answers) -> None:
        self._shape = shape
        self.doubts = Doubts(shape.layout, answers)
        # The titles are blanked, not removed, so that messages give the file's own line numbers.
        skipped = shape.first.number - (not shape.roles)
        body = "\n" * skipped + "".join(text.split("\n", skipped)[skipped:])
        self._rows = list(islice(grid.rows(body, shape.separator), MAX_LINES + 1))
        if len(self._rows) > MAX_LINES:
            raise too_long()
        self._roles = dict(shape.roles) or self._roles_by_content()
        self._drop_misleading_roles()
        both = self._roles.keys() >= {"debit", "credit"} and "amount" not in self._roles
        self._money = [self._roles["debit"][0], self._roles["credit"][0]] if both else [self._amount_column()]
        self._day = (self._roles.get("day") or shape.roles["value_day"])[0]

    def row_with_accents(self) -> Row | None:
        used = {column for columns in self._roles.values() for column in columns}
        return next((row for row in self._rows if any(not row[column].isascii() for column in used)), None)

    def lines(self) -> list[Line]:
        entries, more_text = self._entries()
        dates = self._dates(entries)
        amounts = Amounts(entries, self._money, self._roles, self.doubts)
        in_heading = split_currency(self._shape.first[self._money[0]])[1] if self._shape.roles else ""
        lines = []
        for row, (day, value_day), (amount, currency) in zip(entries, dates, amounts.read(), strict=True):
            named = (
                split_currency(each)[1] or each
                for each in (currency, in_heading, self._cell(row, "currency"))
            )
            texts = [row[column] for column in sorted(self._roles.get("text", []))]
            lines.append(
                Line(
                    day,
                    amount,
                    next((code for code in named if re.fullmatch("[A-Za-z]{3}", code)), ""),
                    name=(amount > 0 and self._cell(row, "payer")) or self._cell(row, "name"),
                    iban=self._cell(row, "iban"),
                    text=" ".join(texts + more_text.get(row.number, [])),
                    end_to_end_id=self._cell(row, "end_to_end_id"),
                    account=self._cell(row, "account"),
                    value_day=value_day,
                    booked=not any(map(_NOT_BOOKED.fullmatch, (row[self._day], self._cell(row, "status")))),
                )
            )
        return lines

    def _cell(self, row: Row, role: str) -> str:
        return row[self._roles[role][0]] if role in self._roles else ""

    def _filled(self, column: int) -> list[str]:
        return [row[column] for row in self._rows if row[column]]

    def _roles_by_content(self) -> dict[str, list[int]]:
        roles: dict[str, list[int]] = {}
        for column in range(len(self._shape.first.cells)):
            cells = self._filled(column)[:200]
            if not cells:
                continue
            if _most([bool(by_order(cell)) and not cell.isdigit() for cell in cells]):
                role = "value_day" if "day" in roles else "day"
            elif _most([bool(figure(cell)) for cell in cells]) and not all(map(str.isdigit, cells)):
                role = "amount"
            else:
                role = "currency" if all(split_currency(cell)[1] == cell for cell in cells) else "text"
            roles.setdefault(role, []).append(column)
        if not roles.keys() >= {"day", "amount"}:
            raise broken("it has no known headings, and no column of dates beside one of amounts")
        return roles

    def _drop_misleading_roles(self) -> None:
        # "Valuta" is a date in German and a currency in Dutch.
        fits = {"value_day": lambda cell: bool(by_order(cell)), "currency": lambda cell: len(cell) <= 4}
        for role, fit in fits.items():
            columns = self._roles.pop(role, [])
            if kept := [c for c in columns if _most([fit(cell) for cell in self._filled(c)[:200]])]:
                self._roles[role] = kept
        # "IBAN" is the other party's at most banks. One that stands beside several names is the person's own.
        parties = {(self._cell(row, "iban"), self._cell(row, "name")) for row in self._rows}
        if len(parties) > 1 and len({iban for iban, _ in parties}) == 1 and "iban" in self._roles:
            self._roles["account"] = self._roles.get("account", []) + self._roles.pop("iban")

    def _amount_column(self) -> int:
        columns, first = self._roles["amount"], self._shape.first
        if self._shape.roles:
            columns = [c for c in columns if headings.key(first[c]) == headings.key(first[columns[0]])]
        if all(self._filled(column) == self._filled(columns[0]) for column in columns):
            return columns[0]
        choices = {str(c): f"Column {c + 1} ({', '.join(self._filled(c)[:3])[:60]})" for c in columns}
        return int(self.doubts.settle("amount", "More than one column could hold the amount.", choices))

    def _entries(self) -> tuple[list[Row], dict[int, list[str]]]:
        """The rows that are transactions, and the text of the rows that only continue one."""
        entries: list[Row] = []
        more_text: dict[int, list[str]] = {}
        heading = list(map(headings.key, self._shape.first.cells)) if self._shape.roles else None
        texts = {*self._roles.get("text", []), *self._roles.get("name", [])}
        for row in self._rows:
            filled = {column for column, cell in enumerate(row.cells) if cell}
            dated = bool(by_order(row[self._day]) or _NOT_BOOKED.fullmatch(row[self._day]))
            # Without a date, "(EUR)" under the headings is no entry.
            has_money = any(row[c] and (dated or re.search(r"\d", row[c])) for c in self._money)
            if not dated and (list(map(headings.key, row.cells)) == heading or re.match("#[^#]", row[0])):
                continue
            is_summary = _BALANCE.fullmatch if dated and has_money else _SUMMARY.match
            if any(map(is_summary, row.cells)) and not (has_money and len(filled & texts) > 1):
                continue
            self._check_columns(row)
            cut_off = re.fullmatch(r"\d+[./-][\d./-]*", row[self._day])
            if has_money:
                entries.append(row)
            elif dated or cut_off or (len(filled) == 1 and self._holds_an_entry(row[min(filled)])):
                raise broken(f"line {row.number} has no amount where one belongs")
            elif entries and filled <= texts:
                more_text.setdefault(entries[-1].number, []).extend(row.cells)
        widths = [len(row.cells) for row in entries]
        if widths and max(widths) > max(min(widths), len(self._shape.first.cells)):
            raise self._shifted(entries[widths.index(max(widths))])
        return entries, more_text

    def _holds_an_entry(self, text: str) -> bool:
        return any(
            len(cells) > 2 and any(by_order(cell) for cell in cells) and any(figure(cell) for cell in cells)
            for cells in (
                text.replace('"', "").split(mark) for mark in {self._shape.separator, ";", "\t", ","}
            )
        )

    def _check_columns(self, row: Row) -> None:
        if any(row.cells[len(self._shape.first.cells) :]):
            raise self._shifted(row)
        if any(self._holds_an_entry(line) for cell in row.cells for line in cell.split("\n")[1:]):
            raise broken(f"line {row.number} has an unclosed quote")

    def _shifted(self, row: Row) -> Exception:
        return broken(
            f"line {row.number} has more columns than the others, perhaps from a “{self._shape.separator}” "
            "in a value without quotes"
        )

    def _dates(self, entries: list[Row]) -> list[tuple[date | None, date | None]]:
        cells = [(row, cell) for row in entries for cell in (row[self._day], self._cell(row, "value_day"))]
        known = {cell: by_order(cell) for cell in {cell for _, cell in cells}}
        for row, cell in cells[::2]:
            pending = _NOT_BOOKED.fullmatch(cell or self._cell(row, "status"))
            if not known[cell] and not pending:
                raise broken(f"line {row.number} has “{cell[:40] or 'nothing'}” where a date belongs")
        readings = [(row, cell, known[cell]) for row, cell in cells if known[cell]]
        if readings and not set.intersection(*(set(each) for _, _, each in readings)):
            raise broken("some of its dates put the day first and others the month")
        order = self.doubts.agree("dates", readings, "{0.day} {0:%B %Y}")
        chosen = [known[cell].get(order) for _, cell in cells]
        return list(zip(chosen[::2], chosen[1::2], strict=True))


def _most(tests: list[bool]) -> bool:
    return sum(tests) * 2 > len(tests)
