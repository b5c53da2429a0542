"""The warnings about a payment. All of them come from the ledger and the cached mail."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import islice

from agent.gate.kind import Caution
from agent.mailbox.lookalike import imitated
from agent.mailbox.mailbox import Mailbox
from agent.payments.bills import ledger
from agent.payments.bills.choices import candidates
from agent.payments.bills.history import PayeeHistory, bills_at_the_gate
from agent.payments.bills.names import account_key, is_anybodys_link, link_host
from agent.payments.bills.payment import Payment, faults
from agent.payments.bills.repeats import repeats
from agent.payments.reading.bill import Bill
from agent.store.bills import Standing, StoredBill
from agent.store.database import Database
from agent.store.tables import Action
from agent.text.dates import day
from agent.text.money import money
from agent.text.names import payee_key, same_payee
from connectors.banks import iban
from connectors.mail.message import Address

SOURCES = {
    "xml": "the e-invoice's data",
    "qr": "the bill's QR code",
    "text": "the bill's text",
    "ocr": "the scan, as recognised",
    "mail": "the mail's text",
}
_STILL_TO_PAY = "I have checked that this is mine to pay, and still open"
# The reader's doubts under which a payment could be wholly wrong.
_TICKS = {"account_changed": "I phoned them, and they confirmed the change"} | dict.fromkeys(
    ("maybe_debit", "maybe_paid", "other_means", "refund", "void", "maybe_own", "self_billed"), _STILL_TO_PAY
)
SIGNS_OF_FORGERY = ("changed_account", "lookalike_sender")


class Checks:
    def __init__(self, database: Database, mailbox: Mailbox, bill_id: int, payment: Payment) -> None:
        self._database = database
        self._payment = payment
        self._field = "account" if payment.account else "iban"
        self._account = account_key(payment.destination)
        self._bill_id = bill_id
        bill = database.remember(bills_at_the_gate).get(bill_id)
        if not bill and bill_id:
            with database.read() as session:
                bill = session.get(StoredBill, bill_id)
        self._bill = bill
        self._imitated = _imitated(database, mailbox, bill) if bill and bill.sender else None
        names = frozenset({payee_key(payment.payee), bill.payee_key if bill else ""})
        senders = (bill.sender if bill else "", self._imitated.address if self._imitated else "")
        self._history = database.remember(PayeeHistory, names, senders)

    def all(self, action: Action) -> list[Caution]:
        found = faults(self._payment)
        cautions = [Caution("incomplete", f"{found[name]} Choose Edit.", name, blocks=True) for name in found]
        if self._field not in found:
            cautions += self._about_the_account()
        must_phone = any(caution.code == "changed_account" for caution in cautions)
        cautions += [
            *self._about_the_sender(),
            *self._about_the_amount(),
            *self._about_the_reading(must_phone),
        ]
        if self._bill and self._bill.hearsay:
            cautions.append(Caution("hearsay", self._bill.hearsay))
        return [
            *cautions,
            *islice(repeats(self._database, action, self._payment, self._bill, self._history), 1),
        ]

    def signs_of_forgery(self) -> list[str]:
        found = [*(self._about_the_account() if self._account else ()), *self._about_the_sender()]
        return [one.text for one in found if one.code in SIGNS_OF_FORGERY]

    def _about_the_account(self) -> Iterator[Caution]:
        history = self._history
        paid, bills = history.paid, history.bills
        trusted = [account_key(payment.destination) for payment in paid]
        if known := self._account in trusted:
            # An account that was paid under another name is not thereby this payee's.
            paid, bills = history.paid_by_name, history.named
            trusted = [account_key(payment.destination) for payment in paid]
        differing = history.not_naming(self._account, by_name=known)
        if known and (self._account in trusted or not (paid or differing)):
            yield from self._about_a_shared_link()
            return
        what = "link" if link_host(self._payment.account) else "account"
        ending = iban.compact(self._payment.destination)[-4:]
        prompt = f"Type the last four characters of the {what} to be paid:"
        if not paid and not differing:
            text = f"You have not paid this {what} of theirs through Sayso before."
            if any(self._account in bill.accounts for bill in bills if bill.id != self._bill_id):
                text += " Another of their bills names it too."
            yield Caution("new_payee", text, self._field, prompt=prompt, expects=ending)
            return
        if paid:
            before = f"You last paid them at {_shown(paid[-1])}."
        else:
            other = Bill.from_json(differing[0].reading)
            before = f"Their bill of {day(differing[0].dated)} names {_shown(other)}."
        text = (
            f"This is a different {what}. {before} Forged bills look like this, even from the real address."
        )
        if phone := self._earlier_phone(trusted, differing):
            text += f" Phone them first on {phone[0]}, the number on their bill of {day(phone[1].dated)}."
        else:
            text += " Phone them first, on a number that you already had and not one from this bill or mail."
        tick = f"I phoned them, and they confirmed this {what}"
        yield Caution("changed_account", text, self._field, tick=tick, prompt=prompt, expects=ending)

    def _about_a_shared_link(self) -> Iterator[Caution]:
        if is_anybodys_link(self._payment.account):
            text = f"Anybody can be paid through {self._account}. Check the payee's name on that page."
            yield Caution("shared_link", text, self._field)

    def _earlier_phone(
        self, trusted: list[str], differing: list[StoredBill]
    ) -> tuple[str, StoredBill] | None:
        """A forger supplies a number too, so it must come from a bill that predates this account."""
        naming_it = [bill.arrived for bill in self._history.bills if self._account in bill.accounts]
        for bill in differing:
            earlier = bill.id != self._bill_id and all(bill.arrived < first for first in naming_it[:1])
            sound = set(bill.accounts) & set(trusted) if trusted else earlier
            if sound and bill.reading["phones"]:
                return bill.reading["phones"][0], bill
        return None

    def _about_the_sender(self) -> Iterator[Caution]:
        if self._bill and self._imitated:
            text = (
                f"This came from {self._bill.sender}, which looks like {self._imitated.address} but is not."
            )
            yield Caution("lookalike_sender", text, "payee")

    def _about_the_amount(self) -> Iterator[Caution]:
        payment, bill = self._payment, self._bill
        currency = payment.currency
        usual = self._history.largest(currency, but=self._bill_id)
        if usual and payment.amount > max(usual) * (2 if len(usual) > 2 else 3):
            text = f"This is far more than usual: their largest other bill is {money(max(usual), currency)}."
            yield Caution("unusual_amount", text, "amount")
        if payment.discount and payment.takes_discount:
            if max(payment.date, ledger.today()) > payment.discount.deadline:
                text = f"The discount only holds for payment by {day(payment.discount.deadline)}."
                yield Caution("discount_expired", text, "discount")
        elif bill and bill.amount and not _is_as_billed(payment, bill):
            yield Caution(
                "amount_differs", f"The bill asks for {money(bill.amount, bill.currency)}.", "amount"
            )
        for other in self._history.credit_notes:
            later = bill and other.id != bill.id and other.arrived >= bill.arrived
            if later and other.amount and other.standing == Standing.NOT_TO_PAY:
                text = f"They have since sent a credit note for {money(abs(other.amount), other.currency)}."
                yield Caution("credit_note", f"{text} It may reduce or cancel this bill.", "amount")
        if bill and bill.reminder_amount and bill.reminder_amount != str(payment.amount):
            text = f"A reminder asks for {bill.reminder_amount} {currency}. To pay that instead, choose Edit."
            yield Caution("reminder", text, "amount")

    def _about_the_reading(self, must_phone: bool) -> Iterator[Caution]:
        reading = Bill.from_json(self._bill.reading) if self._bill else Bill(verdict="pay")
        # A later mail may have announced a debit for a bill that asked to be paid.
        collected = self._bill.note if self._bill and self._bill.standing == Standing.DEBIT else ""
        if reading.verdict == "no" or collected:
            why_not = reading.reason if reading.verdict == "no" else collected
            yield Caution("not_payable", why_not, tick="I want to pay it all the same")
        elif reading.verdict == "review" and not _is_said_at_its_field(reading):
            asked_already = must_phone and reading.why == "account_changed"
            yield Caution("unsure", reading.reason, tick="" if asked_already else _TICKS.get(reading.why, ""))
        for name, values in reading.disagreements:
            tick = "I have checked it"
            if offered := tuple(candidates(reading, name)):
                text = f"The bill can be read in more than one way. Check the {name}."
                yield Caution("readers_differ", text, name, tick=tick * (name == "amount"), choices=offered)
                continue
            told = "; ".join(f"{value} in {SOURCES[source]}" for value, source in values)
            yield Caution("sources_disagree", f"The bill disagrees with itself: {told}.", name, tick=tick)
        packed = iban.compact(self._payment.reference)
        looks_structured = (
            packed[:2] == "RF" and packed[2:4].isdigit() and packed != iban.compact(reading.number or "")
        )
        if looks_structured and not iban.is_creditor_reference(packed):
            yield Caution("bad_reference", "The check digits of this RF reference are wrong.", "reference")


def _is_as_billed(payment: Payment, bill: StoredBill) -> bool:
    return payment.currency == (bill.currency or payment.currency) and (
        payment.amount == bill.amount
        or payment.amount in map(Decimal, candidates(Bill.from_json(bill.reading), "amount"))
    )


def _is_said_at_its_field(reading: Bill) -> bool:
    return reading.why == "disagreement" or bool(candidates(reading, reading.why.removeprefix("unsure_")))


def _shown(holder: Bill | Payment) -> str:
    account = holder.account or ""
    return (
        iban.grouped(holder.iban) if holder.iban else account_key(account) if link_host(account) else account
    )


def _imitated(database: Database, mailbox: Mailbox, bill: StoredBill) -> Address | None:
    """Only senders of bills before this sender's first count, so writing twice gains a forger nothing."""
    earlier = {}
    for address, name, key in database.remember(ledger.senders):
        if address == bill.sender:
            break
        # Many firms write as "Accounts Team".
        earlier[address] = Address(name if same_payee(key, bill.payee_key) else "", address)
    sender = Address(bill.sender_name, bill.sender)
    return imitated(sender, earlier.values()) or imitated(sender, mailbox.known_correspondents())
