"""A payment in its final values. They alone determine the QR code, the file or the order to the bank."""

import datetime
import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from decimal import Decimal
from typing import Literal

from agent.gate.kind import Content
from agent.payments.bills.names import account_key
from agent.payments.reading.bill import Discount
from agent.text.money import CENT
from agent.text.names import payee_key
from connectors.banks import iban, qr
from connectors.banks.transfer import (
    LARGEST_AMOUNT,
    NAME_LENGTH,
    REFERENCE_LENGTH,
    Transfer,
    sepa_text,
    swiss_text,
)

Way = Literal["app", "file09", "file03", "fints"]
FILE_WAYS = ("file09", "file03")
# The date by which FinTS means "at once".
_AT_ONCE = datetime.date(1999, 1, 1)


@dataclass(frozen=True, kw_only=True)
class Payment(Transfer):
    account: str = ""
    """A destination other than an IBAN: a sort code or routing number with its account, or a link."""
    way: Way = "app"
    bank: str = ""
    in_sepa: bool = False
    due: datetime.date | None = None
    discount: Discount | None = None
    full_amount: Decimal | None = None
    """What is due without the discount."""

    @property
    def destination(self) -> str:
        return self.iban or self.account

    @property
    def is_sepa(self) -> bool:
        return self.in_sepa and self.currency == "EUR" and not iban.is_qr_iban(self.iban)

    @property
    def takes_discount(self) -> bool:
        return self.discount is not None and self.amount == self.discount.amount

    def qr_payload(self) -> str | None:
        if qr.is_swiss(self):
            return qr.swiss_payload(self)
        return qr.epc_payload(self) if self.is_sepa else None

    def order(self, version: str) -> bytes:
        """What FinTS submits."""
        return pain001_of([replace(self, date=_AT_ONCE)], version)


def pain001_of(payments: Sequence[Payment], version: str) -> bytes:
    from connectors.banks import pain001

    return pain001.write(payments, version)


def final(payment: Payment) -> Payment:
    """With its text as the way of paying will carry it, so that the dialog shows nothing else."""
    destination = iban.compact(payment.iban)
    bank = iban.bank_of(destination) if destination else iban.Bank("", "", False)
    # A forger's account is often abroad, at a bank that the directory lacks.
    where = bank.country and f"{bank.name or 'An unlisted bank'}, {bank.country}"
    payment = replace(payment, iban=destination, bank=where or bank.name, bic=bank.bic, in_sepa=bank.in_sepa)
    if not qr.is_swiss(payment):
        payment = replace(payment, address=(), message="")

    def text(value: str, length: int) -> str:
        value = _one_line(value)
        if payment.way != "app":
            value = sepa_text(value)
        elif payment.address:
            value = swiss_text(value)
        return value[:length].strip()

    packed = "".join(payment.reference.split()).upper()
    structured = iban.is_creditor_reference(packed) or iban.is_qr_reference(packed)
    return replace(
        payment,
        payee=text(payment.payee, NAME_LENGTH),
        payer_name=text(payment.payer_name, NAME_LENGTH),
        account="" if destination else _one_line(payment.account),
        currency=payment.currency.strip().upper(),
        reference=packed if structured else text(payment.reference, REFERENCE_LENGTH),
        message=text(payment.message, REFERENCE_LENGTH) if structured and payment.way == "app" else "",
        address=tuple(text(part, NAME_LENGTH) for part in payment.address),
    )


def faults(payment: Payment) -> dict[str, str]:
    """What makes it impossible to pay, under the names of the fields."""
    found = {}
    if not payment.payee:
        found["payee"] = "The payee's name is missing."
    if not payment.destination:
        found["iban"] = "The account to pay to is missing."
    elif payment.iban and not iban.is_valid(payment.iban):
        found["iban"] = "This is no valid IBAN: its length or its check digits are wrong."
    elif payment.iban and payment.iban == payment.payer_iban:
        found["iban"] = "This is the account that you pay from."
    elif payment.account and len(iban.compact(payment.account)) < 4:
        found["account"] = "This is too short to be an account."
    if not CENT <= payment.amount <= LARGEST_AMOUNT:
        found["amount"] = f"The amount must be between {CENT} and {LARGEST_AMOUNT}."
    elif payment.amount % CENT:
        found["amount"] = "The amount has more than two decimals."
    if not re.fullmatch("[A-Z]{3}", payment.currency):
        found["currency"] = "The currency must be given in three letters, such as EUR."
    if iban.is_qr_iban(payment.iban) and not iban.is_qr_reference(payment.reference):
        found["reference"] = "This Swiss account only takes payments with the bill's 27-digit QR reference."
    if payment.way != "app" and not payment.is_sepa:
        found["way"] = "This way only works for euros to an ordinary IBAN in the SEPA area."
    elif payment.way != "app" and not (payment.payer_iban and payment.payer_name):
        found["payer"] = "This way needs the account that you pay from. Add it in Settings, under Banks."
    return found


def content_of(payment: Payment) -> Content:
    destination = {"payee": payee_key(payment.payee), "account": account_key(payment.destination)}
    return Content(json.dumps(asdict(payment), sort_keys=True, default=str).encode(), destination)


def payment_in(content: Content) -> Payment:
    return content.read_by(_revived)


def _revived(content: Content) -> Payment:
    stored = json.loads(content.payload)
    as_date, offer = datetime.date.fromisoformat, stored["discount"]
    revived = {
        "amount": Decimal(stored["amount"]),
        "full_amount": stored["full_amount"] and Decimal(stored["full_amount"]),
        "date": as_date(stored["date"]),
        "due": stored["due"] and as_date(stored["due"]),
        "discount": offer and Discount(Decimal(offer[0]), as_date(offer[1])),
        "address": tuple(stored["address"]),
    }
    return Payment(**stored | revived)


def _one_line(text: str) -> str:
    """A line break would start another field of a QR code."""
    spaced = " ".join(unicodedata.normalize("NFC", text).split())
    return " ".join("".join(letter for letter in spaced if letter.isprintable()).split())
