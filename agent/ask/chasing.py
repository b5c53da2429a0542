"""The job of asking again about a mail that the person sent."""

import threading
from typing import Any

from agent.ask.job import DROPPED, QUEUED, AskedJob
from agent.ask.mails import Fitting, Mails, pick_mail
from agent.ask.people import People
from agent.base.origin import CODE
from agent.inbox.lines import Line
from agent.inbox.overview import Overview
from agent.mailbox.mailbox import Mailbox
from agent.replies.follow_ups import FollowUps
from agent.runs.steps import Steps
from connectors.errors import SaysoError

_SENT_MAILS, _LATELY_SENT = 10, 100


class Chasing:
    def __init__(
        self, mailbox: Mailbox, follow_ups: FollowUps, overview: Overview, mails: Mails, people: People
    ) -> None:
        self._mailbox = mailbox
        self._follow_ups = follow_ups
        self._overview = overview
        self._mails = mails
        self._people = people

    def chase(self, steps: Steps, job: AskedJob) -> str:
        keys = []
        for name in [] if job.mode == "all" else job.who or [""]:
            phrase = f"{name} {job.about}".strip()
            missing = f"I found no mail of yours for “{phrase}” to follow up."

            def find(name: str = name) -> Fitting:
                return self._sent(name, job.about, steps.cancel)

            if not (key := pick_mail(steps, phrase, find, missing)):
                return DROPPED
            keys.append(key)

        def propose() -> dict[str, Any]:
            if not (chased := keys or [line.key for line in self._overview.sections().awaited]):
                raise SaysoError("I know of no question of yours that is still open.")
            return {"actions": [self._follow_ups.draft_for(key).id for key in chased]}

        steps.do(QUEUED, propose, CODE, lambda _: "Drafted a follow-up.")
        return ""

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
