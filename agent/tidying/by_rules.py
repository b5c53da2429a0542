"""Applies rules to new mail: announcing it, and rearranging it as far as the level allows."""

import hashlib
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from sqlmodel import col, select

from agent.base.events import Events, Notice
from agent.base.origin import Origin
from agent.mailbox.mailbox import Mailbox
from agent.policy.confidence import THRESHOLD
from agent.policy.levels import Level
from agent.policy.policy import Policy
from agent.policy.rules import Rule, Then, When
from agent.runs.questions import Ask, Choice
from agent.runs.runner import Runner
from agent.runs.steps import Steps
from agent.sorting.triage import Triage
from agent.store.cache import StoredMail
from agent.store.database import Database
from agent.store.mail_accounts import Account
from agent.store.oversight import RuleLook
from agent.store.settings import Settings
from agent.tidying.filing import FileFiling
from agent.tidying.mail_actions import MailActions
from agent.tidying.moving import NothingToDo

SKILL = "tidy"
ACTOR = "your rule"
_PREVIEW_REACH = 500


class Tidying:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        events: Events,
        runner: Runner,
        mailbox: Mailbox,
        policy: Policy,
        triage: Triage,
        mail_actions: MailActions,
        filing: FileFiling,
    ) -> None:
        self._database = database
        self._settings = settings
        self._events = events
        self._runner = runner
        self._mailbox = mailbox
        self._policy = policy
        self._triage = triage
        self._mail_actions = mail_actions
        self._filing = filing

    def preview(self, when: When) -> tuple[list[StoredMail], int]:
        """The recent mails that a rule would have applied to, and how many were tried. Changes nothing."""
        recent = [mail for mail in self._mailbox.recent(_PREVIEW_REACH) if not mail.from_me]
        return [mail for mail in recent if when.holds_for(self._policy.facts_about(mail.key))], len(recent)

    def apply_rules(self, _: Account, recent: list[StoredMail]) -> None:
        for rule in self._policy.rules.all():
            if not (rule.then.tidies or rule.then.notify) or not (new := self._not_looked_at(rule, recent)):
                continue
            matching = [mail for mail in new if rule.when.holds_for(self._policy.facts_about(mail.key))]
            if matching and rule.then.tidies and self._policy.level([rule]) != Level.ONLY_WHEN_ASKED:
                self._start(rule, matching)
            assert rule.id is not None
            with self._database.write() as session:
                for mail in new:
                    session.merge(RuleLook(rule_id=rule.id, mail_key=mail.key))
            for mail in matching if rule.then.notify else []:
                self._events.notice.emit(Notice(f"Mail from {_who(mail)}", mail.subject, urgent=True))

    def _not_looked_at(self, rule: Rule, recent: list[StoredMail]) -> list[StoredMail]:
        # Servers give the time of arrival in whole seconds.
        new = {mail.key: mail for mail in recent if mail.arrived >= rule.since.replace(microsecond=0)}
        looked = select(RuleLook.mail_key).where(RuleLook.rule_id == rule.id, col(RuleLook.mail_key).in_(new))
        with self._database.read() as session:
            for key in session.exec(looked):
                del new[key]
        return [mail for key, mail in new.items() if not rule.when.kind or self._triage.sorting_of(key)]

    def _start(self, rule: Rule, mails: list[StoredMail]) -> None:
        keys = sorted(mail.key for mail in mails)
        name = f"{SKILL}:{rule.id}:{hashlib.sha256(' '.join(keys).encode()).hexdigest()}"
        title = f"Tidy {len(mails)} mails" if len(mails) > 1 else f"Tidy a mail from {_who(mails[0])}"
        self._runner.start(SKILL, name, title, {"rule": rule.id, "then": asdict(rule.then), "mails": keys})

    def tidy(self, steps: Steps) -> str:
        given = steps.run.input
        rule = next((rule for rule in self._policy.rules.all() if rule.id == given["rule"]), None)
        if rule is None or rule.then != Then(**given["then"]):
            return "The rule has changed since."
        mails = [mail for key in given["mails"] if (mail := self._mailbox.get(key))]
        origin = Origin("rule", ACTOR)
        if steps.do("weigh", lambda: self._must_ask(rule, mails), origin, lambda _: f"Applies: {rule}").value:
            listed = "\n".join(f"{_who(mail)}: {mail.subject}" for mail in mails)
            choices = (Choice("Yes, go ahead", "yes"), Choice("No, leave it", "no"))
            text = f"Your rule: {rule}.\n\n{listed}\n\nYou can undo this in Activity."
            if steps.ask("allow", Ask(f"{steps.run.title}?", text, "choice", choices)).value != "yes":
                return "You left it as it was."
        return steps.do("tidy", lambda: self._apply(rule.then, mails), origin, str).value

    def _must_ask(self, rule: Rule, mails: list[StoredMail]) -> bool:
        level = self._policy.level([rule])
        if level == Level.ASK_WHEN_UNSURE and rule.when.kind:
            sortings = [self._triage.sorting_of(mail.key) for mail in mails]
            return any(not one or one.confidence < self._settings.get(THRESHOLD) for one in sortings)
        return level in (Level.ONLY_WHEN_ASKED, Level.DRAFT_AND_WAIT)

    def _apply(self, then: Then, mails: list[StoredMail]) -> str:
        deeds = []
        if then.file_into:
            deeds += [
                self._filing.file_attachments(mail.key, Path(then.file_into), actor=ACTOR) for mail in mails
            ]
        # What the person has moved meanwhile stays where they put it.
        keys = [mail.key for mail in mails if mail.in_inbox]
        with suppress(NothingToDo):
            if keys and then.archive:
                deeds.append(self._mail_actions.archive(keys, actor=ACTOR))
            elif keys and then.move_to:
                deeds.append(self._mail_actions.move(keys, then.move_to, actor=ACTOR))
        return " ".join(deed.text for deed in deeds if deed) or "There was nothing to do."


def _who(mail: StoredMail) -> str:
    return mail.sender_name or mail.sender
