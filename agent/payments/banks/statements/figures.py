"""Every way in which a cell or a field of a statement can be read as an amount."""

import re
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from agent.text.dates import compact_date
from agent.text.money import by_decimal_mark, split_currency
from connectors.banks.statements.model import broken

DIRECTIONS = dict.fromkeys(
    ["d", "dr", "db", "dbit", "debit", "débit", "debet", "s", "soll", "af", "out", "outflow", "-"], -1
) | dict.fromkeys(["c", "cr", "crdt", "credit", "crédit", "h", "haben", "bij", "in", "inflow", "+"], 1)


@dataclass(frozen=True)
class Figure:
    sizes: dict[str, Decimal]
    """By the decimal mark that is assumed."""
    sign: int
    """0 if the cell does not say."""
    currency: str


def figure(cell: str) -> Figure | None:
    if len(cell) > 50:
        return None
    text, currency = split_currency(cell.replace("−", "-").replace("–", "-"))
    text = re.sub(r"(?<=\d[.,])--?", "00", split_currency(text)[0].lower().strip(" '"))
    # With an exponent, a spreadsheet may have rounded the cents away.
    if (power := re.fullmatch(r"[-+]?\d[.,](\d+)e([-+]\d\d?)", text)) and len(power[1]) - int(power[2]) >= 2:
        size = abs(Decimal(text.replace(",", ".")))
        return Figure({".": size, ",": size}, -1 if text[0] == "-" else 0, currency)
    parts = re.fullmatch(r"([-+(]|[cd]r|) *([\d.,](?:[\d.,'’ ]*\d)?) *([-+)]|[a-z]{0,2})", text, re.ASCII)
    if not parts:
        return None
    mark = parts[1] + parts[3]
    sign = -1 if mark == "()" else DIRECTIONS.get(mark, None if mark else 0)
    # Spreadsheets leave binary noise, as in 19.989999999999998.
    noisy = re.search(r"[.,]\d{9}", parts[2])
    sizes = {way: round(size, 6) if noisy else size for way, size in by_decimal_mark(parts[2]).items()}
    return Figure(sizes, sign, currency) if sizes and sign is not None else None


def plain_amount(text: str) -> Decimal:
    """An amount from a format that has no thousands separators."""
    if not re.fullmatch(r"[+-]?(\d{1,20}([.,]\d{0,8})?|[.,]\d{1,8})", text):
        raise broken(f"“{text[:40]}” is not an amount")
    return Decimal(text.replace(",", "."))


def plain_day(text: str) -> date | None:
    """The day of an ISO date or time, with or without its dashes."""
    if text and not compact_date(text):
        raise broken(f"“{text[:40]}” is not a date")
    return compact_date(text)
