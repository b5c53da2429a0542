"""Tells a table's transactions from its other rows, and says which of those it leaves out."""

import re
from dataclasses import dataclass, field

from agent.payments.banks.statements import headings
from agent.payments.banks.statements.columns import Columns
from agent.payments.banks.statements.figures import figure
from agent.payments.banks.statements.grid import Grid, is_entry
from agent.payments.banks.statements.model import MONEY_ROLES, Row, broken, left_out
from agent.text.dates import by_order
from agent.text.letters import fold

# All for folded text.
_BALANCE_WORD = r"balance|s ?a ?l ?d ?o|solde|kontostand|sold|zustatek|egyenleg"
_WHICH = (
    r"opening|closing|beginning|ending|starting|previous|prior|initial|final|brought|carried|forward|b/f|c/f"
    r"|statement|daily|as|of|at|on|alter|neuer|anfangs|end|eroffnungs|schluss|vortrag|am|per|vom|zum|begin"
    r"|eind|vorig|oud|nieuw|ancien|nouveau|precedente?|au|anterior|inicial|actual|atual|do|del|dia|al"
    r"|iniziale|finale|contabile|ingaende|utgaende|poczatkowe|koncowe|pocatecni|konecny|nyito|zaro"
)
_BALANCE = re.compile(
    rf"(?:(?:{_WHICH}) ?){{0,2}}(?:{_BALANCE_WORD})(?: ?(?:{_WHICH})){{0,3}}[\d ./:-]*|brought forward"
)
_SUMMARY = re.compile(rf"{_BALANCE.pattern}$|(?:(?:grand |sub)?total[se]?|summ?e?|gesamt\w*|totaal)\b")
NOT_BOOKED = re.compile(
    r"(umsatz )?(pending|vorgemerkt|offen|declined|denied|reverted|failed|rejected|cancell?ed|abgelehnt"
    r"|storniert|scheduled|en attente|pendiente|pendente|in attesa|in behandeling|geweigerd|reserverat"
    r"|reservert|reserved)",
    re.IGNORECASE,
)


@dataclass
class Entries:
    rows: list[Row] = field(default_factory=list)
    more_text: dict[int, list[str]] = field(default_factory=dict)
    """By the entry's line: cells past the last column, and rows that only continue its text."""
    notes: list[str] = field(default_factory=list)


def sort_rows(grid: Grid, columns: Columns, day: int) -> Entries:
    found = Entries(
        notes=[left_out(row, "above the table") for row in grid.shape.titles if _is_line(row, grid)]
    )
    money = [n for n, role in enumerate(columns) if role in MONEY_ROLES]
    texts = {n for n, role in enumerate(columns) if role in ("text", "name")}
    heading = grid.shape.heading and list(map(headings.key, grid.shape.heading.cells))
    for row in grid.rows:
        filled = {column for column, cell in enumerate(row.cells) if cell}
        dated = bool(by_order(row[day]) or NOT_BOOKED.fullmatch(row[day]))
        # Without a date, "(EUR)" under the headings is no entry.
        has_money = any(row[n] and (dated or re.search(r"\d", row[n])) for n in money)
        if not dated and not has_money and list(map(headings.key, row.cells)) == heading:
            continue
        if any(_holds_an_entry(line, grid) for cell in row.cells for line in cell.split("\n")[1:]):
            raise broken(f"line {row.number} has an unclosed quote")
        is_summary = _BALANCE.fullmatch if dated and has_money else _SUMMARY.match
        words = {row[n] for n in filled & texts}
        if any(is_summary(fold(c[:80])) for c in row.cells) and not (dated and has_money and len(words) > 1):
            found.notes.append(left_out(row, "a balance or a total"))
        elif not dated and re.match("#[^#]", row[0]):
            found.notes.append(left_out(row, "a comment"))
        elif has_money:
            found.rows.append(row)
            found.more_text[row.number] = _overflow(row, grid, columns)
        elif _is_damaged(row, grid, day, dated):
            raise broken(f"line {row.number} has no amount where one belongs")
        elif found.rows and filled <= texts:
            found.more_text[found.rows[-1].number] += row.cells
        elif dated or found.rows or any(map(figure, row.cells)):
            found.notes.append(left_out(row, "which has no amount"))
    # A value that was split in two can push an empty cell past the last column.
    narrowest = max(min((len(row.cells) for row in found.rows), default=0), grid.width)
    for row in found.rows:
        if len(row.cells) > narrowest and _may_be_shifted(row, grid, columns):
            raise _shifted(row, grid)
    return found


def _is_line(title: Row, grid: Grid) -> bool:
    as_wide = len(title.cells) == grid.width and any(map(figure, title.cells))
    return sum(map(bool, title.cells)) > 2 and (as_wide or is_entry(title.cells))


def _is_damaged(row: Row, grid: Grid, day: int, dated: bool) -> bool:
    """It is cut short, or has another separator than the rest."""
    filled = [cell for cell in row.cells if cell]
    if len(filled) == 1 and _holds_an_entry(filled[0], grid):
        return True
    return len(row.cells) < grid.width if dated else bool(re.fullmatch(r"\d+[./-][\d./-]*", row[day]))


def _holds_an_entry(text: str, grid: Grid) -> bool:
    marks = {grid.shape.separator or ";", ";", "\t", ","}
    return any(
        len(cells) > 2 and is_entry(cells) for cells in (text.replace('"', "").split(m) for m in marks)
    )


def _overflow(row: Row, grid: Grid, columns: Columns) -> list[str]:
    more = row.cells[grid.width :]
    if any(more) and _may_be_shifted(row, grid, columns):
        raise _shifted(row, grid)
    return more


def _may_be_shifted(row: Row, grid: Grid, columns: Columns) -> bool:
    """Extra cells are only more text if no free text stands before the amount, and it was not cut in two."""
    if not grid.shape.separator:
        return False
    last = max(n for n, role in enumerate(columns) if role in MONEY_ROLES)
    if any(role in ("", "text", "name", "payer") for role in columns[:last]):
        return True
    return grid.shape.separator == "," and any(
        re.match(r"\d", row[n + 1]) for n in range(last + 1) if columns[n] in MONEY_ROLES
    )


def _shifted(row: Row, grid: Grid) -> Exception:
    return broken(
        f"line {row.number} has more columns than the others, perhaps from a “{grid.shape.separator}” "
        "in a value without quotes"
    )
