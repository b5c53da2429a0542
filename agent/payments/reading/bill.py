"""What Sayso read in an invoice or credit note, and where each value stood."""

from dataclasses import asdict, dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from connectors.errors import SaysoError

Source = Literal["xml", "qr", "text", "ocr", "mail"]
Verdict = Literal["pay", "review", "no"]
Box = tuple[float, float, float, float]

_SUMMARY = (
    "number",
    "payee",
    "amount",
    "currency",
    "iban",
    "account",
    "reference",
    "due",
    "verdict",
    "reason",
)


class NeedsOcr(SaysoError):
    """The file is a scan or photo, and the caller asked not to spend time on recognising its text."""


@dataclass(frozen=True)
class Own:
    """The user, so that their own invoices and accounts are told from a seller's."""

    names: tuple[str, ...] = ()
    addresses: tuple[str, ...] = ()
    ibans: tuple[str, ...] = ()


@dataclass(frozen=True)
class Place:
    """`page` counts from 0. `box` is (x0, y0, x1, y1) in fractions of the page, from its top left."""

    source: Source
    page: int | None = None
    box: Box | None = None
    quote: str = ""


class Discount(NamedTuple):
    """What is to be paid instead of the full amount, up to and including the deadline."""

    amount: Decimal
    deadline: date


@dataclass(frozen=True)
class Bill:
    """`amount` is the amount due. Send `remittance` with the payment.

    `places` and `disagreements` are keyed by field name. `reason` is for people, `why` for code.
    """

    number: str | None = None
    payee: str | None = None
    amount: Decimal | None = None
    currency: str | None = None
    iban: str | None = None
    other_ibans: tuple[str, ...] = ()
    bic: str | None = None
    account: str | None = None
    account_fields: dict[str, str] = field(default_factory=dict)
    reference: str | None = None
    reference_type: Literal["RF", "QRR"] | None = None
    message: str | None = None
    issued: date | None = None
    due: date | None = None
    total: Decimal | None = None
    is_reminder: bool = False
    discount: Discount | None = None
    swiss_qr: str | None = None
    phones: tuple[str, ...] = ()
    verdict: Verdict = "review"
    reason: str = ""
    why: str = ""
    places: dict[str, list[Place]] = field(default_factory=dict)
    disagreements: list[tuple[str, list[tuple[str, Source]]]] = field(default_factory=list)

    @property
    def remittance(self) -> str | None:
        """What tells the payee which bill was paid. An e-invoice or a code need not give a reference."""
        return self.reference or self.message or self.number

    def to_json(self) -> dict[str, Any]:
        return {name: _plain(value) for name, value in asdict(self).items()}

    def summary_json(self) -> dict[str, Any]:
        return {name: _plain(getattr(self, name)) for name in _SUMMARY}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Bill":
        revived = {
            name: _REVIVE[name](value)
            for name, value in stored.items()
            if name in _REVIVE and value is not None
        }
        return cls(**stored | revived)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, Decimal | date) else value


def _place(stored: dict[str, Any]) -> Place:
    box: Any = stored["box"] and tuple(stored["box"])
    return Place(**{**stored, "box": box})


_REVIVE: dict[str, Any] = {
    "amount": Decimal,
    "total": Decimal,
    "issued": date.fromisoformat,
    "due": date.fromisoformat,
    "other_ibans": tuple,
    "phones": tuple,
    "discount": lambda pair: Discount(Decimal(pair[0]), date.fromisoformat(pair[1])),
    "places": lambda fields: {name: [_place(each) for each in found] for name, found in fields.items()},
    "disagreements": lambda rows: [(name, [tuple(each) for each in values]) for name, values in rows],
}
