"""Which day and which hours the pieces of one spoken time stand for. Raises ValueError for "30 February"."""

import calendar
from datetime import date, datetime, time, timedelta
from typing import Any

from agent.text.dates import valid_date
from agent.text.time_words import Clock, Date
from agent.text.time_zones import is_american

# From, until, and the likeliest hour.
_PARTS = {
    "morning": (time(9), time(12), time(9)),
    "lunch": (time(12), time(14), time(12)),
    "afternoon": (time(12), time(17), time(15)),
    "evening": (time(17), time(21), time(18)),
}
_EARLIEST_BARE_HOUR = 7  # nobody who says "at 3" means the night
_MONTHS_AHEAD = 6
_NEAR = timedelta(days=120)


def day_of(
    said: dict[str, Any], written: datetime, language: str, ahead: bool
) -> tuple[date | None, int, bool]:
    """The first day, how many days, and whether another could be meant."""
    today = written.date()
    monday = today - timedelta(today.weekday())
    weekday, which = said.get("weekday"), said.get("which")
    if "date" in said:
        days = _dates(said["date"], today, ahead, month_first=language == "en" and is_american(written))
        fitting = [day for day in days if weekday in (None, day.weekday())]
        fitting = [day for day in fitting if today <= day <= today + _NEAR] or fitting
        return (fitting or days)[0], 1, len(fitting) != 1
    if "after" in said and (first := day_of(said["after"], written, language, ahead)[0]):
        return first + timedelta((said["weekday"] - first.weekday()) % 7), 1, False
    if "count" in said and "week" not in said and 0 <= today.weekday() - said["weekday"] < said["count"] - 1:
        return monday + timedelta(said["weekday"]), 1, False  # "Monday to Friday" has begun
    if "days" in said:
        day = today + timedelta(said["days"])
        return day, 1, weekday not in (None, day.weekday())
    if "in" in said:
        day = _later(today, *said["in"])
        return day + timedelta(0 if weekday is None else weekday - day.weekday()), 1, False
    if "week" in said and weekday is not None:
        return monday + timedelta(weeks=said["week"], days=weekday), 1, False
    if weekday is not None:
        day, doubtful = _weekday(weekday, which, today, later=language in ("en", "nl") and not ahead)
        return day, 1, doubtful
    if "week" in said:
        first = monday + timedelta(weeks=said["week"]) if said["week"] else today
        return first, 7 - first.weekday(), False
    if "named" in said:
        day, count = _named(said["named"], today)
        return day - timedelta(7 * (which == "last")), count, which == "next"
    return {"this": today, "last": today - timedelta(1)}.get(which or ""), 1, False


def hours_of(said: dict[str, Any]) -> tuple[time | None, time | None, bool, time | None]:
    """From, until, whether any time between will do, and the likeliest."""
    part = said.get("part")
    opens, closes, usual = _PARTS[part] if part else (None, None, None)
    if "clock" not in said:
        return opens, closes, True, usual
    first, last, bound = said["clock"]
    if bound == "after":
        at = _time(first, part)
        return at, closes if closes and closes > at else None, True, None
    if bound == "before":
        return opens, _time(first, part), True, None
    if last is None:
        return _time(first, part), None, False, usual
    at, until = _time(first, part), _time(last, part)
    if not first.half and (later := _in_the_afternoon(at)) < until and last.half == "p":
        at = later  # "7-9pm"
    elif not first.half and at > until and at.hour >= 12 and first.hour < 12:
        at = at.replace(hour=at.hour - 12)  # "6-8am"
    if until <= at and not last.half:
        until = _in_the_afternoon(until)  # "6-8"
    return at, until, bound == "between", None


def _time(clock: Clock, part: str | None) -> time:
    hour = clock.hour
    if hour > 24:
        raise ValueError(hour)
    if clock.half in ("a", "p") and hour <= 12:
        hour = hour % 12 + 12 * (clock.half == "p")
    elif hour < 12 and not clock.half:
        is_late = part in ("afternoon", "evening") or (part != "morning" and hour < _EARLIEST_BARE_HOUR)
        hour += 12 * is_late
    return time(*divmod((hour * 60 + clock.minute) % (24 * 60), 60))


def _in_the_afternoon(at: time) -> time:
    return at.replace(hour=at.hour % 12 + 12)


def _dates(said: Date, today: date, ahead: bool, month_first: bool) -> list[date]:
    """Each that can be meant, the likeliest first."""
    if not said.month:
        months = range(said.day < today.day + ahead, 3)
        found = [valid_date(*_month(today, later), said.day) for later in months]
        return [next(filter(None, found), None) or date(today.year, 1, said.day)]
    orders = [(said.month, said.day), (said.day, said.month)][: 1 + said.either_order]
    earliest = today if ahead else today - _NEAR
    days = []
    for month, day in reversed(orders) if month_first else orders:
        years = [said.year] if said.year else range(today.year - 1, today.year + 2)
        valid = filter(None, (valid_date(year, month, day) for year in years))
        days += [one for one in valid if said.year or one >= earliest][:1]
    if not days:
        raise ValueError(said)
    return list(dict.fromkeys(days))


def _weekday(weekday: int, which: str | None, today: date, later: bool) -> tuple[date, bool]:
    ahead = (weekday - today.weekday()) % 7
    if which == "last":
        return today + timedelta(ahead - 7), False
    if which == "next" and weekday > today.weekday():
        # Said on a Monday, "next Friday" is this week's to some and next week's to others.
        return today + timedelta(ahead + 7 * later), True
    return today + timedelta(ahead or 7 * (which != "this")), not ahead and not which


def _named(name: str | int, today: date) -> tuple[date, int]:
    if isinstance(name, int):
        if not 0 < (later := (name - today.month) % 12) <= _MONTHS_AHEAD:
            raise ValueError(name)  # it has begun, or is more likely past
        return _months_on(today, later, 1), 28
    if name == "weekend":
        return today + timedelta((5 - today.weekday()) % 7 or 7), 2
    if name == "week_end":
        return today + timedelta((4 - today.weekday()) % 7 or 7), 1
    if name == "month_end":
        return _months_on(today, 0, 31), 1
    return _months_on(today, 1, 1), 28


def _later(today: date, count: int, unit: str) -> date:
    if unit in ("month", "year"):
        return _months_on(today, count * (12 if unit == "year" else 1), today.day)
    return today + timedelta(count * (7 if unit == "week" else 1))


def _month(today: date, later: int) -> tuple[int, int]:
    year, month = divmod(today.year * 12 + today.month - 1 + later, 12)
    return year, month + 1


def _months_on(today: date, months: int, day: int) -> date:
    year, month = _month(today, months)
    return date(year, month, min(day, calendar.monthrange(year, month)[1]))
