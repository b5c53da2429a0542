"""What one source says, before it is compared with the others."""

from dataclasses import dataclass, field
from typing import Any

from agent.payments.reading.bill import Place, Source
from agent.payments.reading.sums import Sum


@dataclass
class Reading:
    """`values` and `places` are keyed by the fields of Bill. `objections` are keys of verdict.REASONS."""

    source: Source
    values: dict[str, Any] = field(default_factory=dict)
    places: dict[str, Place] = field(default_factory=dict)
    objections: set[str] = field(default_factory=set)
    ibans: list[str] = field(default_factory=list)
    sums: list[Sum] = field(default_factory=list)
    account_start: int | None = None
    names_payers_account: bool = False
    demands_payment: bool = False
    """It does two of these: labels a sum as due, names a day, tells the reader to pay."""
    asks_outright: bool = False
    """A sentence tells the reader to pay."""
    debit_is_on_offer: bool = False
    """It speaks of a debit only to offer one, or to say that there is none."""
    amount_may_be_unprinted: bool = False
    """What is due may be none of the printed sums, so that the model's pick settles nothing."""
    payee_holds_account: bool = False
    rival_places: dict[str, Place] = field(default_factory=dict)
    rivals: dict[str, list[str]] = field(default_factory=dict)

    @property
    def names_an_account(self) -> bool:
        return bool(self.values.keys() & {"iban", "account"})

    def note(self, name: str, value: Any, place: Place | None = None) -> None:
        if value is not None and value != "":
            self.values[name] = value
            self.places[name] = place or Place(self.source, quote=str(value))
