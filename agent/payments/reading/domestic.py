"""Accounts that are no IBAN: each country's own way of naming where the money goes."""

import re
from typing import NamedTuple

from stdnum.us import rtn

from agent.payments.reading.reading import Reading
from agent.payments.reading.sheet import Sheet
from agent.payments.reading.words import says, words
from agent.text.letters import Found

_LEAD = r"[\s:.#-]*(?:\([a-z /]+\)[\s:]*)?(?:is )?"
_NEXT_NUMBER = re.compile(r"[\s,/]+([0-9]{8})(?!\d)")
_BARE_SORT_CODE = re.compile(rf"(?<![\d-])\d\d-\d\d-\d\d(?={_NEXT_NUMBER.pattern})")
_ANY_NUMBER = r"[0-9](?:[0-9]|[ -](?=[0-9]{3})){3,20}"
_ADDRESS = r"[a-z0-9._+-]{1,60}@[a-z0-9-]+(?:\.[a-z0-9-]+)+"
_NEAR_ROWS = 4


class _Part(NamedTuple):
    field: str
    label: str  # a word list
    shape: str


class _Scheme(NamedTuple):
    currency: str
    first: _Part
    second: _Part | None = None
    prefix: str = ""  # where bare numbers would be taken for another kind of account


_NUMBER = _Part("Account number", "account_number", _ANY_NUMBER)
_SCHEMES = (
    _Scheme(
        "GBP",
        _Part("Sort code", "sort_code", "[0-9]{2}[- ]?[0-9]{2}[- ]?[0-9]{2}"),
        _NUMBER._replace(shape=r"[0-9]{4} ?[0-9]{4}(?! \d{4})"),
    ),
    _Scheme("USD", _Part("Routing number", "routing_number", "[0-9]{9}"), _NUMBER),
    _Scheme("AUD", _Part("BSB", "bsb", "[0-9]{3}[- ]?[0-9]{3}"), _NUMBER),
    _Scheme("INR", _Part("IFSC", "ifsc", "[a-z]{4}0[a-z0-9]{6}"), _NUMBER),
    _Scheme(
        "AUD",
        _Part("BPAY code", "bpay", "[0-9]{4,10}"),
        _Part("BPAY reference", "bpay_reference", _ANY_NUMBER),
        "BPAY",
    ),
    _Scheme(
        "EUR",
        _Part("Entity", "multibanco", "[0-9]{2} ?[0-9]{3}"),
        _Part("Multibanco reference", "bare_reference_label", "[0-9]{3} ?[0-9]{3} ?[0-9]{3}"),
        "Multibanco",
    ),
    _Scheme("DKK", _Part("Reg. no.", "danish_bank", "[0-9]{4}"), _NUMBER, "Reg."),
    _Scheme("", _Part("Branch code", "branch_code", "[0-9]{6}"), _NUMBER, "Branch"),
    _Scheme("INR", _Part("UPI", "upi", r"[a-z0-9._-]{2,60}@[a-z]{2,20}(?!\.\w)")),
    _Scheme("SEK", _Part("Bankgiro", "bankgiro", "[0-9]{3,4}-[0-9]{4}"), prefix="Bankgiro"),
    _Scheme("SEK", _Part("Plusgiro", "plusgiro", "[0-9][0-9 ]{1,9}-[0-9]"), prefix="Plusgiro"),
    _Scheme("NOK", _Part("Norwegian account", "norwegian_account", r"[0-9]{4}[. ][0-9]{2}[. ][0-9]{5}")),
    _Scheme("NZD", _Part("New Zealand account", "transfer_to", "[0-9]{2}-[0-9]{4}-[0-9]{7}-[0-9]{2,3}")),
    _Scheme("PLN", _Part("Polish account", "polish_account", "[0-9]{2}(?: ?[0-9]{4}){6}")),
    _Scheme("CZK", _Part("Czech account", "czech_account", "(?:[0-9]{1,6}-)?[0-9]{6,10} ?/ ?[0-9]{4}")),
    _Scheme("MXN", _Part("CLABE", "clabe", "[0-9](?: ?[0-9]){17}"), prefix="CLABE"),
    _Scheme("SGD", _Part("PayNow", "paynow", "[0-9st][0-9a-z]{7,8}[a-z]"), prefix="PayNow"),
    _Scheme("HKD", _Part("FPS", "fps", "[0-9]{7,9}"), prefix="FPS"),
    _Scheme("CAD", _Part("Interac", "interac", _ADDRESS), prefix="Interac"),
    _Scheme("USD", _Part("Zelle", "zelle", _ADDRESS), prefix="Zelle"),
)
CURRENCY_OF = {scheme.first.field: scheme.currency for scheme in _SCHEMES}


