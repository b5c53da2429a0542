"""The answer to a mail about meeting: which of its times are free, which others are, and how to say so."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, Protocol

from agent.base import clock
from agent.calendar.agenda import Agenda
from agent.calendar.entry import Span, day_in_words, in_words
from agent.calendar.free import WorkingHours
from agent.calendar.offers import Offers, offers_in
from agent.calendar.planner import Offered, Planner, when_written
from agent.calendar.promise import Promise, context_for
from agent.calendar.sentences import Wording
from agent.store.settings import Settings
from agent.text.time_words import TIME_LANGUAGES
from agent.text.time_zones import own_zone
from connectors.mail.compose import bare_subject
from connectors.mail.message import Mail

_MOST_YESES = 3
_TAKEN_UNASKED_WITHIN = timedelta(weeks=6)
_A_BARE_DAY_WITHIN = timedelta(weeks=2)
_MINUTE = timedelta(minutes=1)
_NO_CALENDAR = "No calendar is set up, so Sayso knows only what you agreed to by mail."


class Ask(Protocol):
    @property
    def kind(self) -> str: ...
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


@dataclass(frozen=True)
class TimeAnswer:
    label: str
    sentence: str
    context: dict[str, Any]
    """For the outgoing mail's context."""


@dataclass(frozen=True)
class Times:
    covers: tuple[int, ...]
    """Which of the mail's asks this answers."""
    quote: str
    """The mail's own words about it, for where it has no ask."""
    offered: list[Offered]
    verdict: Literal["accept", "clash", "offer"]
    answers: list[TimeAnswer]
    """The best first."""
    sure: bool
    """Whether the first may be taken unasked, for a sender whom the person knows."""
    source: str
    """What was found, and any reason to look twice, such as a stale calendar."""
    day: list[str]
    """The events of the day in question. For the person alone, never for a draft."""
    context: dict[str, Any]
    """For a reply in the person's own words."""


class Scheduling:
    def __init__(self, settings: Settings, agenda: Agenda) -> None:
        self._settings = settings
        self._agenda = agenda

    def times_for(self, mail: Mail, asks: Sequence[Ask], language: str, formal: bool) -> Times | None:
        """None if the mail is not about finding a time to meet. May block, to read a calendar."""
        written, shows_zone = when_written(mail)
        offers = offers_in(
            mail.new_text, mail.subject, written, language, [(ask.start, ask.end) for ask in asks]
        )
        covers = _covered(asks, offers)
        kinds = [asks[number].kind for number in covers]
        if not _is_about_a_time(offers, kinds):
            return None
        self._agenda.catch_up()
        their_zone = written.tzinfo or own_zone()
        planner = Planner(self._agenda, WorkingHours.of(self._settings), mail, offers, their_zone)
        offered = planner.offered()
        free = sorted((one for one in offered if one.free), key=lambda one: bool(one.doubt))
        others, doubt = planner.others(offered)

        # Times are given in the zone that the sender used, which is named wherever two may differ.
        zone = planner.zone_of(offered[0].spoken) if offered else own_zone()
        moment = offered[0].span.start if offered else clock.now()
        differ = len({moment.astimezone(one).utcoffset() for one in (zone, own_zone(), their_zone)}) > 1
        language = next(one for one in (language, offers.language, "en") if one in TIME_LANGUAGES)
        answers = _Answers(
            mail, Wording(language, formal, zone, differ or not shows_zone), planner.length, offered
        )

        first = free[0].free if free else offered[0].span if offered else next(iter(others), None)
        doubts = [
            free[0].doubt if free else next((one.doubt for one in offered if one.doubt), doubt),
            self._agenda.doubt(first),
            "" if self._agenda.has_calendar() or (offered and not free) else _NO_CALENDAR,
        ]
        # Far ahead, it is rather a booking than a meeting, and that is the person's to take.
        is_near = first is not None and first.start < clock.now() + _TAKEN_UNASKED_WITHIN
        is_plain = is_near and _is_plain(offers, kinds)
        return Times(
            covers,
            " ".join(
                " ".join(mail.new_text[start:end] for start, end in sorted(set(offers.sentences))).split()
            ),
            offered,
            "accept" if free else "clash" if offered else "offer",
            answers.days(offered, free) if _wants_a_day(offers) else answers.all(offered, free, others),
            is_plain and not any(doubts),
            " ".join(filter(None, [_found(offered, free), *doubts])),
            [entry.line(first.first_day) for entry in self._agenda.on(first.first_day)] if first else [],
            answers.one("", "", Promise()).context,
        )


