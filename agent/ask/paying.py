"""The job of paying: a bill from the ledger, a dropped bill, or a sum to an IBAN that the person typed."""

import re
from pathlib import Path
from typing import Any

from agent.ask import choosing
from agent.ask.job import DROPPED, QUEUED, AskedJob
from agent.ask.mails import Mails
from agent.ask.typed_payment import IBAN, TypedPayment, readings_of
from agent.ask.vocabulary import key_words, means_this, spaced
from agent.base import clock
from agent.base.origin import CODE, PERSON
from agent.gate.audit import SAYSO
from agent.gate.gate import Proposal
from agent.mailbox.mailbox import Mailbox
from agent.payments.bills import drafts, ledger
from agent.payments.bills.bills import Bills
from agent.payments.bills.intake import Find
from agent.payments.bills.ledger import Entry
from agent.payments.dropped import DroppedFiles
from agent.payments.payers import PayerAccounts
from agent.payments.reading.bill import Bill
from agent.runs.steps import Steps
from agent.store.bills import StoredBill
from agent.store.database import Database
from agent.text.dates import day
from agent.text.letters import fold
from agent.text.money import find_money, money
from connectors.errors import SaysoError
from connectors.models.embedding import Embedder
from connectors.progress import Progress

_PAYABLE = ("due", "overdue", "waiting", "possibly_paid")
_SETTLED = {
    "paid": "is already paid",
    "approved": "already has your yes",
    "sent": "has already gone to your bank",
    "handed_off": "has already been handed to your bank",
    "unknown": "may already have been paid",
    "debit": "is collected by the payee",
    "not_to_pay": "is listed as not to be paid",
}


