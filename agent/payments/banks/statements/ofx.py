"""OFX and QFX, both the SGML kind, whose values have no end tags, and the XML kind."""

import html
import re

from agent.payments.banks.statements.figures import plain_amount, plain_day
from connectors.banks.statements.model import Line, broken

_TAG = re.compile(r"<(/?[A-Za-z0-9.]+)>\s*(?:<!\[CDATA\[(.{0,2000}?)\]\]>|([^<]*))", re.DOTALL)


def read(text: str) -> list[Line]:
    if "</OFX>" not in text.upper():
        raise broken("it is cut off before its end")
    lines = []
    around: dict[str, str] = {}
    entry: dict[str, str] | None = None
    for found in _TAG.finditer(text):
        tag, value = found[1].upper(), (found[2] or html.unescape(found[3] or "")).strip()
        if tag in ("STMTTRN", "/STMTTRN", "/BANKTRANLIST", "/OFX"):
            if entry is not None:
                lines.append(_line(entry, around))
            entry = {} if tag == "STMTTRN" else None
        else:
            (around if entry is None else entry)[tag] = value
    return lines


def _line(entry: dict[str, str], around: dict[str, str]) -> Line:
    # Under ORIGCURRENCY the amount has been converted already; under CURRENCY it has not.
    own_currency = entry.get("CURSYM", "") if "CURRENCY" in entry else ""
    return Line(
        plain_day(entry.get("DTPOSTED", "")),
        plain_amount(entry.get("TRNAMT", "")),
        own_currency or around.get("CURDEF", ""),
        name=entry.get("NAME", ""),
        iban=entry.get("ACCTID", ""),
        text=entry.get("MEMO", ""),
        account=around.get("ACCTID", ""),
    )
