"""Paying: a hand-off to the person's banking app, a file for their bank, or an order by FinTS."""

from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from sqlmodel import Session

from agent.gate.kind import Attempt, Caution, Changes, Content, Field, Kind, Outcome, View
from agent.mailbox.mailbox import Mailbox
from agent.payments.banks.banks import Banks
from agent.payments.banks.matching import Matcher
from agent.payments.bills import ledger
from agent.payments.bills.bills import Bills
from agent.payments.bills.checks import Checks
from agent.payments.bills.drafts import paid_from
from agent.payments.bills.names import link_host
from agent.payments.bills.payment import (
    FILE_WAYS,
    Payment,
    Way,
    content_of,
    faults,
    final,
    payment_in,
)
from agent.payments.bills.repeats import NOT_PAID
from agent.payments.payers import PayerAccounts
from agent.store.bills import Standing, StoredBill
from agent.store.database import Database
from agent.store.tables import Action, State
from agent.text.dates import day
from agent.text.money import money, parse_amount, plain_amount
from connectors.banks import iban
from connectors.errors import SaysoError

WAYS: dict[Way, str] = {
    "app": "In your banking app",
    "file09": "A file for my online banking (pain.001)",
    "file03": "A file in the older format (pain.001.001.03)",
    "fints": "Straight from Sayso (FinTS, not yet tried at a live bank)",
}
_ANY_ACCOUNT = "The account that you choose in your banking app"
_LATEST_START = timedelta(days=366)


class PaymentKind(Kind):
    """Its context may hold `bill`, the id of the bill that it pays."""

    name = ledger.KIND
    category = "payment"
    verb = "Pay"
    past = "paid"
    copied_fields = ("iban", "account", "amount")
    commits_itself = True

    def __init__(
        self,
        database: Database,
        mailbox: Mailbox,
        payers: PayerAccounts,
        bills: Bills,
        matcher: Matcher,
        banks: Banks,
    ) -> None:
        self._database = database
        self._mailbox = mailbox
        self._payers = payers
        self._bills = bills
        self._matcher = matcher
        self._banks = banks

    def show(self, content: Content) -> View:
        payment = payment_in(content)
        by_file, payers = payment.way in FILE_WAYS, self._payer_choices()
        ways = [way for way in WAYS if way != "fints" or any(one.can_fints for one in payers.values())]
        offered = tuple(WAYS[way] for way in ways if way == "app" or payment.is_sepa)
        when = "At once" if payment.way == "fints" else ""
        by_link = bool(link_host(payment.account))
        discounts = _discount_choices(payment)
        chosen = next((text for text, amount in discounts.items() if amount == payment.amount), "")
        fields = [
            Field("payee", "Payee", payment.payee),
            Field("address", "Address", " ".join(filter(None, payment.address)), editable=False),
            Field("iban", "IBAN", iban.grouped(payment.iban), editable=not payment.account),
            Field("bank", "Bank", " · ".join(filter(None, (payment.bank, payment.bic))), editable=False),
            Field(
                "account",
                "Pay-online link" if by_link else "Account",
                payment.account,
                editable=not payment.iban,
            ),
            Field("amount", "Amount", plain_amount(payment.amount)),
            Field("currency", "Currency", payment.currency),
            Field("discount", "Discount", chosen, "choice", bool(discounts), tuple(discounts)),
            Field("reference", "Reference", payment.reference),
            Field("message", "Message", payment.message, editable=False),
            Field("due", "Due", day(payment.due) if payment.due else "", editable=False),
            Field(
                "date",
                "Pay on" if by_file else "Goes out",
                payment.date.isoformat() if by_file else when,
                editable=by_file,
            ),
            Field("payer", "Pay from", _payer(payment), "choice", bool(payers), (_ANY_ACCOUNT, *payers)),
            Field("way", "How", WAYS[payment.way], "choice", choices=offered),
        ]
        if by_link:  # no bank takes part, so its three fields would mislead
            fields[-3:] = [Field("way", "How", "Online, at this link", editable=False)]
        names = ("payee", "iban", "account", "currency", "reference", "way", "payer_iban")
        details = {name: getattr(payment, name) or None for name in names}
        details |= {"amount": plain_amount(payment.amount), "date": payment.date.isoformat()}
        summary = f"Pay {money(payment.amount, payment.currency)} to {payment.payee or 'an unnamed payee'}"
        return View(summary, fields, details)

    def edit(self, content: Content, changes: Changes) -> Content:
        before = payment_in(content)
        typed = {name: str(value).strip() for name, value in changes.items()}
        edits: dict[str, Any] = {
            n: typed[n] for n in ("payee", "iban", "account", "currency", "reference") if n in typed
        }
        if "discount" in typed:
            edits["amount"] = _choice(_discount_choices(before), typed["discount"])
        if "amount" in typed:
            edits["amount"] = parse_amount(typed["amount"])
        if "date" in typed:
            edits["date"] = _parse_date(typed["date"])
        if "way" in typed:
            edits["way"] = _choice({text: way for way, text in WAYS.items()}, typed["way"])
        payment = replace(before, **edits)
        if payment.way not in FILE_WAYS:
            payment = replace(payment, date=ledger.today())
        payers = self._payer_choices()
        suitable = [one for one in payers.values() if one.can_fints or payment.way != "fints"]
        if "payer" in typed:
            payment = paid_from(payment, _choice({_ANY_ACCOUNT: None, **payers}, typed["payer"]))
        if payment.way != "app" and not payment.payer_iban and suitable:
            payment = paid_from(payment, suitable[0])
        payment = final(payment)
        old_faults = faults(before)
        for name, fault in (faults(payment) | self._payer_faults(payment)).items():
            # What was missing before may be filled in one field at a time.
            if name in typed or name not in old_faults:
                raise SaysoError(fault)
        return content_of(payment)

    def freshen(self, content: Content) -> Content:
        payment, today = payment_in(content), ledger.today()
        if payment.discount and payment.discount.deadline < today and not payment.takes_discount:
            payment = replace(payment, discount=None)
        # Only a file can carry a later date.
        return content_of(
            replace(payment, date=max(payment.date, today) if payment.way in FILE_WAYS else today)
        )

    def undo_time(self, content: Content) -> timedelta:
        """Nothing leaves the computer in a hand-off, so its code appears at once."""
        return super().undo_time(content) if payment_in(content).way == "fints" else timedelta()

    def check(self, action: Action, content: Content) -> list[Caution]:
        payment, bill_id = payment_in(content), action.context.get("bill", 0)
        cautions = Checks(self._database, self._mailbox, bill_id, payment).all(action)
        if seen := self._matcher.likely_payment(bill_id):
            cautions.append(Caution("on_statement", f"{seen} That may have paid this.", tick=NOT_PAID))
        gone = self._payer_faults(payment)
        return cautions + [Caution("no_account", gone[name], name, blocks=True) for name in gone]

    def obsolete(self, action: Action) -> str | None:
        with self._database.read() as session:
            bill = session.get(StoredBill, action.context.get("bill", 0))
        return f"This bill is already paid. {bill.note}" if bill and bill.standing == Standing.PAID else None

    def lane(self, content: Content) -> str:
        """A bank that waits for a TAN must not hold up a QR code."""
        return "FinTS" if payment_in(content).way == "fints" else "hand-off"

    def carry_out(self, attempt: Attempt) -> Outcome:
        payment = payment_in(attempt.content)

        def commit() -> None:
            attempt.commit()
            self._bills.enter_payment(attempt.action.id, payment)

        if payment.way == "fints":
            return self._banks.pay(replace(attempt, commit=commit), payment.payer_iban, payment.order)
        commit()
        return _handed_off(payment)

    def reconcile(self, action: Action, content: Content) -> Outcome | None:
        payment = payment_in(content)
        if payment.way == "fints" or action.state != State.UNKNOWN or not action.has_yes:
            return self._banks.reconcile(action, payment)
        # Nothing leaves Sayso in a hand-off, so an interrupted one can simply be completed.
        self._bills.enter_payment(action.id, payment)
        return _handed_off(payment)

    def _payer_choices(self) -> dict[str, Any]:
        return self._database.remember(self._read_payers)

    def _read_payers(self, _: Session) -> dict[str, Any]:
        return {f"{one.holder}, {iban.grouped(one.iban)}": one for one in self._payers.all()}

    def _payer_faults(self, payment: Payment) -> dict[str, str]:
        if payment.way != "fints" or any(
            one.can_fints and one.iban == payment.payer_iban for one in self._payer_choices().values()
        ):
            return {}
        return {
            "payer": "This account is not set up for FinTS. Choose another, or see Settings, under Banks."
        }


