"""What Sayso may do unasked. None of it reaches the gate: irreversible actions always ask."""

from contextvars import ContextVar
from decimal import Decimal

from sqlmodel import select

from agent.base.events import Events
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.originals import Originals
from agent.policy.levels import LEVEL, Level
from agent.policy.rules import Facts, Rule, Rules
from agent.store.bills import StoredBill, has_bill
from agent.store.database import Database
from agent.store.settings import Option, Settings
from agent.store.triage import SortedMail
from connectors import machine
from connectors.errors import SaysoError

PAUSED = Option("paused", False)
on_request = ContextVar("on_request", default=False)
"""True on a thread that is carrying out a command."""


class Policy:
    def __init__(
        self, database: Database, settings: Settings, events: Events, mailbox: Mailbox, originals: Originals
    ) -> None:
        self._database = database
        self._settings = settings
        self._events = events
        self._mailbox = mailbox
        self._originals = originals
        self.rules = Rules(self._database, self._events)

    def paused(self) -> bool:
        return self._settings.get(PAUSED)

    def pause(self, paused: bool) -> None:
        self._settings.set(PAUSED, paused)
        self._events.changed.emit("settings")

    def reason_to_wait(self) -> str | None:
        """Why heavy background work should wait now. The person's own requests never do."""
        return None if on_request.get() else machine.reason_to_wait()

    def level(self, rules: list[Rule]) -> Level:
        """The most careful level that these rules name, or else the overall one."""
        named = [Level(rule.then.level) for rule in rules if rule.then.level]
        return min(named, key=list(Level).index) if named else Level(self._settings.get(LEVEL))

    def may_draft(self, mail_key: str | None = None) -> bool:
        """Whether Sayso may prepare a reply or a payment for this mail, or for any, without being asked."""
        rules = self.rules_for(mail_key) if mail_key else []
        if any(rule.then.never_draft or rule.then.refuse for rule in rules):
            return False
        return self.level(rules) != Level.ONLY_WHEN_ASKED

    def asks_when_unsure(self, mail_key: str) -> bool:
        return self.level(self.rules_for(mail_key)) != Level.TELL_ME_LATER

    def guidelines_for(self, mail_key: str) -> list[str]:
        """What the person's rules say about answering this mail."""
        return [rule.then.guideline for rule in self.rules_for(mail_key) if rule.then.guideline]

    def rules_for(self, mail_key: str) -> list[Rule]:
        rules = self.rules.all()
        facts = self.facts_about(mail_key) if rules else None
        return [rule for rule in rules if facts and rule.when.holds_for(facts)]

    def facts_about(self, mail_key: str) -> Facts:
        stored = self._mailbox.get(mail_key)

        def text() -> tuple[str, str]:
            try:
                mail = self._originals.read(mail_key)
            except SaysoError:
                return (f"{stored.subject}\n{stored.preview}" if stored else ""), ""
            return f"{mail.subject}\n{mail.new_text}", " ".join(mail.headers.get("list-id", []))

        def amount() -> Decimal | None:
            with self._database.read() as session:
                billed = session.exec(select(StoredBill.amount_text).where(StoredBill.mail_key == mail_key))
                return max((Decimal(amount) for amount in billed if amount), default=None)

        def kind() -> str | None:
            with self._database.read() as session:
                if sorting := session.get(SortedMail, mail_key):
                    return sorting.label
                return "pay" if has_bill(session, mail_key) else None

        return Facts([stored.sender, stored.sender_name] if stored else [], text, kind, amount)
