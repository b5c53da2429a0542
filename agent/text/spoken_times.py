"""The one reader of times as people say them: "Thursday at 2", "the 19th, morning", "3pm ET"."""

from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import pairwise
from typing import Any

from agent.text import time_meaning
from agent.text.letters import fold
from agent.text.time_words import (
    SURELY_AN_HOUR,
    TIME_LANGUAGES,
    Date,
    Piece,
    compiled,
    led_by,
    pieces_in,
    words_of,
)

LONGEST_TEXT = 20_000
_DAYS = {"weekday", "date", "days", "named", "in"}
_WHICH_DAY = _DAYS | {"week", "which", "week_on", "after"}


@dataclass(frozen=True)
class Spoken:
    start: int
    end: int
    """Its place in the text."""
    language: str
    day: date | None = None
    days: int = 1
    """More than one for "next week" and "the weekend"."""
    at: time | None = None
    until: time | None = None
    loose: bool = False
    """Some time from `at` to `until` is meant, not all of it. A missing end is the day's own."""
    usual: time | None = None
    """The likeliest hour in a part of the day."""
    zone: tzinfo | None = None
    """None for the writer's own."""
    readers_zone: bool = False
    """As in "9am your time"."""
    doubtful: bool = False
    """It could be meant otherwise: "next Friday", "3/4", a weekday that does not fit its date."""
    impossible: bool = False
    weekday_alone: bool = False
    """Nothing in it says which week."""


@dataclass
class _Group:
    start: int
    end: int
    said: dict[str, Any] = field(default_factory=dict)
    weak: bool = True

    @property
    def has_day(self) -> bool:
        return bool(self.said.keys() & _DAYS)

    @property
    def has_hour(self) -> bool:
        return bool(self.said.keys() & {"clock", "part"})


def spoken_times(text: str, written: datetime, language: str = "", *, ahead: bool = False) -> list[Spoken]:
    """`written` is in the writer's zone. With `ahead`, each day is the soonest to come that fits.

    Short texts hide their language, so others are tried where the given one finds nothing.
    """
    text = text[:LONGEST_TEXT]
    known = language in TIME_LANGUAGES
    found = _read(text, written, language, ahead) if known else []
    if any(one.day for one in found):
        return found
    readings = [_read(text, written, other, ahead) for other in TIME_LANGUAGES]
    if known:
        readings = [found, *(reading for reading in readings if any(one.day and one.at for one in reading))]
    return max(readings, key=lambda reading: sum(one.end - one.start for one in reading))


def _read(text: str, written: datetime, language: str, ahead: bool) -> list[Spoken]:
    folded, pieces = fold(text), pieces_in(text, language, written)
    groups = _grouped(folded, pieces, language, written.date())
    groups = _joined_ranges(folded, groups, language)
    _share(folded, groups, language)
    groups = [
        group for group in groups if not group.weak and group.said.keys() - {"zone", "which", "week_on"}
    ]
    # "All times are Eastern" holds for each.
    zones = {piece.value for piece in pieces if piece.kind == "zone" and not piece.weak}
    zones |= {group.said["zone"] for group in groups if "zone" in group.said}
    if len(zones) == 1:
        for group in groups:
            if "clock" in group.said:
                group.said.setdefault("zone", next(iter(zones)))
    return [_meaning(group, written, language, ahead) for group in groups]


def _joins(gap: str, language: str, also: str = "(?!)") -> bool:
    filler = words_of(language)["filler"]
    form = rf"(?:[ \t\xa0,()'@:-]|\n(?! *[-*•\n])|\b(?:{filler}|{also})\b|(?<=ca)\.)*"
    return len(gap) < 40 and bool(compiled(form).fullmatch(gap))


def _grouped(folded: str, pieces: list[Piece], language: str, today: date) -> list[_Group]:
    groups: list[_Group] = []
    for piece, following in zip(pieces, [*pieces[1:], None], strict=False):
        last = groups[-1] if groups else None
        near = last is not None and _joins(folded[last.end : piece.start], language)
        if last and near and last.said.keys() - {"which"} == {"weekday"}:
            piece = _as_day_of_month(piece, last.said["weekday"], today)
        if piece.kind == "clock" and piece.weak and _counts_something(folded, piece, following, language):
            continue
        if not (last and near and _fits(last, piece)):
            groups.append(last := _Group(piece.start, piece.end))
        # Two weak pieces vouch for each other, unless both are bare numbers or small words.
        vouched = bool(last.said) and bool({piece.kind, *last.said} & {"weekday", "zone"}) and not piece.weak
        both = {piece.kind, *last.said} in (
            {"weekday", "which"},
            {"weekday", "date"},
            {"weekday", "clock"},
            {"clock", "zone"},
        )
        last.weak = last.weak and piece.weak and not vouched and not both
        last.said[piece.kind], last.end = piece.value, piece.end
    return groups


def _fits(group: _Group, piece: Piece) -> bool:
    if group.said.keys() == {"zone"}:
        return False
    if piece.kind in group.said or (piece.kind == "zone" and not group.has_hour):
        return False
    if piece.kind == "which":
        return group.said.keys() == {"weekday"} and piece.value != "this"
    if piece.kind == "weekday":
        return not (group.has_day and group.has_hour) and "named" not in group.said
    return piece.kind not in _DAYS or not group.said.keys() & (_DAYS - {"weekday"})


