"""Sums of money as they are printed, typed and exported. What reads in two ways is never guessed silently."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from connectors.errors import SaysoError

CENT = Decimal("0.01")
_CODES = "eur usd gbp chf cad aud nzd sek nok dkk pln czk huf ron inr jpy cny sgd hkd zar mxn brl aed"
_SIGNS = {code: code.upper() for code in _CODES.split()} | {
    "€": "EUR", "euro": "EUR", "euros": "EUR", "£": "GBP", "₹": "INR", "rs.": "INR", "¥": "JPY", "$": "$",
    "us$": "USD", "ca$": "CAD", "c$": "CAD", "au$": "AUD", "a$": "AUD", "nz$": "NZD", "r$": "BRL",
    "hk$": "HKD", "s$": "SGD", "us dollars": "USD",
    "fr.": "CHF", "sfr.": "CHF", "zł": "PLN", "kč": "CZK", "kr": "kr", "kr.": "kr",
}  # fmt: skip
SHARED_SIGNS = {"$", "kr"}
IN_PROSE = {
    "EUR": r"€|eur(?:os?)?",
    "USD": r"\$|usd|dollars?",
    "GBP": r"£|gbp|pounds?|quid",
    "CHF": r"chf|franken|francs?",
}
"""Enough to tell whether two sentences name the same sum, and too loose to pay by."""
_SIGN = "|".join(
    "(?<![a-z])" * sign[0].isalpha() + re.escape(sign) + "(?![a-z])" * sign[-1].isalpha()
    for sign in sorted(_SIGNS, key=len, reverse=True)
)
CURRENCY = re.compile(_SIGN)
"""For text in lower case."""
# Many codes are words too ("try", "all"), so the rarer ones count only in capitals.
_ANY_CURRENCY = re.compile(rf"(?i:{_SIGN})|(?<![A-Za-z])(?P<code>[A-Z]{{3}})(?![A-Za-z])")
_GROUPED = {
    mark: re.compile(
        rf"(\d{{0,20}}|[1-9]\d{{0,2}}(?:[{other} '’]\d{{2,3}}){{0,3}}[{other} '’]\d{{3}})"
        rf"(?:[{mark}](\d{{1,17}}))?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_NUMBER = re.compile(
    r"(?<![\d/])(?<!\d[.,':])"
    r"(?P<whole>\d{1,3}(?P<mark>[.,' ])\d{3}(?:(?P=mark)\d{3}){0,2}|\d{1,2}(?:,\d\d){1,2},\d{3}|\d{1,9})"
    r"(?:(?P<point>[.,])(?P<cents>\d{1,2}|--?))?(?![\d/]|[.,':]\d| ?%)"
)
_BEFORE = re.compile(
    rf"(?P<minus>(?<![\w%])-|\(|\./\. ?|(?<![^\t\n])- )?"
    rf"(?:(?P<sign>{_SIGN})(?: ?\$)?[ \t]?(?P<inner>- ?|\()?)?\Z"
)
_AFTER = re.compile(
    rf"(?P<minus>-(?!\w))?(?:[ \t]?(?P<sign>{_SIGN})(?! ?\d+[.,]\d))?"
    r"(?P<credit> ?cr\b|-(?!\w))?(?P<close>\))?"
)


class Money(NamedTuple):
    """`start` and `end` include the currency. `ambiguous` is for 1.234, which is read as thousands."""

    value: Decimal
    currency: str | None
    start: int
    end: int
    ambiguous: bool = False


def currency_code(sign: str) -> str:
    """A shared sign stays as it is, since it names no country."""
    return _SIGNS[sign]


def find_money(folded: str) -> Iterator[Money]:
    """A number is money if it has two decimals or a currency."""
    taken = 0
    for number in _NUMBER.finditer(folded):
        if number["mark"] and number["mark"] == number["point"]:
            continue
        before = _BEFORE.search(folded, max(taken, number.start() - 9), max(taken, number.start()))
        after = _AFTER.match(folded, number.end())
        assert before and after
        sign = before["sign"] or after["sign"]
        cents = number["cents"] or ""
        if not sign and (
            (len(cents) != 2 and cents != "-") or folded[number.start() - 1 : number.start()].isalpha()
        ):
            continue
        # A currency in a neighbouring cell does not make money of a quantity, a year or an account number.
        if not cents and "\t" in (before[0] if before["sign"] else after[0]):
            continue
        value = Decimal(re.sub(r"\D", "", number["whole"]) + "." + (cents.strip("-") or "0")).quantize(CENT)
        opening = before["minus"] or before["inner"]
        # Brackets make a figure negative in a column; in a sentence they are only brackets.
        bracketed = after["close"] and folded[max(before.start() - 1, 0)] in "\t\n:" + folded[:1] * (
            not before.start()
        )
        bracketed = bracketed or (after["close"] and folded[before.start() - 2 : before.start()] == ": ")
        negative = (opening and (opening != "(" or bracketed)) or after["minus"] or after["credit"]
        ambiguous = not cents and number["mark"] in (".", ",") and len(number["whole"]) < 8
        currency = _SIGNS[sign] if sign else None
        if ambiguous and number["mark"] == "," and currency in ("$", "USD", "GBP"):
            ambiguous = False
        taken = after.end() if after["sign"] and not before["sign"] else number.end()
        yield Money(-value if negative and value else value, currency, before.start(), taken, ambiguous)


def plain_decimal(text: str | None) -> Decimal | None:
    """An amount as XML and payment codes write it. One with fractions of a cent is refused."""
    if not text or not re.fullmatch(r"[+-]?(?:[0-9]{1,12}(?:\.[0-9]{0,2}0{0,9})?|\.[0-9]{1,2})", text):
        return None
    return Decimal(text).quantize(CENT) + 0


def by_decimal_mark(digits: str) -> dict[str, Decimal]:
    """The value under each decimal mark that fits: 1.234 has two values, 1.234,50 one, 12.34.5 none."""
    spaced = re.sub(r"\s", " ", digits)
    return {
        mark: Decimal(f"{re.sub('[^0-9]', '', found[1]) or 0}.{found[2] or ''}")
        for mark, pattern in _GROUPED.items()
        if digits and (found := pattern.fullmatch(spaced))
    }


def parse_amount(typed: str) -> Decimal:
    """Takes either decimal mark, and refuses what could mean two amounts."""
    values = set(by_decimal_mark(typed).values())
    if len(values) > 1:
        raise SaysoError(f"“{typed}” can be read in two ways.", "Type it with its cents, like 1234.00.")
    if not values or int(min(values).as_tuple().exponent) < -2:
        raise SaysoError(f"“{typed[:40]}” is not an amount.", "Type it like 1234.50 or 1234,50.")
    return values.pop().quantize(CENT)


def split_currency(text: str) -> tuple[str, str]:
    """The text without its currency, and that as a code, or as written if several share the sign."""
    for found in _ANY_CURRENCY.finditer(text):
        if not found["code"] or _is_code(found["code"]):
            code = found[0] if found[0] == "¥" else _SIGNS.get(found[0].lower(), found[0])
            return text[: found.start()] + text[found.end() :], code
    return text, ""


def _is_code(letters: str) -> bool:
    from babel.core import get_global

    return letters in get_global("all_currencies")


def money(amount: Decimal | None, currency: str | None) -> str:
    """For reading: 1,234.50 EUR. With both marks, it cannot be taken for another amount."""
    return "" if amount is None else f"{Decimal(plain_amount(amount)):,f} {currency or ''}".strip()


def plain_amount(amount: Decimal) -> str:
    """With two decimals, and never rounded."""
    two = f"{amount:.2f}"
    return two if Decimal(two) == amount else f"{amount:f}"
