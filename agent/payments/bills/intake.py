"""Enters what was found into the ledger. A copy, a reminder or a receipt joins its invoice."""

import hashlib
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal

from sqlmodel import Session, select

from agent.gate.kind import File
from agent.payments.bills import ledger
from agent.payments.bills.names import account_key, number_key
from agent.payments.bills.payment import Payment
from agent.payments.bills.receipts import same_source
from agent.payments.reading.bill import Bill
from agent.store.bills import BillDocument, BillSighting, Standing, StoredBill
from agent.store.tables import State
from agent.text.dates import day
from agent.text.money import money
from agent.text.names import payee_key
from connectors.mail.message import Address

RECENT = timedelta(days=30)
LONG_AGO = timedelta(days=120)
# Sellers who start their numbers afresh do so once a year.
_NUMBER_LASTS = timedelta(days=300)
SAYS_PAID = ("paid", "receipt")
SAYS_COLLECTED = "direct_debit"
_OF_SOMETHING_ELSE = ("credit_note", "own_invoice", "self_billed")


@dataclass(frozen=True)
class Find:
    bill: Bill
    arrived: datetime
    file: File | None = None
    mail_key: str | None = None
    path: str | None = None
    sender: Address = Address("", "")  # noqa: RUF009
    """Empty where the address says nothing about the seller, as in a mail that the person forwarded."""
    before_sayso: bool = False
    by_hand: bool = False
    """The person gave this very file to Sayso."""
    sender_is_forged: bool = False

    @property
    def digest(self) -> str | None:
        return hashlib.sha256(self.file.data).hexdigest() if self.file else None


@dataclass(frozen=True)
class Entered:
    bill: StoredBill
    what: Literal["new", "copy", "reminder", "receipt", "debit", "hearsay"]


def enter(session: Session, find: Find) -> Entered:
    """A new bill that can be paid is marked to be queued."""
    seen = BillSighting.digest == find.digest if find.digest else BillSighting.mail_key == find.mail_key
    sighting = session.exec(select(BillSighting).where(seen)).first()
    fresh = _row(find)
    known = session.get_one(StoredBill, sighting.bill_id) if sighting else _same_invoice(session, fresh, find)
    if known is None:
        fresh.to_queue = fresh.standing == Standing.OPEN and is_payable(find.bill)
        session.add(fresh)
        session.flush()
        _keep(session, find, fresh)
        entered = Entered(fresh, "new")
    elif sighting and (sighting.mail_key == find.mail_key or not find.bill.is_reminder):
        entered = Entered(known, "copy")
    else:
        entered = _join(session, known, fresh, find)
    session.add(BillSighting(bill_id=entered.bill.id, mail_key=find.mail_key, digest=find.digest))
    return entered


def is_payable(bill: Bill) -> bool:
    return bill.verdict != "no" and (bill.amount or 0) > 0 and bool(bill.iban or bill.account)


def _row(find: Find) -> StoredBill:
    bill = find.bill
    payee = bill.payee or find.sender.name
    named = () if bill.why in _OF_SOMETHING_ELSE else (bill.iban, bill.account, *bill.other_ibans)
    arrived_on = find.arrived.astimezone().date()
    dated = bill.issued or arrived_on
    amount = bill.total or bill.amount if bill.why in SAYS_PAID else bill.amount
    return StoredBill(
        # A file's own time only says when it was last copied.
        standing=_standing(find, arrived_on if find.mail_key else dated),
        payee=payee,
        payee_key=payee_key(payee),
        number=bill.number or "",
        number_key=number_key(bill.number),
        amount_text="" if amount is None else str(amount),
        currency=bill.currency or "",
        reference=bill.remittance or "",
        accounts=[account_key(account) for account in named if account],
        dated=dated,
        due=bill.due,
        arrived=find.arrived,
        sender=find.sender.address.lower(),
        sender_name=find.sender.name,
        mail_key=find.mail_key,
        path=find.path,
        file_name=find.file.name if find.file else None,
        digest=find.digest,
        reading=bill.to_json(),
        note=bill.reason if bill.verdict != "pay" else "",
    )


def _standing(find: Find, since: date) -> Standing:
    if find.before_sayso and since < ledger.today() - RECENT:
        return Standing.HISTORY
    # An archive that is copied into a watched folder is new to the folder alone.
    in_folder = find.path is not None and not find.by_hand
    age = find.arrived.astimezone().date() - max(since, find.bill.due or since) if in_folder else timedelta()
    if age > LONG_AGO:
        return Standing.HISTORY
    return standing_of(find.bill, in_doubt=find.before_sayso or age > RECENT)


def standing_of(bill: Bill, *, in_doubt: bool) -> Standing:
    if bill.verdict != "no":
        return Standing.POSSIBLY_PAID if in_doubt else Standing.OPEN
    if bill.why == SAYS_COLLECTED:
        return Standing.DEBIT
    return Standing.PAID if bill.why in SAYS_PAID else Standing.NOT_TO_PAY