def domestic_account(bank: str, number: str) -> dict[str, str] | None:
    """A British or an American account, which an e-invoice gives without saying which."""
    return next(filter(None, (_fields(scheme, bank, number) for scheme in _SCHEMES[:2])), None)


def _fields(scheme: _Scheme, bank: str, number: str) -> dict[str, str] | None:
    assert scheme.second
    field, (bank, number) = scheme.first.field, (re.sub("[ -]", "", part) for part in (bank, number))
    is_placeholder = not number.strip("0") or not bank.strip("0")
    fits = re.fullmatch(scheme.first.shape, bank) and re.fullmatch(scheme.second.shape, number)
    if is_placeholder or not fits or (field == "Routing number" and not rtn.is_valid(bank)):
        return None
    if group := {"Sort code": "..", "BSB": "..."}.get(field):
        bank = "-".join(re.findall(group, bank))
    return {field: bank.upper(), scheme.second.field: number}


def note_domestic(reading: Reading, sheet: Sheet) -> bool:
    for scheme in _SCHEMES:
        found = _labelled(sheet, scheme.first)
        if scheme.currency == "GBP" and "£" in sheet.text:
            found += [Found(bare[0], *bare.span()) for bare in _BARE_SORT_CODE.finditer(sheet.folded)]
        if not found:
            continue
        if scheme.second:
            if _note_pair(reading, sheet, scheme, found[0]):
                return True
        elif not reading.ibans and not says("payers_account", sheet.before(found[0].start)):
            if len({each.value.replace(" ", "") for each in found}) > 1:
                reading.objections.add("several_accounts")
            _, start, end = found[0]
            _note(reading, sheet, scheme, {scheme.first.field: sheet.text[start:end]}, start, end)
            return True
    return False


def _note_pair(reading: Reading, sheet: Sheet, scheme: _Scheme, bank: Found[str]) -> bool:
    assert scheme.second
    numbers, row = _labelled(sheet, scheme.second), sheet.cell_at(bank.start).row
    if bare := _NEXT_NUMBER.match(sheet.folded, bank.end):
        numbers.append(Found(bare[1], *bare.span(1)))
    # The customer's number with the seller is also called "account number", but stands elsewhere.
    near = [each for each in numbers if abs(sheet.cell_at(each.start).row - row) <= _NEAR_ROWS]
    if not near:
        return False
    number = min(near, key=lambda each: abs(each.start - bank.end))
    start, end = min(bank.start, number.start), max(bank.end, number.end)
    if says("payers_account", sheet.before(start)):
        return False
    if not (fields := _fields(scheme, bank.value, number.value)):
        reading.objections.add("bad_account")
        return False
    differs = reading.values.get("iban", "").startswith("GB") and not any(
        each.endswith(fields[scheme.second.field]) for each in reading.ibans
    )
    if differs or len({each.value.replace(" ", "") for each in near}) > 1:
        reading.objections.add("several_accounts")
    _note(reading, sheet, scheme, fields, start, end)
    reading.account_start = bank.start
    return True


def _labelled(sheet: Sheet, part: _Part) -> list[Found[str]]:
    found, shape = [], re.compile(rf"{_LEAD}({part.shape})(?![\w-])")
    for match in words(part.label, r"{}(?: ?[#.:]+)?").finditer(sheet.folded):
        lead = sheet.folded[max(0, match.start() - 9) : match.start()]
        if part.label == "account_number" and re.search(r"(?:your|customer|client|billing) $", lead):
            continue
        for start, end in sheet.after(match.end()):
            if value := shape.match(sheet.folded, start, end):
                found.append(Found(value[1], *value.span(1)))
                break
    return found[:50]


def _note(
    reading: Reading, sheet: Sheet, scheme: _Scheme, fields: dict[str, str], start: int, end: int
) -> None:
    reading.values["account_fields"] = fields
    reading.note("account", " ".join([scheme.prefix, *fields.values()]).strip(), sheet.place(start, end))
