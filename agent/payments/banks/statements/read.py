"""Tells which format a file has, and reads it. All but `format_of` is for child processes."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from agent.payments.banks.statements import grid, sheets, table
from agent.payments.banks.statements.grid import Grid
from agent.payments.banks.statements.model import (
    MAX_BYTES,
    MAX_LINES,
    Ambiguous,
    Answers,
    Preview,
    Statement,
    too_long,
)
from connectors.decoding import as_text
from connectors.documents.archives import files_in
from connectors.errors import SaysoError

MAX_FILES = 1000
_MAX_UNPACKED = 5 * MAX_BYTES
_SIGNS = {
    "camt": re.compile(r"<(\w+:)?BkToCstmr(Stmt|AcctRpt|DbtCdtNtfctn)"),
    "ofx": re.compile(r"\A\s*(OFXHEADER|(<[?!][^>]*>\s*)*<OFX>)", re.IGNORECASE),
    "mt940": re.compile(r"(?:^|\r|@@):(60[FM]:[CD]\d{6}|61:\d{6}(\d{4})?R?[CD])", re.MULTILINE),
}
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_TABLES = (".csv", ".tsv", ".txt", *_WORKBOOKS)
_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def format_of(name: str, data: bytes, insist: bool = False) -> str | None:
    """A quick look at the start. With `insist`, a table under unknown headings counts too."""
    suffix = PurePath(name).suffix.lower()
    if suffix in (".eml", ".mbox", ".pdf"):
        return None
    if data.startswith((_ZIP, _OLD_OFFICE)):
        if suffix in _TABLES:
            return "workbook"
        return "zip" if data.startswith(_ZIP) and (insist or suffix == ".zip") else None
    start = as_text(data[:8192])
    if found := next((format for format, sign in _SIGNS.items() if sign.search(start)), None):
        return found
    if suffix in _WORKBOOKS and start.lstrip().startswith("<"):
        return "html"
    return "csv" if (insist or suffix in _TABLES) and grid.is_csv(data, insist) else None


def read(name: str, data: bytes, answers: Answers, insist: bool = False) -> Statement | None:
    format = _checked_format(name, data, insist)
    if format is None:
        return None
    if format == "zip":
        statement = _of_archive(data, answers, insist)
    elif format in _SIGNS:
        from agent.payments.banks.statements import camt, ofx, swift

        statement = {"camt": camt, "ofx": ofx, "mt940": swift}[format].read(data)
    else:
        grids = list(_grids(format, data, insist))
        others = [f"Left out “{title[:40]}”, which is no statement." for title, one in grids if not one]
        statement = _joined(
            [(title, table.read(one, format, answers)) for title, one in grids if one], others
        )
    if statement and len(statement.lines) > MAX_LINES:
        raise too_long()
    return statement


def preview(name: str, data: bytes, answers: Answers, layout: str) -> Preview | None:
    """Of the file's first table, or the first with this layout."""
    files = (
        files_in(data, MAX_FILES, _MAX_UNPACKED)
        if _checked_format(name, data, True) == "zip"
        else [(name, data)]
    )
    for file in files:
        for _, found in _grids(format_of(*file, True), file[1], True):
            if found and layout in ("", found.shape.layout):
                return table.preview(found, answers)
    return None


def _checked_format(name: str, data: bytes, insist: bool) -> str | None:
    format = format_of(name, data, insist)
    if format and len(data) > MAX_BYTES:
        if format == "zip" and not insist:
            return None  # it may hold bills
        raise too_long()
    return format


def _grids(format: str | None, data: bytes, insist: bool) -> Iterator[tuple[str, Grid | None]]:
    if format == "csv":
        yield "", grid.of_csv(data, insist)
    elif format in ("workbook", "html"):
        filled = [
            (title, rows)
            for title, rows in (sheets.of_workbook if format == "workbook" else sheets.of_markup)(data)
            if any(map(any, rows))
        ]
        # Beside a sheet with a bank's headings, one with just dates and figures is a summary or notes.
        known = [(title, grid.of_sheet(rows, False)) for title, rows in filled]
        if any(found for _, found in known) or not insist:
            yield from known
        else:
            yield from ((title, grid.of_sheet(rows, True)) for title, rows in filled)


def _of_archive(data: bytes, answers: Answers, insist: bool) -> Statement | None:
    parts, notes, failures = [], [], []
    for name, content in files_in(data, MAX_FILES, _MAX_UNPACKED):
        try:
            # One zip in another could unpack without end.
            found = (
                None if format_of(name, content, insist) == "zip" else read(name, content, answers, insist)
            )
        except Ambiguous:
            raise
        except SaysoError as error:
            failures.append(error)
            notes.append(f"Left out {name[:80]}. {error.headline}")
            continue
        if found:
            parts.append((name, found))
        else:
            notes.append(f"Left out {name[:80]}, which is no statement.")
        if sum(len(part.lines) for _, part in parts) > MAX_LINES:
            raise too_long()
    if failures and not parts:
        raise failures[0]
    return _joined(parts, notes)


def _joined(parts: list[tuple[str, Statement]], notes: list[str]) -> Statement | None:
    if not parts or (len(parts) == 1 and not notes):
        return parts[0][1] if parts else None
    lines = [line for _, part in parts for line in part.lines]
    named = [f"{name[:80]}: {note}" for name, part in parts for note in part.notes]
    single = [one for _, part in parts for one in part.parts or [part]]
    return Statement(single[0].format, lines, named + notes, parts=single)
