"""The time in "remind me on Friday at 3", in English and German."""

import calendar
import re
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Literal

from agent.base import clock
from agent.text.dates import names_of
from agent.text.phrases import phrases_in

_MORNING = time(9)
_PARTS_OF_DAY = {
    "morning|früh|morgens|vormittags?": _MORNING,
    "noon|midday|lunchtime|(?<=at )lunch|mittags?": time(12),
    "afternoon|nachmittags?": time(15),
    "evening|tonight|abends?": time(18),
}
_UNITS = {"minute": 1, "hour": 60, "day": 24 * 60, "week": 7 * 24 * 60}
_ONE = "an?|one|eine[rm]?"
_EARLIEST_BARE_HOUR = 7
"""Nobody who says "at 3" means the night."""


@cache
def _names(kind: Literal["months", "days"]) -> dict[str, int]:
    """German's two-letter days are ordinary words too."""
    return {name: n for name, n in (names_of(kind, "en") | names_of(kind, "de")).items() if len(name) > 2}


@cache
def _numbers() -> dict[str, int]:
    values = [phrases_in(language)["values"] for language in ("en", "de")]
    small = {name: n for one in values for n, name in enumerate(one["numbers"].split())}
    return small | {name: n * 10 for one in values for n, name in enumerate(one["tens"].split(), 3)}


def _unit(name: str) -> str:
    return "|".join(phrases_in(language)["values"]["units"][name] for language in ("en", "de"))


class _Text:
    def __init__(self, text: str) -> None:
        self.rest = text
        self.cut_at = 0

    def cut(self, form: str) -> re.Match[str] | None:
        """Takes out its first occurrence, with the small words that lead up to it."""
        lead = r"(?:\b(?:on|at|by|for|in|the|this|am|um|gegen|für|den|diesen|zum) )*"
        found = re.search(rf"{lead}(?<![\w.:/-])(?:{form})(?![\w/]|[.:-]\d|'s)", self.rest, re.I)
        if found:
            self.cut_at = found.start()
            self.rest = f"{self.rest[: found.start()].rstrip()} {self.rest[found.end() :].lstrip()}".strip()
        return found


def take(words: str) -> tuple[datetime | None, str]:
    """The moment named, and the words without it. None if there is none, or it is past or impossible."""
    text, now = _Text(words), clock.now().astimezone()
    try:
        moment = _moment(text, now)
    except (ValueError, OverflowError):
        moment = None
    return (moment if moment and moment > now else None), text.rest


def _moment(text: _Text, now: datetime) -> datetime | None:
    if re.search(r"\b(?:on|am) \d\d?/\d", text.rest):
        return None  # 3/4 is March to some and April to others
    span = _span(text, now.date())
    if span is not None and span < timedelta(days=1):
        return now + span
    day = now.date() + span if span else _day(text, now.date())
    at = _time(text)
    if day is None and at is None:
        return None
    moment = datetime.combine(day or now.date(), at or _MORNING).astimezone()
    if moment <= now and day is None:
        return datetime.combine(now.date() + timedelta(days=1), moment.time()).astimezone()
    return moment


def _span(text: _Text, today: date) -> timedelta | None:
    if text.cut("in (?:half an hour|einer halben stunde)"):
        return timedelta(minutes=30)
    for unit in (*_UNITS, "month", "year"):
        if found := text.cut(rf"in (\d{{1,4}}|{_ONE}|{'|'.join(_numbers())}) ?(?:{_unit(unit)})(?:'? time)?"):
            count = int(found[1]) if found[1].isdecimal() else _numbers().get(found[1].lower(), 1)
            if unit in _UNITS:
                return timedelta(minutes=count * _UNITS[unit])
            return _months_on(today, count * (12 if unit == "year" else 1), today.day) - today
    return None


def _day(text: _Text, today: date) -> date | None:
    """Of two days, the first is when to remind: "tomorrow that the rent is due on Friday"."""
    readings = []
    for reader in (_date, _weekday, _relative_day):
        tried = _Text(text.rest)
        if day := reader(tried, today):
            readings.append((tried.cut_at, day, tried.rest))
    if not readings:
        return None
    _, day, text.rest = min(readings)
    return day


