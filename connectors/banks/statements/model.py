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
    layout: str = field(default="", compare=False)
    """Tells one bank's CSV from another's."""

    def to_json(self) -> dict[str, Any]:
        return {"format": self.format, "lines": [line.to_json() for line in self.lines]}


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