def _parse_date(typed: str) -> date:
    try:
        wanted = date.fromisoformat(typed)
    except ValueError as error:
        raise SaysoError(f"“{typed[:40]}” is not a date.", f"Type it like {ledger.today()}.") from error
    if not ledger.today() <= wanted <= ledger.today() + _LATEST_START:
        raise SaysoError("The date must lie between today and a year from now.")
    return wanted


def _choice(choices: dict[str, Any], chosen: str) -> Any:
    if chosen not in choices:
        raise SaysoError("That choice is no longer on offer.", "Discard the changes and try again.")
    return choices[chosen]


def _discount_choices(payment: Payment) -> dict[str, Decimal]:
    if not payment.discount or not payment.full_amount:
        return {}
    less, by = money(payment.discount.amount, payment.currency), day(payment.discount.deadline)
    return {
        f"Not taken. {less} is enough until {by}.": payment.full_amount,
        f"Taken: {less}, to be paid by {by}.": payment.discount.amount,
    }


def _payer(payment: Payment) -> str:
    return f"{payment.payer_name}, {iban.grouped(payment.payer_iban)}" if payment.payer_iban else _ANY_ACCOUNT


def _handed_off(payment: Payment) -> Outcome:
    where = "Upload the file in your online banking" if payment.way in FILE_WAYS else "Finish it in your bank"
    where = "Pay it online, at the link" if link_host(payment.account) else where
    return Outcome(State.HANDED_OFF, f"{where}: no money has moved yet.", needs_attention=True)
