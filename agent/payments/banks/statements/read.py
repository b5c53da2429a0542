"""Tells which format a file has, and reads it."""

import re
from pathlib import PurePath

from agent.payments.banks.statements import table
from connectors.banks.statements.model import MAX_BYTES, MAX_LINES, Answers, Statement, too_long
from connectors.decoding import as_text

_SIGNS = {
    "camt": re.compile(r"<(\w+:)?BkToCstmr(Stmt|AcctRpt|DbtCdtNtfctn)"),
    "ofx": re.compile(r"\A\s*(OFXHEADER|(<[?!][^>]*>\s*)*<OFX>)", re.IGNORECASE),
    "mt940": re.compile(r"(?:^|\r|@@):(60[FM]:[CD]\d{6}|61:\d{6}(\d{4})?R?[CD])", re.MULTILINE),
}


def format_of(name: str, data: bytes, insist: bool = False) -> str | None:
    """A quick look at the start. With `insist`, a table under unknown headings counts too."""
    suffix = PurePath(name).suffix.lower()
    if suffix in (".eml", ".mbox", ".pdf"):
        return None
    start = as_text(data[:8192])
    found = next((format for format, sign in _SIGNS.items() if sign.search(start)), None)
    if found is None and suffix in (".csv", ".tsv", ".txt") and table.is_statement(data, insist):
        return "csv"
    return found


def read(name: str, data: bytes, answers: Answers, insist: bool = False) -> Statement | None:
    from agent.payments.banks.statements import camt, ofx, swift

    format = format_of(name, data, insist)
    if format is None:
        return None
    if len(data) > MAX_BYTES:
        raise too_long()
    if format == "csv":
        return table.read(data, answers, insist)
    read_text = ofx.read if format == "ofx" else swift.read
    lines = camt.read(data) if format == "camt" else read_text(as_text(data))
    if len(lines) > MAX_LINES:
        raise too_long()
    return Statement(format, lines)
