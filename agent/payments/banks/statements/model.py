"""What every format of statement is read into."""

import re
from dataclasses import asdict, dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any

from connectors.banks.iban import compact
from connectors.errors import SaysoError

MAX_BYTES = 20_000_000
MAX_LINES = 20_000
MAX_TEXT = 1000
_NO_ID = {"", "NOTPROVIDED", "NONREF"}
_SEPA_KEY = r"(?:EREF|KREF|MREF|CRED|DEBT|SVWZ|ABWA|ABWE|IBAN|BIC)\+"
_END_TO_END = re.compile(rf"EREF\+ ?(.{{1,35}}?) ?(?:{_SEPA_KEY}|MTLG:|$)|/EREF/([^/]{{1,35}})")
_RETURN = re.compile(
    r"\b(r(ü|ue)ck(überweisung|ueberweisung|buchung|gabe)|retour\w*|storn\w+|returned|reversal|reversed"
    r"|rejet|terugboeking|devoluci[oó]n)\b",
    re.IGNORECASE,
)

Answers = dict[str, dict[str, str]]
"""What the person has settled: by layout, then by topic."""
ROLES = {
    "": "Not used",
    "day": "Date",
    "amount": "Amount",
    "debit": "Money out",
    "credit": "Money in",
    "name": "Name",
    "text": "Purpose",
    "balance": "Balance",
    "direction": "In or out",
    "value_day": "Value date",
    "currency": "Currency",
    "iban": "Their IBAN",
    "account": "Your account",
    "payer": "Payer",
    "status": "Status",
    "fee": "Fee",
    "end_to_end_id": "End-to-end id",
}
"""What a table's column can hold, with the label that the person sees."""
MONEY_ROLES = ("amount", "debit", "credit")


@dataclass
class Line:
    day: date | None
    amount: Decimal
    """Negative when money left the account."""
    currency: str = ""
    name: str = ""
    iban: str = ""
    """The other party's."""
    text: str = ""
    end_to_end_id: str = ""
    account: str = ""
    value_day: date | None = None
    booked: bool = True
    is_return: bool = False

    def __post_init__(self) -> None:
        self.name, self.text = (" ".join(part.split())[:MAX_TEXT] for part in (self.name, self.text))
        self.currency, self.account = self.currency.strip().upper(), self.account.strip()[:60]
        self.iban = compact(self.iban)
        if not re.fullmatch(r"[A-Z]{2}\d\d[A-Z0-9]{11,30}", self.iban):
            self.iban = ""
        if not self.end_to_end_id and (found := _END_TO_END.search(self.text)):
            self.end_to_end_id = found[1] or found[2]
        self.end_to_end_id = "" if compact(self.end_to_end_id) in _NO_ID else self.end_to_end_id.strip()
        self.is_return = self.amount > 0 and (self.is_return or bool(_RETURN.search(self.text)))

    def to_json(self) -> dict[str, Any]:
        places = max(2, -int(self.amount.normalize().as_tuple().exponent))
        plain = asdict(self) | {"amount": f"{self.amount + 0:.{places}f}"}
        return {
            key: value.isoformat() if isinstance(value, date) else None if value == "" else value
            for key, value in plain.items()
        }


@dataclass
class Statement:
    format: str
    lines: list[Line]
    notes: list[str] = field(default_factory=list)
    """Each row that was left out, and each balance that does not agree."""
    layout: str = ""
    """Tells one bank's table from another's."""
    source: str = ""
    """Tables with the same one word a line in the same way."""
    parts: list["Statement"] = field(default_factory=list)
    """The files of a zip or the sheets of a workbook, which may overlap."""

    def to_json(self) -> dict[str, Any]:
        return {"format": self.format, "lines": [line.to_json() for line in self.lines], "notes": self.notes}


@dataclass(frozen=True)
class Row:
    number: int
    """The line of the file on which it starts."""
    cells: list[str]

    def __getitem__(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


def left_out(row: Row, why: str) -> str:
    return f"Left out line {row.number}, {why}: “{' '.join(' '.join(row.cells).split())[:80]}”."


@dataclass(frozen=True)
class Doubt:
    topic: str
    cause: str
    choices: dict[str, str]
    """Each possible answer with its label, the likeliest first."""
    answer: str


@dataclass
class Preview:
    """A table's first rows, and what becomes of them with the answers and guesses so far."""

    layout: str
    headings: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    count: int = 0
    notes: list[str] = field(default_factory=list)
    problem: str = ""


class Ambiguous(SaysoError):
    """The file can be read in several ways. `choices` maps each possible answer to its label."""

    layout: str
    topic: str
    choices: dict[str, str]


def broken(cause: str) -> SaysoError:
    return SaysoError(
        f"This statement cannot be read: {cause}.", "Nothing was imported. Export it again from your bank."
    )


def too_long() -> SaysoError:
    return SaysoError(
        f"This statement is over the limit of {MAX_BYTES // 1_000_000} MB or {MAX_LINES:,} lines.",
        "Export a shorter period.",
    )