def _covered(asks: Sequence[Ask], offers: Offers) -> tuple[int, ...]:
    def is_about_it(ask: Ask) -> bool:
        is_clear = offers.proposes and (_names_an_hour(offers) or (offers.asks_when and offers.about_meeting))
        if ask.kind == "file" or (ask.kind in ("fact", "acknowledge") and not is_clear):
            return False
        return any(ask.start < end and start < ask.end for start, end in offers.sentences)

    covered = [number for number, ask in enumerate(asks) if is_about_it(ask)]
    return tuple(covered or [number for number, ask in enumerate(asks) if ask.kind == "time"][:1])


def _names_an_hour(offers: Offers) -> bool:
    return any(not one.loose for one in offers.offered)


def _wants_a_day(offers: Offers) -> bool:
    """To "Wednesday or Friday?" with no word of meeting, an hour would be Sayso's invention."""
    is_bare = bool(offers.offered) and all(not one.at and one.days == 1 for one in offers.offered)
    return is_bare and not (offers.about_meeting or offers.asks_when)


def _is_about_a_time(offers: Offers, kinds: list[str]) -> bool:
    """The sorting model's word for it counts. Without that, the mail's own words must be clear."""
    if "time" in kinds:
        return offers.about_meeting or any(one.days == 1 for one in offers.offered)
    if not offers.offered:
        return offers.asks_when and offers.about_meeting and offers.proposes
    if _names_an_hour(offers):
        return offers.proposes or (offers.about_meeting and set(kinds) == {"open"})
    if any(one.at for one in offers.offered):
        return offers.proposes
    # A bare day far ahead is rather a wedding's than a call's, and "are you free?" then wants a yes or a no.
    soon = (clock.now() + _A_BARE_DAY_WITHIN).date()
    return (
        offers.about_meeting and offers.proposes and any(one.day and one.day < soon for one in offers.offered)
    )


def _is_plain(offers: Offers, kinds: list[str]) -> bool:
    if not offers.proposes or not kinds or offers.names_a_month:
        return False
    if "time" in kinds:
        return _names_an_hour(offers) or (offers.about_meeting and (bool(offers.offered) or offers.asks_when))
    return _names_an_hour(offers) and offers.about_meeting


def _found(offered: list[Offered], free: list[Offered]) -> str:
    if free and free[0].free:
        return f"{in_words(free[0].free.start)} is free."
    named = [(day_in_words if one.spoken.loose else in_words)(one.span.start) for one in offered]
    return f"Not free: {'; '.join(named)}." if named else ""


class _Answers:
    def __init__(self, mail: Mail, wording: Wording, length: timedelta, offered: list[Offered]) -> None:
        self._wording = wording
        self._about = {
            "who": mail.sender.name or mail.sender.address,
            "address": mail.sender.address,
            "subject": bare_subject(mail.subject),
            "theirs": [one.span.stored() for one in offered if not one.spoken.loose],
            "language": wording.language,
            "minutes": length // _MINUTE,
            "offset": (clock.now().astimezone(wording.zone).utcoffset() or timedelta()) // _MINUTE,
        }

    def one(self, label: str, sentence: str, promise: Promise) -> TimeAnswer:
        return TimeAnswer(label, sentence, context_for(self._about, promise, sentence))

    def days(self, offered: list[Offered], free: list[Offered]) -> list[TimeAnswer]:
        say, spans = self._wording, [one.free for one in free[:_MOST_YESES] if one.free]
        yeses = [
            self.one(f"Yes, {day_in_words(one.start)}", say.yes_to_the_day(one), Promise()) for one in spans
        ]
        return [*yeses, self.one("No", say.no([one.span for one in offered], loose=True), Promise())]

    def all(self, offered: list[Offered], free: list[Offered], others: list[Span]) -> list[TimeAnswer]:
        say, offer = self._wording, Promise(offered=tuple(others))
        listed = " or ".join(in_words(span.start) for span in others)
        if not offered:
            return [self.one(f"Offer {listed}", say.offer(others), offer)] if others else []
        answers = [
            self.one(
                f"Yes, {in_words(one.free.start)}",
                say.yes(one.free, with_end=bool(one.spoken.until) and not one.spoken.loose),
                Promise(agreed=(one.free,)),
            )
            for one in free[:_MOST_YESES]
            if one.free
        ]
        no = say.no([one.span for one in offered], loose=offered[0].spoken.loose)
        if others:
            answers.append(self.one(f"No, offer {listed}", f"{no} {say.others(others)}", offer))
        return [*answers, self.one("No", no, Promise())]
