"""A payment as it is looked for on a statement."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal


@dataclass(frozen=True)
class Sought:
    """What is unknown is empty."""

    payee: str
    iban: str
    amount: Decimal
    currency: str
    reference: str
    number: str
    end_to_end_ids: tuple[str, ...]
    since: date
