"""The ledger of bills. Their payments are actions, whose context names the bill."""

from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, String
from sqlmodel import Field, Session, SQLModel, select


class Standing(StrEnum):
    OPEN = "open"
    POSSIBLY_PAID = "possibly_paid"
    DEBIT = "debit"
    """The payee collects it."""
    PAID = "paid"
    NOT_TO_PAY = "not_to_pay"
    HISTORY = "history"
    """From long before Sayso. It only informs the checks."""


class StoredBill(SQLModel, table=True):
    """One invoice, however often it arrived."""

    __tablename__ = "bill"

    id: int = Field(default=None, primary_key=True)
    standing: Standing = Field(sa_type=String, index=True)
    payee: str
    payee_key: str = Field(index=True)
    number: str
    number_key: str = Field(index=True)
    amount_text: str
    currency: str
    reference: str
    accounts: list[str] = Field(sa_type=JSON)
    """The keys of all the payee's accounts that it names."""
    dated: date
    """The day of issue, or else of arrival."""
    due: date | None
    arrived: datetime
    sender: str = ""
    sender_name: str = ""
    mail_key: str | None = None
    path: str | None = None
    file_name: str | None = None
    digest: str | None = None
    reading: dict[str, Any] = Field(sa_type=JSON)
    """All that was read, as a `Bill`."""
    note: str = ""
    """The latest news: the proof of payment, or a reminder."""
    paid_on: date | None = None
    on_statement: bool = False
    """Otherwise it is paid on somebody's word alone."""
    reminder_amount: str | None = None
    to_queue: bool = Field(default=False, index=True)
    due_announced: bool = False
    reopened_at: datetime | None = None
    """Payments from before this did not settle it."""
    hearsay: str = ""
    """What somebody other than its sender said: that it is paid, or will be collected."""
    asked: bool = False
    """The person was asked whether it is still to pay."""

    @property
    def amount(self) -> Decimal | None:
        return Decimal(self.amount_text) if self.amount_text else None

    def reopened_since(self, moment: datetime) -> bool:
        return self.reopened_at is not None and self.reopened_at > moment


class BillSighting(SQLModel, table=True):
    """A mail or file in which a bill turned up: the invoice, a copy or a reminder."""

    id: int = Field(default=None, primary_key=True)
    bill_id: int = Field(foreign_key="bill.id")
    mail_key: str | None = Field(index=True)
    digest: str | None = Field(index=True)


class BillDocument(SQLModel, table=True):
    """The file as it was read, since the mail or the folder may change before it is paid."""

    digest: str = Field(primary_key=True)
    data: bytes


class BillSearch(SQLModel, table=True):
    """A mail or file that has been looked through."""

    place: str = Field(primary_key=True)
    """A mail's key or a file's path."""
    stamp: str = ""
    """A file's size and time of change."""
    awaits_ocr: bool = False
    crashes: int = 0
    """How often in a row the reader stopped on it."""
    problem: str = ""
    """Why something that seems to be a bill could not be read."""


def has_bill(session: Session, mail_key: str) -> bool:
    """Whether the mail holds a bill that is or was the person's to pay."""
    query = select(StoredBill).join(BillSighting).where(BillSighting.mail_key == mail_key)
    return any(bill.reading["verdict"] != "no" for bill in session.exec(query))
