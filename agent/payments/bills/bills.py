"""Finds bills, keeps their ledger and queues their payments."""

import hashlib
import threading
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

from sqlmodel import Session, col

from agent.base import clock
from agent.base.events import Events, Notice
from agent.base.origin import Origin
from agent.gate.audit import PERSON, SAYSO
from agent.gate.gate import Gate, Proposal
from agent.gate.kind import File
from agent.mailbox.accounts import Accounts
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.originals import Originals
from agent.payments.bills import drafts, intake, ledger, receipts
from agent.payments.bills.checks import Checks
from agent.payments.bills.choices import as_chosen_before
from agent.payments.bills.contents import Contents, ReadOptions, contents_of
from agent.payments.bills.hand_offs import HandOffs
from agent.payments.bills.intake import Entered, Find
from agent.payments.bills.ledger import Entry
from agent.payments.bills.payment import Payment, content_of, faults
from agent.payments.bills.searches import Searches
from agent.payments.bills.settling import Expected, Settling, title_of
from agent.payments.payers import PayerAccount, PayerAccounts
from agent.payments.reading.bill import Bill, Own
from agent.payments.reading.reader import BillReader
from agent.payments.reading.second_reader import SecondReader
from agent.policy.folders import Folders
from agent.policy.policy import Policy
from agent.store.bills import BillDocument, Standing, StoredBill, has_bill
from agent.store.database import Database
from agent.store.mail_accounts import Account
from agent.store.tables import LIVE, Action
from agent.text.dates import day
from agent.text.money import money, parse_amount
from connectors.errors import SaysoError
from connectors.mail.message import Mail
from connectors.progress import Progress

__all__ = ["Bills", "Entry", "Expected"]


