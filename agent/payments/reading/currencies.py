"""Which currency is meant where a bill prints none, or a sign that several share."""

from babel.numbers import get_territory_currencies

from agent.payments.reading.domestic import CURRENCY_OF
from agent.payments.reading.reading import Reading
from agent.payments.reading.sheet import Sheet
from agent.payments.reading.words import says
from agent.text.money import CURRENCY, currency_code

_SHARING = {"$": ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN"), "kr": ("SEK", "NOK", "DKK")}
_UNSIGNED = ("SEK", "NOK", "DKK", "ZAR")


def note_currency(reading: Reading, sheet: Sheet, printed: str | None) -> None:
    """`printed` is what stands with the amount: a code, a shared sign or nothing."""
    sign = printed or ("$" if "$" in sheet.text else "")
    currency = _sharing(sign, reading, sheet) if sign in _SHARING else printed or _of_account(reading)
    if not currency and not sign and len(countries := _at_home(_UNSIGNED, sheet)) == 1:
        currency = countries[0]
    reading.values.pop("currency", None)
    reading.places.pop("currency", None)
    reading.note("currency", currency, reading.places.get("amount"))


def _sharing(sign: str, reading: Reading, sheet: Sheet) -> str | None:
    named = [*map(currency_code, CURRENCY.findall(sheet.folded)), _of_account(reading)]
    if stated := next((code for code in named if code in _SHARING[sign]), None):
        return stated
    countries = _at_home(_SHARING[sign], sheet)
    if countries or sign != "$":
        return countries[0] if len(countries) == 1 else None
    return None if says("other_dollars", sheet.folded) else "USD"


def _at_home(codes: tuple[str, ...], sheet: Sheet) -> list[str]:
    return [code for code in codes if says(f"home_of_{code.lower()}", sheet.folded)]


def _of_account(reading: Reading) -> str | None:
    if code := CURRENCY_OF.get(next(iter(reading.values.get("account_fields", ())), "")):
        return code
    return next(iter(get_territory_currencies(reading.values.get("iban", "")[:2])), None)