def _date(text: _Text, today: date) -> date | None:
    months, nth = "|".join(_names("months")), r"(?:st|nd|rd|th|\.)"
    weekday, year = (
        rf"(?:(?:{'|'.join(_names('days'))}),? (?:the |den |dem )?)?",
        r"(?:,? (?P<year>20\d\d))?",
    )
    for form in (
        r"(?P<year>20\d\d)-(?P<month>\d\d)-(?P<day>\d\d)",
        r"(?<!um )(?<!at )(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>20\d\d)?",
        rf"(?P<day>\d\d?){nth}? (?:of )?(?P<month>{months}){year}",
        rf"(?P<month>{months}) (?:the )?(?P<day>\d\d?){nth}?{year}",
        r"(?:(?<=the )|(?<=am ))(?P<day>\d\d?)(?:st|nd|rd|th|\.)",
    ):
        if not (found := text.cut(weekday + form)):
            continue
        parts, day = found.groupdict(), int(found["day"])
        if "month" not in parts:
            return _months_on(today, day <= today.day, min(day, 31))
        month = (
            int(parts["month"]) if parts["month"].isdecimal() else _names("months")[parts["month"].lower()]
        )
        is_past = (month, day) < (today.month, today.day)
        return date(int(parts["year"] or today.year + is_past), month, day)
    return None


def _weekday(text: _Text, today: date) -> date | None:
    next_week = r"(?:next week|(?:nächste|kommende)r? woche)"
    names = "|".join(f"(?<=on ){name}" if name in ("sat", "sun") else name for name in _names("days"))
    form = rf"(?P<a>{next_week},? (?:on |am )?)?(?:(?:next|coming|nächsten|kommenden) )?(?P<day>{names})"
    if not (found := text.cut(rf"{form}(?P<b> {next_week})?(?P<part>(?:vor|nach)?mittag|abend|morgen)?")):
        return None
    if found["part"]:
        text.rest += " " + found["part"].lower().replace("morgen", "früh")
    ahead = _names("days")[found["day"].lower()] - today.weekday()
    return today + timedelta(ahead + 7 if found["a"] or found["b"] else ahead % 7 or 7)


def _relative_day(text: _Text, today: date) -> date | None:
    for form, day in {
        "day after tomorrow|übermorgen": today + timedelta(2),
        "today|heute": today,
        "tomorrow|tmrw|morgen": today + timedelta(1),
        "next week|(?:nächste|kommende)r? woche": today + timedelta(7 - today.weekday()),
        "weekend|wochenende": today + timedelta((5 - today.weekday()) % 7 or 7),
        "end of (?:the |this )?week|ende der woche": today + timedelta((4 - today.weekday()) % 7 or 7),
        "end of (?:the |this )?month|monatsende|ende des monats": _months_on(today, 0, 31),
        "next month|nächsten monat": _months_on(today, 1, 1),
    }.items():
        if text.cut(form):
            return day
    return None


def _time(text: _Text) -> time | None:
    part = next((usual for form, usual in _PARTS_OF_DAY.items() if text.cut(form)), None)
    hour = rf"(?P<hour>\d\d?|{'|'.join(_numbers())})"
    minute, half = r"(?:[:.](?P<minute>\d\d))?", r"(?P<half>halb |half past )?"
    mark = r" ?(?P<mark>[ap]\.?m\.?(?! \w+tag)|uhr|o'clock)"
    found = (
        text.cut(f"{half}{hour}{minute}{mark}")
        or text.cut(f"(?:at|um|gegen) {half}{hour}{minute}")
        or text.cut(rf"{hour}:(?P<minute>\d\d)")
    )
    if not found:
        return part
    said = {name: value.lower() for name, value in found.groupdict().items() if value}
    hours = int(said["hour"]) if said["hour"].isdecimal() else _numbers()[said["hour"]]
    meridiem = said.get("mark", " ")[0]
    if meridiem in "ap" and hours <= 12:
        hours = hours % 12 + 12 * (meridiem == "p")
    elif hours < 12 and (part > _MORNING if part else hours < _EARLIEST_BARE_HOUR and said["hour"][0] != "0"):
        hours += 12
    if "half" in said:
        return time(hours - (said["half"] == "halb "), 30)
    return time(hours, int(said.get("minute", 0)))


def _months_on(today: date, months: int, day: int) -> date:
    year, month = divmod(today.year * 12 + today.month - 1 + months, 12)
    return date(year, month + 1, min(day, calendar.monthrange(year, month + 1)[1]))


def in_words(moment: datetime) -> str:
    local = moment.astimezone()
    return f"{local:%A}, {local.day} {local:%b %Y}, at {local:%H:%M}"
