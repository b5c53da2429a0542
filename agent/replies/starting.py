"""Starts a reply for each mail that awaits one, and stops those that have become needless."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice

from sqlmodel import col, func, select

from agent.base import clock
from agent.gate import audit
from agent.gate.audit import PERSON, SAYSO
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.originals import Originals
from agent.policy.policy import Policy
from agent.replies.knowledge import Knowledge
from agent.replies.preparing import Preparer
from agent.replies.reply import GONE, SKILL, Replies, run_key
from agent.runs.runner import Runner
from agent.sorting.sorting import Label
from agent.sorting.triage import Triage
from agent.store.cache import StoredMail
from agent.store.database import Database
from agent.store.mail_accounts import Account
from agent.store.tables import Action, Run, RunState
from agent.text.language import detect

MOST_OF_A_BACKLOG = 30
"""Older mail gets a reply only while fewer than these wait. The next follow as those are dealt with."""
_NEW_FOR = timedelta(days=1)
_KEY_LENGTH = 32
_DELETED = "You deleted the mail."
_RESORTED = "On a closer look, it needs no reply."
_OUTDATED = "Sayso now knows more, and starts again."
_MAY_COME_BACK = (GONE, _DELETED, _RESORTED, _OUTDATED)


class ReplyStarter:
    def __init__(
        self,
        database: Database,
        runner: Runner,
        mailbox: Mailbox,
        originals: Originals,
        policy: Policy,
        triage: Triage,
        knowledge: Knowledge,
        preparer: Preparer,
        replies: Replies,
    ) -> None:
        self._database = database
        self._runner = runner
        self._mailbox = mailbox
        self._originals = originals
        self._policy = policy
        self._triage = triage
        self._knowledge = knowledge
        self._preparer = preparer
        self._replies = replies

    def correct(self, key: str, label: Label) -> None:
        """The person says where a mail belongs. That starts or stops its reply."""
        mail = self._triage.correct(key, label)
        if label != "reply":
            for run in self._replies.under_way(key):
                self._runner.stop(run.id, "You said that it needs no reply.", PERSON)
        elif not self._replies.under_way(key) and not self._mailbox.is_answered(key):
            self._replies.start(mail.key, None)

    def stop_asking_about(self, keys: list[str]) -> None:
        """After a deletion. A finished draft stays: it may hold the person's own words."""
        deleted = set(keys) - {mail.key for mail in self._mailbox.some(keys, len(keys))}
        for run in self._runner.unfinished(SKILL):
            if run.input["mail"] in deleted and run.state != RunState.AT_GATE:
                self._runner.stop(run.id, _DELETED, SAYSO)

    def drop_answered(self) -> None:
        # While a mailbox is scanned afresh, a mail may be missing only for the moment.
        settled = not self._mailbox.is_filling()
        for run in self._runner.unfinished(SKILL):
            if run.state != RunState.ASKING or run.input.get("requested") or run.branch_of:
                continue
            if self._mailbox.is_answered(run.input["mail"]):
                self._runner.stop(run.id, "You have already answered this mail.", SAYSO)
            elif settled and not self._originals.has(run.input["mail"]):
                self._runner.stop(run.id, GONE, SAYSO)

    def start_replies(self, account: Account, recent: list[StoredMail]) -> None:
        """`recent` is newest first."""
        wanted = self._triage.sorted_as("reply", [mail.key for mail in recent])
        self._stop_needless({mail.key for mail in recent}, wanted)
        last = self._last_runs()
        unstarted = [
            mail
            for mail in recent
            if mail.key in wanted and (mail.key not in last or last[mail.key][1] in _MAY_COME_BACK)
        ]
        new_since = max(account.added_at, clock.now() - _NEW_FOR)
        for mail in self._awaiting([mail for mail in unstarted if mail.arrived >= new_since]):
            self._start(mail, last, backlog=False)
        room = MOST_OF_A_BACKLOG - len(self._runner.unfinished(SKILL))
        for mail in islice(
            self._awaiting([mail for mail in unstarted if mail.arrived < new_since]), max(0, room)
        ):
            self._start(mail, last, backlog=True)

    def _start(self, mail: StoredMail, last: dict[str, tuple[int, str]], *, backlog: bool) -> None:
        key = run_key(mail.key) + (f":after {last[mail.key][0]}" if mail.key in last else "")
        title = f"Reply to {mail.sender_name or mail.sender}"
        self._runner.start(SKILL, key, title, {"mail": mail.key, "backlog": backlog})

    def _stop_needless(self, recent: set[str], wanted: set[str]) -> None:
        """Sayso itself stops only a run that the person has not had a hand in."""
        for run in self._runner.unfinished(SKILL):
            key = run.input["mail"]
            if key not in recent or run.urgent or run.input.get("requested"):
                continue
            if key not in wanted:
                if self._triage.sorting_of(key):
                    self._runner.stop(run.id, _RESORTED, SAYSO)
            elif run.state != RunState.READY and self._could_do_better(run) and self._is_untouched(run):
                self._runner.stop(run.id, _OUTDATED, SAYSO)

    def _could_do_better(self, run: Run) -> bool:
        """With the model that was missing, or with a guideline that is newer than its answers."""
        found = self._replies.prepared(run.id)
        if not found or not (mail := self._mailbox.get(run.input["mail"])):
            return False
        if found.without_model and self._preparer.model(urgent=False):
            return True
        if (self._knowledge.last_change() or found.at) <= found.at:
            return False
        return any(
            found.at < match.guidance.changed_at <= clock.now()
            for row in found.rows
            for match in self._knowledge.matches_for(
                mail.sender, mail.subject, row.text, row.before, detect(row.text)
            )
            if match.score or (row.kind == "yes_no" and not row.chosen)
        )

    def _is_untouched(self, run: Run) -> bool:
        with self._database.read() as session:
            drafts = session.exec(select(Action.id).where(Action.run_id == run.id)).all()
        return not any(audit.latest(self._database, 1, one, events=["edited", "approved"]) for one in drafts)

    def _last_runs(self) -> dict[str, tuple[int, str]]:
        """By mail: the id of its latest run, and how that ended."""
        # From the run's key, which outlasts the erasing of its input when an account is removed.
        mail = func.substr(Run.key, len(run_key("")) + 1, _KEY_LENGTH)
        counts = (Run.skill == SKILL, ~col(Run.key).contains(":removed "))
        query = select(mail, func.max(Run.id), Run.note).where(*counts).group_by(mail)
        with self._database.read() as session:
            return {key: (number, note) for key, number, note in session.exec(query)}

    def _awaiting(self, mails: list[StoredMail]) -> Iterator[StoredMail]:
        """Those that are unanswered, and their sender's last in the thread that needs a reply."""
        still_open: dict[str, set[str]] = {}
        for mail in mails:
            if mail.thread not in still_open:
                still_open[mail.thread] = self._open_in(self._mailbox.thread(mail.key))
            is_open = mail.key in still_open[mail.thread] and not self._mailbox.is_answered(mail.key)
            if is_open and self._policy.may_draft(mail.key):
                yield mail

    def _open_in(self, thread: list[StoredMail]) -> set[str]:
        """In one walk, since a thread may have thousands of mails."""
        need_reply = self._triage.sorted_as("reply", [mail.key for mail in thread])
        own = [mail for mail in thread if mail.from_me]
        theirs = [mail for mail in thread if mail.key in need_reply]
        latest = {mail.sender: mail for mail in theirs}
        followed = {(mail.sender, mail.in_reply_to) for mail in theirs if mail.in_reply_to}
        # An answer to an id that two mails share says nothing of either. `is_answered` tells them apart.
        ids = Counter(mail.message_id for mail in thread if mail.message_id)
        own = [mail for mail in own if ids[mail.in_reply_to or ""] < 2]
        answered = {mail.in_reply_to for mail in own if mail.in_reply_to}

        def is_last(mail: StoredMail) -> bool:
            last = latest[mail.sender]
            return mail.date >= last.date or bool(mail.message_id and mail.message_id == last.message_id)

        return {
            mail.key
            for mail in theirs
            if is_last(mail) and (mail.sender, mail.message_id) not in followed
            if mail.message_id not in answered and not (own and own[-1].date > mail.date)
        }
