"""Which column holds what: by its heading, by its cells, or by the running balance."""

import re
from collections.abc import Callable
from decimal import Decimal
from itertools import permutations

from agent.payments.banks.statements import balances, headings
from agent.payments.banks.statements.doubts import Doubts
from agent.payments.banks.statements.figures import DIRECTIONS, figure, is_date
from agent.payments.banks.statements.grid import Grid
from agent.payments.banks.statements.model import MONEY_ROLES, ROLES
from agent.text.money import split_currency
from connectors.errors import SaysoError

Columns = list[str]
"""For each column, one of ROLES."""
_SAMPLE = 200
_MOST_FIGURE_COLUMNS = 6
_IBAN = re.compile(r"[A-Z]{2}\d\d[A-Z\d ]{11,}", re.I)


def choose(grid: Grid, doubts: Doubts) -> Columns:
    """What the person has set for this layout, or else the guess, which they confirm if it is unsure."""
    chosen = doubts.answers.get("columns", "").split(",")
    if any(chosen) and set(chosen) <= ROLES.keys():
        return (chosen + [""] * grid.width)[: grid.width]
    guess = _Guess(grid)
    if guess.doubt:
        doubts.settle("columns", guess.doubt, {",".join(guess.columns): "As Sayso guesses"})
    return guess.columns


def check(columns: Columns) -> None:
    if "day" not in columns and "value_day" not in columns:
        raise SaysoError("No column is set as the date.")
    if ("amount" in columns) == ("debit" in columns or "credit" in columns):
        raise SaysoError("Set either one column as the amount, or those for money out and money in.")
    if twice := next((r for r in columns if r not in ("", "text") and columns.count(r) > 1), None):
        raise SaysoError(f"Only one column can be “{ROLES[twice]}”.")