def _keep(session: Session, find: Find, bill: StoredBill) -> None:
    if find.file and find.digest and bill.standing != Standing.HISTORY:
        session.merge(BillDocument(digest=find.digest, data=find.file.data))


def _same_invoice(session: Session, fresh: StoredBill, find: Find) -> StoredBill | None:
    """Another account or, outside a reminder, another amount makes it a bill of its own, with warnings."""
    bill = find.bill
    if bill.why in _OF_SOMETHING_ELSE:
        return None
    matches = []
    for known in ledger.of_payee(session, [fresh.payee_key], [fresh.sender]):
        if fresh.accounts and known.accounts and fresh.accounts[0] not in known.accounts:
            continue
        if bill.verdict != "no" and _is_strangers_word(known, fresh):
            continue
        same_amount = known.amount == fresh.amount and known.currency == fresh.currency
        if fresh.number_key and fresh.number_key == known.number_key:
            first = known.reading
            has_fee = bill.is_reminder or first["is_reminder"]
            incomplete = None in (known.amount, fresh.amount) or bill.why in SAYS_PAID
            in_time = bill.is_reminder or abs(known.dated - fresh.dated) < _NUMBER_LASTS
            if (same_amount or has_fee or incomplete) and in_time and first["why"] not in _OF_SOMETHING_ELSE:
                return known
        elif bill.is_reminder and not (fresh.number_key and known.number_key):
            same_reference = fresh.reference and fresh.reference == known.reference
            if (same_amount or same_reference) and known.standing != Standing.HISTORY:
                matches.append(known)
    return matches[-1] if matches else None


def _is_strangers_word(known: StoredBill, invoice: StoredBill) -> bool:
    """A receipt that comes first must no more settle an invoice than one that comes after it."""
    is_by_mail = known.mail_key is not None
    return known.reading["verdict"] == "no" and is_by_mail and not same_source(invoice.sender, known.sender)


def _join(session: Session, known: StoredBill, fresh: StoredBill, find: Find) -> Entered:
    bill, first = find.bill, Bill.from_json(known.reading)
    if bill.why in SAYS_PAID:
        enough = first.discount.amount if first.discount else known.amount
        is_part = fresh.amount and enough and fresh.amount < enough
        return Entered(known, "copy") if is_part else _on_its_word(known, find, "receipt")
    if bill.why == SAYS_COLLECTED and known.standing in (Standing.OPEN, Standing.POSSIBLY_PAID):
        return _on_its_word(known, find, "debit")
    if bill.is_reminder:
        _note_reminder(known, fresh)
        was_in_doubt = known.standing in (Standing.HISTORY, Standing.POSSIBLY_PAID, Standing.DEBIT)
        if was_in_doubt and fresh.standing in (Standing.OPEN, Standing.POSSIBLY_PAID):
            known.standing = fresh.standing
    fills_a_gap = first.verdict != "no" and not is_payable(first) and is_payable(bill)
    is_the_invoice = first.is_reminder and not bill.is_reminder and is_payable(bill)
    if (fills_a_gap or is_the_invoice) and not ledger.actions_of(session, known.id, *State):
        if is_the_invoice:
            _note_reminder(fresh, known)
        kept = {"id", "standing", "paid_on", "to_queue", "reopened_at", "hearsay", "asked"}
        if bill.is_reminder or known.standing == Standing.PAID:
            kept |= {"note", "reminder_amount"}
        known.sqlmodel_update(fresh.model_dump(exclude=kept))
        known.to_queue = known.standing == Standing.OPEN
        _keep(session, find, known)
    return Entered(known, "reminder" if bill.is_reminder else "copy")


def _on_its_word(known: StoredBill, find: Find, what: Literal["receipt", "debit"]) -> Entered:
    """A document is worth what its sender is. Anybody can write the person's own address as the sender."""
    from_payee = same_source(known.sender, find.sender.address) and not find.sender_is_forged
    if find.by_hand or find.mail_key is None or from_payee:
        return Entered(known, what)
    claim = "is paid" if what == "receipt" else "will be collected"
    why = "that sender was forged" if find.sender_is_forged else "the bill did not come from there"
    sender = find.sender.address or "your own address"
    known.hearsay = f"A document from {sender} says that this {claim}, but {why}. Look at your statement."
    return Entered(known, "hearsay")


def _note_reminder(invoice: StoredBill, reminder: StoredBill) -> None:
    news = f"A reminder came on {day(reminder.arrived.astimezone().date())}"
    if reminder.amount and reminder.amount != invoice.amount:
        invoice.reminder_amount = reminder.amount_text
        news += f", asking for {money(reminder.amount, reminder.currency)}"
    if invoice.standing != Standing.PAID:
        invoice.note = f"{news}."


def stand_in_for(session: Session, payment: Payment, now: datetime) -> StoredBill:
    """A line in the ledger for a payment that came with no bill."""
    bill = Bill(
        payee=payment.payee,
        amount=payment.amount,
        currency=payment.currency,
        iban=payment.iban or None,
        account=payment.account or None,
        reference=payment.reference,
        verdict="pay",
    )
    session.add(stored := _row(Find(bill, now)))
    session.flush()
    return stored
