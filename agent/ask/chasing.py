"""The job of asking again about a mail that the person sent."""

import threading
from functools import partial
from typing import Any

from agent.ask.job import DROPPED, QUEUED, AskedJob
from agent.ask.mails import Fitting, Mails, pick_mail
from agent.ask.notes import hints_of
from agent.ask.people import People
from agent.base.origin import CODE
from agent.drafting.changes import change
from agent.drafting.notes import word_notes
from agent.inbox.lines import Line
from agent.inbox.overview import Overview
from agent.llm.models import Models
from agent.mailbox.mailbox import Mailbox
from agent.replies.follow_ups import FollowUps
from agent.runs.steps import Steps
from connectors.errors import SaysoError

_SENT_MAILS, _LATELY_SENT = 10, 100


class Chasing:
    def __init__(
        self,
        mailbox: Mailbox,
        models: Models,
        follow_ups: FollowUps,
        overview: Overview,
        mails: Mails,
        people: People,
    ) -> None:
        self._mailbox = mailbox
        self._models = models
        self._follow_ups = follow_ups
        self._overview = overview
        self._mails = mails
        self._people = people

    def chase(self, steps: Steps, job: AskedJob) -> str:
        keys = []
        for name in job.who or ([] if job.mode else [""]):
            phrase = f"{name} {job.about}".strip()
            missing = f"I found no mail of yours for “{phrase}” to follow up."

            def find(name: str = name) -> Fitting:
                return self._sent(name, job.about, steps.cancel)

            if not (key := pick_mail(steps, phrase, find, missing)):
                return DROPPED
            keys.append(key)

        def propose() -> dict[str, Any]:
            if not (chased := keys or self._awaited()[: 1 if job.mode == "oldest" else None]):
                raise SaysoError("I know of no question of yours that is still open.")
            reword = partial(self._reworded, job, steps.cancel) if job.say or job.manner else None
            return {"actions": [self._follow_ups.draft_for(key, reword).id for key in chased]}

        steps.do(QUEUED, propose, CODE, lambda _: "Drafted a follow-up.")
        return ""

    def _awaited(self) -> list[str]:
        """The oldest first."""
        return [line.key for line in sorted(self._overview.sections().awaited, key=lambda line: line.at)]

    def _reworded(self, job: AskedJob, cancel: threading.Event, text: str, language: str) -> str:
        model = self._models.get(urgent=True)
        for hint in hints_of(job, language):
            text = change(model, text, hint, language=language, cancel=cancel)
        return f"{text} {word_notes(model, '', job.say, language=language, cancel=cancel).text}".strip()

    def _sent(self, name: str, about: str, cancel: threading.Event) -> Fitting:
        """An open question goes before the person's other mails to them."""
        awaited = self._overview.sections().awaited
        people = self._people.known_as(name) if name else []
        sent = [mail for one in people for mail in self._mailbox.sent_to(one.address, _SENT_MAILS)]
        if not people:
            return self._by_topic(f"{name} {about}".strip(), awaited, cancel)
        still_open = [line for line in awaited if line.key in {mail.key for mail in sent}]
        others = self._overview.lines_of(sent)
        if named := self._mails.named(about, still_open) or self._mails.named(about, others)[:1]:
            return Fitting(named, sure=True)
        if about and len(still_open) != 1 and (alike := self._mails.on_topic(about, others, cancel)):
            return Fitting(alike, sure=True)
        asking = [line for line in others if "?" in line.detail]
        return Fitting(still_open or asking or others, sure=bool(still_open or asking) or len(others) == 1)

    def _by_topic(self, words: str, awaited: list[Line], cancel: threading.Event) -> Fitting:
        if not words:
            return Fitting(awaited, sure=True)
        lately = self._overview.lines_of(self._mailbox.sent(_LATELY_SENT))
        if named := self._mails.named(words, awaited) or self._mails.named(words, lately):
            return Fitting(named, sure=True)
        return self._mails.fitting(words, awaited, cancel)
