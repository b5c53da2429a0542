"""Which of the times in a text are put forward for meeting, and which are past, ruled out or deadlines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import Literal

from agent.text.letters import fold
from agent.text.phrases import resource
from agent.text.spoken_times import Spoken, spoken_times
from agent.text.time_words import TIME_LANGUAGES, compiled, length_in, words_of

_LONGEST_TEXT = 20_000
_MOST_OFFERS = 12
_FEW_LETTERS = 9
_SENTENCE_END = re.compile(r"[.!?]+(?=\s|$)|\n\s*\n|\n(?=\s*[-*•])")
_CLAUSE_END = re.compile(r"[,;:()]| - |\b(?:but|so|and|aber|und|mais|et|maar|pero|ma|mas)\b")
Role = Literal["offered", "named", "ruled out", "deadline"]


@dataclass(frozen=True)
class Offers:
    language: str
    offered: list[Spoken]
    """Each has a day."""
    ruled_out: list[date]
    deadline: date | None
    minutes: int | None
    about_meeting: bool
    asks_when: bool
    sentences: list[tuple[int, int]]
    """The places in the text that offer a time or ask for one."""


def has_cue(folded: str, name: str, language: str) -> bool:
    return bool(_cue(name, language).search(folded))


def offers_in(
    text: str, subject: str, written: datetime, language: str, asks: Sequence[tuple[int, int]] = ()
) -> Offers:
    """`asks` are the places where the text asks for something."""
    text = text[:_LONGEST_TEXT]
    found = spoken_times(text, written, language)
    language = found[0].language if found else language
    reading = _Reading(fold(text), found, language, asks)
    roles = [(one, reading.role(one, written.date())) for one in found if not one.impossible]
    everything = f"{fold(subject)}\n{reading.folded}"
    about_meeting = has_cue(everything, "meeting", language)
    offered = [one for one, role in roles if role == "offered"]
    if not offered and about_meeting:
        offered = [one for one, role in roles if role == "named" and one.day and reading.stands_out(one)]
    minutes = length_in(text, language)
    when = [reading.sentence(cue.start()) for cue in _cue("when", language).finditer(reading.folded)]
    dated = _with_days(offered, roles, spoken_times(subject, written, language), written)
    return Offers(
        language,
        [reading.adjusted(one, minutes) for one in dated[:_MOST_OFFERS]],
        [one.day for one, role in roles if role == "ruled out" and one.day],
        min((one.day for one, role in roles if role == "deadline" and one.day), default=None),
        minutes if minutes and 5 <= minutes <= 8 * 60 else None,
        about_meeting,
        bool(when),
        [*when, *(reading.sentence(one.start) for one in offered)],
    )


def _cue(name: str, language: str, then: str = "") -> re.Pattern[str]:
    """Of all languages, where the text does not show its own."""
    book = resource("phrases", "meetings")
    forms = "|".join(book[one]["cues"][name] for one in ([language] if language in book else TIME_LANGUAGES))
    return compiled(rf"(?<!\w)(?:{forms})(?!\w){then}")


class _Reading:
    def __init__(
        self, folded: str, found: list[Spoken], language: str, asks: Sequence[tuple[int, int]]
    ) -> None:
        self.folded, self._found, self._language, self._asks = folded, found, language, asks
        # The stops and commas inside "Thu., 4 Feb." end nothing.
        letters = list(folded)
        for one in found:
            letters[one.start : one.end] = "_" * (one.end - one.start)
            if folded[one.end - 1] == "." and folded[one.end : one.end + 1].isspace():
                letters[one.end - 1] = "."
        self._masked = "".join(letters)
        self._ends = [end.end() for end in _SENTENCE_END.finditer(self._masked)]

    def sentence(self, place: int) -> tuple[int, int]:
        start = max((end for end in self._ends if end <= place), default=0)
        return start, min((end for end in self._ends if end > place), default=len(self.folded))

    def role(self, one: Spoken, today: date) -> Role | None:
        if one.day and one.day + timedelta(one.days) <= today:
            return None
        start, end = self.sentence(one.start)
        sentence = self._masked[start:end]
        before = _CLAUSE_END.split(self._masked[start : one.start])[-1]
        clause = f"{before} _ {_CLAUSE_END.split(self._masked[one.end : end])[0]}"
        if self._follows(before, "deadline") or (not one.at and self._has(before, "latest")):
            return "deadline"
        is_refused = self._has(clause, "no") and not self._has(clause, "not_no")
        if is_refused or self._follows(before, "instead") or self._is_moved(one, start, end):
            return "ruled out"
        is_asked = "?" in sentence or any(first < one.end and one.start < last for first, last in self._asks)
        is_bare = len(re.sub(r"[\W_]", "", sentence)) < _FEW_LETTERS and not one.loose
        return "offered" if is_asked or is_bare or self._has(sentence, "offer") else "named"

    def stands_out(self, one: Spoken) -> bool:
        """Where no sentence offers a time outright: "I'm in town on Friday. Shall we meet?\""""
        start, end = self.sentence(one.start)
        following = self._masked[slice(*self.sentence(end))]
        is_taken_up = "?" in following and self._has(following, "meeting")
        if self._has(self.folded, "when") and not is_taken_up:
            return False
        return not one.loose or is_taken_up or self._has(self._masked[start:end], "meeting")

    def adjusted(self, one: Spoken, minutes: int | None) -> Spoken:
        """By the words around it."""
        start, end = self.sentence(one.start)
        if one.loose or not one.at:
            return one
        if one.until and self._has(self._masked[start : one.start], "move"):
            return replace(one, at=one.until, until=None, doubtful=True)  # "move it from 2 to 4"
        if one.until:
            length = (one.until.hour - one.at.hour) * 60 + one.until.minute - one.at.minute
            return replace(one, loose=self._has(self._masked, "any") or bool(minutes and minutes < length))
        is_bare = not re.search(r"\d ?a\.?m|\b0\d[:.h]", self.folded[one.start : one.end]) and not one.usual
        if is_bare and time(7) <= one.at < time(11) and self._has(self._masked[start:end], "evening"):
            return replace(one, at=one.at.replace(hour=one.at.hour + 12))
        return one

    def _has(self, text: str, name: str) -> bool:
        return has_cue(text, name, self._language)

    def _follows(self, before: str, name: str) -> bool:
        filler = words_of(self._language)["filler"]
        return bool(_cue(name, self._language, rf"(?: +(?:{filler}|our))* *$").search(before[-60:]))

    def _is_moved(self, one: Spoken, start: int, end: int) -> bool:
        """As Tuesday is in "move Tuesday's call to Friday"."""
        later = next((other for other in self._found if one.end <= other.start < end), None)
        if not later or not self._has(self._masked[start:end], "move"):
            return False
        return bool(re.search(r"\b(?:to|auf|au?|al|naar|para)\b", self._masked[one.end : later.start]))