class Bills:
    """It emits the topic "bills". A bill's status also changes with the topic "queue"."""

    def __init__(
        self,
        database: Database,
        events: Events,
        gate: Gate,
        accounts: Accounts,
        mailbox: Mailbox,
        originals: Originals,
        policy: Policy,
        folders: Folders,
        payers: PayerAccounts,
        searches: Searches,
        settling: Settling,
        second_reader: SecondReader,
    ) -> None:
        self._database = database
        self._events = events
        self._gate = gate
        self._accounts = accounts
        self._mailbox = mailbox
        self._originals = originals
        self._policy = policy
        self._folders = folders
        self._payers = payers
        self._searches = searches
        self.reader = BillReader()
        self.second_reader = second_reader
        self.hand_offs = HandOffs(self._gate)
        self._settling = settling

    def own(self) -> Own:
        accounts, payers = self._accounts.all(), self._payers.all()
        names = [*(account.name for account in accounts), *(payer.holder for payer in payers)]
        addresses = sorted(address for account in accounts for address in account.addresses)
        return Own(tuple(filter(None, names)), tuple(addresses), tuple(payer.iban for payer in payers))

    def all(self) -> list[Entry]:
        """Newest first."""
        with self._database.read() as session:
            return ledger.entries(session)

    def get(self, bill_id: int) -> StoredBill:
        with self._database.read() as session:
            return ledger.require(session, bill_id)

    def signs_of_forgery(self, bill_id: int) -> str:
        """Wherever Sayso speaks of an unpaid bill, since it can also be paid without the dialog."""
        with self._database.read() as session:
            bill = ledger.require(session, bill_id)
            if bill.standing not in (Standing.OPEN, Standing.POSSIBLY_PAID):
                return ""
            payment = drafts.payment_for(session, bill)
        return " ".join(Checks(self._database, self._mailbox, bill_id, payment).signs_of_forgery())

    def tell(self, bill_id: int, title: str, body: str, *, review: bool = False) -> None:
        if self.signs_of_forgery(bill_id):
            body = f"It may be forged: read the warning under Bills. {body}"
        self._events.notice.emit(Notice(title, body.strip(), review=review, page="Bills"))

    def announce_due(self, _: Progress) -> str:
        """Once for each bill, some days before it is due."""
        for one in self._settling.newly_due():
            assert one.due
            when = f"was due on {day(one.due)}" if one.due < ledger.today() else f"is due on {day(one.due)}"
            ask = "Did you finish it in your bank?" if one.status == "handed_off" else ""
            title = f"{money(one.amount, one.currency) or 'A bill'} to {one.payee} {when}"
            self.tell(one.id, title, ask, review=one.status == "waiting")
        return ""

    def has_bill(self, mail_key: str) -> bool:
        """Whether the mail holds a bill that is or was the person's to pay."""
        with self._database.read() as session:
            return has_bill(session, mail_key)

    def bill_in(self, mail: Mail) -> Bill | None:
        """Stores nothing. Of several, the first that asks to be paid."""
        bills = [bill for bill, _ in contents_of(mail, ReadOptions(self.reader, self.own(), ocr=True)).bills]
        return min(bills, key=lambda bill: bill.verdict == "no", default=None)

    def owed_in(self, mail: Mail) -> bool | None:
        """Whether the mail's bill is for the person to pay. None if it holds no bill."""
        bill = self.bill_in(mail)
        return bill.verdict != "no" if bill else None

    def read_now(self, source: Mail | File, cancel: threading.Event | None) -> Contents:
        """For somebody who is waiting. Stores nothing."""
        second = partial(self.second_reader.opinion, urgent=True)
        return contents_of(
            source, ReadOptions(self.reader, self.own(), ocr=True, second=second, cancel=cancel)
        )

    def document(self, bill_id: int) -> tuple[str, bytes] | None:
        """None for a bill in a mail's text, and for an old one whose file is gone."""
        bill = self.get(bill_id)
        if not bill.file_name:
            return None
        with self._database.read() as session:
            if kept := session.get(BillDocument, bill.digest):
                return bill.file_name, kept.data
        try:
            if bill.mail_key:
                files = [attachment.data for attachment in self._originals.read(bill.mail_key).attachments]
            else:
                files = [Path(bill.path or "").read_bytes()]
        except (OSError, SaysoError):
            return None
        same = (data for data in files if hashlib.sha256(data).hexdigest() == bill.digest)
        return next(((bill.file_name, data) for data in same), None)

    def enter(self, find: Find) -> Entered:
        """What is marked to be queued waits for `queue_new`, since its receipt may be next in the pile."""
        with self._database.write() as session:
            find = replace(find, bill=as_chosen_before(session, find.bill, find.sender.address.lower()))
            entered = intake.enter(session, find)
        bill, on = entered.bill, find.arrived.astimezone().date()
        if entered.what == "receipt" and bill.standing in ledger.UNSETTLED:
            self._settling.close(
                bill.id, Standing.PAID, f"The payee's document of {day(on)} says so.", on, SAYSO
            )
        elif entered.what == "debit":
            self._settling.close(bill.id, Standing.DEBIT, find.bill.reason, None, SAYSO)
        elif not find.before_sayso and entered.what == "reminder":
            paid = "It is marked as paid. " if bill.standing == Standing.PAID else ""
            self.tell(bill.id, f"Reminder: {title_of(bill)}", paid + bill.note)
        elif entered.what == "new" and bill.standing == Standing.OPEN and not bill.to_queue:
            self._tell_of(bill)
        self._events.changed.emit("bills")
        return entered

    def take_receipt(self, mail: Mail, arrived: datetime) -> bool:
        """True if the mail's text confirms the payment of a bill."""
        if not receipts.confirms_a_payment(mail):
            return False
        on, settled = arrived.astimezone().date(), False
        for one in self.expected():
            bill = self.get(one.bill_id)
            if bill.arrived <= arrived and receipts.is_about(mail, bill, [one.amount, *one.other_amounts]):
                proof = f"{mail.sender.address} confirmed it on {day(on)}."
                self._settling.close(bill.id, Standing.PAID, proof, on, SAYSO)
                settled = True
        return settled

    def queue_new(self) -> None:
        with self._database.read() as session:
            marked = ledger.bills_where(session, col(StoredBill.to_queue))
        for bill in marked:
            # Asked only now, since a rule may depend on the bill's amount.
            allowed, payers = self._policy.may_draft(bill.mail_key), self._payers.all()
            with self._gate.change() as session:
                current = ledger.require(session, bill.id)
                if not current.to_queue:
                    continue
                current.to_queue = False
                action = self._add(session, current, payers) if allowed else None
            self._gate.announce(action) if action else self._tell_of(bill)

    def queue(self, bill_id: int) -> Action:
        """At the person's request. What is missing can be filled in in the dialog."""
        payers = self._payers.all()
        with self._gate.change() as session:
            bill = ledger.require(session, bill_id)
            if bill.standing == Standing.PAID:
                raise SaysoError("This bill is marked as paid.", "If it is not, say so under Bills.")
            bill.to_queue = False
            return self._add(session, bill, payers)

    def queue_as_open(self, bill_id: int) -> None:
        """The person says that a bill which was possibly paid is not."""
        payers = self._payers.all()
        with self._gate.change() as session:
            bill = ledger.require(session, bill_id)
            bill.standing, bill.note = Standing.OPEN, "You said that it is still to pay."
            self._add(session, bill, payers)
        self._events.changed.emit("bills")

    def propose_payment(
        self,
        payee: str,
        amount: Decimal | str,
        currency: str,
        *,
        iban: str | None = None,
        account: str | None = None,
        reference: str = "",
        origin: Origin,
        proposed_by: str,
        intent: str | None = None,
        context: dict[str, Any] | None = None,
    ) -> Proposal:
        """Validated and final, and not yet queued."""
        if iban and account:
            raise SaysoError("Give either an IBAN or another account, not both.")
        wanted = Payment(
            payee=payee,
            amount=parse_amount(str(amount)),
            currency=currency,
            date=ledger.today(),
            iban=iban or "",
            account=account or "",
            reference=reference,
        )
        with self._database.read() as session:
            payment = drafts.as_usual(session, wanted, self._payers.all())
        if found := faults(payment):
            raise SaysoError(" ".join(found.values()))
        terms = f"{payment.destination} {payment.amount} {payment.currency} {payment.reference}"
        intent = intent or f"payment:{hashlib.sha256(terms.encode()).hexdigest()[:32]}"
        origins = dict.fromkeys(("iban", "account", "amount"), origin)
        return Proposal(ledger.KIND, intent, content_of(payment), origins, proposed_by, context or {})

    def enter_payment(self, action_id: int, payment: Payment) -> None:
        """From its attempt on, a payment's bill is open until it is paid. If it had none, it gets one."""
        with self._database.write() as session:
            action = session.get_one(Action, action_id)
            if "bill" not in action.context:
                bill = intake.stand_in_for(session, payment, clock.now())
                action.context = action.context | {"bill": bill.id}
            elif (bill := ledger.require(session, action.context["bill"])).standing != Standing.PAID:
                bill.standing = Standing.OPEN

    def expected(self) -> list[Expected]:
        return self._settling.expected()

    def mark_paid(self, bill_id: int, proof: str, on: date) -> None:
        """A statement shows it, as the sentence `proof` says. A payment that still waits is withdrawn."""
        self._settling.close(bill_id, Standing.PAID, proof, on, SAYSO, on_statement=True)

    def i_paid(self, bill_id: int) -> None:
        self._settling.close(
            bill_id, Standing.PAID, f"You said so on {day(ledger.today())}.", ledger.today(), PERSON
        )

    def dismiss(self, bill_id: int) -> None:
        self._settling.close(bill_id, Standing.NOT_TO_PAY, "You set it aside.", None, PERSON)

    def reopen(self, bill_id: int, reason: str, actor: str = SAYSO) -> None:
        self._settling.reopen(bill_id, reason, actor)

    def mark_possibly_paid(self) -> None:
        """After a restore: the open bills, and those that will be found again, may have been paid since."""
        self._settling.doubt_all()
        for account in self._accounts.all():
            self.count_as_new(account, timedelta())
        for folder in self._folders.all():
            self._searches.count_from(folder.path, clock.now())

    def mend_after_wrong_clock(self) -> None:
        self._searches.mend_after_wrong_clock(self._accounts.all())
        self._settling.mend_after_wrong_clock()

    def count_as_new(self, account: Account, reach: timedelta) -> None:
        """Bills that arrived within `reach` are queued, and earlier ones are taken as possibly paid."""
        self._searches.count_from(account, clock.now() - reach)

    def _add(self, session: Session, bill: StoredBill, payers: list[PayerAccount]) -> Action:
        if live := ledger.actions_of(session, bill.id, *LIVE):
            return live[0]
        return self._gate.add(session, drafts.proposal_for(session, bill, payers))[0]

    def _tell_of(self, bill: StoredBill) -> None:
        self.tell(bill.id, title_of(bill), bill.note or "See it under Bills.")
