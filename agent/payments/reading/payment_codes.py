"""The contents of EPC QR codes (GiroCode) and Swiss QR-bills."""

import re
from datetime import date, timedelta
from decimal import Decimal

from agent.payments.reading.account_numbers import valid_iban
from agent.payments.reading.reading import Reading
from agent.payments.reading.terms import discount_on
from agent.payments.reading.words import says
from agent.text.dates import compact_date
from agent.text.letters import fold
from agent.text.money import plain_decimal

_EPC_CHARSETS = dict(
    zip("12345678", ("utf-8", *(f"iso8859-{n}" for n in (1, 2, 4, 5, 7, 10, 15))), strict=True)
)


def read_code(content: bytes) -> Reading | None:
    """None for a code that is no payment code."""
    head = [line.strip() for line in content.decode("latin-1").split("\n")[:4]]
    reading = Reading("qr")
    try:
        if head[0] == "BCD" and len(head) == 4 and head[3] in ("SCT", "INST"):
            _read_epc(reading, content.decode(_EPC_CHARSETS[head[2]]))
        elif head[0] == "SPC":
            _read_swiss(reading, content.decode("utf-8"))
        else:
            return None
    except (UnicodeDecodeError, KeyError):
        reading.objections.add("bad_code")
    return reading


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n")] + [""] * 34


def _note_payment(reading: Reading, payee: str, account: str, amount: str, currency: str) -> Decimal | None:
    iban, value = valid_iban(account), plain_decimal(amount)
    if not iban or (amount and (value is None or value < 0)) or not re.fullmatch("[A-Z]{3}", currency):
        reading.objections.add("bad_code")
        value = None
    else:
        reading.note("currency", currency)
    reading.ibans = [iban] if iban else []
    reading.note("payee", payee)
    reading.note("iban", iban)
    reading.note("amount", value)
    return value


def _read_epc(reading: Reading, text: str) -> None:
    bic, payee, account, amount, _, reference, message = _lines(text)[4:11]
    _note_payment(reading, payee, account, amount[3:], amount[:3] or "EUR")
    reading.note("bic", bic)
    reading.note("reference", reference or message)


def _read_swiss(reading: Reading, text: str) -> None:
    lines = _lines(text)
    amount = _note_payment(reading, lines[5], lines[3], lines[18], lines[19])
    kind, reference, message, trailer, billing = lines[27:32]
    needs_qr_reference = "30000" <= lines[3].replace(" ", "")[4:9] <= "31999"
    if trailer != "EPD" or needs_qr_reference != (kind == "QRR") or (kind == "NON") == bool(reference):
        reading.objections.add("bad_code")
    if says("not_for_payment", fold(message)):
        reading.objections.add("nothing_due")
    reading.values["swiss_qr"] = text
    reading.note("reference", reference)
    reading.note("message", message)
    if billing.startswith("//S1/"):
        parts = [part.replace("\\/", "/") for part in re.split(r"(?<!\\)/", billing[5:])]
        tags = dict(zip(parts[::2], parts[1::2], strict=False))
        reading.note("number", tags.get("10"))
        if issued := compact_date("20" + tags.get("11", "")):
            reading.note("issued", issued)
            _read_conditions(reading, tags.get("40", ""), issued, amount)


def _read_conditions(reading: Reading, conditions: str, issued: date, amount: Decimal | None) -> None:
    for percent, days in reversed(re.findall(r"(?:^|;)([0-9]{1,2}(?:\.[0-9]+)?):([0-9]{1,3})", conditions)):
        deadline = issued + timedelta(int(days))
        if not Decimal(percent):
            reading.note("due", deadline)
        elif amount:
            reading.note("discount", discount_on(amount, Decimal(percent), deadline))
