"""Reads one mail for what it asks, and gathers the parts that answer it."""

import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from agent.calendar.scheduling import Scheduling
from agent.llm.models import Models
from agent.mailbox.lookalike import NOT_THE_SAME, imitated
from agent.mailbox.mailbox import Mailbox
from agent.policy.confidence import THRESHOLD, Confidence
from agent.policy.policy import Policy
from agent.replies.answering import Answering
from agent.replies.knowledge import Knowledge
from agent.replies.letters import Addressed
from agent.replies.looking_up import LookUp
from agent.replies.rows import Option, Row
from agent.replies.wants import kind_of
from agent.search.library import Library
from agent.sorting.asks import Asked
from agent.sorting.triage import Triage
from agent.store.settings import Settings
from agent.text.secrets import gives_secret
from connectors.mail.message import Mail
from connectors.models.base import LanguageModel


class Preparer:
    def __init__(
        self,
        settings: Settings,
        mailbox: Mailbox,
        models: Models,
        policy: Policy,
        confidence: Confidence,
        triage: Triage,
        library: Library,
        knowledge: Knowledge,
        scheduling: Scheduling,
    ) -> None:
        self._settings = settings
        self._mailbox = mailbox
        self._models = models
        self._policy = policy
        self._confidence = confidence
        self._triage = triage
        self._library = library
        self._knowledge = knowledge
        self._scheduling = scheduling

    def model(self, *, urgent: bool) -> LanguageModel | None:
        """None while it is being downloaded, or must not run unattended. The person is asked all the same."""
        may_run = self._models.ready() and (urgent or not self._policy.reason_to_wait())
        return self._models.get(urgent=urgent) if may_run else None

    def asks_in(self, mail: Mail) -> list[Asked]:
        """A lone word, such as the "and" between two asks, is none."""
        asks = (ask for ask in self._triage.asks_in(mail) if " " in ask.text or not ask.text.isalpha())
        return [replace(ask, kind=kind_of(ask)) for ask in asks]

    def rows(self, reply: Addressed, model: LanguageModel | None, cancel: threading.Event) -> list[Row]:
        mail, asks = reply.mail, self.asks_in(reply.mail)
        self._library.models.want()
        self._library.catch_up(cancel)
        known = self._mailbox.known_correspondents()
        look_up = LookUp(self._library.own, mail, reply.audience, reply.identity.sender, known, cancel)
        is_sure = partial(self._is_sure, reply.key)
        answering = Answering(
            model, self._knowledge, look_up, is_sure, mail, reply.audience, reply.voice, cancel
        )
        if by_rule := "\n".join(self._policy.guidelines_for(reply.key)):
            asked = " ".join(ask.text for ask in asks)
            option = answering.from_notes(asked or mail.new_text, by_rule, "your rule")
            return [Row(asked, options=[option], chosen=None if gives_secret(option.sentence) else option)]
        return answering.rows(*self._with_times(reply, asks))

    def time_context(self, reply: Addressed, asks: list[Asked]) -> dict[str, Any]:
        """With this, the calendar checks and keeps a time that the person gives in their own words."""
        times = self._scheduling.times_for(reply.mail, asks, reply.voice.language, reply.voice.formal)
        return times.context if times else {}

    def _with_times(self, reply: Addressed, asks: list[Asked]) -> tuple[list[Asked], dict[int, Row | None]]:
        """All that a mail asks about meeting is one row, which code answers from the calendar."""
        times = self._scheduling.times_for(reply.mail, asks, reply.voice.language, reply.voice.formal)
        if not times or not times.answers:
            return asks, {}
        options = [Option(one.label, one.sentence, context=one.context) for one in times.answers]
        text = " ".join(asks[n].text for n in times.covers) or times.quote
        aside = [*filter(None, [times.source]), *times.day]
        row = Row(text, "time", options, aside=aside, context=times.context)
        if times.sure and reply.audience.known:
            options[0] = replace(options[0], source="your calendar")
            row = replace(row, chosen=options[0])
        if not times.covers:
            end = len(reply.mail.new_text)
            return [*asks, Asked(text, "time", end, end, "")], {len(asks): row}
        return asks, dict.fromkeys(times.covers) | {times.covers[0]: row}

    def doubts_about(self, key: str, mail: Mail) -> Iterator[str]:
        sender = mail.sender
        if known := imitated(sender, self._mailbox.known_correspondents()):
            yield f"{sender.address} looks like {known.address}, {NOT_THE_SAME}"
        sorting = self._triage.sorting_of(key)
        if sorting and sorting.label == "reply" and self._is_too_unsure(key, sorting.confidence):
            yield "Sayso is not sure that this needs a reply."

    def _is_sure(self, key: str, score: float) -> bool:
        return not self._is_too_unsure(key, self._confidence.calibrated("draft", score))

    def _is_too_unsure(self, key: str, confidence: float) -> bool:
        return confidence < self._settings.get(THRESHOLD) and self._policy.asks_when_unsure(key)
