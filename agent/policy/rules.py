"""The person's rules. They can tighten the gate; none of their effects can loosen it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from pathlib import Path

from sqlmodel import col, select

from agent.base import clock
from agent.base.events import Events
from agent.gate import audit
from agent.policy.levels import DESCRIPTIONS, Level
from agent.store.database import Database
from agent.store.oversight import StoredRule
from connectors.errors import SaysoError

KINDS = {
    "reply": "mail to answer or send",
    "pay": "bills and payments",
    "read": "mail to read",
    "skip": "mail to skip",
    "delete": "deletions",
    "tool": "tool calls",
}


@dataclass
class Facts:
    """What a rule can ask of a mail or an action. The costly parts are found only when asked for."""

    parties: list[str]
    """Addresses and names: the sender and, for an action, whom it goes to."""
    find_text: Callable[[], tuple[str, str]]
    find_kind: Callable[[], str | None]
    find_amount: Callable[[], Decimal | None]

    @cached_property
    def text_and_list(self) -> tuple[str, str]:
        text, mailing_list = self.find_text()
        return " ".join(text.casefold().split()), mailing_list.casefold()


@dataclass(frozen=True)
class When:
    """All that is given must hold. Within `sender` and `words`, commas separate alternatives."""

    sender: str = ""
    mailing_list: str = ""
    words: str = ""
    kind: str = ""
    at_least: str = ""
    """An amount, as a decimal string."""

    def holds_for(self, facts: Facts) -> bool:
        senders, parties = _alternatives(self.sender), [party.casefold() for party in facts.parties]
        if senders and not any(_is_party(sender, party) for sender in senders for party in parties):
            return False
        if self.kind and facts.find_kind() != self.kind:
            return False
        if self.words and not any(word in facts.text_and_list[0] for word in _alternatives(self.words)):
            return False
        if self.mailing_list and self.mailing_list.casefold() not in facts.text_and_list[1]:
            return False
        return not self.at_least or (facts.find_amount() or 0) >= Decimal(self.at_least)

    def __str__(self) -> str:
        parts = [
            KINDS.get(self.kind, "anything"),
            self.sender and f"from or to {self.sender}",
            self.mailing_list and f"on the list {self.mailing_list}",
            self.words and f"with “{self.words}”",
            self.at_least and f"of {self.at_least} or more",
        ]
        text = " ".join(part for part in parts if part)
        return text[0].upper() + text[1:]


@dataclass(frozen=True)
class Then:
    never_draft: bool = False
    guideline: str = ""
    archive: bool = False
    move_to: str = ""
    file_into: str = ""
    notify: bool = False
    refuse: bool = False
    closer_look: bool = False
    must_edit: bool = False
    level: str = ""

    @property
    def tidies(self) -> bool:
        return bool(self.archive or self.move_to or self.file_into)

    def __str__(self) -> str:
        effects = [
            self.never_draft and "never draft",
            self.guideline and f"follow “{self.guideline}”",
            self.file_into and f"file attachments in {self.file_into}",
            self.archive and "archive",
            self.move_to and f"move to {self.move_to}",
            self.notify and "notify at once",
            self.refuse and "refuse",
            self.closer_look and "require a closer look",
            self.must_edit and "require an edit",
            self.level and f"work at “{DESCRIPTIONS[Level(self.level)][0]}”",
        ]
        return ", ".join(effect for effect in effects if isinstance(effect, str) and effect)


@dataclass(frozen=True)
class Rule:
    when: When
    then: Then
    id: int | None = None
    since: datetime = field(default_factory=lambda: clock.now())

    def __str__(self) -> str:
        return f"{self.when}: {self.then}"


class Rules:
    def __init__(self, database: Database, events: Events) -> None:
        self._database = database
        self._events = events

    def all(self) -> list[Rule]:
        with self._database.read() as session:
            stored = session.exec(select(StoredRule).order_by(col(StoredRule.id)))
            return [Rule(When(**row.when), Then(**row.then), row.id, row.since) for row in stored]

    def save(self, rule: Rule) -> None:
        _check(rule)
        row = StoredRule(id=rule.id, when=asdict(rule.when), then=asdict(rule.then), since=clock.now())  # type: ignore[arg-type]
        with self._database.write() as session:
            session.merge(row)
            audit.record(session, "rule_saved", audit.PERSON, str(rule))
        self._events.changed.emit("settings")

    def delete(self, rule: Rule) -> None:
        with self._database.write() as session:
            if row := session.get(StoredRule, rule.id):
                session.delete(row)
                audit.record(session, "rule_deleted", audit.PERSON, str(rule))
        self._events.changed.emit("settings")


def _check(rule: Rule) -> None:
    when, then = rule.when, rule.then
    if not (
        _alternatives(when.sender)
        or _alternatives(when.words)
        or when.mailing_list
        or when.kind
        or when.at_least
    ):
        raise SaysoError("This rule would apply to everything.", "Give at least one condition.")
    if not str(then):
        raise SaysoError("This rule would do nothing.", "Choose at least one effect.")
    if then.archive and then.move_to:
        raise SaysoError("A mail can be archived or moved, not both.")
    if then.file_into and not (Path(then.file_into).is_absolute() and Path(then.file_into).is_dir()):
        raise SaysoError(f"{then.file_into} is not a folder.", "Choose one that exists.")


def _alternatives(typed: str) -> list[str]:
    parts = (" ".join(part.split()) for part in typed.casefold().replace(";", ",").split(","))
    return [part for part in parts if part]


def _is_party(wanted: str, party: str) -> bool:
    """A whole address, a domain with its subdomains, or whole words of a name."""
    if "@" in party:
        domain = wanted.lstrip("*@")
        return party == wanted or party.endswith((f"@{domain}", f".{domain}"))
    # A name that merely spells out an address or a domain must not pass for it.
    is_address = "@" in wanted or ("." in wanted and " " not in wanted)
    return not is_address and f" {wanted} " in f" {party} "
