"""Splits "50 EUR to NAME, IBAN, reference TEXT" into its parts, in each way that leaves no word over."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from agent.text.money import CURRENCY, by_decimal_mark, currency_code, parse_amount
from connectors.banks.iban import compact, is_valid
from connectors.errors import SaysoError

IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b")
_LONGEST = 400
_TAKEN = "\0"
_SIGN = f"(?i:{CURRENCY.pattern})"
_DIGITS = r"[.,]?\d(?:[\d.,'’]*\d)?"
_SUM = re.compile(rf"{_SIGN} ?{_DIGITS}|{_DIGITS} ?{_SIGN}")
_WHOLE_SUM = re.compile(
    rf"(?P<before>{_SIGN})? ?(?P<digits>{_DIGITS}(?: \d[\d.,]*)*)(?:[.,]-)? ?(?(before)|(?P<after>{_SIGN}))"
)
_LABEL = r"(?:(?:with|mit) )?(?:reference|ref\.?|verwendungszweck)"
_REFERENCE = re.compile(rf"(?<![^ ,])(?:(?P<label>{_LABEL})(?:: ?| )|(?:for|für) )(?P<text>[^\0]+)", re.I)
# With a capital, and in the middle of a name, the word may belong to it: "The Reference Shop".
_SURE_LABEL = re.compile(rf"\b{_LABEL}[ :]|(?i:(?:, ?{_LABEL}\b|\b{_LABEL}:))|Verwendungszweck")
_BEFORE_IBAN = re.compile(
    r"(?:(?:^|,| (?:to|into|at|on|auf)) ?(?:(?:the|his|her|their|das|die) )?(?i:account|konto|iban)"
    r"|\b(?:account|(?i:iban))|\b(?:to|into|at|on|an|auf))?:? ?$"
)
_TO = {"en": "to", "de": "an"}


class TypedPayment(NamedTuple):
    payee: str
    amount: Decimal
    currency: str
    iban: str
    reference: str


def readings_of(words: str, language: str) -> list[TypedPayment]:
    """Several if the words leave it open: "Homes for Dogs" may be a name, or a name and a reference."""
    text = " ".join(words.replace(_TAKEN, " ").split())
    readings = []
    if len(text) <= _LONGEST and len(IBAN.findall(text)) == 1:
        iban, text = _take_iban(text)
        for digits, currency, without_sum in _sums(text):
            for reference, rest in _references(without_sum):
                for payee in _payees(rest, language):
                    readings.append(TypedPayment(payee, parse_amount(digits), currency, iban, reference))
    if not readings:
        raise not_a_payment()
    return list(dict.fromkeys(readings))


def not_a_payment() -> SaysoError:
    return SaysoError(
        "A payment needs one amount with its currency, a name and one IBAN.",
        "Write it by itself, like “pay 50 EUR to NAME, IBAN, reference TEXT”.",
    )


def _take_iban(text: str) -> tuple[str, str]:
    """What follows an IBAN can look like its last group, so the check digits say where it ends."""
    [found] = IBAN.finditer(text)
    ends = [found.start() + group.end() for group in re.finditer(r"\S+", found[0])]
    end = next((end for end in ends if is_valid(compact(text[found.start() : end]))), found.end())
    before = _BEFORE_IBAN.sub("", text[: found.start()])
    return compact(text[found.start() : end]), f"{before} {_TAKEN} {text[end:]}"


def _sums(text: str) -> Iterator[tuple[str, str, str]]:
    """Each run of words that is a sum, as digits, currency and the other words."""
    words = text.split()
    for start in range(len(words)):
        for end in range(start + 1, min(start + 6, len(words)) + 1):
            found = _WHOLE_SUM.fullmatch(" ".join(words[start:end]).rstrip(",;"))
            if found and by_decimal_mark(found["digits"]):
                currency = currency_code((found["before"] or found["after"]).lower())
                if currency.isalpha():  # "$" names no country
                    yield found["digits"], currency, " ".join([*words[:start], _TAKEN, *words[end:]])


def _references(text: str) -> Iterator[tuple[str, str]]:
    yield "", text
    for start in range(len(text)):
        found = _REFERENCE.match(text, start)
        if found and (found["label"] or not _SURE_LABEL.search(found["text"])):
            yield found["text"].strip(" ,"), text[:start] + _TAKEN + text[found.end() :]


def _payees(rest: str, language: str) -> list[str]:
    """What is left must stand in one piece, or a word would be lost or join the name."""
    pieces = [piece for piece in rest.split(_TAKEN) if piece.strip(" ,;.")]
    if len(pieces) != 1 or _SUM.search(pieces[0]) or _SURE_LABEL.search(pieces[0]):
        return []
    name = pieces[0].strip(" ,;")
    first, _, others = name.partition(" ")
    if first in ("for", "für") or name.endswith((" with", " mit")):
        return []
    if CURRENCY.fullmatch(first.lower()) and not first.istitle():
        return []
    if first.lower() not in _TO.values():
        return [name]
    # "An Nguyen" and "To Lam" are names.
    return [one for one in ([others] if first == _TO.get(language) else [name, others]) if one]
