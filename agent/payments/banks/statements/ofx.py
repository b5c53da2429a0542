"""OFX and QFX, both the SGML kind, whose values have no end tags, and the XML kind."""

import html
import re

from agent.payments.banks.statements.figures import plain_amount, plain_day
from agent.payments.banks.statements.model import Line, Statement, broken
from agent.text.sizes import counted
from connectors.decoding import as_text

_TAG = re.compile(r"<(/?[A-Za-z0-9.]+)>\s*(?:<!\[CDATA\[(.{0,2000}?)\]\]>|([^<]*))", re.DOTALL)
_DEBITS = ("DEBIT", "DIRECTDEBIT", "FEE", "SRVCHG")


def read(data: bytes) -> Statement:
    text = as_text(data)
    if "</OFX>" not in text.upper():
        raise broken("it is cut off before its end")
    lines: list[tuple[str, Line]] = []
    around: dict[str, str] = {}
    entry: dict[str, str] | None = None
    trades = 0
    for found in _TAG.finditer(text):
        tag, value = found[1].upper(), (found[2] or html.unescape(found[3] or "")).strip()
        trades += tag == "INVTRAN"
        if tag.lstrip("/") in ("STMTTRN", "STMTTRNP", "BANKTRANLIST", "BANKTRANLISTP", "OFX"):
            if entry is not None:
                lines.append((entry.get("TRNTYPE", "").upper(), _line(entry, around)))
            entry = {tag: ""} if tag in ("STMTTRN", "STMTTRNP") else None
        else:
            (around if entry is None else entry)[tag] = value
    notes = [f"Left out {counted(trades, 'transaction')} in securities."] * bool(trades)
    return Statement("ofx", [line for _, line in lines], notes + _mend_signs(lines))


def _mend_signs(lines: list[tuple[str, Line]]) -> list[str]:
    """The amount's sign counts, but some banks write each debit without one."""
    debits = [line.amount for kind, line in lines if kind in _DEBITS]
    if not any(debits) or min(debits) < 0:
        return []
    for kind, line in lines:
        if kind in (*_DEBITS, "CREDIT"):
            line.amount = abs(line.amount) * (1 if kind == "CREDIT" else -1)
            line.is_return &= line.amount > 0
    return ["Its debits have no minus, so each line's type gave the direction."]


def _line(entry: dict[str, str], around: dict[str, str]) -> Line:
    # Under ORIGCURRENCY the amount has been converted already; under CURRENCY it has not.
    own_currency = entry.get("CURSYM", "") if "CURRENCY" in entry else ""
    return Line(
        plain_day(entry.get("DTPOSTED") or entry.get("DTUSER") or entry.get("DTTRAN", "")),
        plain_amount(entry.get("TRNAMT", "")),
        own_currency or around.get("CURDEF", ""),
        name=entry.get("NAME", ""),
        iban=entry.get("ACCTID", ""),
        text=entry.get("MEMO", ""),
        account=around.get("ACCTID", ""),
        booked="STMTTRNP" not in entry,
    )
