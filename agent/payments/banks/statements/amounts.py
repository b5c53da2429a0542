"""The amounts of a CSV file: their decimal mark, and which way the money went."""

import re
from decimal import Decimal

from agent.payments.banks.statements.doubts import Doubts, Reading
from agent.payments.banks.statements.figures import DIRECTIONS, Figure, figure
from agent.payments.banks.statements.grid import Row
from connectors.banks.statements.model import broken

_NOTHING = Figure({".": Decimal(), ",": Decimal()}, 0, "")


class Amounts:
    def __init__(
        self, entries: list[Row], columns: list[int], roles: dict[str, list[int]], doubts: Doubts
    ) -> None:
        """`columns` is the one with the amount, or those with the debit and the credit."""
        self._entries, self._columns, self._roles, self._doubts = entries, columns, roles, doubts
        self._figures = [[self._figure(row, column) for column in columns] for row in entries]
        self._mark = self._decimal_mark()

    def read(self) -> list[tuple[Decimal, str]]:
        """Each entry's amount, and the currency if it stands in the same cell."""
        if len(self._columns) == 1:
            amounts = [
                self._size(own[0]) * sign for own, sign in zip(self._figures, self._signs(), strict=True)
            ]
        else:
            # Some banks write their debits with a minus. Among plain debits, one with a minus is a reversal.
            plain = any(self._size(debit) and debit.sign >= 0 for debit, _ in self._figures)
            amounts = [
                self._size(credit) * (credit.sign or 1)
                + self._size(debit) * (debit.sign or 1) * (-1 if plain else 1)
                for debit, credit in self._figures
            ]
        return list(zip(amounts, (own[0].currency or own[-1].currency for own in self._figures), strict=True))

    def _figure(self, row: Row, column: int) -> Figure:
        if len(self._columns) == 2 and row[column] in ("", "-", "–"):
            return _NOTHING
        if found := figure(row[column]):
            return found
        raise broken(f"“{row[column][:40]}” in line {row.number} is not an amount")

    def _size(self, found: Figure) -> Decimal:
        return found.sizes.get(self._mark, next(iter(found.sizes.values())))

    def _decimal_mark(self) -> str:
        readings: list[Reading] = []
        for row, own in zip(self._entries, self._figures, strict=True):
            readings += [
                (row, row[column], each.sizes) for column, each in zip(self._columns, own, strict=True)
            ]
            for column in self._roles.get("balance", []):
                if (balance := figure(row[column])) and len(balance.sizes) == 1:
                    readings.append((row, row[column], balance.sizes))
        return self._doubts.agree("decimal", readings, "{0:f}")

    def _signs(self) -> list[int]:
        marks = self._with_directions([own[0].sign for own in self._figures])
        if marks and (not any(marks) or "card" in self._roles):
            row = self._entries[marks.index(0) if 0 in marks else 0]
            cause = (
                f"Nothing says whether “{row[self._columns[0]]}” in line {row.number} came in or went out."
            )
            way = self._doubts.settle(
                "sign", cause, {"out": "Money that went out", "in": "Money that came in"}
            )
            return [(mark or 1) * (-1 if way == "out" else 1) for mark in marks]
        # Where only credits are marked, the rest are debits.
        unmarked = 1 if -1 in marks else -1
        return [mark or unmarked for mark in marks]

    def _with_directions(self, signs: list[int]) -> list[int]:
        """Takes in a column of "Debit" and "Credit", "S" and "H" or the like, whatever its heading."""
        for column in range(max((len(row.cells) for row in self._entries), default=0)):
            cells = [row[column].lower() for row in self._entries]
            ways = [DIRECTIONS.get(cell, 0) for cell in cells]
            spelled = any(way and len(cell) > 1 for way, cell in zip(ways, cells, strict=True))
            strays = [
                row
                for row, way in zip(self._entries, ways, strict=True)
                if not way and (row[column] or not spelled)
            ]
            if not any(ways) or set(cells) == {"-"}:
                continue
            if strays:
                if {1, -1} <= set(ways) and not any(signs):
                    raise broken(f"line {strays[0].number} is marked neither as a debit nor as a credit")
                continue
            if -1 not in signs:
                return [sign or way for sign, way in zip(signs, ways, strict=True)] if 0 in ways else ways
            for row, sign, way in zip(self._entries, signs, ways, strict=True):
                if way == -1 and sign != -1 and re.search("[1-9]", row[self._columns[0]]):
                    raise broken(f"line {row.number} is a debit without a minus, while other lines have one")
        return signs
