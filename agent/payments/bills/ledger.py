"""Reads the ledger: each bill with its payments, and where that leaves it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, Literal

from sqlalchemy.orm import defer
from sqlmodel import Session, col, literal, or_, select

from agent.base import clock
from agent.gate.kind import Content
from agent.payments.bills.payment import Payment, payment_in
from agent.store.bills import Standing, StoredBill
from agent.store.tables import LIVE, MAYBE_HAPPENED, Action, State, Version
from agent.text.names import same_payee
from connectors.errors import SaysoError

KIND = "payment"
UNSETTLED = (Standing.OPEN, Standing.POSSIBLY_PAID, Standing.DEBIT)
Status = Literal[
    "overdue", "due", "waiting", "approved", "handed_off", "sent", "unknown",
    "possibly_paid", "debit", "paid", "not_to_pay", "history",
]  # fmt: skip
_BY_PAYMENT: dict[State, Status] = {
    State.WAITING: "waiting",
    State.APPROVED: "approved",
    State.SENDING: "approved",
    State.HANDED_OFF: "handed_off",
    State.DONE: "sent",
    State.UNKNOWN: "unknown",
}
BILL_OF_ACTION = col(Action.context)["bill"].as_integer()
CURRENT_VERSION = (col(Version.action_id) == Action.id) & (col(Version.number) == Action.version)
# Services that send the bills of many sellers from one address.
_PLATFORMS = frozenset(
    {"stripe", "paypal", "intuit", "xero", "freshbooks", "waveapps", "squareup", "zoho", "zohobooks",
     "lexoffice", "lexware", "sevdesk", "fastbill", "easybill", "bexio", "moneybird", "freeagent", "sage",
     "sumup", "harvestapp", "bill", "paddle", "qonto", "datev", "pennylane", "fattureincloud"}
)  # fmt: skip


@dataclass(frozen=True)
class Entry:
    id: int
    payee: str
    number: str
    amount: Decimal | None
    currency: str
    reference: str
    dated: date
    due: date | None
    status: Status
    note: str
    paid_on: date | None
    mail_key: str | None
    file_name: str | None
    action_id: int | None
    """The payment that is under way, or the last that may have happened."""

    @property
    def is_late(self) -> bool:
        return self.status in ("overdue", "waiting") and self.due is not None and self.due < today()


def today() -> date:
    return clock.now().astimezone().date()


def require(session: Session, bill_id: int) -> StoredBill:
    if bill := session.get(StoredBill, bill_id):
        return bill
    raise SaysoError("Sayso has no such bill.")


def bills_where(session: Session, *where: Any, with_reading: bool = False) -> list[StoredBill]:
    """In the order of arrival. Their `reading` is otherwise loaded on use, while the session is open."""
    query = select(StoredBill).where(*where).order_by(col(StoredBill.arrived), col(StoredBill.id))
    return list(session.exec(query if with_reading else query.options(defer(StoredBill.reading))))  # type: ignore[arg-type]


def is_platform(address: str) -> bool:
    return not _PLATFORMS.isdisjoint(address.partition("@")[2].split("."))


def of_payee(
    session: Session, keys: Iterable[str], senders: Iterable[str], *, with_reading: bool = False
) -> list[StoredBill]:
    """The bills under one of these names, or from one of these addresses."""
    keys = [key for key in set(keys) if key]
    senders = [one for one in senders if one and not is_platform(one)]
    name = col(StoredBill.payee_key)
    near = [test for key in keys for test in (name.startswith(key), literal(key).startswith(name))]
    found = bills_where(session, or_(col(StoredBill.sender).in_(senders), *near), with_reading=with_reading)
    return [
        one for one in found if one.sender in senders or any(same_payee(key, one.payee_key) for key in keys)
    ]


def senders(session: Session) -> list[tuple[str, str, str]]:
    """The address, the name and the payee's key of each mailed bill, in the order of arrival."""
    query = select(StoredBill.sender, StoredBill.sender_name, StoredBill.payee_key)
    return list(session.exec(query.where(StoredBill.sender != "").order_by(col(StoredBill.arrived))))


def actions_of(session: Session, bill_id: int, *states: State) -> list[Action]:
    wanted = select(Action).where(Action.kind == KIND, bill_id == BILL_OF_ACTION)
    return list(session.exec(wanted.where(col(Action.state).in_(states)).order_by(col(Action.id))))


def payments(session: Session, *where: Any, latest: int | None = None) -> list[tuple[Action, Payment]]:
    """Oldest first, each in its current version."""
    query = select(Action, Version.payload).join(Version, CURRENT_VERSION).where(Action.kind == KIND, *where)
    found = reversed(session.exec(query.order_by(col(Action.id).desc()).limit(latest)).all())
    return [(action, payment_in(Content(payload, {}))) for action, payload in found]


def payments_for(session: Session, bill_ids: Iterable[int], *states: State) -> list[tuple[Action, Payment]]:
    return payments(session, BILL_OF_ACTION.in_(list(bill_ids)), col(Action.state).in_(states))


def entries(session: Session, *where: Any) -> list[Entry]:
    """Newest first."""
    counted = select(BILL_OF_ACTION, Action.id, Action.state, Action.changed_at).where(
        Action.kind == KIND, col(Action.state).in_([*LIVE, *MAYBE_HAPPENED])
    )
    actions: dict[int, list[Any]] = defaultdict(list)
    for bill_id, *action in session.exec(counted.order_by(col(Action.id))):
        actions[bill_id].append(action)
    listed = []
    for bill in reversed(bills_where(session, *where)):
        standing = [
            (n, state) for n, state, at in actions[bill.id] if state in LIVE or not bill.reopened_since(at)
        ]
        action_id, state = standing[-1] if standing else (None, None)
        same = ("id", "payee", "number", "amount", "currency", "reference", "dated", "due", "note", "paid_on")
        facts = {name: getattr(bill, name) for name in (*same, "mail_key", "file_name")}
        listed.append(Entry(**facts, status=_status(bill, state), action_id=action_id))
    return listed


def _status(bill: StoredBill, payment: State | None) -> Status:
    if payment and (payment in LIVE or bill.standing not in (Standing.PAID, Standing.NOT_TO_PAY)):
        return _BY_PAYMENT[payment]
    if bill.standing == Standing.OPEN:
        return "overdue" if bill.due and bill.due < today() else "due"
    return str(bill.standing)  # type: ignore[return-value]
