"""Starts a reply for each mail that awaits one, and stops those that have become needless."""

from agent.gate.audit import PERSON, SAYSO
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.originals import Originals
from agent.policy.policy import Policy
from agent.replies.reply import SKILL, Replies, run_key
from agent.runs.runner import Runner
from agent.sorting.sorting import Label
from agent.sorting.triage import Triage
from agent.store.cache import StoredMail
from agent.store.mail_accounts import Account
from agent.store.tables import Run, RunState


class ReplyStarter:
    def __init__(
        self,
        runner: Runner,
        mailbox: Mailbox,
        originals: Originals,
        policy: Policy,
        triage: Triage,
        replies: Replies,
    ) -> None:
        self._runner = runner
        self._mailbox = mailbox
        self._originals = originals
        self._policy = policy
        self._triage = triage
        self._replies = replies

    def correct(self, key: str, label: Label) -> None:
        """The person says where a mail belongs. That starts or stops its reply."""
        mail = self._triage.correct(key, label)
        if label != "reply":
            for run in self._replies_to(key):
                self._runner.stop(run.id, "You said that it needs no reply.", PERSON)
        elif not self._replies_to(key) and not self._mailbox.is_answered(key):
            self._replies.start(mail.key, None)

    def stop_asking_about(self, keys: list[str]) -> None:
        """After a deletion. A finished draft stays: it may hold the person's own words."""
        deleted = set(keys) - {mail.key for mail in self._mailbox.some(keys, len(keys))}
        for run in self._runner.unfinished(SKILL):
            if run.input["mail"] in deleted and run.state != RunState.AT_GATE:
                self._runner.stop(run.id, "You deleted the mail.", SAYSO)

    def _replies_to(self, key: str) -> list[Run]:
        return [run for run in self._runner.unfinished(SKILL) if run.input["mail"] == key]

    def drop_answered(self) -> None:
        # While a mailbox is scanned afresh, a mail may be missing only for the moment.
        settled = not self._mailbox.is_filling()
        for run in self._runner.unfinished(SKILL):
            if run.state != RunState.ASKING or run.input.get("requested") or run.branch_of:
                continue
            if self._mailbox.is_answered(run.input["mail"]):
                self._runner.stop(run.id, "You have already answered this mail.", SAYSO)
            elif settled and not self._originals.has(run.input["mail"]):
                self._runner.stop(run.id, "The mail is no longer there.", SAYSO)

    def start_replies(self, _: Account, recent: list[StoredMail]) -> None:
        wanted = self._triage.sorted_as("reply", [mail.key for mail in recent])
        resorted = {mail.key for mail in recent} - wanted
        for run in self._runner.unfinished(SKILL):
            # Sayso itself stops only a run that the person has not had a hand in.
            unasked = not run.urgent and not run.input.get("requested")
            if unasked and run.input["mail"] in resorted and self._triage.sorting_of(run.input["mail"]):
                self._runner.stop(run.id, "On a closer look, it needs no reply.", SAYSO)
        started = self._runner.started([run_key(key) for key in wanted])
        for mail in recent:
            is_new = mail.key in wanted and run_key(mail.key) not in started
            if is_new and self._awaits_reply(mail) and self._policy.may_draft(mail.key):
                self._replies.start_unasked(mail.key, mail.sender_name or mail.sender)

    def _awaits_reply(self, mail: StoredMail) -> bool:
        """Unanswered, and the last in its thread from this sender that needs a reply."""
        later = [other for other in self._mailbox.thread(mail.key) if _follows(other, mail)]
        if any(other.from_me for other in later) or self._mailbox.is_answered(mail.key):
            return False
        return not self._triage.sorted_as("reply", [one.key for one in later if one.sender == mail.sender])


def _follows(other: StoredMail, mail: StoredMail) -> bool:
    return other.date > mail.date or (other.in_reply_to is not None and other.in_reply_to == mail.message_id)
