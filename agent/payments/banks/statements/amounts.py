"""The amounts of a table: their decimal mark, which way the money went, and whether the balance agrees."""

import hashlib
import re
from collections import defaultdict
from decimal import Decimal

from agent.payments.banks.statements import balances
from agent.payments.banks.statements.columns import Columns
from agent.payments.banks.statements.doubts import Doubts, Reading
from agent.payments.banks.statements.figures import DIRECTIONS, Figure, figure
from agent.payments.banks.statements.model import Row, broken
from agent.text.letters import fold
from agent.text.sizes import counted

_NOTHING = Figure({".": Decimal(), ",": Decimal()}, 0, "")
_WAYS = {"out": "Money that went out", "in": "Money that came in"}
_MOST_MARKS = 8
# What card issuers call the payment of their own bill, in folded text.
_REPAYMENT = re.compile(
    r"(payment|pymt|autopay|zahlung|paiement|betaling|pago|pagamento)\W.{0,25}"
    r"\b(thank|received|dank|erhalten|merci|recu|bedankt|ontvangen|gracias|recibido|grazie|ricevuto|recebido)"
)
# On a current account, such a word is followed by whom it went to.
_BARE_PAYMENT = re.compile(
    r"(payment|pymt|autopay|zahlung|ausgleich|paiement|reglement|betaling|pago|pagamento)[^a-z]*$"
)
_REFUND = re.compile(r"refund|return|cash ?back|reward|credit|erstatt|gutschrift|rembours|reembols|estorno")


