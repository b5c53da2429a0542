"""MT940, with the German and Dutch ways of structuring a line's details."""

import re
from datetime import date
from decimal import Decimal
from typing import Any

import mt940

from agent.payments.banks.statements import balances
from agent.payments.banks.statements.model import Line, Statement, broken
from connectors.banks.iban import is_valid
from connectors.decoding import as_text

_RETURN_CODES = {"159", "109"}
# Banks fill these fields in many ways that the library refuses, and no line needs them.
_UNUSED = re.compile(r"(?m)^:(?:21|28C?|13D?|64|65|90[CD]):.*\n")


def read(data: bytes) -> Statement:
    text = _UNUSED.sub("", re.sub(r"\r\n?|@@", "\n", as_text(data)))
    statement = Statement("mt940", [])
    # One at a time, because the library keeps only the last statement's account.
    for part in re.split(r"(?m)^(?=:20:)", text):
        statement.lines += (lines := _lines(part))
        opening, closing = (_balance(part, tag) for tag in ("60", "62"))
        statement.notes += balances.between(opening, closing, [line.amount for line in lines])
    return statement


def _balance(text: str, tag: str) -> Decimal | None:
    """None where one statement has several, as for each of its pages."""
    found = re.findall(rf"(?m)^:{tag}[FM]:([CD])\d{{6}}[A-Z]{{3}}(\d{{1,15}},\d{{0,3}})\s*$", text)
    if len(found) != 1:
        return None
    return Decimal(found[0][1].replace(",", ".")) * (-1 if found[0][0] == "D" else 1)


def _lines(text: str) -> list[Line]:
    # ASN Bank puts a whole IBAN where the standard has room for 16 characters.
    long_references = re.search(r"(?m)^:61:.*N\w{3}[A-Z]{2}\d\d[A-Z]{4}\d{10}$", text)
    tags: dict[int | str, mt940.tags.Tag] = {61: mt940.tags.StatementASNB()} if long_references else {}
    parsed = mt940.models.Transactions(tags=tags, options=mt940.Options.all())
    try:
        parsed.parse(text)
        lines = [_line(entry.data, parsed.data.get("account_identification") or "") for entry in parsed]
    except Exception as error:  # the library lets many kinds through
        raise broken("one of its MT940 fields is damaged") from error
    # The type follows the amount, so without it the amount may be cut short.
    if sum(bool(entry.data.get("id")) for entry in parsed) != len(re.findall(r"(?m)^\s*:61:", text)):
        raise broken("one of its MT940 entries is incomplete")
    return lines


def _line(entry: dict[str, Any], account: str) -> Line:
    def get(*keys: str) -> str:
        return " ".join(str(entry[key]) for key in keys if entry.get(key))

    # Banks break the details at a fixed width, in the middle of words and references.
    rows = get("transaction_details").split("\n")
    details = "".join(row if len(row) >= 61 else row + " " for row in rows)
    name = re.search(r"(?:/NAME/|NAAM: )([^/]+)", details)
    beside = f"{get('customer_reference', 'extra_details')} {details}"
    iban = next(filter(is_valid, re.findall(r"\b[A-Z]{2}\d\d[A-Z0-9]{11,30}\b", beside)), "")
    value_day = date.fromordinal(entry["date"].toordinal())
    return Line(
        date.fromordinal(entry["entry_date"].toordinal()) if entry.get("entry_date") else value_day,
        entry["amount"].amount,
        get("currency"),
        name=get("applicant_name") or (name[1] if name else ""),
        iban=get("applicant_iban") or get("gvc_applicant_iban") or iban,
        text=f"{get('purpose', 'additional_purpose')} {details}".strip()
        or get("posting_text", "extra_details"),
        end_to_end_id=get("end_to_end_reference").partition("MTLG:")[0],
        account=account,
        value_day=value_day,
        is_return=entry["status"].upper() == "RD" or get("transaction_code") in _RETURN_CODES,
    )