def _with_days(
    offered: list[Spoken],
    roles: list[tuple[Spoken, Role | None]],
    in_subject: list[Spoken],
    written: datetime,
) -> list[Spoken]:
    """An hour without a day takes one from nearby: "Are you free on Thursday? Say 2pm.\""""
    dated, used = [], set()
    for one in offered:
        if one.day:
            dated.append(one)
            continue
        days = [(other, role) for other, role in roles if other.day and role not in (None, "deadline")]
        days.sort(
            key=lambda pair: (
                pair[1] == "ruled out",
                pair[0].start > one.start,
                abs(pair[0].start - one.start),
            )
        )
        if one.at and not one.loose:  # "at 8" is not a part of "this afternoon"
            days = [pair for pair in days if not pair[0].usual or _includes(pair[0], one.at)]
        days += [(other, "offered") for other in in_subject if other.day]
        if days:
            other, role = days[0]
            doubtful = one.doubtful or other.doubtful or role != "offered"
            dated.append(replace(one, day=other.day, days=other.days, doubtful=doubtful))
            used |= {other} if other.loose else set()
        elif not one.loose and one.at and one.at > written.time():
            dated.append(replace(one, day=written.date(), doubtful=True))
    return [one for one in dated if one not in used]


def _includes(part: Spoken, at: time) -> bool:
    return (part.at or time.min) <= at <= (part.until or time.max)