def _as_day_of_month(piece: Piece, weekday: int, today: date) -> Piece:
    """In "jeudi 14" the number is a date, if a 14th that is near is a Thursday."""
    if piece.kind != "clock" or not piece.weak or piece.value[1:] != (None, "") or piece.value.first.minute:
        return piece
    near = (today + timedelta(days) for days in range(45))
    if any(day.day == piece.value.first.hour and day.weekday() == weekday for day in near):
        return piece._replace(kind="date", value=Date(piece.value.first.hour))
    return piece


def _counts_something(folded: str, piece: Piece, following: Piece | None, language: str) -> bool:
    """As in "Thursday, 2 people"."""
    if piece.value.first.hour > 23:
        return True
    if led_by(folded, piece.start, SURELY_AN_HOUR):
        return False
    if following and _joins(folded[piece.end : following.start], language, words_of(language)["or"]):
        return False
    is_plain = piece.value[1:] == (None, "") and folded[piece.start : piece.end].isdecimal()
    return is_plain and bool(
        compiled(r"[ -](?!(?:or|if|works?|would|suits?|ok|is)\b)[a-z]").match(folded, piece.end)
    )


def _joined_ranges(folded: str, groups: list[_Group], language: str) -> list[_Group]:
    """ "Monday to Friday" is one span of days."""
    joined = groups[:1]
    through = compiled(rf" ?- ?| (?:{words_of(language)['through']}) ")
    for group in groups[1:]:
        last = joined[-1]
        are_days = (
            last.said.keys() <= {"weekday", "week"} and "weekday" in last.said and "weekday" in group.said
        )
        if are_days and "date" not in group.said and through.fullmatch(folded, last.end, group.start):
            count = (group.said["weekday"] - last.said["weekday"]) % 7 + 1
            joined[-1] = _Group(last.start, group.end, group.said | last.said | {"count": count}, False)
        else:
            joined.append(group)
    return joined


def _share(folded: str, groups: list[_Group], language: str) -> None:
    """ "Tuesday at 2 or 4" names a day once, and "Tuesday or Wednesday afternoon" an hour."""
    either = words_of(language)["or"]
    lists = [
        (one, other)
        for one, other in pairwise(groups)
        if _joins(folded[one.end : other.start].replace("/", " "), language, either)
    ]
    for one, other in lists:
        if other.has_hour and not other.has_day and one.has_hour and not one.weak:
            other.said = {kind: one.said[kind] for kind in one.said.keys() - {"clock", "part"}} | other.said
            other.weak = False
        elif "week" in one.said and "weekday" in other.said:
            other.said.setdefault("week", one.said["week"])
        elif "date" in one.said and other.said.keys() & _WHICH_DAY == {"weekday"}:
            other.said["after"] = one.said  # "Thursday the 18th or Friday"
        elif "date" in one.said and "date" in other.said:
            other.weak = other.weak and one.weak
    for one, other in reversed(lists):
        if other.weak or (one.weak and not one.said.keys() & {"weekday", "date", "clock"}):
            continue
        if one.has_day and other.has_day and not one.has_hour:
            shared = {"clock", "part", "zone", "week"}
        elif one.has_hour and other.has_hour and not one.has_day:
            shared = _DAYS | {"week", "which", "zone"}
        else:
            shared = {"week"} if "weekday" in one.said else set()
        one.said = {kind: other.said[kind] for kind in shared & other.said.keys()} | one.said
        one.weak = one.weak and not shared
        if "date" in one.said and "date" in other.said and not one.said["date"].month:
            first, second = one.said["date"], other.said["date"]
            one.said["date"] = second._replace(day=first.day) if first.day < second.day else first


def _meaning(group: _Group, written: datetime, language: str, ahead: bool) -> Spoken:
    said, spoken = group.said, Spoken(group.start, group.end, language)
    try:
        if said.get("in", (0, ""))[1] in ("minute", "hour"):
            moment = written + timedelta(**{f"{said['in'][1]}s": said["in"][0]})
            return replace(spoken, day=moment.date(), at=moment.time(), zone=moment.tzinfo)
        day, days, doubtful = time_meaning.day_of(said, written, language, ahead)
        at, until, loose, usual = time_meaning.hours_of(said)
    except (ValueError, OverflowError):
        return replace(spoken, impossible=True)
    if day and "week_on" in said:
        day, doubtful = day + timedelta(weeks=said["week_on"]), False
    if "count" in said:
        days, loose, doubtful = said["count"], loose or bool(until), False
    zone = said.get("zone", "mine")
    return replace(
        spoken, day=day, days=days, at=at, until=until, loose=loose, usual=usual,
        zone=zone if isinstance(zone, tzinfo) else None, readers_zone=zone == "yours",
        doubtful=doubtful or zone is None, weekday_alone=said.keys() & _WHICH_DAY == {"weekday"},
    )  # fmt: skip