class Paying:
    def __init__(
        self,
        database: Database,
        mailbox: Mailbox,
        embedder: Embedder,
        payers: PayerAccounts,
        bills: Bills,
        dropped: DroppedFiles,
        mails: Mails,
        steps: Steps,
        job: AskedJob,
    ) -> None:
        self._database = database
        self._mailbox = mailbox
        self._embedder = embedder
        self._payers = payers
        self._bills = bills
        self._dropped = dropped
        self._mails = mails
        self._steps, self._job = steps, job

    def run(self) -> str:
        steps = self._steps
        if self._job.mode and not self._job.what:
            steps.do(QUEUED, self._all_due, CODE, lambda _: "Queued the payments.")
            return ""
        if IBAN.search(self._job.what):
            if not (action := steps.ended("pay")):
                if not (proposal := self._as_typed()):
                    return DROPPED
                action = steps.propose("pay", proposal)
        else:
            found = steps.do("find bill", self._find, CODE, _told).value
            bill_id = choosing.pick(
                steps, "which bill", "Which bill do you mean?", found["bills"], sure=found["sure"]
            )
            if bill_id is None:
                return DROPPED
            action = steps.ended("pay") or steps.propose("pay", self._for_bill(int(bill_id)))
        return f"The payment ended as: {action.state}." if action else "Its payment was already waiting."

    def _all_due(self) -> dict[str, Any]:
        """Each payment needs a yes of its own."""
        bills = [bill for bill in self._bills.all() if bill.status in ("due", "overdue", "waiting")]
        if not (bills := [bill for bill in bills if bill.is_late or self._job.mode == "all"]):
            raise SaysoError("Sayso knows no such unpaid bill.", "See what it has under Bills.")
        return {"actions": [self._bills.queue(bill.id).id for bill in bills]}

    def _as_typed(self) -> Proposal | None:
        readings = {_in_words(one): one for one in readings_of(self._job.what, self._job.language)}
        labels = {label: label for label in readings}
        if not (chosen := choosing.pick(self._steps, "which payment", "Which payment do you mean?", labels)):
            return None
        payee, amount, currency, iban, reference = readings[chosen]
        return self._bills.propose_payment(
            payee, amount, currency, iban=iban, reference=reference, origin=PERSON, proposed_by=SAYSO
        )

    def _for_bill(self, bill_id: int) -> Proposal:
        payers = self._payers.all()
        with self._database.read() as session:
            bill = ledger.require(session, bill_id)
            [entry] = ledger.entries(session, StoredBill.id == bill_id)
            if entry.status in _SETTLED:  # a question may have waited for days
                raise _settled(entry)
            proposal = drafts.proposal_for(session, bill, payers)
        proposal.context["remarks"].append(f"Sayso took “{self._job.words}” to mean this bill.")
        return proposal

    def _find(self) -> dict[str, Any]:
        what, files = self._job.what, self._steps.run.input["files"]
        if files and means_this(what):
            report = self._dropped.add_files(
                [Path(path) for path in files], Progress(cancel=self._steps.cancel)
            )
            if not report.bill_ids:
                raise SaysoError("Sayso found no bill to pay in that.", " ".join(report.problems))
            return _found([bill for bill in self._bills.all() if bill.id in report.bill_ids], sure=True)
        bills = [bill for bill in self._bills.all() if bill.status in (*_PAYABLE, *_SETTLED)]
        described = {bill: self._descriptions(bill) for bill in bills}
        words = [re.sub(r"(?i)(?<=\w{3})rechnung$", "", word) for word in key_words(what, "bill_words")]
        literal = {b: " ".join([*texts, _label(b), f"{b.dated:%B}"]) for b, texts in described.items()}
        fitting, sure = choosing.named(words, literal), not means_this(what)
        if not fitting and (entered := self._from_mail(" ".join(words))):
            return _found([bill for bill in self._bills.all() if bill.id == entered], sure=True)
        # A number that fits no bill must not be passed over.
        if not fitting and not re.search(r"\d", what):
            unpaid = {bill: texts for bill, texts in described.items() if bill.status in _PAYABLE}
            fitting = choosing.meant(" ".join(words), unpaid, self._embedder, self._steps.cancel)
            sure = False  # closeness in meaning takes any name for another
        if payable := [bill for bill in fitting if bill.status in _PAYABLE]:
            return _found(payable, sure=sure)
        if fitting and words:
            raise _settled(fitting[0])
        raise SaysoError(
            f"Sayso knows no unpaid bill that fits “{what}”." if words else "Sayso knows no unpaid bill.",
            "See what it has under Bills, or drop the bill on the Ask window and say “pay this”.",
        )

    def _from_mail(self, words: str) -> int | None:
        """The bill of the mail that is meant. Failing one, its sum is listed without an account."""
        lines = [line for line in self._mails.inbox() if line.bill_id or line.label == "pay"]
        lines, sure = self._mails.fitting(words, lines, self._steps.cancel)
        if len(lines) != 1 or not sure:
            return None
        if lines[0].bill_id:
            return None if re.search(r"\d", words) else lines[0].bill_id
        mail = self._mailbox.read(lines[0].key)
        sums = {(one.value, one.currency) for one in find_money(fold(mail.new_text)) if not one.ambiguous}
        amount, currency = sums.pop() if len(sums) == 1 else (None, None)
        reason = "You asked to pay this. Sayso took the sender and the sum from the mail, and no account."
        bill = Bill(payee=mail.sender.name, amount=amount, currency=currency, reason=reason)
        return self._bills.enter(
            Find(bill, clock.now(), None, lines[0].key, sender=mail.sender, by_hand=True)
        ).bill.id

    def _descriptions(self, bill: Entry) -> list[str]:
        """Only its headings: a bill's body can name anything."""
        mail = self._mailbox.get(bill.mail_key) if bill.mail_key else None
        file = spaced(Path(bill.file_name or "").stem)
        return [bill.payee, file, *((mail.subject, mail.sender_name, mail.sender) if mail else ())]


def _in_words(typed: TypedPayment) -> str:
    reference = f", with the reference “{typed.reference}”" if typed.reference else ""
    return f"{money(typed.amount, typed.currency)} to “{typed.payee}”{reference}"


def _label(bill: Entry) -> str:
    parts = [bill.payee, money(bill.amount, bill.currency), bill.number, day(bill.dated)]
    return ", ".join(filter(None, parts))


def _found(bills: list[Entry], *, sure: bool) -> dict[str, Any]:
    return {"bills": {str(bill.id): _label(bill) for bill in bills}, "sure": sure}


def _told(found: dict[str, Any]) -> str:
    return "Looked through your bills, and found:\n" + "\n".join(found["bills"].values())


def _settled(bill: Entry) -> SaysoError:
    return SaysoError(f"The bill from {_label(bill)} {_SETTLED[bill.status]}.", "See it under Bills.")
