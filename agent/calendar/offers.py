"""The times that a text puts forward for meeting, and whether it asks for one to be named."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta

from agent.calendar.cues import Place, Role, Surroundings, cue
from agent.text.letters import fold
from agent.text.spoken_times import LONGEST_TEXT, Spoken, spoken_times
from agent.text.time_words import TIME_LANGUAGES, length_in

_MOST_TIMES, _MOST_OFFERS = 60, 12
_LENGTHS = range(5, 8 * 60 + 1)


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
    proposes: bool
    """Its words say so, as in "would Friday suit?" and unlike "could you send it on Friday?"."""
    confirms: bool
    """It is about a meeting that has been arranged."""
    names_a_month: bool
    """It asks for a time "in May", which is not narrowed down."""
    sentences: list[Place]
    """The places in the text that offer a time, ask for one, or ask whether one will do."""


def offers_in(
    text: str, subject: str, written: datetime, language: str, asks: Sequence[Place] = ()
) -> Offers:
    """`asks` are the places where the text asks for something."""
    text = text[:LONGEST_TEXT]
    folded, found = fold(text), spoken_times(text, written, language)[:_MOST_TIMES]
    language = found[0].language if found else language
    around = Surroundings(folded, found, language, asks)
    roles = [(one, around.role(one, written.date())) for one in found if not one.impossible]
    about_meeting = bool(cue("meeting", language).search(f"{fold(subject)}\n{folded}"))
    offered = [one for one, role in roles if role == "offered"]
    if about_meeting and all(one.days > 1 for one in offered):
        offered += [one for one, role in roles if role == "named" and one.day and around.stands_out(one)]
    minutes = length_in(text, language if language in TIME_LANGUAGES else "en")
    minutes = minutes if minutes in _LENGTHS else None
    when = [
        around.sentence(one.start()) for one in list(cue("when", language).finditer(folded))[:_MOST_TIMES]
    ]
    sentences = [around.sentence(one.start) for one in offered]
    # "I have Monday at 3 open. Does that work?"
    sentences += [after for _, end in sentences if around.takes_up(after := around.sentence(end))]
    dated = _with_days(
        _in_their_week(offered, written.date()), roles, spoken_times(subject, written, language), written
    )
    return Offers(
        language,
        [day for one in dated[:_MOST_OFFERS] for day in _each_day(around.adjusted(one, minutes))],
        [one.day for one, role in roles if role == "ruled out" and one.day and not one.at],
        min((one.day for one, role in roles if role == "deadline" and one.day), default=None),
        minutes,
        about_meeting,
        bool(when),
        any(map(around.proposes, [*when, *sentences])),
        around.says("confirm"),
        any(around.names_a_month(place) for place in when),
        [*when, *sentences],
    )


def _in_their_week(offered: list[Spoken], today: date) -> list[Spoken]:
    """As in "Can we meet next week? Tuesday would be best.\""""
    week = next((one.day for one in offered if one.days == 7 and one.day and one.day > today), None)
    return [
        replace(one, day=week + timedelta(one.day.weekday()), doubtful=False)
        if week and one.day and one.weekday_alone
        else one
        for one in offered
    ]


def _each_day(one: Spoken) -> list[Spoken]:
    """A weekend is two days on offer. A week is only where to look."""
    if one.days == 2 and one.day:
        return [replace(one, day=one.day + timedelta(later), days=1) for later in range(2)]
    return [one]


def _with_days(
    offered: list[Spoken], roles: list[tuple[Spoken, Role]], in_subject: list[Spoken], written: datetime
) -> list[Spoken]:
    """An hour without a day takes one from nearby: "Are you free on Thursday? Say 2pm.\""""
    dated, used = [], set()
    for one in offered:
        if one.day:
            dated.append(one)
            continue
        days = [(other, role) for other, role in roles if other.day and role not in ("over", "deadline")]
        if one.at and not one.loose:  # "at 8" is not a part of "this afternoon"
            days = [(other, role) for other, role in days if not other.loose or _includes(other, one.at)]
        days.sort(
            key=lambda day: (day[1] == "ruled out", day[0].start > one.start, abs(day[0].start - one.start))
        )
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
