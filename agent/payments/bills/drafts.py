"""Turns a bill, or values that someone gave, into a payment for the gate."""

import secrets
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING

from sqlmodel import Session, col

from agent.base import clock
from agent.base.origin import Origin
from agent.gate.gate import Proposal
from agent.payments.bills import ledger
from agent.payments.bills.checks import SOURCES
from agent.payments.bills.history import paid_before
from agent.payments.bills.intake import LONG_AGO
from agent.payments.bills.payment import Payment, content_of, faults, final
from agent.payments.reading.bill import Bill
from agent.store.bills import StoredBill
from agent.store.tables import MAYBE_HAPPENED, Action
from agent.text.dates import day
from connectors.banks import iban, qr

if TYPE_CHECKING:
    from agent.payments.payers import PayerAccount


def paid_from(payment: Payment, payer: "PayerAccount | None") -> Payment:
    name, account, bic = (payer.holder, payer.iban, payer.bic or "") if payer else ("", "", "")
    return replace(payment, payer_name=name, payer_iban=account, payer_bic=bic)


def with_new_identity(payment: Payment) -> Payment:
    created = clock.now().astimezone().replace(tzinfo=None).isoformat(timespec="seconds")
    return replace(payment, end_to_end_id=f"SAYSO{secrets.token_hex(10).upper()}", created=created)


def as_usual(session: Session, payment: Payment, payers: "list[PayerAccount]") -> Payment:
    """Final, and in the way and from the account of the last payment, where those fit this one."""
    payment = with_new_identity(payment)
    made = ledger.payments(session, col(Action.state).in_(MAYBE_HAPPENED), latest=20)
    last = next((one for _, one in reversed(made) if one.is_sepa), None)
    for payer in payers:
        if last and payer.iban == last.payer_iban and (payer.can_fints or last.way != "fints"):
            usual = final(replace(paid_from(payment, payer), way=last.way))
            if usual.is_sepa and not faults(usual):
                return usual
    return final(payment)


def payment_for(session: Session, stored: StoredBill) -> Payment:
    bill, today = Bill.from_json(stored.reading), ledger.today()
    account = _best_iban(session, stored, bill)
    address, message = qr.swiss_extras(bill.swiss_qr) if bill.swiss_qr and account == bill.iban else ((), "")
    return Payment(
        payee=stored.payee,
        amount=stored.amount or Decimal(0),
        currency=stored.currency,
        date=today,
        iban=account,
        account=bill.account or "",
        reference=stored.reference,
        address=address,
        message=message,
        due=bill.due,
        discount=bill.discount if bill.discount and bill.discount.deadline >= today else None,
        full_amount=bill.amount,
    )


def proposal_for(session: Session, stored: StoredBill, payers: "list[PayerAccount]") -> Proposal:
    bill, payment, remarks = Bill.from_json(stored.reading), payment_for(session, stored), []
    if others := [iban.grouped(one) for one in (bill.iban, *bill.other_ibans) if one and one != payment.iban]:
        remarks.append(f"The bill also names {', '.join(others)}.")
    if stored.dated < ledger.today() - LONG_AGO:
        remarks.append(f"This bill is dated {day(stored.dated)}.")
    if bill.is_reminder:
        remarks.append(
            "This is a reminder, and Sayso has not seen the invoice. Check that it is still unpaid."
        )
    context = {
        "bill": stored.id,
        "source": {"type": "bill", "id": stored.id},
        "about": f"Invoice {stored.number}" if stored.number else stored.file_name,
        "remarks": remarks,
    }
    content = content_of(as_usual(session, payment, payers))
    return Proposal(ledger.KIND, f"bill:{stored.id}", content, _origins(stored, bill), context=context)


def _best_iban(session: Session, stored: StoredBill, bill: Bill) -> str:
    """Of several, one that was paid before, or else one that an earlier bill names."""
    if not bill.iban or not bill.other_ibans or iban.is_qr_iban(bill.iban):
        return bill.iban or ""
    theirs = ledger.of_payee(session, [stored.payee_key], [stored.sender])
    paid = [payment.iban for payment in reversed(paid_before(session, {stored.payee_key}, theirs))]
    seen = [account for other in theirs for account in other.accounts]
    return next((one for one in (*paid, *seen) if one in (bill.iban, *bill.other_ibans)), bill.iban)


def _origins(stored: StoredBill, bill: Bill) -> dict[str, Origin]:
    origins = {}
    for name in ("payee", "iban", "account", "amount", "reference"):
        sources = dict.fromkeys(place.source for place in bill.places.get(name, []))
        # The bill stands beside the dialog, so only what decides where the money goes repeats its source.
        label = " and ".join(SOURCES[one] for one in sources) if name in ("iban", "account", "amount") else ""
        origins[name] = Origin(
            "mail" if stored.mail_key else "file", label, stored.mail_key or stored.path or ""
        )
    return origins
