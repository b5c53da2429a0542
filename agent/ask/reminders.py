"""Reminders. One that is due waits in the queue until the person ticks it off or puts it off."""

import re
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from sqlmodel import col, select

from agent.ask import choosing
from agent.ask.job import DROPPED, AskedJob
from agent.ask.vocabulary import key_words, means_this
from agent.base import clock
from agent.base.events import Events
from agent.base.origin import CODE
from agent.runs.journal import Journal
from agent.runs.questions import Ask, Choice
from agent.runs.runner import Runner
from agent.runs.steps import Steps
from agent.store.ask import Reminder
from agent.store.database import Database
from agent.text import moments

SKILL = "reminder"
_STAYS = timedelta(days=365)
_LONGEST_TITLE = 100
_AROUND_THE_MATTER = re.compile(
    r"^(?:[\s,:;–-]|(?:to|about|of|that|for|daran|dran|an|dass|erinnern)\b)+|(?:[\s,:;]|\b(?:erinnern|daran))+$",
    re.I,
)


class Reminders:
    """It emits the topic "reminders"."""

    def __init__(self, database: Database, events: Events, runner: Runner, journal: Journal) -> None:
        self._database = database
        self._events = events
        self._runner = runner
        self._journal = journal

    def undo(self, data: dict[str, Any]) -> None:
        self.remove(data["key"])

    def all(self) -> list[Reminder]:
        """The next first."""
        with self._database.read() as session:
            return list(session.exec(select(Reminder).order_by(col(Reminder.due))))

    def remove(self, key: str) -> None:
        with self._database.write() as session:
            if reminder := session.get(Reminder, key):
                session.delete(reminder)
        self._events.changed.emit("reminders")

    def raise_due(self) -> datetime | None:
        """Returns when the next is due."""
        for reminder in self.all():
            if reminder.due > clock.now():
                return reminder.due
            title = f"Reminder: {reminder.text.splitlines()[0][:_LONGEST_TITLE]}"
            self._runner.start(SKILL, f"{SKILL}:{reminder.key}", title, {"text": reminder.text})
            self.remove(reminder.key)
        return None

    def set_for(self, steps: Steps, job: AskedJob) -> str:
        """The job "remind me"."""
        rest = job.what if job.when else moments.take(job.what)[1]
        matter, given = _AROUND_THE_MATTER.sub("", rest), steps.run.input
        handed_over = [*(Path(path).name for path in given["files"]), given["pasted"].strip()]
        parts = handed_over if means_this(matter) and any(handed_over) else [matter, *handed_over]
        text = "\n".join(filter(None, parts)) or f"You said: “{job.words}”"
        if job.about and matter and not choosing.named(key_words(job.about), {"": text}):
            text += f" ({job.about})"  # what an earlier job of the request named
        due = choosing.moment(steps, job.when or job.what, "When should Sayso remind you?")
        return self._set(steps, text, due) if due else DROPPED

    def add(self, key: str, text: str, due: datetime) -> str:
        """Returns what was done, in words. The same key sets no second reminder."""
        with self._database.write() as session:
            session.merge(Reminder(key=key, text=text, due=due))
        told = f"Reminder set for {moments.in_words(due)}: {text.splitlines()[0][:_LONGEST_TITLE]}"
        self._journal.record(SKILL, told, {"key": key})
        self._events.changed.emit("reminders")
        return told

    def _set(self, steps: Steps, text: str, due: datetime) -> str:
        return steps.do("set", lambda: self.add(steps.run.key, text, due), CODE, str).value

    def remind(self, steps: Steps) -> str:
        run, choices = steps.run, (Choice("Done", "done"), *choosing.LATER)
        ask = Ask(run.title, run.input["text"], "choice", choices, within=_STAYS, same_as=run.key)
        again = moments.take(steps.ask("remind", ask).value or "")[0]
        return self._set(steps, run.input["text"], again) if again else "Done."
