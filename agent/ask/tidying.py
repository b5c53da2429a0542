"""The jobs that put mail away, mark it or leave its list: for one mail, or for a described set."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

from agent.ask import choosing
from agent.ask.abilities import ON_A_MAIL
from agent.ask.job import DROPPED, QUEUED, AskedJob
from agent.ask.mails import Fitting, Mails, label_of, no_such_mail, pick_mail
from agent.ask.vocabulary import key_words, means_this
from agent.base.origin import CODE
from agent.inbox.handling import Handling
from agent.inbox.lines import Line
from agent.inbox.marking import Marking
from agent.inbox.snoozes import Snoozes
from agent.replies.reply import Replies
from agent.runs.journal import Journal
from agent.runs.questions import Ask, Choice
from agent.runs.steps import Steps
from agent.store.jobs import JournalEntry
from agent.text import moments
from agent.text.sizes import counted
from agent.tidying.mail_actions import MailActions
from agent.tidying.moving import folder_title
from connectors.errors import SaysoError

SNOOZED, MARKED_READ = "mail_snoozed", "mail_marked_read"


class TidyingJobs:
    def __init__(
        self,
        journal: Journal,
        replies: Replies,
        mail_actions: MailActions,
        handling: Handling,
        marking: Marking,
        snoozes: Snoozes,
        mails: Mails,
    ) -> None:
        self._journal = journal
        self._replies = replies
        self._mail_actions = mail_actions
        self._handling = handling
        self._marking = marking
        self._snoozes = snoozes
        self._mails = mails
        self._steps_back: dict[int, Callable[[], object]] = {}

    def step_back(self, run_id: int) -> Callable[[], object] | None:
        """What takes back the change that this run has just made."""
        return self._steps_back.pop(run_id, None)

    def wake(self, data: dict[str, Any]) -> None:
        """Activity's undo."""
        self._snoozes.forget(data["keys"])

    def archive(self, steps: Steps, job: AskedJob) -> str:
        if not (keys := self._confirmed(steps, job)):
            return DROPPED
        return steps.do("archive", partial(self._archive, steps, keys), CODE, str).value

    def snooze(self, steps: Steps, job: AskedJob) -> str:
        keys = self._confirmed(steps, job)
        if not keys or not (until := choosing.moment(steps, job.when, "Until when?")):
            return DROPPED
        return steps.do("snooze", partial(self._snooze, steps, keys, until), CODE, str).value

    def flag(self, steps: Steps, job: AskedJob) -> str:
        if not (keys := self._confirmed(steps, job)):
            return DROPPED
        return self._noted(steps, lambda: self._mail_actions.flag(self._in_inbox(keys), True))

    def mark_read(self, steps: Steps, job: AskedJob) -> str:
        def mark() -> JournalEntry:
            unread = self._marking.unread().intersection(self._in_inbox(keys))
            self._marking.set_read(unread)
            text = f"Marked {counted(len(unread), 'mail')} as read."
            return self._journal.record(MARKED_READ, text, {"keys": sorted(unread)})

        keys = self._confirmed(steps, job)
        return self._noted(steps, mark) if keys else DROPPED

    def mark_unread(self, data: dict[str, Any]) -> None:
        """Activity's undo."""
        self._marking.set_read(data["keys"], False)

    def move(self, steps: Steps, job: AskedJob) -> str:
        def folders() -> list[str]:
            return self._mail_actions.folders(
                next(one.mail.account_id for one in self._lines(keys) if one.mail)
            )

        if not (keys := self._confirmed(steps, job)):
            return DROPPED
        titles = {name: folder_title(name) for name in steps.do("folders", folders, CODE, ", ".join).value}
        named = {name: titles[name] for name in choosing.called(key_words(job.about), titles)}
        if not (folder := choosing.pick(steps, "folder", "Which folder?", named or titles, sure=bool(named))):
            return DROPPED
        return self._noted(steps, lambda: self._mail_actions.move(self._in_inbox(keys), folder))

    def _noted(self, steps: Steps, change: Callable[[], JournalEntry]) -> str:
        def make() -> str:
            entry = change()
            self._steps_back[steps.run.id] = partial(self._journal.undo, entry.id)
            return entry.text

        return steps.do("change", make, CODE, str).value

    def _in_inbox(self, keys: list[str]) -> list[str]:
        """Each mail of these conversations."""
        return [key for line in self._lines(keys) for key in line.in_inbox]

    def queue(self, steps: Steps, job: AskedJob) -> str:
        """Deleting and unsubscribing. The dialog lists what they concern."""
        if not (keys := self._meant(steps, job)):
            return DROPPED

        def propose() -> dict[str, Any]:
            if job.kind == "delete":
                actions, left_out = self._mail_actions.delete(self._in_inbox(keys)), ""
            else:
                actions, left_out = self._mail_actions.unsubscribe(keys)
            return {"actions": [action.id for action in actions], "note": left_out}

        return str(steps.do(QUEUED, propose, CODE, lambda _: "Queued it for you.").value["note"])

    def _archive(self, steps: Steps, keys: list[str]) -> str:
        lines = self._lines(keys)
        # "Say no, and archive it" must keep the reply, which archiving would otherwise drop.
        if any(run.input.get("requested") for key in keys for run in self._replies.under_way(key)):
            entry = self._mail_actions.archive(self._in_inbox(keys))
            self._steps_back[steps.run.id] = partial(self._journal.undo, entry.id)
            return entry.text
        handled = self._handling.archive(lines)
        self._steps_back[steps.run.id] = handled.undo
        return handled.text

    def _snooze(self, steps: Steps, keys: list[str], until: datetime) -> str:
        lines = self._lines(keys)
        what = f"“{lines[0].subject}” from {lines[0].who}" if len(lines) == 1 else counted(len(lines), "mail")
        text = f"Snoozed {what} until {moments.in_words(until)}."
        self._handling.snooze(lines, until)
        entry = self._journal.record(SNOOZED, text, {"keys": keys})
        self._steps_back[steps.run.id] = partial(self._journal.undo, entry.id)
        return text

    def _lines(self, keys: list[str]) -> list[Line]:
        if not (lines := [line for line in self._mails.inbox() if line.key in keys]):
            raise SaysoError("That mail is no longer in your inbox.")
        return lines

    def _confirmed(self, steps: Steps, job: AskedJob) -> list[str]:
        """A described set is shown first."""
        keys, verb = self._meant(steps, job), ON_A_MAIL[job.kind].title
        if not keys or not job.mode:
            return keys
        listed = "\n".join(label_of(line) for line in self._mails.inbox() if line.key in keys)
        first, space, rest = verb.partition(" ")
        ask = Ask(
            f"{first} {counted(len(keys), 'mail')}{space}{rest}?", listed, "choice", (Choice(verb, "yes"),),
            context={"dismiss": "Leave them"}, same_as=steps.run.key,
        )  # fmt: skip
        return keys if steps.ask("confirm", ask).value else []

    def _meant(self, steps: Steps, job: AskedJob) -> list[str]:
        if job.mode:
            return steps.do(
                "find mails", partial(self._set, job), CODE, lambda keys: f"Found {len(keys)}."
            ).value
        keys = []
        for phrase in job.things or [""]:
            if not (key := pick_mail(steps, phrase, partial(self._fitting, steps, job, phrase))):
                return []
            keys.append(key)
        return keys

    def _fitting(self, steps: Steps, job: AskedJob, phrase: str) -> Fitting:
        if means_this(phrase):
            return Fitting(sorted(self._mails.inbox(), key=lambda line: line.at, reverse=True))
        if job.kind != "unsubscribe":
            return self._mails.fitting(phrase, self._mails.inbox(), steps.cancel)
        lines, sure = self._mails.anywhere(phrase, steps.cancel)
        return Fitting(list({line.who: line for line in reversed(lines)}.values())[::-1], sure)

    def _set(self, job: AskedJob) -> list[str]:
        lines = self._mails.inbox()
        if job.mode != "all":
            lines = [line for line in lines if not line.items and _is_in(job.mode, line)]
        if job.mode == "all" and job.what:
            lines = [line for phrase in job.things for line in self._mails.named(phrase, lines)]
        if not lines:
            raise no_such_mail(job.what, "" if job.what else "There is no such mail in your inbox.")
        return list(dict.fromkeys(line.key for line in lines))


def _is_in(group: str, line: Line) -> bool:
    if group == "read":
        return line.label in ("read", "skip")
    return line.label == "skip" or (
        line.mail is not None and line.mail.nature == "bulk" and line.label != "pay"
    )
