"""The only way to a payment's QR code, its values to copy and its file. Each needs a recorded yes."""

from dataclasses import dataclass, replace

from sqlmodel import Session, col

from agent.base.origin import Origin
from agent.gate import states
from agent.gate.audit import PERSON
from agent.gate.gate import Gate, Proposal
from agent.gate.kind import File
from agent.payments.bills import ledger
from agent.payments.bills.drafts import with_new_identity
from agent.payments.bills.payment import FILE_WAYS, Payment, content_of, pain001_of
from agent.store.bills import Standing
from agent.store.tables import LIVE, MAYBE_HAPPENED, Action, State
from connectors.errors import SaysoError


@dataclass(frozen=True)
class HandedOff:
    payment: Payment
    bill_id: int
    companions: int
    """How many other payments are in its file, or could be if it has none yet."""
    exported: bool


class HandOffs:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    def get(self, action_id: int) -> HandedOff:
        with self._gate.database.read() as session:
            action, payment = _usable(session, action_id)
            members = action.result.get("file") or _could_share(session, payment)
        return HandedOff(payment, action.context["bill"], max(0, len(members) - 1), "file" in action.result)

    def export(self, action_id: int, *, together: bool = False) -> File:
        """A payment belongs to one file for good, so that no two different files can pay it."""
        with self._gate.database.write() as session:
            action, payment = _usable(session, action_id)
            if payment.way not in FILE_WAYS:
                raise SaysoError("This payment was not approved as a file.", "Choose “Pay another way”.")
            ids = action.result.get("file") or (_could_share(session, payment) if together else [action_id])
            try:
                members = [_usable(session, one) for one in ids]
            except SaysoError as error:
                raise SaysoError(
                    "Another payment in this file has been paid or replaced since.",
                    "If this one is still unpaid, choose “Pay another way”.",
                ) from error
            for member, _ in members:
                member.result = member.result | {"file": ids}
                states.log(session, member, "exported", PERSON, "Saved as a file.")
        data = pain001_of([one for _, one in members], payment.way.removeprefix("file"))
        return File(f"sepa-{payment.date}-{ids[0]}.xml", data)

    def another_way(self, action_id: int) -> Action:
        """Queues it afresh. The new approval warns that the first way may have paid it."""
        with self._gate.change() as session:
            action, payment = _usable(session, action_id)
            action.needs_attention = False
            origins = {name: Origin(**origin) for name, origin in action.context["origins"].items()}
            context = action.context | {"remarks": ["Choose Edit to pick another way of paying."]}
            content = content_of(with_new_identity(replace(payment, date=ledger.today())))
            again = Proposal(action.kind, action.intent, content, origins, action.proposed_by, context)
            return self._gate.add(session, again)[0]


def _usable(session: Session, action_id: int) -> tuple[Action, Payment]:
    found = ledger.payments(session, Action.id == action_id, Action.state == State.HANDED_OFF)
    if not found or not found[0][0].has_yes:
        raise SaysoError("This payment has not been handed over to you.")
    action, payment = found[0]
    bill = ledger.require(session, action.context["bill"])
    if bill.standing == Standing.PAID:
        raise SaysoError("This bill is paid.", bill.note)
    if bill.standing == Standing.NOT_TO_PAY:
        raise SaysoError("This bill is marked as not to be paid.")
    if bill.reopened_since(action.changed_at):
        raise SaysoError("This bill was opened again since.", "To pay it, choose “Pay…” under Bills.")
    if ledger.actions_of(session, bill.id, *LIVE, *MAYBE_HAPPENED)[-1].id != action_id:
        raise SaysoError("A newer payment of this bill has taken the place of this one.")
    return action, payment


def _could_share(session: Session, payment: Payment) -> list[int]:
    """Banks take one payer's account and one date in a file."""
    if payment.way not in FILE_WAYS:
        return []
    wanted, ids = (payment.way, payment.payer_iban, payment.date), []
    for action, other in ledger.payments(session, col(Action.state) == State.HANDED_OFF):
        if (other.way, other.payer_iban, other.date) == wanted and "file" not in action.result:
            try:
                ids.append(_usable(session, action.id)[0].id)
            except SaysoError:
                continue
    return ids
