"""What an electronic invoice asks for."""

import re
from datetime import date, timedelta
from decimal import Decimal

from agent.payments.reading import standing
from agent.payments.reading.account_numbers import valid_iban
from agent.payments.reading.bill import Discount, Own
from agent.payments.reading.domestic import domestic_account
from agent.payments.reading.names import is_own
from agent.payments.reading.reading import Reading
from agent.payments.reading.sheet import Sheet
from agent.payments.reading.terms import Terms, discount_on
from agent.payments.reading.words import says
from agent.text.dates import compact_date
from agent.text.letters import fold
from agent.text.money import plain_decimal

# Codes of UNTDID 1001 (documents) and 4461 (means of payment).
_INVOICES = {
    "380",
    "204",
    "326",
    "386",
    "387",
    "388",
    "393",
    "394",
    "395",
    "575",
    "623",
    "780",
    "875",
    "876",
    "877",
}
_CREDITS = {"381", "81", "83", "261", "262", "296", "308", "396", "420", "458", "532"}
_OTHER_TYPES = {"384": "correction", "389": "self_billed", "325": "pro_forma"}
_DEBITS = {"49", "59"}
_TRANSFERS = {"1", "30", "31", "42", "58", "ZZZ"}
_SKONTO = re.compile(r"#SKONTO#TAGE=(\d{1,3})#PROZENT=(\d{1,2}(?:\.\d+)?)#(?:BASISBETRAG=([\d.]+)#)?")
_MAX_PROSE = 50_000


def read_structured(fields: dict[str, list[str]], own: Own) -> Reading:
    one = {name: " ".join(values[0].split()) for name, values in fields.items() if values}
    reading = Reading("xml")
    for name in ("number", "currency", "reference"):
        reading.note(name, one.get(name))
    total, prepaid, amount = (plain_decimal(one.get(name)) for name in ("total", "prepaid", "amount"))
    if "amount" not in one and total is not None:
        amount = total - (prepaid or 0)
    reading.note("amount", amount)
    reading.note("total", total)
    reading.note("issued", issued := compact_date(one.get("issued")))
    reading.note("due", max(filter(None, map(compact_date, fields["due"])), default=None))
    reading.values["phones"] = tuple(fields["phones"])
    _note_destination(reading, fields, one)

    prose = "\n\n".join(fields["terms"] + fields["means_text"] + fields["notes"])
    sheet = Sheet.of_text(prose[:_MAX_PROSE], "xml")
    reading.objections |= standing.objections(sheet)
    terms = Terms(sheet, month_first=False, issued=issued)
    if "due" not in reading.values and (due := terms.due()):
        reading.note("due", due.value)
    if amount and issued:
        stated = terms.discount(amount, [])
        reading.note("discount", _discount(one, prose, amount, issued) or (stated and stated.value))

    kind, means = one.get("type", "380"), set(fields["means"])
    seller_mail = {address.lower() for address in fields["seller_mail"]}
    is_seller = is_own(one.get("seller", ""), own) or bool(seller_mail & {a.lower() for a in own.addresses})
    objections = {
        "credit_note" if kind in _CREDITS else _OTHER_TYPES.get(kind, "document_type"): kind not in _INVOICES,
        "direct_debit": bool(means & _DEBITS or fields["mandate"]),
        "other_means": bool(means and not means & _TRANSFERS),
        "own_invoice": is_seller and not is_own(one.get("buyer", ""), own),
        "instalments": any(plain_decimal(part) not in (amount, 0) for part in fields["instalments"][1:]),
        "no_currency": not re.fullmatch("[A-Z]{3}", one.get("currency", "")),
    }
    reading.objections |= {why for why, applies in objections.items() if applies}
    return reading


def _note_destination(reading: Reading, fields: dict[str, list[str]], one: dict[str, str]) -> None:
    # Sellers also fill the account's name with the name of their bank, or with "current account".
    holder = None if says("bank", fold(one.get("holder", ""))) else one.get("holder")
    reading.note("payee", one.get("payee") or holder or one.get("seller"))
    reading.ibans = list(dict.fromkeys(filter(None, map(valid_iban, fields["accounts"]))))
    if reading.ibans:
        reading.note("iban", reading.ibans[0])
        if len(fields["bank"]) == len(reading.ibans) == 1:
            reading.note("bic", one["bank"])
    elif account := domestic_account(one.get("bank", ""), one.get("accounts", "")):
        reading.values["account_fields"] = account
        reading.note("account", " ".join(account.values()))
    elif re.match("[A-Z]{2}[0-9]{2}", one.get("accounts", "")):
        reading.objections.add("bad_iban")


def _discount(one: dict[str, str], prose: str, amount: Decimal, issued: date) -> Discount | None:
    coded = _SKONTO.search(prose)
    stated = (one.get(f"discount_{part}") for part in ("days", "percent", "base"))
    days, percent, base = map(plain_decimal, coded.groups() if coded else stated)
    if days is None or not 0 <= days < 1000 or not percent:
        return None
    start = compact_date(one.get("discount_from")) or issued
    return discount_on(amount, percent, start + timedelta(int(days)), base)
