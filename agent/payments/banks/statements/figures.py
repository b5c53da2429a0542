"""Every way in which a cell or a field of a statement can be read as an amount."""

import re
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import lru_cache

from agent.payments.banks.statements.model import broken
from agent.text.dates import by_order, compact_date
from agent.text.money import by_decimal_mark, split_currency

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

    @property
    def likely_value(self) -> Decimal:
        """For guessing which column is which: 1.234 counts as thousands."""
        return max(self.sizes.values()) * (self.sign or 1)


def is_date(cell: str) -> bool:
    """A spreadsheet's count of days is a date only under a heading that says so."""
    return len(cell) > 5 and bool(by_order(cell))


@lru_cache(maxsize=4096)
def figure(cell: str) -> Figure | None:
    if len(cell) > 50:
        return None
    text, currency = split_currency(cell.replace("−", "-").replace("–", "-"))
    text = re.sub(r"(?<=\d[.,])--?", "00", split_currency(text)[0].lower().strip(" '"))
    # With an exponent, a spreadsheet may have rounded the cents away.
    if (power := re.fullmatch(r"[-+]?\d[.,](\d+)e([-+]\d\d?)", text)) and len(power[1]) - int(power[2]) >= 2:
        size = abs(Decimal(text.replace(",", ".")))
        return Figure({".": size, ",": size}, -1 if text[0] == "-" else 0, currency)
    parts = re.fullmatch(r"(--|[-+(]|[cd]r|) *([\d.,](?:[\d.,'’ ]*\d)?) *([-+)]|[a-z]{0,2})", text, re.ASCII)
    if not parts:
        return None
    mark = parts[1] + parts[3]
    # A program that puts a minus before each debit puts two before a reversed one.
    sign = {"": 0, "()": -1, "--": 1}.get(mark, DIRECTIONS.get(mark))
    # Spreadsheets leave binary noise, as in 19.989999999999998.
    noisy = re.search(r"[.,]\d{9}", parts[2])
    sizes = {way: round(size, 6) if noisy else size for way, size in by_decimal_mark(parts[2]).items()}
    return Figure(sizes, sign, currency) if sizes and sign is not None else None


def plain_amount(text: str) -> Decimal:
    """From a format that has no thousands marks, though some banks write them, or a decimal comma."""
    sizes = by_decimal_mark(text[1:] if text.startswith(("+", "-")) else text)
    if not sizes or (len(set(sizes.values())) > 1 and "," in text):
        raise broken(f"“{text[:40]}” is not an amount")
    return min(sizes.values()) * (-1 if text[0] == "-" else 1)


def plain_day(text: str) -> date | None:
    """The day of an ISO date or time, with or without its dashes."""
    if text and not compact_date(text):
        raise broken(f"“{text[:40]}” is not a date")
    return compact_date(text)