class Amounts:
    def __init__(self, entries: list[Row], columns: Columns, is_card: bool, doubts: Doubts) -> None:
        self._entries, self._is_card, self._doubts = entries, is_card, doubts
        self._at = {role: column for column, role in enumerate(columns)}
        self._money = ["amount"] if "amount" in columns else ["debit", "credit"]
        self._figures = [[self._figure(row, role) for role in self._money] for row in entries]
        self._mark = self._decimal_mark()
        self._balances = [self._value(row, "balance") for row in entries]
        self.notes: list[str] = []

    def read(self) -> list[tuple[Decimal, str]]:
        """Each entry's amount, and the currency if it stands in the same cell."""
        if len(self._money) == 1:
            sizes = [self._size(own[0]) for own in self._figures]
            amounts = [size * sign for size, sign in zip(sizes, self._signs(sizes), strict=True)]
        else:
            # Some banks write their debits with a minus. Among plain debits, one with a minus is a reversal.
            plain = sum(debit.sign or 1 for debit, _ in self._figures if self._size(debit)) >= 0
            amounts = [
                self._size(credit) * (credit.sign or 1)
                + self._size(debit) * (debit.sign or 1) * (-1 if plain else 1)
                for debit, credit in self._figures
            ]
        return list(zip(amounts, (own[0].currency or own[-1].currency for own in self._figures), strict=True))

    def check_balance(self, amounts: list[Decimal]) -> None:
        """`amounts` has 0 for what is not booked. A card's balance may count the other way."""
        broken_at = min(self._breaks(amounts), self._breaks([-amount for amount in amounts]), key=len)
        if broken_at:
            more = f", and {counted(len(broken_at) - 1, 'time')} more" if broken_at[1:] else ""
            self.notes.append(
                f"The balance does not follow from the amounts in line {self._entries[broken_at[0]].number}"
                f"{more}. Lines may be missing from the file, or a column may be set wrongly."
            )

    def _breaks(self, amounts: list[Decimal]) -> list[int]:
        """A file may hold several accounts or currencies, each with its own balance."""
        accounts: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        for at, row in enumerate(self._entries):
            accounts[self._cell(row, "account"), self._cell(row, "currency")].append(at)
        fees = [abs(self._value(row, "fee") or Decimal(0)) for row in self._entries]
        return min(
            (
                sorted(
                    own[at]
                    for own in accounts.values()
                    for at in balances.breaks([net[n] for n in own], [self._balances[n] for n in own])
                )
                for net in (amounts, [amount - fee for amount, fee in zip(amounts, fees, strict=True)])
            ),
            key=len,
        )

    def _cell(self, row: Row, role: str) -> str:
        return row[self._at.get(role)]

    def _figure(self, row: Row, role: str) -> Figure:
        cell = self._cell(row, role)
        if role != "amount" and cell in ("", "-", "–"):
            return _NOTHING
        if found := figure(cell):
            return found
        raise broken(f"“{cell[:40]}” in line {row.number} is not an amount")

    def _size(self, found: Figure) -> Decimal:
        return found.sizes.get(self._mark, next(iter(found.sizes.values())))

    def _value(self, row: Row, role: str) -> Decimal | None:
        found = figure(self._cell(row, role))
        return self._size(found) * (found.sign or 1) if found else None

    def _decimal_mark(self) -> str:
        readings: list[Reading] = []
        for row, own in zip(self._entries, self._figures, strict=True):
            readings += [
                (row, self._cell(row, role), each.sizes) for role, each in zip(self._money, own, strict=True)
            ]
            if (balance := figure(self._cell(row, "balance"))) and len(balance.sizes) == 1:
                readings.append((row, self._cell(row, "balance"), balance.sizes))
        # Three digits after the mark are mostly thousands.
        ways = ",." if any(re.search(r"\.\d{3}\b", cell) for _, cell, _ in readings) else ".,"
        return self._doubts.agree("decimal", readings, ways, "{0:f}")

    def _signs(self, sizes: list[Decimal]) -> list[int]:
        written = [own[0].sign for own in self._figures]
        marks = self._with_directions(written)
        if not any(marks):
            by_balance = self._by_balance(sizes)
            if by_balance is None or -1 not in by_balance:
                return [self._ask("sign", self._entries[0])] * len(marks) if marks else []
            marks = [mark or self._ask_once(row) for mark, row in zip(by_balance, self._entries, strict=True)]
        elif 0 in marks and 1 not in marks and self._is_inverted(marks, sizes):
            return [-(mark or 1) for mark in marks]
        # Where only credits are marked, the rest are debits.
        unmarked = 1 if -1 in marks else -1
        return [mark or unmarked for mark in marks]

    def _by_balance(self, sizes: list[Decimal]) -> list[int] | None:
        return None if self._is_card else balances.signs(sizes, self._balances)

    def _ask(self, topic: str, row: Row) -> int:
        cause = (
            f"Nothing says whether “{self._cell(row, 'amount')}” in line {row.number} came in or went out."
        )
        return -1 if self._doubts.settle(topic, cause, _WAYS) == "out" else 1

    def _ask_once(self, row: Row) -> int:
        """The answer holds for this line alone."""
        return self._ask(f"line {hashlib.sha256(ascii(row.cells).encode()).hexdigest()[:12]}", row)

    def _is_inverted(self, marks: list[int], sizes: list[Decimal]) -> bool:
        """Card issuers write spending without a sign, and repayments with a minus."""
        minus = [fold(" ".join(row.cells)) for row, mark in zip(self._entries, marks, strict=True) if mark]
        plain = [
            row for row, mark, size in zip(self._entries, marks, sizes, strict=True) if size and not mark
        ]
        if not plain:
            return False
        remembered = "sign" in self._doubts.answers and len(plain) >= len(minus)
        repaid = [text for text in minus if _REPAYMENT.search(text)]
        only_credits = all(_REPAYMENT.search(text) or _REFUND.search(text) for text in minus)
        if repaid and only_credits and len(plain) >= len(repaid) and not remembered:
            self.notes.append("Read as a card statement: amounts without a minus are spending.")
            return True
        amounts = [size * (mark or 1) for size, mark in zip(sizes, marks, strict=True)]
        if balances.steps(self._balances) and not self._is_card:
            as_written, inverted = len(self._breaks(amounts)), len(self._breaks([-one for one in amounts]))
            if as_written != inverted:
                return inverted < as_written and self._ask("sign", plain[0]) < 0
        # A quiet month on a card has few purchases, so what the lines with a minus are called counts too.
        credits = [text for text in minus if _REFUND.search(text) or _BARE_PAYMENT.search(text)]
        evens_out = len(plain) > 1 and -sum(one for one in amounts if one > 0) in amounts
        is_card_like = (bool(repaid) and sum(amounts) < 0) or 2 * len(credits) > len(minus) or evens_out
        in_doubt = self._is_card or remembered or len(plain) > len(minus) or is_card_like
        return in_doubt and self._ask("sign", plain[0]) < 0

    def _with_directions(self, signs: list[int]) -> list[int]:
        """Takes in a column of "Debit" and "Credit", "S" and "H" or the like, whatever its heading."""
        if "direction" in self._at:
            return self._as_marked()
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
            marked = list(zip(self._entries, signs, ways, strict=True))
            if 0 not in ways and all((sign == -1) == (way == 1) for _, sign, way in marked) and -1 in ways:
                return ways  # a card statement, on which credits have the minus
            for row, sign, way in marked:
                if way == -1 and sign != -1 and re.search("[1-9]", self._cell(row, "amount")):
                    raise broken(f"line {row.number} is a debit without a minus, while other lines have one")
            return [sign or way for sign, way in zip(signs, ways, strict=True)]
        return signs

    def _as_marked(self) -> list[int]:
        """By the column that the person has named, whose words may be in any language."""
        marks = [self._cell(row, "direction").lower() for row in self._entries]
        if len(set(marks)) > _MOST_MARKS:
            raise broken("the column that is set as “In or out” has too many different words for that")
        ways = {}
        for mark in dict.fromkeys(marks):
            cause = f"What are the lines marked “{mark[:40]}”?" if mark else "What are the unmarked lines?"
            ways[mark] = DIRECTIONS.get(mark) or (
                -1 if self._doubts.settle(f"mark {mark[:40]}", cause, _WAYS) == "out" else 1
            )
        return [ways[mark] for mark in marks]
