"""Checks amounts against the balances that the bank printed beside them."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate, pairwise

Balances = Sequence[Decimal | None]
"""After each line, where the bank gives one."""


def steps(balances: Balances) -> int:
    """How many times the balance can be checked."""
    return max(sum(balance is not None for balance in balances) - 1, 0)


def breaks(amounts: Sequence[Decimal], balances: Balances) -> list[int]:
    """The positions at which the balance does not follow, in the order of lines that fits best."""
    known = [(at, balance) for at, balance in enumerate(balances) if balance is not None]
    total = [Decimal(0), *accumulate(amounts)]
    pairs = list(pairwise(known))
    oldest_first = [j for (i, old), (j, new) in pairs if new - old != total[j + 1] - total[i + 1]]
    newest_first = [i for (i, new), (j, old) in pairs if new - old != total[j] - total[i]]
    # Some banks sort the days one way and the lines of a day the other.
    unused, unordered = Counter(balance for _, balance in known), []
    for at, balance in known:
        unused[balance - amounts[at]] -= 1
        if unused[balance - amounts[at]] < (not amounts[at]):  # a line does not follow itself
            unordered.append(at)
    return min(oldest_first, newest_first, unordered[1:], key=len)


def signs(sizes: Sequence[Decimal], balances: Balances) -> list[int] | None:
    """Which way each unsigned amount moved the balance: 0 for the oldest, which has none before it."""
    known = [balance for balance in balances if balance is not None]
    if len(known) != len(sizes) or len(known) < 2:
        return None
    changes = [new - old for old, new in pairwise(known)]
    ways = [1 if change > 0 else -1 for change in changes]
    oldest_first, newest_first = (list(map(abs, changes)) == list(part) for part in (sizes[1:], sizes[:-1]))
    if oldest_first == newest_first:
        return None
    return [0, *ways] if oldest_first else [*(-way for way in ways), 0]


def between(opening: Decimal | None, closing: Decimal | None, amounts: Sequence[Decimal]) -> list[str]:
    """A note, if the lines do not lead from one balance to the other. Two zeros mean "not given"."""
    if opening is None or closing is None or not (opening or closing) or opening + sum(amounts) == closing:
        return []
    return [
        f"The lines lead from the opening balance of {opening:f} to {opening + sum(amounts):f}, but the bank "
        f"gives {closing:f}. Lines may be missing from the file."
    ]
