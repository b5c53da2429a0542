"""Which currency is meant where a bill prints none, or a sign that several share."""

from babel.numbers import get_territory_currencies

from agent.payments.reading.reading import Reading
from agent.payments.reading.sheet import Sheet
from agent.payments.reading.words import says
from agent.text.money import CURRENCY, currency_code

_SHARING = {"$": ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN"), "kr": ("SEK", "NOK", "DKK")}
_OF_ACCOUNT = {"Sort code": "GBP", "Routing number": "USD", "BSB": "AUD", "BPAY code": "AUD", "IFSC": "INR"}


def note_currency(reading: Reading, sheet: Sheet, printed: str | None) -> None:
    """`printed` is what stands with the amount: a code, a shared sign or nothing."""
    sign = printed or ("$" if "$" in sheet.text else "")
    currency = _sharing(sign, reading, sheet) if sign in _SHARING else printed or _of_account(reading)
    reading.values.pop("currency", None)
    reading.places.pop("currency", None)
    reading.note("currency", currency, reading.places.get("amount"))


def _sharing(sign: str, reading: Reading, sheet: Sheet) -> str | None:
    named = [*map(currency_code, CURRENCY.findall(sheet.folded)), _of_account(reading)]
    if stated := next((code for code in named if code in _SHARING[sign]), None):
        return stated
    countries = [code for code in _SHARING[sign] if says(f"home_of_{code.lower()}", sheet.folded)]
    if countries or sign != "$":
        return countries[0] if len(countries) == 1 else None
    return None if says("other_dollars", sheet.folded) else "USD"


def _of_account(reading: Reading) -> str | None:
    if code := _OF_ACCOUNT.get(next(iter(reading.values.get("account_fields", ())), "")):
        return code
    return next(iter(get_territory_currencies(reading.values.get("iban", "")[:2])), None)
