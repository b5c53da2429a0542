"""`read`: what Sayso sees in a mail, a bill or a statement. Nothing is stored."""

import re
from pathlib import Path
from typing import Any

from agent.gate.kind import File
from agent.payments.bills.contents import DOCUMENTS, PICTURES
from agent.payments.bills.searches import explained
from agent.payments.dropped import load
from connectors.errors import Cancelled
from connectors.mail.message import Mail
from connectors.mail.parse import parse
from desktop_app.commands import Call

_KEYS = ("file", "subject", "from", "text", "new_text", "attachments", "bill", "triage", "confidence")
_MAIL_HEADER = re.compile(
    rb"^(from|to|subject|date|received|message-id|mime-version|content-type|return-path)[ \t]*:", re.I | re.M
)
_HEADER_FIRST = re.compile(rb"(\xef\xbb\xbf)?\s*(From |[A-Za-z][\w.-]*[ \t]*:)")


def read(call: Call) -> None:
    for name in call.arguments.files:
        row: dict[str, Any] = dict.fromkeys((*_KEYS, "statement")) | {"file": name}
        try:
            _fill(call, load(Path(name)), row)
        except (Cancelled, BrokenPipeError):
            raise
        except Exception as error:
            row["error"] = explained(error, name)
            call.fail(row["error"])
        call.row(row, _in_words(row))


def _fill(call: Call, file: File, row: dict[str, Any]) -> None:
    core = call.core
    if _is_mail(file):
        _fill_from_mail(call, file, row)
    elif statement := core.banks.read_statement(file.name, file.data):
        row["statement"] = statement.to_json()
    else:
        _fill_bills(call, file, row)
        if not row["bill"]:
            row["reason"] = _why_nothing(file)


def _fill_bills(call: Call, source: Mail | File, row: dict[str, Any]) -> None:
    contents = call.core.bills.read_now(source, call.progress.cancel)
    for problem in contents.problems:
        call.note(f"{row['file']}: {problem}")
    bills = sorted((bill for bill, _ in contents.bills), key=lambda bill: bill.verdict == "no")
    if bills:
        row["bill"], *row["more_bills"] = (bill.summary_json() for bill in bills)


def _fill_from_mail(call: Call, file: File, row: dict[str, Any]) -> None:
    core, mail = call.core, parse(file.data)
    row |= {
        "subject": mail.subject,
        "from": mail.sender.address or None,
        "from_name": mail.sender.name or None,
        "text": mail.text,
        "new_text": mail.new_text,
        "attachments": [attachment.filename for attachment in mail.attachments],
    }
    _fill_bills(call, mail, row)
    if call.arguments.triage:
        sorting = core.triage.sort(mail, call.progress)
        row |= {"triage": sorting.label, "confidence": round(sorting.confidence, 3), "why": sorting.reason}
        if not core.tagger.ready():
            call.note(f"{row['file']}: sorted without the sorting model, which could not be downloaded.")


def _why_nothing(file: File) -> str:
    if file.name.lower().endswith((*DOCUMENTS, *PICTURES, ".zip", ".txt")):
        return "Sayso read it, and found neither a bill nor a bank statement."
    return "It is no mail, and no kind of file that Sayso reads bills or bank statements from."


def _is_mail(file: File) -> bool:
    """A bill saved as text may start with "From:" too, so a .txt file needs two mail headers."""
    suffix = Path(file.name).suffix.lower()
    headers = re.split(rb"\n\r?\n", file.data[:200_000].lstrip(), maxsplit=1)[0]
    enough = len(_MAIL_HEADER.findall(headers)) > (suffix == ".txt")
    return suffix == ".eml" or (enough and bool(_HEADER_FIRST.match(headers)))


def _in_words(row: dict[str, Any]) -> str:
    lines = [row["file"]]
    if row["text"] is not None:
        lines += [f"  From: {row['from'] or ''}", f"  Subject: {row['subject']}"]
        lines += [f"  Attachment: {name}" for name in row["attachments"]]
    if row["triage"]:
        lines.append(f"  Sorted as: {row['triage']} ({row['confidence']:.0%} sure). {row['why']}")
    for bill in filter(None, [row["bill"], *row.get("more_bills", [])]):
        lines += ["  Bill:", *(f"    {name}: {value}" for name, value in bill.items() if value)]
    if row["statement"]:
        lines += ["  Statement:", *_statement_lines(row["statement"])]
    if row["new_text"]:
        lines += ["", *(f"  {line}" for line in row["new_text"].strip().splitlines())]
    if "reason" in row:
        lines.append(f"  {row['reason']}")
    return "\n".join(lines)


def _statement_lines(statement: dict[str, Any]) -> list[str]:
    lines = []
    for name, value in statement.items():
        if isinstance(value, list):
            rows = (one.values() if isinstance(one, dict) else [one] for one in value)
            lines += ["    " + "  ".join(str(cell) for cell in cells if cell) for cells in rows]
        elif value:
            lines.append(f"    {name}: {value}")
    return lines
