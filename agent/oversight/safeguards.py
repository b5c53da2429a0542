"""Makes a yes cost more where more is at stake. It adds to the gate's checks and takes nothing away."""

from datetime import datetime, timedelta
from decimal import Decimal

from sqlmodel import Session

from agent.base import clock
from agent.gate import audit
from agent.gate.gate import Review
from agent.gate.kind import Caution
from agent.oversight.drills import MISSED
from agent.payments.bills.bills import Bills
from agent.policy.policy import Policy
from agent.policy.rules import Facts, Rule
from agent.store.database import Database
from agent.store.tables import AuditEntry, State

USUAL_SECONDS, SLOWED_SECONDS = 1.0, 4.0
_VERY_FAST_SECONDS = 2.0
_A_RUN_OF = 4
_A_RUN_LASTS = timedelta(minutes=10)
_AFTER_A_MISS = timedelta(days=3)
_CHECKED = "I have checked each part"
_RULE_KINDS = {"mail": "reply", "payment": "pay"}


class Safeguards:
    def __init__(self, database: Database, policy: Policy, bills: Bills) -> None:
        self._database = database
        self._policy = policy
        self._bills = bills

    def seconds_on_screen(self) -> float:
        """How long the next action must be shown before a yes counts."""
        latest = audit.latest(self._database, _A_RUN_OF, events=["approved"])
        hasty = [
            entry
            for entry in latest
            if audit.data_of(entry)["seconds"] < _VERY_FAST_SECONDS and _age(entry.at) < _A_RUN_LASTS
        ]
        return SLOWED_SECONDS if len(hasty) == _A_RUN_OF else USUAL_SECONDS

    def by_rules(self, review: Review) -> list[Caution]:
        rules = self._database.remember(self._tightening_rules)
        facts = self._facts_about(review) if rules else None
        return [
            c for rule in rules if facts and rule.when.holds_for(facts) for c in self._demands(rule, review)
        ]

    def _tightening_rules(self, _: Session) -> list[Rule]:
        return [
            r for r in self._policy.rules.all() if r.then.refuse or r.then.closer_look or r.then.must_edit
        ]

    def _last_miss(self, _: Session) -> list[AuditEntry]:
        return audit.latest(self._database, 1, events=[MISSED])

    def _demands(self, rule: Rule, review: Review) -> list[Caution]:
        yours = f"Your rule for “{rule.when}”"
        if rule.then.refuse:
            return [Caution("refused", f"{yours} refuses this. Deny it, or change the rule.", blocks=True)]
        demands = []
        if rule.then.closer_look:
            demands.append(Caution("closer_look", f"{yours} asks for a closer look.", tick=_CHECKED))
        editable = any(field.editable for field in review.view.fields)
        if rule.then.must_edit and editable and not self._was_edited(review):
            demands.append(Caution("must_edit", f"{yours} asks for at least one edit.", blocks=True))
        return demands

    def _was_edited(self, review: Review) -> bool:
        return bool(audit.latest(self._database, 1, review.action.id, events=["edited"]))

    def after_a_miss(self, review: Review) -> list[Caution]:
        missed = self._database.remember(self._last_miss)
        if review.action.state != State.WAITING or not missed or _age(missed[0].at) > _AFTER_A_MISS:
            return []
        text = "A planted error got past you recently, so for a few days Sayso asks for a closer look."
        return [Caution("closer_look", text, tick=_CHECKED)]

    def _facts_about(self, review: Review) -> Facts:
        details, source = review.view.details, review.action.context.get("source") or {}
        mail_key = source.get("key") if source.get("type") == "mail" else None
        if source.get("type") == "bill":
            mail_key = self._bills.get(source["id"]).mail_key
        original = self._policy.facts_about(mail_key) if mail_key else None
        recipients = [one for line in ("to", "cc", "bcc") for one in details.get(line) or []]

        def text() -> tuple[str, str]:
            read, mailing_list = original.text_and_list if original else ("", "")
            return "\n".join([read, *(field.value for field in review.view.fields)]), mailing_list

        return Facts(
            [*recipients, details.get("payee") or "", *(original.parties if original else [])],
            text,
            lambda: _RULE_KINDS.get(review.kind.category, review.kind.category),
            lambda: Decimal(details["amount"]) if details.get("amount") else None,
        )


def _age(at: str) -> timedelta:
    """A time far ahead, from a wrong clock, counts as long ago."""
    return abs(clock.now() - datetime.fromisoformat(at))