class _Guess:
    def __init__(self, grid: Grid) -> None:
        self.columns: Columns = [""] * grid.width
        self.doubt = ""
        self._heading = grid.shape.heading.cells if grid.shape.heading else [""] * grid.width
        self._named = headings.roles(self._heading)
        self._all_rows = grid.rows
        self._rows = [row for row in grid.rows if any(map(is_date, row.cells))][:_SAMPLE] or grid.rows[:1]
        self._cells = [[row[n] for row in self._rows if row[n]] for n in range(grid.width)]
        named_money = [n for role in MONEY_ROLES for n in self._named.get(role, [])]
        fits = any(len(row.cells) == grid.width or any(row[n] for n in named_money) for row in grid.rows)
        if named_money and grid.rows and not fits:  # the headings belong to other columns than these
            self._named, self._heading = {}, [""] * grid.width
        self._find_dates()
        self._find_money()
        self._find_the_rest()

    def _most(self, column: int, test: Callable[[str], object]) -> bool:
        return sum(bool(test(cell)) for cell in self._cells[column]) * 2 > len(self._cells[column])

    def _free(self, role: str = "") -> list[int]:
        """The columns without a job yet: all of them, or those whose heading names this role."""
        return [
            n
            for n in (self._named.get(role, []) if role else range(len(self.columns)))
            if not self.columns[n]
        ]

    def _take(self, role: str, candidates: list[int]) -> None:
        if candidates:
            self.columns[candidates[0]] = role

    def _find_dates(self) -> None:
        self._take("day", sorted(self._free("day"), key=lambda n: not self._most(n, is_date)))
        # "Valuta" is a date in German and a currency in Dutch.
        self._take("value_day", [n for n in self._free("value_day") if self._most(n, is_date)])
        if not any(self.columns):
            dates = [n for n in self._free() if self._most(n, is_date)]
            dates.sort(key=lambda n: self._most(n, str.isdigit))
            self._take("day", dates or self._free("value_day"))
            self._take("value_day", [n for n in dates[1:] if not self._most(n, str.isdigit)])

    def _figure_columns(self) -> list[int]:
        """Columns of bare digits come last: they are mostly ids."""
        named = {n for role, columns in self._named.items() if role not in MONEY_ROLES for n in columns}
        found = [n for n in self._free() if n not in named and self._most(n, figure)]
        return sorted(found, key=self._is_bare)

    def _is_bare(self, column: int) -> bool:
        return all(map(str.isdigit, self._cells[column]))

    def _find_money(self) -> None:
        amounts = [
            n for n in self._free("amount") if not self._most(n, lambda c: is_date(c) and not figure(c))
        ]
        debits, credits = self._free("debit"), self._free("credit")
        self._take("balance", self._free("balance"))
        if debits and credits and not (amounts and self._is_better(amounts[0], debits[0], credits[0])):
            self._take("debit", debits)
            self._take("credit", credits)
        elif amounts:
            self._take("amount", amounts)
            key = headings.bare_key(self._heading[amounts[0]])
            rivals = [n for n in amounts if headings.bare_key(self._heading[n]) == key]
            if any(self._cells[n] != self._cells[amounts[0]] for n in rivals if self._cells[n]):
                self.doubt = "More than one column could hold the amount."
        else:
            self._find_money_by_content()
        money = [n for n, role in enumerate(self.columns) if role in MONEY_ROLES]
        others = [n for n in self._figure_columns() if not self._is_bare(n)]
        for row in self._rows:
            if not any(row[n] for n in money) and any(figure(row[n]) for n in others):
                self.doubt = f"Line {row.number} has a figure, but not in the column of the amounts."
                break

    def _is_better(self, amount: int, debit: int, credit: int) -> bool:
        """Beside debit and credit columns, the amount is often unsigned, or in the shop's currency."""
        split = [(figure(row[debit]), figure(row[credit])) for row in self._rows if row[amount]]
        signed = any((found := figure(cell)) and found.sign < 0 for cell in self._cells[amount])
        return not all(map(any, split)) and (signed or not any(map(any, split)))

    def _find_money_by_content(self) -> None:
        found = self._figure_columns()[:_MOST_FIGURE_COLUMNS]
        if self._prove_by_balance(found):
            return
        likely = [n for n in found if not self._is_bare(n)] or found
        values = {n: self._values(n) for n in likely}
        apart = [
            (a, b)
            for a, b in permutations(sorted(likely), 2)
            if not any(x and y for x, y in zip(values[a], values[b], strict=True))
            and any(values[a])
            and any(values[b])
        ]
        if apart:
            debit, credit = max(apart, key=lambda pair: self._looks_out(*pair))
            self.columns[debit], self.columns[credit] = "debit", "credit"
            self.doubt = "Nothing says which column is money out, and which is money in."
        else:
            self._take("amount", sorted(likely, key=lambda n: not any((v or 0) < 0 for v in values[n])))
            if len(likely) != 1:
                self.doubt = (
                    "More than one column could hold the amount." if likely else "No column has amounts."
                )

    def _looks_out(self, debit: int, credit: int) -> bool:
        return debit in self._named.get("debit", []) or credit in self._named.get("credit", [])

    def _values(self, column: int) -> list[Decimal | None]:
        figures = (figure(row[column]) for row in self._rows)
        return [found.likely_value if found else None for found in figures]

    def _prove_by_balance(self, found: list[int]) -> bool:
        """A card's balance rises with spending, so it proves two columns only in their usual order."""
        named = [n for n, role in enumerate(self.columns) if role == "balance"]
        values = {n: self._values(n) for n in found + named}
        sums: dict[tuple[int, ...], list[Decimal]] = {
            (n,): [value or Decimal(0) for value in values[n]] for n in found
        }
        sums |= {
            (a, b): [y - abs(x) for x, y in zip(sums[a,], sums[b,], strict=True)]
            for a, b in permutations(found, 2)
            if a < b and any(sums[a,]) and any(sums[b,])
        }
        # Each row must have its amount in them, unless it has no figure but the balance.
        for balance in named or found:
            paying = [
                at for at in range(len(self._rows)) if any(values[n][at] for n in found if n != balance)
            ]
            for money, amounts in sums.items():
                enough = balance not in money and paying and all(amounts[at] for at in paying)
                enough = enough and balances.steps(values[balance]) >= 2
                if enough and not balances.breaks(amounts, values[balance]):
                    roles = ["amount"] if len(money) == 1 else ["debit", "credit"]
                    for column, role in zip((balance, *money), ("balance", *roles), strict=True):
                        self.columns[column] = role
                    return True
        return False

    def _find_the_rest(self) -> None:
        self._take("currency", [n for n in self._free("currency") if self._most(n, lambda c: len(c) <= 4)])
        ibans = [n for n in self._free("iban") if any(_IBAN.fullmatch(row[n]) for row in self._all_rows)]
        self._take("iban", ibans)
        for role in ("name", "payer", "account", "end_to_end_id", "status", "fee"):
            self._take(role, self._free(role))
        if "iban" in self.columns and "name" in self.columns:
            # "IBAN" is the other party's at most banks. One that stands beside several names is their own.
            parties = {(row[ibans[0]], row[self.columns.index("name")]) for row in self._rows}
            if len(parties) > 1 and len({iban for iban, _ in parties}) == 1:
                self.columns[ibans[0]] = "" if "account" in self.columns else "account"
        for column in self._free("text"):
            self.columns[column] = "text"
        named = {n for columns in self._named.values() for n in columns}
        for column in self._free():
            if column not in named and self._cells[column]:
                self.columns[column] = self._by_cells(column)

    def _by_cells(self, column: int) -> str:
        """Words under an unknown heading may be the purpose, so they are kept unless they tell nothing."""
        cells, heading = self._cells[column], self._heading[column]
        if all(cell.lower() in DIRECTIONS for cell in cells):
            return ""
        if all(split_currency(cell)[1] == cell for cell in cells):
            return "" if heading or "currency" in self.columns else "currency"
        if headings.is_idle(heading) or self._most(column, lambda cell: figure(cell) and not cell.isdigit()):
            return ""
        if not heading:
            return "" if self._most(column, is_date) else "text"
        has_words = self._most(column, re.compile(r"[^\W\d_]{2}").search) and not self._most(column, is_date)
        if "text" in self.columns:
            # Names and references differ from line to line and have capitals or digits. Flags would be noise.
            varies = len(set(cells)) >= min(len(cells), 2)
            has_words &= varies and self._most(
                column, lambda cell: cell != cell.lower() or re.search(r"\d", cell)
            )
        return "text" if has_words else ""
